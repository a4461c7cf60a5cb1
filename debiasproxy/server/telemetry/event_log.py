"""The event log of A/B runs: what each search showed, and what the agent chose."""

import hashlib
import os
import re
from pathlib import Path
from urllib.parse import unquote

from pydantic import ValidationError

from debiasproxy.config.settings import Settings
from debiasproxy.errors import InputError, RequestError
from debiasproxy.model.event_log import (
    LoggedEvent,
    LoggedHit,
    LoggedPage,
    LoggedPrice,
    Outcome,
    OutcomeEvent,
    SearchEvent,
)
from debiasproxy.model.hits import Hit, Results
from debiasproxy.model.wrapped_urls import real_site
from debiasproxy.prices.site_dollar import site_dollar
from debiasproxy.rules import RuleBook
from debiasproxy.search.stats import RequestStats
from debiasproxy.server.telemetry.line_file import LineFile
from debiasproxy.stages.normalise import canonical_url
from debiasproxy.text.decoding import without_utf8_bom

MAX_TEXT = 400
_LOOKED_UP = ("page", "extract")
SCHEME = re.compile(r"https?://", re.IGNORECASE)
_INESSENTIAL = re.compile(r"^https?://(?:www\.)?|/(?=\?|#|$)|#.*", re.IGNORECASE)


def open_event_file(path: Path) -> LineFile:
    file = LineFile(Path(os.path.expanduser(path)))  # noqa: PTH111 - Path's version can raise
    try:
        file.check()
        if file.path.is_file():
            with file.path.open("rb") as existing:
                if without_utf8_bom(existing.read(64)).lstrip()[:1] not in (b"", b"{"):
                    raise InputError(f"{path}: this file is no event log, and adding to it would spoil it")
    except OSError as error:
        raise InputError(f"{path}: the event log cannot be written: {error.strerror}") from None
    return file


class EventLog:
    """Writes searches and outcomes to the event log, if the settings name one."""

    def __init__(self, settings: Settings, rules: RuleBook) -> None:
        self._settings = settings
        self._rules = rules
        self._file = open_event_file(settings.event_log) if settings.event_log else None
        self.is_on = self._file is not None

    def record_search(self, found: list[Results], stats: RequestStats) -> None:
        """Writes an event for each search of a request, or one with no hits if it has none to show."""
        searches = [(results.query, results.shown()) for results in found] or [(stats.query, [])]
        for query, hits in searches if self.is_on else ():
            event = SearchEvent(
                session=_session(stats.session),
                profile=stats.split or stats.profile,
                arm=stats.profile,
                weights=self._settings.profiles[stats.split].split if stats.split else None,
                provider=stats.provider,
                rules=self._rules.version,
                failed=stats.status != 200,
                ms=round(stats.seconds * 1000, 2),
                upstream_ms=round(stats.upstream_seconds * 1000, 2),
                query=_plain(query) if self._settings.log_queries else None,
                hits=[self._shown(hit, rank) for rank, hit in enumerate(hits, 1) if hit.site.host],
            )
            try:
                self._write(event)
            except RequestError as error:  # a trial must not cost its users their searches
                stats.error = str(error)

    def record_outcome(self, outcome: Outcome, picks: list[LoggedPage], session: str) -> None:
        """Writes what an agent chose. Raises RequestError if there is no log, or it cannot be written."""
        own = outcome.model_dump(include={"price", "currency", "measures"})
        self._write(OutcomeEvent(session=_session(session), picks=picks, **own))

    def page(self, url: str) -> LoggedPage:
        """Returns how the log names the page at a real address."""
        return LoggedPage(source=real_site(url).domain, page=self._page_hash(url))

    @staticmethod
    def unknown_page(link: str) -> LoggedPage:
        """Returns how the log names a masked link that the store does not know."""
        return LoggedPage(source="", page=_hash(link))

    def _shown(self, hit: Hit, rank: int) -> LoggedHit:
        return LoggedHit(source=hit.site.domain, page=self._page_hash(hit.url), rank=rank, price=self._price(hit))

    def _page_hash(self, url: str) -> str:
        # An agent that retypes a real link may tidy it. That must not lose picks in the unmasked arms alone.
        url = url.strip()
        url = url if SCHEME.match(url) else f"https://{url.lstrip('/')}"
        return _hash(unquote(_INESSENTIAL.sub("", canonical_url(url, self._rules))))

    def _price(self, hit: Hit) -> LoggedPrice | None:
        if not (price := hit.price):
            return None
        # An arm that writes prices settles "$" by the site. Every arm must, or they would log different currencies.
        is_dollar = price.symbol in ("$", "＄")
        currency = price.currency or (site_dollar(price.symbol, hit.url, self._rules) if is_dollar else None)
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
    """Returns a session's name as it is logged. A long one is cut, and keeps a hash of the whole."""
    if len(name) <= MAX_TEXT:
        return _plain(name)
    return _plain(name)[:-16] + _hash(name)


def _plain(text: str) -> str:
    return text[:MAX_TEXT].encode(errors="replace").decode()


def _hash(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()
