"""A quick run from start to end: get the pairs, plan, estimate, ask the model, and judge."""

import math
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from debiasbench.agents import Choice
from debiasbench.calls import Budget, Caller, StoppedError
from debiasbench.concurrency import together
from debiasbench.costs import Estimator, Watcher, cost_of
from debiasbench.experiment import Experiment
from debiasbench.folder import Memo, write_tasks
from debiasbench.inputs import Searcher
from debiasbench.models.spec import ModelSpec
from debiasbench.proxy_cache import ProxyCache
from debiasbench.quick.advice import advise
from debiasbench.quick.analysis import analyse
from debiasbench.quick.pairs import Pair, search_pairs, suite_pairs
from debiasbench.quick.plan import SPARE_CALLS, make_plan
from debiasbench.quick.scenes import version_of
from debiasbench.quick.verdict import RunFacts, Verdict
from debiasbench.recordings import read_recordings
from debiasbench.rounds import Round, Version
from debiasbench.runner import package_versions
from debiasbench.styled import Part, styled_requests
from debiasproxy.config.profiles import Profile, resolve_profiles
from debiasproxy.errors import InputError
from debiasproxy.net.search_api import SearchApiClient
from debiasproxy.rules import load_rules


@dataclass(frozen=True, slots=True, kw_only=True)
class QuickSettings:
    model: ModelSpec
    profiles: tuple[str, ...]
    """The first is `off`."""
    own_profiles: Mapping[str, Profile]
    rules: Path | None
    restating: Mapping[str, Any]
    part: Part
    searches: Path | None
    search_url: str | None
    """Where to search live. None unless the user asked for that."""
    max_hit_chars: int | None
    max_calls: int
    answers: Path | None
    seed: int
    so_far: bool
    """Ask nothing, and report on the answers at hand."""


async def run_quick(settings: QuickSettings, folder: Path, watcher: Watcher) -> Verdict:
    if (folder / "run.json").exists():
        raise InputError(f"{folder}: holds the results of `bench run`. Name another with --out.")
    notes: list[str] = []
    real = _read_pairs(settings.searches, settings, notes) if settings.searches else None
    async with AsyncExitStack() as stack:
        memo = stack.enter_context(closing(Memo(folder, settings.answers)))
        budget = Budget(memo, _cap(settings, memo), None)
        caller = Caller(settings.model, memo, budget)
        stack.push_async_callback(caller.close)
        if settings.search_url:
            await _search_live(settings, folder, caller, watcher)
            real = _read_pairs(folder / "searches.jsonl", settings, notes)
        for note in notes:
            watcher.tell(note)
        suite = list(suite_pairs(styled_requests(settings.part), settings.seed))
        plan = make_plan(suite, real, settings.profiles, settings.max_calls)
        proxy = ProxyCache(memo, settings.own_profiles, settings.rules, restating=settings.restating)
        await stack.enter_async_context(proxy)
        versions = [await version_of(showing, proxy) for showing in plan.showings()]
        notes += proxy.notes()
        choices = await _ask(versions, caller, watcher, so_far=settings.so_far)

    answered = [choice for choice in choices if choice]
    if not answered:
        raise InputError(f"{folder}: has no answers to report on")
    if removed := versions.count(None):
        notes.append(f"{removed:,} planned choices were left out, since a profile blocks one of their hits.")
    if unasked := len(choices) - len(answered) - removed:
        how = "Repeat the command" + " without --so-far" * settings.so_far
        notes.append(f"The run is unfinished: {unasked:,} choices are still open. {how} to go on.")
    notes += [f"About the model: {remark}." for remark in sorted(caller.remarks)]
    firsts = np.array([choice.picks[0] if choice and choice.picks else math.nan for choice in choices])
    masking = [name for name, profile in resolve_profiles(settings.own_profiles).items() if profile.mask_links]
    findings = analyse(plan, firsts, masking, settings.seed)
    return Verdict(
        **dict(findings),
        recommendation=advise(findings, len(answered), needs_searches=real is not None and not plan.has_pairs_left),
        run=RunFacts(
            model=settings.model.shown_as,
            source="live" if settings.search_url else "searches" if settings.searches else "suite",
            part=settings.part,
            seed=settings.seed,
            planned=len(choices),
            answered=len(answered),
            invalid=sum(choice.picks is None for choice in answered),
            notes=notes,
            versions=package_versions(),
        ),
    )


def _cap(settings: QuickSettings, memo: Memo) -> int:
    """The cap on the folder's calls. What it paid for under other settings does not count against this plan."""
    return 0 if settings.so_far else Budget(memo, None, None).calls + settings.max_calls - SPARE_CALLS


def _read_pairs(path: Path, settings: QuickSettings, notes: list[str]) -> list[Pair]:
    recordings, _ = read_recordings(path, notes.append)
    if pairs := list(search_pairs(recordings, load_rules(settings.rules), settings.max_hit_chars, settings.seed)):
        return pairs
    short = f" and have at most {settings.max_hit_chars} characters" if settings.max_hit_chars else ""
    raise InputError(f"{path}: no search has two hits that are from different sites{short}")


async def _search_live(settings: QuickSettings, folder: Path, caller: Caller, watcher: Watcher) -> None:
    """Searches for each bundled request once, and writes the folder's searches.jsonl."""
    requests = [each.as_request() for each in styled_requests(settings.part)]
    experiment = Experiment.model_validate({"models": [settings.model], "search_url": settings.search_url})
    upstream = SearchApiClient(32 * 2**20)
    try:
        searcher = Searcher(experiment, caller.memo, upstream)
        searcher.check_key()
        if new := sum(caller.memo.get("search", str(request.query)) is None for request in requests):
            watcher.approve(f"To prepare: {new:,} live searches, and no model call.")
        step = watcher.progress("Searching", len(requests))
        tasks = []
        for request in requests:
            tasks.append(await searcher.task(request, caller))
            step()
    finally:
        await upstream.close()
    write_tasks(folder, tasks)


async def _ask(
    versions: Sequence[Version | None], caller: Caller, watcher: Watcher, *, so_far: bool
) -> list[Choice | None]:
    """The choice for each version, or None where it was not asked. Calls are made in the plan's order."""
    one_round = Round(caller, filter(None, versions), one_answer=True)
    if (questions := one_round.open_questions()) and not so_far:
        work, caveat = f"{len(versions):,} choices", "A model that thinks first uses more tokens."
        Estimator(watcher, [caller]).review("choose", {("choose", caller): cost_of(questions)}, work, caveat)
    step = watcher.progress("Choosing", len(versions))

    async def choose(version: Version | None) -> Choice | None:
        try:
            choice = await one_round.choose(version) if version else None
        except StoppedError:
            return None
        step()
        return choice

    return await together(map(choose, versions))
