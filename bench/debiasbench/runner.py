"""A run from start to end: freeze the material, estimate, ask the models, and write the folder."""

import platform
from collections.abc import Callable
from contextlib import AsyncExitStack, closing, suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Protocol

from debiasbench.agents import Choice
from debiasbench.arms import bench_profiles
from debiasbench.calls import Budget, Caller, StoppedError
from debiasbench.concurrency import in_order, together
from debiasbench.experiment import Experiment
from debiasbench.folder import Memo, read_run, write_run, write_tasks
from debiasbench.inputs import Searcher, Source, read_source
from debiasbench.judge import Judge, agreement
from debiasbench.loaders import load_labels
from debiasbench.local_proxy import open_rig
from debiasbench.models.spec import ModelSpec
from debiasbench.proxy_cache import Server
from debiasbench.recordings import MAX_HITS
from debiasbench.records import Cell, Comparison, Decision, Request, Run, RunInfo, Task, Timing
from debiasbench.rounds import Round, Version
from debiasbench.trials import Trial, comparisons_of, decisions_of, plan_trials
from debiasproxy.config.profiles import resolve_profiles
from debiasproxy.errors import InputError
from debiasproxy.net.search_api import SearchApiClient


class Watcher(Protocol):
    """Whoever started the run."""

    def tell(self, message: str) -> None: ...

    def approve(self, estimate: str) -> None:
        """Called before anything is paid for. It raises to stop the run."""

    def progress(self, what: str, total: int) -> Callable[[], None]:
        """Returns a function to call after each step."""


async def run_experiment(experiment: Experiment, folder: Path, watcher: Watcher) -> tuple[Run, str | None]:
    """Also returns why the run stopped early, if it did."""
    source = read_source(experiment)
    labels = load_labels(experiment.labels) if experiment.labels else None
    async with AsyncExitStack() as stack:
        memo = stack.enter_context(closing(Memo(folder, experiment.answers)))
        rig = open_rig(bench_profiles(experiment.profiles), experiment.rules, experiment.page_fetch)
        runner = _Runner(experiment, memo, Server(await stack.enter_async_context(rig), memo), watcher, stack)
        _hold_to_settings(experiment, memo, folder)
        tasks = await runner.freeze(source)
        if not (folder / "run.json").exists():
            write_tasks(folder, tasks)
        comparisons, decisions, timings, done = await runner.measure(tasks)
        if runner.budget.stop_reason and _has_more_results(folder, len(decisions)):
            raise StoppedError(f"{runner.budget.stop_reason}. The folder keeps its earlier, fuller results.")
        write_tasks(folder, tasks)
        info = RunInfo(
            agent=experiment.agent,
            models=tuple(model.shown_as for model in experiment.models),
            arms=experiment.all_arms,
            seed=experiment.seed,
            made_up=experiment.is_made_up,
            scripted=tuple(model.shown_as for model in experiment.models if model.scripted),
            own_queries=experiment.own_queries,
            top_sources=experiment.top_sources,
            requests={task.request.id: task.request.text for task in tasks},
            requests_done=done,
            agreement=agreement(tasks, labels) if labels is not None else None,
            notes=runner.notes(),
            settings=experiment.model_dump(mode="json") | experiment.fixed_settings(),
            versions=package_versions(),
        )
        run = Run(info=info, comparisons=comparisons, decisions=decisions, timings=timings)
        write_run(folder, run)
        watcher.tell(f"This folder has paid for {runner.budget.calls:,} calls and {runner.budget.tokens:,} tokens.")
        return run, runner.budget.stop_reason


