"""Each session's record of what its searches showed, kept in the link store for the choice check."""

import hmac
from collections.abc import Iterable

from pydantic import ValidationError

from debiasproxy.check.evidence import Remembered, remember
from debiasproxy.check.record import MAX_ENTRIES, MAX_HITS, RecordEntry, recorded_hit, recorded_hits
from debiasproxy.errors import RequestError, StoreError
from debiasproxy.model.check import Candidate, CheckRequest
from debiasproxy.model.hits import Hit, Results
from debiasproxy.search.request import ProviderRequest
from debiasproxy.search.services import Services
from debiasproxy.search.stats import RequestStats
from debiasproxy.search.threads import off_loop

_NO_RECORD = (
    "this session has no searches on record: it has expired or made none, or they were made with another API key."
    " Send the key that they were made with"
)
_TOO_NEW = "a newer release wrote this session's record; upgrade this proxy"


class Sessions:
    """Writes and reads sessions' records. A record belongs to a session's name and the caller's API key together."""

    def __init__(self, services: Services) -> None:
        self._store = services.store
        self._own_key = services.settings.key.get_secret_value() if services.settings.key else ""
        self._seconds = services.settings.session_hours * 3600

    def keeps(self, session: str) -> bool:
        return bool(session and self._seconds)

    async def record_search(self, request: ProviderRequest, found: list[Results], stats: RequestStats) -> None:
        try:
            for results in found if self.keeps(stats.session) else ():
                hits = recorded_hits(results)
                search = await self._hash(stats.session, _api(request), results.query.casefold().split())
                entry = RecordEntry(
                    version=1,
                    search=search,
                    hits=hits[:MAX_HITS],
                    has_more=results.has_more,
                    is_cut=len(hits) > MAX_HITS,
                )
                await self._add(entry, stats.session, [*request.keys, request.headers.get("Authorization")])
        except StoreError as error:
            # A gap would make a later `ok` false. But a profile that saves no links must work without the store.
            if request.profile.masks:
                raise
            stats.note_store_error(error)

    async def record_page(self, link: str, hit: Hit, session: str, api_key: str | None) -> None:
        if self.keeps(session):
            await self._add(RecordEntry(version=1, hits=[recorded_hit(hit, link)]), session, [api_key])

    async def entries(self, session: str, api_key: str | None) -> list[RecordEntry]:
        """Returns a session's record, oldest first. Raises RequestError if it has none."""
        if not self._seconds:
            raise RequestError(409, "this proxy keeps no sessions (session_hours is 0); send candidates and no session")
        if not (values := await self._store.entries(await self._store_key(session, [api_key]))):
            raise RequestError(404, _NO_RECORD)
        try:
            return await off_loop(lambda: [RecordEntry.model_validate_json(value) for value in values])
        except ValidationError:
            raise RequestError(409, _TOO_NEW) from None

    async def remember(
        self, asked: CheckRequest, entries: list[RecordEntry], session: str, api_key: str | None
    ) -> list[Candidate]:
        """Adds a check's candidates to those that the session has kept, and returns them all. Raises ValueError."""
        key = await self._store_key(session, [api_key]) + ":candidates"
        try:
            kept = [await off_loop(Remembered.model_validate_json, each) for each in await self._store.entries(key)]
        except ValidationError:
            raise RequestError(409, _TOO_NEW) from None
        merged = await off_loop(remember, kept[-1] if kept else None, asked, entries)
        await self._store.append(key, merged.model_dump_json(exclude_defaults=True), self._seconds, 1)
        return merged.candidates

    async def _add(self, entry: RecordEntry, session: str, keys: Iterable[object]) -> None:
        value = entry.model_dump_json(exclude_defaults=True)
        # One more than is allowed, by which a reader can tell that some may have gone.
        await self._store.append(await self._store_key(session, keys), value, self._seconds, MAX_ENTRIES + 1)

    async def _store_key(self, session: str, keys: Iterable[object]) -> str:
        # The proxy's own key is the same for all callers, and so tells none apart.
        offered = (key.strip().rpartition(" ")[2] for key in keys if isinstance(key, str))
        api_key = next((key for key in offered if key not in ("", self._own_key)), "")
        return "session:" + await self._hash(session, api_key)

    async def _hash(self, *parts: str | list[str]) -> str:
        return hmac.new(await self._store.secret(), ascii(parts).encode(), "sha256").hexdigest()[:32]


def _api(request: ProviderRequest) -> list[str]:
    """Names the API that was searched: the same for every page, though a paging link may use another of its paths."""
    path = next((path for path, each in request.provider.endpoints.items() if each is request.endpoint), request.path)
    variants = request.endpoint.variants
    variant = str(request.fields.get(variants.chosen_by) or variants.default) if variants else ""
    return [(request.via or request.provider).name, path, variant]
