"""The proxy's work as a library: masking results that you already hold, and revealing links, with no server."""

import asyncio
import os
import threading
import weakref
from collections import Counter
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

from debiasproxy.config.settings import Settings, settings_from_keywords
from debiasproxy.errors import InputError
from debiasproxy.links.reveal import Revealed
from debiasproxy.links.revealer import Revealer
from debiasproxy.model.mask import Maskable, Masked, MaskRequest, mask_body
from debiasproxy.providers import check_provider_names
from debiasproxy.rules import built_in_rules, load_rules
from debiasproxy.search.background import BackgroundServices
from debiasproxy.search.explain import Explanation, explain_held
from debiasproxy.search.held import HeldSearch, mask_held, read_held
from debiasproxy.search.profile_choice import ProfileChooser
from debiasproxy.search.reveal import look_up
from debiasproxy.search.services import Services, open_services
from debiasproxy.search.stats import RequestStats
from debiasproxy.search.threads import ON_LOOP_BYTES
from debiasproxy.search.validation import validated

_Result = TypeVar("_Result")


class Debiaser(Revealer):
    """Masks search results and reveals their links in your own process, exactly as the proxy does.

        with Debiaser(profile="full", store="links.db") as debiaser:
            hits = debiaser.mask(hits, query="buy kettle").results
            text = debiaser.reveal(answer, names=True).text

    Any setting can be a keyword, which beats a DEBIASPROXY_* variable, which beats the `config` file. One Debiaser
    serves any number of threads and event loops, and its blocking methods also work inside a running loop.
    Every failure is a DebiasProxyError.
    """

    def __init__(self, *, config: str | os.PathLike[str] | None = None, **settings: Any) -> None:
        self._configure(settings_from_keywords(Path(config) if config else None, settings))

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        """Makes a Debiaser that reads neither the environment nor a config file."""
        debiaser = cls.__new__(cls)
        debiaser._configure(settings)
        return debiaser

    def _configure(self, settings: Settings) -> None:
        check_provider_names(settings)
        self.settings = settings
        self.rules = load_rules(settings.rules) if settings.rules else built_in_rules()
        # Links carry the address at which `debiasproxy serve` would open them, given the same settings.
        self._proxy_url = f"http://127.0.0.1:{settings.port}"
        self._public_url = settings.public_url or f"http://127.0.0.1:{settings.links_port or settings.port}"
        self._profiles = ProfileChooser(settings)
        self.restating = Counter[str]()
        """How many hits `mask` has restated (`accepted`), and how many it has not, by the reason."""
        self._lock = threading.Lock()
        self._background: BackgroundServices | None = None
        self._close_background: Callable[[], object] = lambda: None

    def mask(
        self,
        results: Maskable,
        query: str = "",
        *,
        profile: str | None = None,
        session: str = "",
        provider: str | None = None,
        endpoint: str | None = None,
    ) -> Masked:
        """Masks a list of hits or a provider's whole response, and saves the links. `results` is left as it is.

        Give the `query`: it decides which names must stay, and whether the hits get prices. `session` picks the arm
        of a split profile. `provider` and `endpoint` say whose shape the results have, where that cannot be seen.
        """
        return self._mask(mask_body(results, query, provider, endpoint), profile, session).result()

    async def amask(
        self,
        results: Maskable,
        query: str = "",
        *,
        profile: str | None = None,
        session: str = "",
        provider: str | None = None,
        endpoint: str | None = None,
    ) -> Masked:
        """`mask`, without blocking the event loop."""
        return await asyncio.wrap_future(self._mask(mask_body(results, query, provider, endpoint), profile, session))

    def explain(
        self,
        results: Maskable,
        query: str = "",
        *,
        profile: str | None = None,
        provider: str | None = None,
        endpoint: str | None = None,
    ) -> Explanation:
        """Shows what `mask` would change, with the rule behind each change.

        Nothing is fetched or stored. A profile that restates does call its model, with no cache and no daily cap.
        """
        stats = RequestStats(session="explain")
        held = self._read(mask_body(results, query, provider, endpoint), profile, stats)
        if stats.split:
            arms = ", ".join(self.settings.profiles[stats.split].split or ())
            raise InputError(f"{stats.split} is a split; give one of its arms as the profile: {arms}")
        return explain_held(held, self.rules, self._public_url, self.settings)

    def close(self) -> None:
        """Finishes the calls under way and closes the link store. A later call opens it again."""
        with self._lock:
            self._background = None
            self._close_background()

    async def aclose(self) -> None:
        """`close`, without blocking the event loop."""
        await asyncio.to_thread(self.close)

    def __enter__(self) -> Self:
        self._submit(_only_open).result()
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        await asyncio.wrap_future(self._submit(_only_open))
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.aclose()

    def _read(self, body: dict[str, Any], profile: str | None, stats: RequestStats) -> HeldSearch:
        chosen = self._profiles.choose(profile, stats)
        return read_held(validated(MaskRequest, body), chosen, self.settings, self._proxy_url)

    def _mask(self, body: dict[str, Any], profile: str | None, session: str) -> Future[Masked]:
        stats = RequestStats(session=session)
        held = self._read(body, profile, stats)

        async def mask(services: Services) -> Masked:
            # The background loop serves no other caller's sockets, so the work need not leave it, whatever its size.
            masked, _ = await mask_held(held, ON_LOOP_BYTES, services, stats)
            self.restating.update(stats.restating)
            return masked

        return self._submit(mask)

    def _look_up(self, links: list[str]) -> Revealed:
        return self._submit(lambda services: look_up(links, services.store, self.rules, self._public_url)).result()

    def _submit(self, work: Callable[[Services], Awaitable[_Result]]) -> Future[_Result]:
        with self._lock:
            if not self._background:
                self._background = BackgroundServices(
                    partial(open_services, self.settings, self.rules, self._public_url)
                )
                # For a Debiaser that is dropped unclosed, as in a notebook. At exit there is nothing left to save.
                self._close_background = finalizer = weakref.finalize(self, self._background.close)
                finalizer.atexit = False
            return self._background.submit(work)


async def _only_open(services: Services) -> None:
    """Does nothing, so that submitting it opens the store, and one that cannot be used fails at once."""
