"""The search APIs that the proxy can stand in front of."""

import logging
from collections.abc import Iterable, Mapping
from functools import lru_cache
from urllib.parse import urlsplit

from debiasproxy.config.providers import DeclaredProvider
from debiasproxy.config.settings import Settings
from debiasproxy.errors import InputError
from debiasproxy.providers.brave import BRAVE
from debiasproxy.providers.common.adapter import Endpoint, Provider
from debiasproxy.providers.declared import declared_provider
from debiasproxy.providers.exa import EXA
from debiasproxy.providers.firecrawl import FIRECRAWL
from debiasproxy.providers.jina import JINA
from debiasproxy.providers.linkup import LINKUP
from debiasproxy.providers.parallel import PARALLEL
from debiasproxy.providers.perplexity import PERPLEXITY
from debiasproxy.providers.searxng import SEARXNG
from debiasproxy.providers.serpapi import SERPAPI
from debiasproxy.providers.serper import SERPER
from debiasproxy.providers.tavily import TAVILY
from debiasproxy.providers.you import YOU

__all__ = ["PROVIDERS", "Endpoint", "Provider", "available_providers", "check_provider_names", "no_adapter"]

PROVIDERS: Mapping[str, Provider] = {
    provider.name: provider
    for provider in (TAVILY, BRAVE, SERPER, EXA, SERPAPI, SEARXNG, PERPLEXITY, FIRECRAWL, LINKUP, YOU, PARALLEL, JINA)
}
_log = logging.getLogger(__name__)


def available_providers(settings: Settings) -> Mapping[str, Provider]:
    """Returns the providers by name. Those that the settings declare come first, and win over built-in ones."""
    declared = {
        name: _declared(name, table.model_dump_json(exclude_unset=True)) for name, table in settings.providers.items()
    }
    return declared | {name: provider for name, provider in PROVIDERS.items() if name not in declared}


@lru_cache(maxsize=256)
def _declared(name: str, table: str) -> Provider:
    """Makes each adapter once, since the reader keeps what it learns of an adapter's keys."""
    return declared_provider(name, DeclaredProvider.model_validate_json(table))


def check_provider_names(settings: Settings) -> None:
    """Raises InputError if a setting names a provider that there is no adapter for."""
    named = settings.default_provider, settings.tavily_via or "tavily", *settings.upstream, *settings.provider_keys
    providers = available_providers(settings)
    for name in named:
        if name not in providers:
            raise InputError(no_adapter(name, providers))
    for name, url in settings.upstream.items():
        for path in providers[name].endpoints:
            if path != "/" and urlsplit(url).path.endswith(path):
                _log.warning("warning: the upstream of %s ends in %s, which the proxy adds itself", name, path)


def no_adapter(name: str, known: Iterable[str]) -> str:
    """Returns the message for a provider's name that is not among those known."""
    return f"there is no adapter for {name!r}; use one of {', '.join(known)}, or declare it in the config file"
