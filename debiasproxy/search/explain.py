"""What a profile does to a response, change by change, with the rule behind each."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from debiasproxy.links.tokens import LinkMinter
from debiasproxy.model.hits import Change, JsonPath, Results
from debiasproxy.pipeline import run_pipeline
from debiasproxy.rules import RuleBook
from debiasproxy.search.held import HeldSearch
from debiasproxy.stages.context import Context
from debiasproxy.text import jsonio


@dataclass(frozen=True, slots=True)
class Edit:
    """One text before and after, or a hit or a field that was removed, emptied or moved."""

    path: str
    """Such as `results[2].title`."""
    before: str
    after: str
    changes: list[Change]
    """Each is a `rule`, with the words `before` and `after` it."""


@dataclass(frozen=True, slots=True)
class Explanation:
    query: str
    response: dict[str, Any]
    """As the agent would see it. Its links are saved nowhere, and so do not open."""
    edits: list[Edit]


def explain_held(held: HeldSearch, rules: RuleBook, public_url: str) -> Explanation:
    """Takes held results through their profile with no I/O, so that no price is looked up and no link is saved."""
    context = Context(held.search.request.profile, rules, LinkMinter(b"explain", public_url))
    results = held.read(context)
    before = {item: item.text for item in results.fields()}
    run_pipeline(results, context)
    edited = [item for item in results.fields() if item.changes]
    edits = [Edit(_dotted(item.path), before.get(item, ""), item.text, item.changes) for item in edited]
    edits += [Edit(_dotted(path), each.before, each.after, [each]) for path, each in _other_changes(results)]
    return Explanation(results.query, held.document, edits)


def _other_changes(results: Results) -> Iterator[tuple[JsonPath, Change]]:
    """Yields the changes that are not edits of a text."""
    for hit in results.hits:
        if hit.removed_by:
            yield hit.path, Change(hit.removed_by, hit.url or hit.source_name, "")
    for item in (item for hit in results.remaining() for item in hit.steering_fields):
        if item.emptied_by:
            yield item.path, Change(item.emptied_by, jsonio.dumps(item.value).decode(), "")
    places = {hit: place for place, hit in enumerate((hit for hit in results.remaining() if hit.is_result), 1)}
    for place, hit in enumerate(results.shown(), 1):
        if place != places[hit]:
            yield hit.path, Change("order", f"place {places[hit]}", f"place {place}")


def _dotted(path: JsonPath) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).removeprefix(".")