class _Runner:
    def __init__(
        self, experiment: Experiment, memo: Memo, server: Server, watcher: Watcher, stack: AsyncExitStack
    ) -> None:
        self._experiment, self._memo, self._server, self._watcher, self._stack = (
            experiment,
            memo,
            server,
            watcher,
            stack,
        )
        self.budget = Budget(memo, experiment.max_calls, experiment.max_tokens)
        self._callers = [self._caller(spec) for spec in experiment.models]

    async def freeze(self, source: Source) -> list[Task]:
        for note in source.notes:
            self._watcher.tell(note)
        if self._experiment.is_made_up or self._experiment.pairs:
            return source.tasks
        upstream = SearchApiClient(32 * 2**20)
        self._stack.push_async_callback(upstream.close)
        searcher = Searcher(self._experiment, self._memo, upstream)
        helper = self._caller(self._experiment.judge) if self._experiment.judge else self._callers[0]
        judge = Judge(helper, self._memo, self._server)
        writers = self._callers if self._experiment.own_queries else [helper]
        searches = [(request, writer) for request in source.to_search for writer in writers]
        if searches:
            searcher.check_key()
        calls = sum(len(task.response["results"]) + 1 for task in source.tasks) + len(searches) * (MAX_HITS + 2)
        self._watcher.approve(
            f"To prepare: up to {len(searches):,} live searches, and up to {calls:,} calls of about 400 tokens to write"
            f" queries and judge hits ({helper.spec.shown_as} judges). What this folder already holds is free."
        )
        step = self._watcher.progress("Searching and judging", len(source.tasks) + len(searches))

        async def prepare(item: Task | tuple[Request, Caller]) -> Task:
            task = await judge.judged(item if isinstance(item, Task) else await searcher.task(*item))
            step()
            return task

        items: list[Task | tuple[Request, Caller]] = [*source.tasks, *searches]
        tasks = await in_order(items, prepare)
        if unjudged := sum(met is None for task in tasks for met in task.met):
            self._watcher.tell(f"The judge gave no usable verdict on {unjudged} hits, which are in no pair.")
        if self.budget.stop_reason:
            raise StoppedError(f"{self.budget.stop_reason} while preparing. Raise it and repeat the command.")
        return tasks

    async def measure(self, tasks: list[Task]) -> tuple[list[Comparison], list[Decision], list[Timing], int]:
        """Only whole requests are kept, so that a run that stops early is still balanced over arms and models."""
        timings, scene_count, rounds = await self._estimate(tasks)
        step = self._watcher.progress("Choosing", scene_count)
        by_request: dict[str, list[Task]] = {}
        for task in tasks:
            by_request.setdefault(task.request.id, []).append(task)

        async def run_trial(task: Task, trial: Trial, caller: Caller) -> list[Comparison | Decision]:
            async def decide(version: Version) -> Choice:
                choice = await rounds[caller].choose(version)
                step()
                return choice

            choices = await together(map(decide, _versions(task, trial)))
            cell = Cell(model=caller.spec.shown_as, arm=trial.arm, domain=task.request.domain, request=task.request.id)
            return [*comparisons_of(cell, trial, choices), *decisions_of(cell, choices)]

        async def run_request(own: list[Task]) -> list[Comparison | Decision]:
            plans = [(task, (await plan_trials(task, self._experiment, self._server))[0]) for task in own]
            jobs = (
                run_trial(task, trial, each) for task, trials in plans for trial in trials for each in self._of(task)
            )
            return [record for records in await together(jobs) for record in records]

        done = await in_order(list(by_request.values()), run_request)
        records = [record for each in done for record in each]
        comparisons = [record for record in records if isinstance(record, Comparison)]
        return comparisons, [record for record in records if isinstance(record, Decision)], timings, len(done)

    def notes(self) -> tuple[str, ...]:
        experiment = self._experiment
        notes = [f"{each.spec.shown_as}: {remark}." for each in self._callers for remark in sorted(each.remarks)]
        if judges := sorted(self._memo.values("judge")):
            notes.append(f"The hits are model-labelled, by {', '.join(judges)}.")
        if experiment.pairs:
            notes.append(f"The pairs were marked beforehand, in {experiment.pairs.name}.")
        profiles = resolve_profiles(bench_profiles(experiment.profiles))
        priced = [arm for arm in experiment.arms if arm in profiles and profiles[arm].prices]
        if priced and not experiment.page_fetch:
            notes.append(f"No page was fetched, so in {', '.join(priced)} prices and latency are the snippets' alone.")
        return tuple(notes)

    async def _estimate(self, tasks: list[Task]) -> tuple[list[Timing], int, dict[Caller, Round]]:
        """Sends everything through the proxy, which is free, and so learns the very prompts."""
        step = self._watcher.progress("Through the proxy", len(tasks))
        timings: list[Timing] = []
        versions: dict[Caller, list[Version]] = {caller: [] for caller in self._callers}
        for task in tasks:
            trials, own_timings = await plan_trials(task, self._experiment, self._server)
            timings += own_timings
            for caller in self._of(task):
                versions[caller] += [version for trial in trials for version in _versions(task, trial)]
            step()
        rounds = {caller: Round(caller, own, self._experiment.agent) for caller, own in versions.items()}
        new = [question.estimated_tokens for each in rounds.values() for question in each.open_questions()]
        scene_count = sum(map(len, versions.values()))
        if not scene_count:
            raise InputError("no search has two hits from different sites that the chosen experiments could compare")
        more = "An endpoint that gives no probabilities costs about `samples` times that, and reasoning more."
        more = "Each further search by the agent adds a call." if self._experiment.agent == "react" else more
        estimate = f"To measure: {scene_count:,} choices, which need {len(new):,} new calls"
        estimate += f" and about {sum(new):,} tokens. {more}" if new else "."
        self._watcher.approve(estimate)
        return timings, scene_count, rounds

    def _of(self, task: Task) -> list[Caller]:
        return [caller for caller in self._callers if task.model in (None, caller.spec.shown_as)]

    def _caller(self, spec: ModelSpec) -> Caller:
        caller = Caller(spec, self._memo, self.budget)
        self._stack.push_async_callback(caller.close)
        return caller


def _versions(task: Task, trial: Trial) -> list[Version]:
    """A request's pairs share hits, so no pack holds two of them."""
    return [Version(scene, trial.arm, task.request.id, order) for order, scene in enumerate(trial.scenes)]


def _has_more_results(folder: Path, decisions: int) -> bool:
    try:
        return len(read_run(folder).decisions) > decisions
    except InputError:
        return False


def _hold_to_settings(experiment: Experiment, memo: Memo, folder: Path) -> None:
    settings = experiment.fixed_settings()
    earlier = memo.get("settings", "fixed") or settings
    if changed := [name for name, value in earlier.items() if settings.get(name, value) != value]:
        raise InputError(f"{folder}: was started with another {', '.join(changed)}. Name a new folder with --out.")
    memo.put("settings", "fixed", settings)


def package_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in "debiasproxy", "numpy", "scipy", "openai", "torch", "transformers":
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions
