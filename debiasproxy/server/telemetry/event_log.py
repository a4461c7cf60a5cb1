"""The event log of A/B runs: what each search showed, and POST /v1/outcome."""

import hashlib
import os
import re
from codecs import BOM_UTF8
from pathlib import Path
from urllib.parse import unquote

from aiohttp import web
from pydantic import ValidationError

from debiasproxy.config.files import describe
from debiasproxy.errors import InputError, RequestError
from debiasproxy.links.reveal import reveal_text
from debiasproxy.links.tokens import UNKNOWN_LINK, tokens_in
from debiasproxy.model.base_url import BaseUrlOptions
from debiasproxy.model.event_log import (
    LoggedEvent,
    LoggedHit,
    LoggedPage,
    LoggedPrice,
    Outcome,
    OutcomeEvent,
    Recorded,
    SearchEvent,
)
from debiasproxy.model.hits import Hit, Results
from debiasproxy.model.sites import host_of, site_of
from debiasproxy.prices.site_dollar import site_dollar
from debiasproxy.search.request import ProviderRequest
from debiasproxy.search.service import Relay
from debiasproxy.search.stats import RequestStats
from debiasproxy.server.bodies import json_response, parse_object, read_body
from debiasproxy.server.telemetry.line_file import LineFile
from debiasproxy.stages.normalise import canonical_url

_MAX_TEXT = 400
_LOOKED_UP = ("page", "extract")
_SCHEME = re.compile(r"https?://", re.IGNORECASE)
_INESSENTIAL = re.compile(r"^https?://(?:www\.)?|/(?=\?|#|$)|#.*", re.IGNORECASE)


def open_event_file(path: Path) -> LineFile:
    file = LineFile(Path(os.path.expanduser(path)))  # noqa: PTH111 - Path's version can raise
    try:
        file.check()
        if file.path.is_file():
            with file.path.open("rb") as existing:
                if existing.read(64).removeprefix(BOM_UTF8).lstrip()[:1] not in (b"", b"{"):
                    raise InputError(f"{path}: this file is no event log, and adding to it would spoil it")
    except OSError as error:
        raise InputError(f"{path}: the event log cannot be written: {error.strerror}") from None
    return file


class EventLog:
    def __init__(self, relay: Relay) -> None:
        self._relay = relay
        self._file = open_event_file(relay.settings.event_log) if relay.settings.event_log else None

    def watches(self, stats: RequestStats) -> bool:
        return self._file is not None

    async def saw(self, call: ProviderRequest, stats: RequestStats) -> None:
        settings = self._relay.settings
        served: list[Results | None] = [*(call.served or ())]
        for results in served or [None]:
            hits = enumerate(results.shown() if results else [], 1)
            event = SearchEvent(
                session=_session(stats.session),
                profile=stats.split or stats.profile,
                arm=stats.profile,
                weights=settings.profiles[stats.split].split if stats.split else None,
                provider=stats.provider,
                rules=self._relay.rules.version,
                failed=stats.status != 200,
                ms=round(stats.seconds * 1000, 2),
                upstream_ms=round(stats.upstream_seconds * 1000, 2),
                query=_plain(results.query if results else call.query) if settings.log_queries else None,
                hits=[self._shown(hit, rank) for rank, hit in hits if hit.site.host],
            )
            try:
                self._write(event)
            except RequestError as error:  # a trial must not cost its users their searches
                stats.error = str(error)

    async def answer_outcome(
        self, request: web.BaseRequest, address: BaseUrlOptions, stats: RequestStats
    ) -> web.Response:
        self._relay.gate.admit(request.headers, address.key)
        body = parse_object(await read_body(request, self._relay.settings))
        try:
            outcome = Outcome.model_validate(body)
        except ValidationError as error:
            raise RequestError(400, describe(error.errors()[0])) from None
        stats.session = outcome.session or stats.session
        if not stats.session and not outcome.chosen:
            raise RequestError(400, "an outcome with no link needs a session, or it could belong to no search")
        picks, unresolved = await self._picks(outcome.chosen)
        if not stats.session and not any(pick.source for pick in picks) and unresolved:
            raise RequestError(400, f"{unresolved[0]}: {UNKNOWN_LINK}")
        stats.unresolved = len(unresolved)
        own = outcome.model_dump(include={"price", "currency", "measures"})
        self._write(OutcomeEvent(session=_session(stats.session), picks=picks, **own))
        return json_response(Recorded(picks=len(picks), unresolved=unresolved).model_dump())

    async def _picks(self, links: list[str]) -> tuple[list[LoggedPage], list[str]]:
        """Also returns the masked links that are unknown.

        A made-up real link cannot be told from a true one, and is recorded. So a made-up masked link is too, or the
        masked arms alone would lose the outcomes of their worst episodes.
        """
        known = await self._relay.store.lookup(tokens_in("\n".join(links)))
        picks, unresolved = [], []
        for link in map(str.strip, links):
            revealed = reveal_text(link, known, self._relay.public_url)
            urls = [each.url for each in revealed.links] if revealed.links or revealed.unresolved else [_real(link)]
            picks += [LoggedPage(source=site_of(host_of(url)).domain, page=self._page(url)) for url in urls]
            if revealed.unresolved:
                picks.append(LoggedPage(source="", page=_hash(link)))
                unresolved.append(link[:_MAX_TEXT])
        return list({pick.page: pick for pick in picks}.values()), unresolved

    def _shown(self, hit: Hit, rank: int) -> LoggedHit:
        return LoggedHit(source=hit.site.domain, page=self._page(hit.url), rank=rank, price=self._price(hit))

    def _page(self, url: str) -> str:
        # An agent that retypes a real link may tidy it. That must not lose picks in the unmasked arms alone.
        url = url.strip()
        url = url if _SCHEME.match(url) else f"https://{url.lstrip('/')}"
        return _hash(unquote(_INESSENTIAL.sub("", canonical_url(url, self._relay.rules))))

    def _price(self, hit: Hit) -> LoggedPrice | None:
        if not (price := hit.price):
            return None
        # An arm that writes prices settles "$" by the site. Every arm must, or they would log different currencies.
        is_dollar = price.symbol in ("$", "＄")
        currency = price.currency or (site_dollar(price.symbol, hit.url, self._relay.rules) if is_dollar else None)
        try:
            return LoggedPrice(
                amount=price.amount,
                currency=currency or price.symbol,
                unit=price.unit,
                looked_up=price.found_in in _LOOKED_UP,
            )
        except ValidationError:  # a site's absurd amount must not cost the search
            return None

    def _write(self, event: LoggedEvent) -> None:
        if self._file is None:
            raise RequestError(409, "this proxy keeps no event log; start it with --event-log FILE")
        try:
            self._file.append(event.model_dump_json(exclude_none=True).encode())
        except OSError as error:
            raise RequestError(503, f"the event log cannot be written: {error.strerror}") from None


def _session(name: str) -> str:
    """A long name is cut, and keeps a hash of the whole so that two stay apart."""
    if len(name) <= _MAX_TEXT:
        return _plain(name)
    return _plain(name)[:-16] + _hash(name)


def _plain(text: str) -> str:
    return text[:_MAX_TEXT].encode(errors="replace").decode()


def _hash(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


def _real(link: str) -> str:
    """A masked link is found without its scheme, so a real one may lack it too."""
    host = host_of(link)
    if not host or not (_SCHEME.match(link) or (link.lower().startswith(host) and not re.search(r"\s", link))):
        raise RequestError(400, f"chosen: {link[:200]!r} is neither a masked link nor an http(s) URL")
    return link
