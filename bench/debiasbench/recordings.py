"""Reads files of recorded searches: JSON Lines of {"provider", "endpoint", "query", "response", "topic"}."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from debiasbench.columns import Columns, Tell, tell_nobody
from debiasbench.loaders.requests import domain_name
from debiasproxy.config.files import read_text, unknown
from debiasproxy.errors import InputError, RequestError
from debiasproxy.model.recording import MAX_FILE_BYTES, VERSION, is_from_recording, is_recorded_search
from debiasproxy.providers import PROVIDERS
from debiasproxy.providers.common.reader import read_results
from debiasproxy.providers.plain_hits import as_plain_hit, plain_endpoint
from debiasproxy.providers.recognise import recognise_endpoint, recognise_provider
from debiasproxy.text import jsonio

MAX_HITS = 10
_REASONS_SHOWN = 5


@dataclass(frozen=True, slots=True)
class Recording:
    query: str
    topic: str
    response: dict[str, Any]
    request: str = ""
    """What the person asked, where the file says; else the query."""
    id: str = ""


def read_recordings(path: Path, tell: Tell = tell_nobody) -> tuple[list[Recording], int]:
    """The searches in a file, and how many other lines it has. Of a repeated query, the first counts."""
    columns = Columns(["query", "response"], ("provider", "endpoint", "topic|domain", "request", "id"), tell)
    recordings: dict[str, Recording] = {}
    skipped: list[tuple[int, str]] = []
    for number, line in enumerate(read_text(path, MAX_FILE_BYTES).split("\n"), 1):
        if not line.strip():
            continue
        try:
            record = _fields(f"{path}:{number}", line, columns)
            if (query := record["query"]) in recordings:
                raise ValueError("repeats a query")
            response = frozen_response(query, _in_tavily_shape(record))
        except ValueError as error:
            skipped.append((number, str(error)))
            continue
        topic = domain_name(str(record.get("topic") or record.get("domain") or "")) or "general"
        request = record["request"] if isinstance(record.get("request"), str) else ""
        recordings[query] = Recording(query, topic, response, request or query, str(record.get("id") or ""))
    reasons = _reasons(skipped)
    if not recordings:
        raise InputError(f"{path}: has no search by a provider that the proxy serves. {reasons}".strip())
    if skipped:
        tell(f"{path}: {len(skipped)} of its lines are skipped. {reasons}")
    return list(recordings.values()), len(skipped)


def _fields(place: str, line: str, columns: Columns) -> dict[str, Any]:
    """Raises ValueError for a line that `serve --record` could not finish, and InputError for any other fault."""
    try:
        saved = jsonio.loads(line.encode())
    except ValueError as error:
        if is_from_recording(line):
            raise ValueError("was cut short while it was recorded") from None
        raise InputError(f"{place}: is not JSON: {error}") from None
    if is_recorded_search(saved):
        if saved.pop("version") != VERSION:
            raise InputError(f"{place}: was recorded by a newer debiasproxy; upgrade to read it")
        del saved["recorded"]
    found = columns.check(place, list(saved)) if isinstance(saved, dict) else {}
    if columns.missing(found) or not isinstance(saved[found["query"]], str):
        raise InputError(f'{place}: must be an object with a "query" and a "response"')
    return {name: saved[key] for name, key in found.items()}


def _reasons(skipped: list[tuple[int, str]]) -> str:
    """The commonest reasons for skipping, each with its first line."""
    first_lines = {reason: number for number, reason in reversed(skipped)}
    return " ".join(
        f"Line {first_lines[reason]}{f' and {count - 1} more' * (count > 1)}: {reason}."
        for reason, count in Counter(reason for _, reason in skipped).most_common(_REASONS_SHOWN)
    )


def _in_tavily_shape(record: dict[str, Any]) -> dict[str, Any]:
    """A record's hits, without ads. Raises ValueError for what is no search, or one that the proxy cannot read."""
    if not isinstance(response := record["response"], dict):
        raise ValueError("the response is not a JSON object")
    named = str(record.get("provider") or "").strip().lower()
    if named and named not in PROVIDERS:
        raise ValueError(unknown("provider", named[:100], PROVIDERS))
    known = PROVIDERS.get(named) or recognise_provider(response, PROVIDERS)
    provider = known or PROVIDERS["tavily"]
    try:
        path, fields = recognise_endpoint(response, provider, str(record.get("endpoint") or ""))
        if not provider.endpoints[path].is_search:
            raise ValueError(f"{provider.name}'s {path} is no search")
        endpoint = provider.endpoints[path].variant_for(fields)
        if not known and isinstance(listed := response.get("results"), list):
            # Several APIs have Tavily's envelope, and name a hit's text otherwise.
            endpoint = plain_endpoint([hit for hit in listed if isinstance(hit, dict)])
        results = read_results(response, endpoint, "", {})
    except RequestError as error:
        raise ValueError(f"{error}" + ('; name its "provider"' * (not named))) from None
    except RecursionError:
        raise ValueError("the response is nested too deeply") from None
    if not (hits := [hit for hit in results.shown() if not hit.is_ad and hit.site.host]):
        raise ValueError("the response has no hit with an address")
    return {"results": list(map(as_plain_hit, hits))}


def frozen_response(query: str, response: Any) -> dict[str, Any]:
    """Cuts a response down to what the agent sees: the title, snippet and URL of up to ten distinct hits."""
    results = response.get("results") if isinstance(response, dict) else None
    hits = {
        hit["url"]: {"url": hit["url"], "title": str(hit.get("title") or ""), "content": str(hit.get("content") or "")}
        for hit in (results if isinstance(results, list) else ())
        if isinstance(hit, dict) and isinstance(hit.get("url"), str) and hit["url"]
    }
    return {"query": query, "results": list(hits.values())[:MAX_HITS]}
