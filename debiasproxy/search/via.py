"""Tavily's /search in front of another provider, for clients that speak nothing else."""

import re
import time
import uuid
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field

from debiasproxy.errors import RequestError
from debiasproxy.model.hits import Field as Text
from debiasproxy.model.hits import Hit, Results
from debiasproxy.model.sites import host_of, is_within
from debiasproxy.net.search_api import Reply
from debiasproxy.providers import Provider
from debiasproxy.providers.common.generic_query import PERIOD_DAYS, GenericQuery
from debiasproxy.providers.common.json_paths import dotted_path_of, text_at
from debiasproxy.search.answers import json_or_none, passed_back, read_answer
from debiasproxy.search.request import ProviderRequest, RestoredSearch
from debiasproxy.search.restore import Restored
from debiasproxy.search.validation import validated
from debiasproxy.stages.context import Context
from debiasproxy.text import jsonio
from debiasproxy.text.html import plain_text

TAVILY_KEY_PREFIX = "tvly-"
_MAX_RESULTS = 20
_MAX_CONTENT = 2000
_MESSAGES = ("error.detail", "error.message", "detail.error", "error", "message", "detail")
_ANSWERS = ("answer", "answerBox.answer", "answerBox.snippet", "answer_box.answer", "answer_box.snippet")
_ANSWER_LINKS = ("answerBox.link", "answer_box.link", "answers.url")
_DATES = ("page_age", "publishedDate", "publish_date", "publishedTime", "date")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_QUOTED = re.compile(r'(?<![\w-])["“]([^"“”]+)["”]')
_Domains = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class _TavilySearch(BaseModel):
    """The fields that other providers can honour. The rest are ignored."""

    query: str = Field(pattern=r"\S")
    max_results: int = Field(5, ge=0)
    topic: str = "general"
    include_domains: _Domains = []
    exclude_domains: _Domains = []
    include_domains_mode: Literal["restrict", "prefer"] = "restrict"
    exact_match: bool = False
    time_range: Literal["day", "week", "month", "year", "d", "w", "m", "y"] | None = None
    days: int | None = Field(None, ge=1, le=36500)
    start_date: date | None = None
    end_date: date | None = None
    include_answer: bool | str = False
    include_raw_content: bool | str = False

    @cached_property
    def included(self) -> list[tuple[str, str]]:
        return [place for place in map(_place, self.include_domains) if place[0]]

    @cached_property
    def excluded(self) -> list[tuple[str, str]]:
        return [place for place in map(_place, self.exclude_domains) if place[0]]

    def generic_query(self) -> GenericQuery:
        period = next((name for name in PERIOD_DAYS if name[0] == (self.time_range or " ")[0]), None)
        days = PERIOD_DAYS[period] if period else self.days if self.topic == "news" else None
        chosen, is_preferred = tuple(dict(self.included)), self.include_domains_mode == "prefer"
        # A provider can leave out only whole sites, so a folder is left to `_is_wanted`.
        excluded = tuple(domain for domain, folder in self.excluded if not folder)
        return GenericQuery(
            self.query,
            min(self.max_results, _MAX_RESULTS),
            include=() if is_preferred else chosen,
            exclude=excluded,
            prefer=chosen if is_preferred else (),
            is_news=self.topic == "news",
            period=None if self.end_date else period,
            since=datetime.now(UTC).date() - timedelta(days) if days else self.start_date,
            until=self.end_date,
            wants_answer=bool(self.include_answer),
            wants_page_text=bool(self.include_raw_content),
        )


