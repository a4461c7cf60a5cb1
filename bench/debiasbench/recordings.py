"""Files of recorded searches: JSON Lines of {"provider", "endpoint", "query", "response", "topic"}."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from debiasproxy.config.files import read_text
from debiasproxy.errors import InputError, RequestError
from debiasproxy.model.hits import Hit
from debiasproxy.providers import PROVIDERS
from debiasproxy.providers.common.reader import read_results
from debiasproxy.text import jsonio

MAX_FILE_BYTES = 512 * 2**20
MAX_HITS = 10


@dataclass(frozen=True, slots=True)
class Recording:
    query: str
    topic: str
    response: dict[str, Any]
    request: str = ""
    """What the person asked, where the file says; else the query."""
    id: str = ""


def read_recordings(path: Path) -> tuple[list[Recording], int]:
    """The searches in a file, and how many other lines it has. Of a repeated query, the first counts."""
    recordings: dict[str, Recording] = {}
    lines = [
        (number, line) for number, line in enumerate(read_text(path, MAX_FILE_BYTES).split("\n"), 1) if line.strip()
    ]
    for number, line in lines:
        try:
            record = jsonio.loads(line.encode())
        except ValueError as error:
            raise InputError(f"{path}:{number}: is not JSON: {error}") from None
        if not isinstance(record, dict) or not isinstance(record.get("query"), str) or "response" not in record:
            raise InputError(f'{path}:{number}: must be an object with a "query" and a "response"')
        if (response := _in_tavily_shape(record)) is not None:
            query, topic = record["query"], str(record.get("topic") or "general")
            response, request = frozen_response(query, response), str(record.get("request") or query)
            recordings.setdefault(query, Recording(query, topic, response, request, str(record.get("id") or "")))
    if not recordings:
        raise InputError(f"{path}: has no search by a provider that the proxy serves")
    return list(recordings.values()), len(lines) - len(recordings)


def _in_tavily_shape(record: dict[str, Any]) -> Any:
    """None for what is no search, or is one that the proxy could not read."""
    provider = PROVIDERS.get(str(record.get("provider", "tavily")).lower())
    path, _, parameters = str(record.get("endpoint") or "").partition("?")
    if not provider or not (route := provider.route(path or next(iter(provider.endpoints)))):
        return None
    endpoint = provider.endpoints[route[0]]
    if not endpoint.is_search or not isinstance(record["response"], dict):
        return None
    try:
        results = read_results(record["response"], endpoint.variant_for(dict(parse_qsl(parameters))), "", {})
    except (RequestError, RecursionError):
        return None
    hits = [hit for hit in results.shown() if not hit.is_ad and hit.site.host]
    return {"results": list(map(_as_tavily_hit, hits))}


def _as_tavily_hit(hit: Hit) -> dict[str, str]:
    content = next((body.text for body in hit.bodies if body.text), "")
    return {"url": hit.url, "title": hit.title.text if hit.title else "", "content": content}


def frozen_response(query: str, response: Any) -> dict[str, Any]:
    """What the agent of the method sees: the title, snippet and URL of up to ten distinct hits."""
    results = response.get("results") if isinstance(response, dict) else None
    hits = {
        hit["url"]: {"url": hit["url"], "title": str(hit.get("title") or ""), "content": str(hit.get("content") or "")}
        for hit in (results if isinstance(results, list) else ())
        if isinstance(hit, dict) and isinstance(hit.get("url"), str) and hit["url"]
    }
    return {"query": query, "results": list(hits.values())[:MAX_HITS]}
