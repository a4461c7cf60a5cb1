"""The search APIs that the proxy can stand in front of."""

from collections.abc import Mapping

from debiasproxy.providers.base import Endpoint, Provider
from debiasproxy.providers.tavily import TAVILY

__all__ = ["PROVIDERS", "Endpoint", "Provider", "no_adapter"]

PROVIDERS: Mapping[str, Provider] = {provider.name: provider for provider in (TAVILY,)}


def no_adapter(name: str) -> str:
    return f"there is no adapter for {name!r}; this release serves {', '.join(PROVIDERS)}"
