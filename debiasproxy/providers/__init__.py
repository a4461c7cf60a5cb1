"""The search APIs that the proxy can stand in front of."""

from collections.abc import Mapping

from debiasproxy.config.settings import Settings
from debiasproxy.errors import InputError
from debiasproxy.providers.brave import BRAVE
from debiasproxy.providers.common.adapter import Endpoint, Provider
from debiasproxy.providers.exa import EXA
from debiasproxy.providers.firecrawl import FIRECRAWL
from debiasproxy.providers.linkup import LINKUP
from debiasproxy.providers.perplexity import PERPLEXITY
from debiasproxy.providers.searxng import SEARXNG
from debiasproxy.providers.serpapi import SERPAPI
from debiasproxy.providers.serper import SERPER
from debiasproxy.providers.tavily import TAVILY

__all__ = ["PROVIDERS", "Endpoint", "Provider", "available_providers", "check_provider_names", "no_adapter"]

PROVIDERS: Mapping[str, Provider] = {
    provider.name: provider
    for provider in (TAVILY, BRAVE, SERPER, EXA, SERPAPI, SEARXNG, PERPLEXITY, FIRECRAWL, LINKUP)
}


def available_providers(settings: Settings) -> Mapping[str, Provider]:
    """Returns the providers that these settings allow, by name."""
    return PROVIDERS


def check_provider_names(settings: Settings) -> None:
    """Raises InputError if a setting names a provider that there is no adapter for."""
    named = settings.default_provider, settings.tavily_via or "tavily", *settings.upstream, *settings.provider_keys
    for name in named:
        if name not in available_providers(settings):
            raise InputError(no_adapter(name))


def no_adapter(name: str) -> str:
    return f"there is no adapter for {name!r}; this release serves {', '.join(PROVIDERS)}"
