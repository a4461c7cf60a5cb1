"""What a search needs besides its request: settings, rules, the link store and the HTTP clients."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from debiasproxy.config.settings import Settings
from debiasproxy.net.address_guard import AddressGuard
from debiasproxy.net.page_fetcher import PageFetcher
from debiasproxy.net.search_api import SearchApiClient
from debiasproxy.providers import Provider, available_providers
from debiasproxy.rules import RuleBook
from debiasproxy.search.keys import ProviderKeys
from debiasproxy.search.price_lookup import PriceLookup
from debiasproxy.search.profile_choice import ProfileChooser
from debiasproxy.search.restater import Restater
from debiasproxy.store import LinkStore
from debiasproxy.store.opening import checked_store


@dataclass(slots=True)
class Services:
    settings: Settings
    rules: RuleBook
    public_url: str
    """The address that masked links carry."""
    providers: Mapping[str, Provider]
    profiles: ProfileChooser
    keys: ProviderKeys
    store: LinkStore
    search_api: SearchApiClient
    fetcher: PageFetcher | None
    price_lookup: PriceLookup
    restater: Restater | None
    store_is_in_doubt: bool = True
    """True until the store has taken a write, and again after it has failed one."""


@asynccontextmanager
async def open_services(
    settings: Settings,
    rules: RuleBook,
    public_url: str,
    *,
    use_forward_proxy: bool = True,
    warn_of_risks: bool = True,
    count_price_lookup: Callable[[str, int], None] = lambda outcome, amount: None,
) -> AsyncIterator[Services]:
    """Opens the store and the clients on the running event loop, and closes them in reverse order."""
    async with AsyncExitStack() as stack:
        store = await stack.enter_async_context(checked_store(settings, warn_of_risks=warn_of_risks))
        search_api = SearchApiClient(settings.max_response_bytes, use_forward_proxy=use_forward_proxy)
        stack.push_async_callback(search_api.close)
        fetcher = PageFetcher(AddressGuard(settings.fetch_allow)) if settings.page_fetch else None
        if fetcher:
            stack.push_async_callback(fetcher.close)
        price_lookup = PriceLookup(settings, rules, store, fetcher, count_price_lookup)
        stack.push_async_callback(price_lookup.close)
        restater = Restater(settings, store) if settings.restate_url else None
        if restater:
            stack.push_async_callback(restater.close)
        yield Services(
            settings=settings,
            rules=rules,
            public_url=public_url,
            providers=available_providers(settings),
            profiles=ProfileChooser(settings),
            keys=ProviderKeys(settings),
            store=store,
            search_api=search_api,
            fetcher=fetcher,
            price_lookup=price_lookup,
            restater=restater,
        )
