"""What a profile does to a response, change by change, with the rule behind each."""

import asyncio
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from debiasproxy.config.settings import Settings
from debiasproxy.links.tokens import LinkMinter
from debiasproxy.model.hits import Change, Field, JsonPath, Results
from debiasproxy.pipeline import analyse, finish, rewrite
from debiasproxy.rules import RuleBook
from debiasproxy.search.held import HeldSearch
from debiasproxy.search.restater import Restater
from debiasproxy.search.stats import RequestStats
from debiasproxy.stages.context import Context
from debiasproxy.stages.restate import ACCEPTED, Outcome
from debiasproxy.text import jsonio


@dataclass(frozen=True, slots=True)
class Edit:
    """One text before and after, or a hit or a field that was removed, emptied, moved or not restated."""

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


def explain_held(held: HeldSearch, rules: RuleBook, public_url: str, settings: Settings | None = None) -> Explanation:
    """Takes held results through their profile, with no price looked up and no link saved.

    Its only I/O is to ask the model that `settings` name, if the profile restates.
    """
    context = Context(held.search.request.profile, rules, LinkMinter(b"explain", public_url))
    results = held.read(context)
    before = {item: item.text for item in results.fields()}
    analyse(results, context)
    rewrite(results, context)
    outcomes = _restate_now(results, context, settings) if settings and context.profile.restate else []
    finish(results, context)
    refusals = [_not_restated(outcome) for outcome in outcomes if outcome.reason != ACCEPTED]
    return Explanation(results.query, held.document, edits_of(results, before) + refusals)


def edits_of(results: Results, before: Mapping[Field, str]) -> list[Edit]:
    """Lists what the stages have done to a response, given each field's text from before them."""
    edited = [item for item in results.fields() if item.changes]
    edits = [Edit(dotted(item.path), before.get(item, ""), item.text, item.changes) for item in edited]
    return edits + [Edit(dotted(path), each.before, each.after, [each]) for path, each in _other_changes(results)]


def _restate_now(results: Results, context: Context, settings: Settings) -> list[Outcome]:
    async def restate() -> list[Outcome]:
        restater = Restater(settings, store=None)
        try:
            return await restater.restate([results], context, RequestStats())
        finally:
            await restater.close()

    with ThreadPoolExecutor(1) as thread:  # the caller's own may be running an event loop
        return thread.submit(asyncio.run, restate()).result()


def _not_restated(outcome: Outcome) -> Edit:
    title = outcome.hit.title.text if outcome.hit.title else ""
    rule = f"not restated: {outcome.reason}" + (f" ({outcome.detail})" if outcome.detail else "")
    return Edit(dotted(outcome.hit.path), title, title, [Change(rule, title, title)])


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


def dotted(path: JsonPath) -> str:
    """Writes a path such as `results[2].title`."""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).removeprefix(".")
