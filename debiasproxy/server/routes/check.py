"""The record of each session's searches, and POST /v1/check, which holds a choice against it."""

import hmac
from collections.abc import Iterable, Mapping
from typing import TypeVar

from aiohttp import web
from pydantic import BaseModel, ValidationError

from debiasproxy.check.confirmation import confirmation
from debiasproxy.check.evidence import gather_evidence
from debiasproxy.check.record import MAX_ENTRIES, MAX_HITS, RecordEntry, recorded_hit, recorded_hits
from debiasproxy.check.verdict import judge
from debiasproxy.config.files import describe
from debiasproxy.errors import RequestError, StoreError
from debiasproxy.links.reveal import reveal_text
from debiasproxy.links.tokens import UNKNOWN_LINK, tokens_in
from debiasproxy.model.base_url import BaseUrlOptions
from debiasproxy.model.check import Checked, CheckRequest
from debiasproxy.model.hits import Hit
from debiasproxy.search.request import ProviderRequest
from debiasproxy.search.service import Relay
from debiasproxy.search.stats import RequestStats
from debiasproxy.search.threads import off_loop
from debiasproxy.server.bodies import json_response, parse_object, read_body

_Body = TypeVar("_Body", bound=BaseModel)
_NO_RECORD = (
    "this session has no searches on record: it has expired or made none, or they were made with another API key."
    " Send the key that they were made with"
)


async def read_request(request: web.BaseRequest, address: BaseUrlOptions, model: type[_Body], relay: Relay) -> _Body:
    relay.gate.admit(request.headers, address.key)
    try:
        return model.model_validate(parse_object(await read_body(request, relay.settings)))
    except ValidationError as error:
        raise RequestError(400, describe(error.errors()[0])) from None


class Sessions:
    def __init__(self, relay: Relay) -> None:
        self._relay = relay
        self._seconds = relay.settings.session_hours * 3600

    def watches(self, stats: RequestStats) -> bool:
        return bool(stats.session and self._seconds)

    async def saw(self, call: ProviderRequest, stats: RequestStats) -> None:
        try:
            for results in call.served or ():
                hits = recorded_hits(results)
                search = await self._hash(stats.session, _api(call), results.query.casefold().split())
                entry = RecordEntry(
                    version=1,
                    search=search,
                    hits=hits[:MAX_HITS],
                    has_more=results.has_more,
                    is_cut=len(hits) > MAX_HITS,
                )
                await self._add(entry, stats.session, [*call.keys, call.headers.get("Authorization")])
        except StoreError as error:
            # A gap would make a later `ok` false. But a profile that saves no links must work without the store.
            if call.profile.masks:
                raise
            stats.note_store_error(error)

    async def saw_page(self, link: str, hit: Hit, headers: Mapping[str, str], stats: RequestStats) -> None:
        if self.watches(stats):
            await self._add(
                RecordEntry(version=1, hits=[recorded_hit(hit, link)]), stats.session, [headers.get("Authorization")]
            )

    async def answer_check(
        self, request: web.BaseRequest, address: BaseUrlOptions, stats: RequestStats
    ) -> web.Response:
        asked = await read_request(request, address, CheckRequest, self._relay)
        stats.session = asked.session or stats.session
        entries = await self._entries(stats.session, request.headers) if stats.session else None
        links = [asked.chosen, *(each.url for each in asked.candidates)]
        urls = await self._relay.store.lookup(tokens_in("\n".join(links)))
        for link in links:
            if reveal_text(link, urls, self._relay.public_url).unresolved:
                raise RequestError(400, f"{link[:200]}: {UNKNOWN_LINK}")
        try:
            evidence = await off_loop(gather_evidence, asked, entries)
        except ValueError as error:
            raise RequestError(400, str(error)) from None
        finding = await off_loop(judge, evidence, asked.objective)
        other = finding.runner_up.link if finding.runner_up else None
        urls |= await self._relay.store.lookup(tokens_in(other or ""))
        text = confirmation(evidence, finding, lambda link: reveal_text(link, urls).text, has_record=bool(entries))
        checked = Checked(
            verdict=finding.verdict,
            reasons=finding.reasons,
            better=other if finding.verdict == "better_option" else None,
            inspected=evidence.inspected,
            evidence="session" if entries else "caller",
            confirmation=text,
        )
        # What a model's tool can reach through a search's base URL must name no source.
        return json_response((checked.for_model() if address.has_search_choices else checked).model_dump())

    async def _add(self, entry: RecordEntry, session: str, keys: Iterable[object]) -> None:
        value = entry.model_dump_json(exclude_defaults=True)
        # One more than is allowed, by which a reader can tell that some may have gone.
        await self._relay.store.append(await self._name(session, keys), value, self._seconds, MAX_ENTRIES + 1)

    async def _entries(self, session: str, headers: Mapping[str, str]) -> list[RecordEntry]:
        if not self._seconds:
            raise RequestError(409, "this proxy keeps no sessions (session_hours is 0); send candidates and no session")
        if not (values := await self._relay.store.entries(await self._name(session, [headers.get("Authorization")]))):
            raise RequestError(404, _NO_RECORD)
        try:
            return await off_loop(lambda: [RecordEntry.model_validate_json(value) for value in values])
        except ValidationError:
            raise RequestError(409, "a newer release wrote this session's record; upgrade this proxy") from None

    async def _name(self, session: str, keys: Iterable[object]) -> str:
        """Callers are told apart by their key for the search API. The proxy's own is the same for them all."""
        own = self._relay.settings.key.get_secret_value() if self._relay.settings.key else ""
        offered = (key.strip().rpartition(" ")[2] for key in keys if isinstance(key, str))
        return "session:" + await self._hash(session, next((key for key in offered if key not in ("", own)), ""))

    async def _hash(self, *parts: str | list[str]) -> str:
        return hmac.new(await self._relay.store.secret(), ascii(parts).encode(), "sha256").hexdigest()[:32]


def _api(call: ProviderRequest) -> list[str]:
    """The same for every page of a search, though a paging link may use another of the endpoint's paths."""
    path = next((path for path, each in call.provider.endpoints.items() if each is call.endpoint), call.path)
    variants = call.endpoint.variants
    variant = str(call.fields.get(variants.chosen_by) or variants.default) if variants else ""
    return [(call.via or call.provider).name, path, variant]
