"""The search APIs that the proxy can stand in front of."""

from collections.abc import Mapping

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

__all__ = ["PROVIDERS", "Endpoint", "Provider", "no_adapter"]

PROVIDERS: Mapping[str, Provider] = {
    provider.name: provider
    for provider in (TAVILY, BRAVE, SERPER, EXA, SERPAPI, SEARXNG, PERPLEXITY, FIRECRAWL, LINKUP)
}


def no_adapter(name: str) -> str:
    return f"there is no adapter for {name!r}; this release serves {', '.join(PROVIDERS)}"