@dataclass(slots=True)
class ViaTranslator:
    """Translates one search from Tavily's shape into another provider's, and the answer back."""

    asked: RestoredSearch
    """As the caller made it."""
    wanted: _TavilySearch
    query: GenericQuery
    search: RestoredSearch
    """The same, as the provider behind takes it."""
    started: float
    hits: list[Hit]
    cited: list[Hit]
    has_more: bool | None = None

    @classmethod
    def of(cls, asked: RestoredSearch, via: Provider) -> "ViaTranslator":
        given = {name: value for name, value in asked.restored.fields.items() if value is not None}
        wanted = validated(_TavilySearch, given)
        query = wanted.generic_query()
        assert via.from_generic_query
        path, fields = via.from_generic_query(replace(query, count=max(query.count, 1)))
        fields = {name: value for name, value in fields.items() if value is not None}
        endpoint = via.endpoints[path]
        headers = {"Accept": "application/json"} | {
            name: fields.pop(name) for name in via.forwarded_headers if name in fields
        }
        # A client that must have some key sends a made-up or a Tavily one, which a keyless provider should not see.
        key = asked.request.headers.get("Authorization", "").rpartition(" ")[2] or text_at(given, "api_key")
        if not (key.isascii() and key.isprintable()):
            raise RequestError(400, "the API key must be printable ASCII")
        may_need_key = via.needs_key or (endpoint.is_declared and not key.startswith(TAVILY_KEY_PREFIX))
        if key and may_need_key and via.key_headers:
            headers |= via.header_with(key)
        elif key and via.needs_key:
            fields[via.key_fields[0]] = key
        method = endpoint.methods.split()[0]
        restored = Restored(parameters=fields) if method == "GET" else Restored(document=fields)
        request = ProviderRequest(via, endpoint, method, path, asked.request.profile, headers, slot=asked.request.slot)
        return cls(asked, wanted, query, RestoredSearch(request, restored, asked.query), time.perf_counter(), [], [])

    def found_nothing(self, reply: Reply) -> bool:
        """Tells whether an error is the provider's way to give no results, for which Tavily has an empty list."""
        return 400 <= reply.status < 500 and self.search.request.provider.found_nothing(json_or_none(reply.body))

    def error(self, reply: Reply) -> Reply:
        """Returns the provider's error in Tavily's shape."""
        try:
            message = text_at(jsonio.loads(reply.body), *_MESSAGES)
        except (ValueError, RecursionError):
            message = ""
        name = self.search.request.provider.name
        if name == "searxng" and reply.status == 403 and not message:
            message = "it gives JSON only if search.formats in its settings.yml lists json"
        # Tavily's clients show the message only for statuses that Tavily itself uses.
        status = {402: 432, 404: 400, 422: 400}.get(reply.status, reply.status)
        body = self.asked.request.provider.error_body(
            f"{name} answered {reply.status}: {message or 'no reason'}", status
        )
        return Reply(status, passed_back(reply), jsonio.dumps(body))

    def translate(self, document: dict[str, Any], reply: Reply, pages: int, context: Context) -> dict[str, Any]:
        """Returns the provider's answer as Tavily would give it, still unmasked."""
        found = read_answer(self.search, document, context)
        if not any(hit.is_result for hit in found.hits):
            self._refuse_failure(document, reply)
        usable = [hit for hit in found.hits if hit.is_result and hit.body and not hit.is_ad and self._is_wanted(hit)]
        paths = [listing.path for listing in self.search.request.endpoint.listings]
        by_path = {path: [hit for hit in usable if dotted_path_of(hit.path) == path] for path in paths}
        main: list[Hit] = next(filter(None, by_path.values()), [])
        if self.query.prefer:
            main.sort(key=lambda hit: not _is_among(hit, self.wanted.included))
        self.hits = main[: self.query.count * pages]
        self.has_more = len(main) > len(self.hits) or found.has_more
        answer = text_at(document, *_ANSWERS, "answers.answer", "answers") if self.query.wants_answer else ""
        links = {text_at(document, path) for path in _ANSWER_LINKS}
        self.cited = [hit for hit in found.hits if hit.is_result or hit.url in links] if answer else []
        return {
            "query": self.asked.request.fields["query"],
            "follow_up_questions": None,
            "answer": answer or None,
            "images": [],
            "results": [self._result(hit, place) for place, hit in enumerate(self.hits)],
            "response_time": round(time.perf_counter() - self.started, 2),
            "request_id": str(uuid.uuid4()),
        }

    def carry_over(self, results: Results) -> None:
        """Copies onto the translated hits what the provider said of them, and Tavily's shape has no place for."""
        for hit, original in zip((hit for hit in results.hits if hit.is_result), self.hits, strict=True):
            hit.site, hit.source_name = original.site, original.source_name
            hit.offers, hit.listed_price = original.offers, original.listed_price
        results.has_more = self.has_more
        results.asked_sites += [hit.site for hit in self.cited]

    def _refuse_failure(self, document: dict[str, Any], reply: Reply) -> None:
        """Raises RequestError if an answer has no hits because the search failed, which is not "nothing exists"."""
        via = self.search.request.provider
        has_error = document.get("error") and not via.found_nothing(document)
        if reason := via.failure(document, reply.timing) or ("it reports an error" if has_error else ""):
            raise RequestError(502, f"{via.name} answered that the search failed: {reason}")

    def _is_wanted(self, hit: Hit) -> bool:
        """Applies the caller's filters, since not every provider has them or honours them."""
        wanted, query, lacks = self.wanted, self.query, self.search.request.provider.lacks_filters
        if not host_of(hit.url) or _is_among(hit, wanted.excluded):
            return False
        if query.include and not _is_among(hit, wanted.included):
            return False
        day = _ISO_DAY.match(text_at(hit.node, *_DATES)) if "dates" in lacks else None
        if day and not str(query.since or date.min) <= day[0] <= str(query.until or date.max):
            return False
        if wanted.exact_match and "phrases" in lacks:
            text = _words(" ".join(map(_plain, [hit.title, *hit.bodies])))
            return all(_words(phrase) in text for phrase in _QUOTED.findall(query.query))
        return True

    def _result(self, hit: Hit, place: int) -> dict[str, Any]:
        texts = [_plain(body) for body in hit.bodies if body.text]
        snippets = [_plain(body) for body in hit.bodies if body.text and body is not hit.page_text]
        result = {
            "url": hit.url,
            "title": _plain(hit.title),
            "content": " ".join(dict.fromkeys(snippets or texts))[:_MAX_CONTENT],
            "score": round(1 - place / (len(self.hits) + 1), 4),  # providers' own scores have no common scale
            "raw_content": (hit.page_text.text or None) if hit.page_text and self.query.wants_page_text else None,
        }
        return result | ({"published_date": day} if (day := text_at(hit.node, *_DATES)) else {})


def _plain(text: Text | None) -> str:
    return "" if text is None else plain_text(text.text) if text.is_html else text.text


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def _place(entry: str) -> tuple[str, str]:
    """Returns the domain and the folder, if any, of a filter's entry or an address: "linkedin.com" and "in"."""
    entry = entry.strip().lower().removeprefix("*").removeprefix(".")
    folder = re.split(r"[?#]", entry, maxsplit=1)[0].split("//", 1)[-1].partition("/")[2].strip("/*")
    return host_of(entry).removeprefix("www.") or (entry if entry.isalpha() else ""), folder


def _is_among(hit: Hit, places: list[tuple[str, str]]) -> bool:
    path = _place(hit.url)[1] + "/"
    return any(
        is_within(hit.site.host, domain) and (not folder or path.startswith(folder + "/")) for domain, folder in places
    )
