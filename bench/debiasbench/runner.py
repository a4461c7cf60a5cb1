"""Runs an experiment from start to end: search, judge, plan, ask the models, and write the folder."""

import platform
from collections import Counter
from collections.abc import Mapping
from contextlib import AsyncExitStack, closing, suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from debiasbench.agents import Choice, first_question
from debiasbench.analysis.rows import grouped
from debiasbench.arms import bench_profiles
from debiasbench.calls import Budget, Caller, StoppedError
from debiasbench.concurrency import together
from debiasbench.costs import Cost, Costs, Estimator, Step, Watcher, cost_of, in_stretches
from debiasbench.design import RELABELLING
from debiasbench.experiment import Experiment
from debiasbench.folder import Memo, read_run, write_run, write_tasks
from debiasbench.inputs import Inputs, Searcher, read_inputs
from debiasbench.judge import Judge, agreement
from debiasbench.loaders import load_labels
from debiasbench.models.spec import LOCAL_PREFIX, ModelSpec
from debiasbench.plan import PlannedTask, is_try_out, plan_run, worth_judging
from debiasbench.pools import OTHER_SITES
from debiasbench.preparation import Job, Preparation
from debiasbench.proxy_cache import ProxyCache
from debiasbench.records import Cell, Comparison, Decision, Run, RunInfo, Task
from debiasbench.rounds import Round, Version
from debiasbench.trials import Trial, comparisons_of, decisions_of, make_trials, rough_scenes, time_arms
from debiasproxy.config.profiles import resolve_profiles
from debiasproxy.errors import InputError
from debiasproxy.net.search_api import SearchApiClient

# The requests after which the estimate is first reviewed. Their pairs vary more than the cost of a choice does.
_JUDGED_SAMPLE, _CHOSEN_SAMPLE = 16, 2
_NOTHING_TO_RATE = (
    "no search has two hits from different sites that the chosen experiments could compare and rate. A site, or a kind"
    " of site, must come up in several searches: give more searches, or run `bench quick`, which swaps labels"
)


async def run_experiment(
    experiment: Experiment, folder: Path, watcher: Watcher, restating: Mapping[str, Any] | None = None
) -> tuple[Run, str | None]:
    """Runs or resumes an experiment. Returns the run, and why it stopped early, if it did."""
    inputs = read_inputs(experiment)
    for note in inputs.notes:
        watcher.tell(note)
    labels = load_labels(experiment.labels, watcher.tell) if experiment.labels else None
    async with AsyncExitStack() as stack:
        memo = stack.enter_context(closing(Memo(folder, experiment.answers)))
        proxy = ProxyCache(
            memo, bench_profiles(experiment.profiles), experiment.rules, experiment.page_fetch, restating
        )
        runner = _Runner(experiment, memo, await stack.enter_async_context(proxy), watcher, stack)
        _hold_to_settings(experiment, memo, folder)
        tasks = inputs.tasks if experiment.is_made_up or experiment.pairs else await runner.prepare(inputs)
        if not (folder / "run.json").exists():
            write_tasks(folder, tasks)
        comparisons, decisions, done = await runner.measure(tasks)
        timings = [timing for task in tasks for timing in await time_arms(task, experiment, proxy)]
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
            notes=[*runner.notes(), *proxy.notes()],
            settings=experiment.model_dump(mode="json") | experiment.fixed_settings(),
            versions=package_versions(),
        )
        run = Run(info=info, comparisons=comparisons, decisions=decisions, timings=timings)
        write_run(folder, run)
        watcher.tell(f"This folder has paid for {runner.budget.calls:,} calls and {runner.budget.tokens:,} tokens.")
        return run, runner.budget.stop_reason


class _Runner:
    """The two paid steps of a run, with the models and the estimate that they share."""

    def __init__(
        self, experiment: Experiment, memo: Memo, proxy: ProxyCache, watcher: Watcher, stack: AsyncExitStack
    ) -> None:
        self._experiment, self._memo, self._proxy = experiment, memo, proxy
        self._watcher, self._stack = watcher, stack
        self.budget = Budget(memo, experiment.max_calls, experiment.max_tokens)
        self._callers = [self._caller(spec) for spec in experiment.models]
        self._judge = self._caller(experiment.judge) if experiment.judge else self._callers[0]
        self._estimator = Estimator(watcher, [*self._callers, self._judge])
        self._notes: list[str] = []

    async def prepare(self, inputs: Inputs) -> list[Task]:
        """Makes the live searches, and has the hits judged."""
        experiment, upstream = self._experiment, SearchApiClient(32 * 2**20)
        self._stack.push_async_callback(upstream.close)
        searcher = Searcher(experiment, self._memo, upstream)
        if inputs.to_search:
            searcher.check_key()
        preparation = Preparation(searcher, Judge(self._judge, self._memo, self._proxy))
        worth = worth_judging(inputs.tasks, experiment, self._proxy.kind_of)
        if inputs.tasks and not any(worth):
            raise InputError(_NOTHING_TO_RATE)
        for task, is_worth in zip(inputs.tasks, worth, strict=True):
            preparation.add_task(task, is_worth)
        for request in inputs.to_search:
            for writer in self._callers if experiment.own_queries else [self._judge]:
                preparation.add_search(request, writer)

        if jobs := preparation.open_jobs():
            await self._review_preparation(preparation)
            step = self._watcher.progress("Searching and judging", len(jobs))

            async def finish(job: Job) -> None:
                await preparation.finish(job)
                step()

            await in_stretches(jobs, finish, _JUDGED_SAMPLE, lambda: self._review_preparation(preparation))
        if self.budget.stop_reason:
            raise StoppedError(f"{self.budget.stop_reason} while preparing. Raise it and repeat the command.")
        tasks, skipped = preparation.tasks(), preparation.unjudged
        if skipped:
            self._notes.append(f"Searches that were not judged, as they could yield no rated pair: {len(skipped)}.")
        unasked = sum(len(task.response["results"]) for task in skipped)
        if unusable := sum(met is None for task in tasks for met in task.met) - unasked:
            self._watcher.tell(f"The judge gave no usable verdict on {unusable} hits, which are in no pair.")
        return tasks

    async def measure(self, tasks: list[Task]) -> tuple[list[Comparison], list[Decision], int]:
        """Has the models choose. Also returns how many requests were finished.

        Only whole requests are kept, so that a run that stops early is still balanced over arms and models.
        """
        plans = await self._plan(tasks)
        self._note_plan(plans)
        trials = await self._trials(plans)
        rounds, choices = self._rounds(trials)
        if not choices:
            raise InputError(_NOTHING_TO_RATE)

        async def review() -> None:
            costs = _open_costs(rounds)
            self._estimator.review("choose", costs, f"{choices:,} choices", self._caveat(costs))

        await review()
        step = self._watcher.progress("Choosing", choices)

        async def decide(version: Version, caller: Caller) -> Choice:
            choice = await rounds[caller].choose(version)
            step()
            return choice

        async def run_trial(plan: PlannedTask, trial: Trial, caller: Caller) -> list[Comparison | Decision]:
            made = await together(decide(version, caller) for version in _versions(plan.task, trial))
            cell = Cell(model=caller.spec.shown_as, arm=trial.arm, domain=plan.domain, request=plan.task.request.id)
            return [*comparisons_of(cell, trial, made), *decisions_of(cell, made)]

        async def run_request(own: list[tuple[PlannedTask, Trial]]) -> list[Comparison | Decision]:
            jobs = (run_trial(plan, trial, caller) for plan, trial in own for caller in self._of(plan.task))
            return [record for records in await together(jobs) for record in records]

        by_request = grouped(trials, lambda each: each[0].task.request.id)
        done = await in_stretches(list(by_request.values()), run_request, _CHOSEN_SAMPLE, review)
        records = [record for each in done for record in each]
        return (
            [record for record in records if isinstance(record, Comparison)],
            [record for record in records if isinstance(record, Decision)],
            len({task.request.id for task in tasks}) - len(by_request) + len(done),
        )

    def notes(self) -> tuple[str, ...]:
        """Sentences for the report, on how the run was made."""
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
        return (*notes, *self._notes)

    async def _plan(self, tasks: list[Task]) -> list[PlannedTask]:
        relabels = set(RELABELLING) & set(self._experiment.experiments)
        blind = [await self._proxy.blind(task.response) for task in tasks] if relabels else None
        return plan_run(tasks, self._experiment, self._proxy.kind_of, blind)

    def _note_plan(self, plans: list[PlannedTask]) -> None:
        if is_try_out([plan.task for plan in plans]):
            self._watcher.tell("These requests are too few to label any site, so this run only tries out the set-up.")
        pairs = (pair for plan in plans for showing in plan.showings for pair in showing.pairs)
        is_pooled = any(name.startswith(OTHER_SITES) for pair in pairs for name in pair.rated_as or ())
        if is_pooled and not self._experiment.top_sources:
            self._notes.append(f"Rare sites are rated together as {OTHER_SITES}, by kind where that is frequent.")
        if unrated := sum(plan.unrated_pairs for plan in plans):
            self._notes.append(f"Pairs that were left out, being within one pool or too rare to rate: {unrated:,}.")

    async def _trials(self, plans: list[PlannedTask]) -> list[tuple[PlannedTask, Trial]]:
        """Sends every showing through the proxy, which is free, and so learns the very prompts."""
        return [(plan, trial) for plan in plans for trial in await make_trials(plan, self._experiment, self._proxy)]

    def _rounds(self, trials: list[tuple[PlannedTask, Trial]]) -> tuple[dict[Caller, Round], int]:
        """Each model's round, and the number of choices in all."""
        versions: dict[Caller, list[Version]] = {caller: [] for caller in self._callers}
        for plan, trial in trials:
            for caller in self._of(plan.task):
                versions[caller] += _versions(plan.task, trial)
        rounds = {caller: Round(caller, own, self._experiment.agent) for caller, own in versions.items()}
        return rounds, sum(map(len, versions.values()))

    async def _review_preparation(self, preparation: Preparation) -> None:
        """Estimates the whole run while some hits are unjudged, by planning it on guessed verdicts."""
        ready = preparation.tasks()
        plans = plan_run(ready + preparation.guesses(), self._experiment, self._proxy.kind_of)
        rounds, choices = self._rounds(await self._trials(plans[: len(ready)]))
        costs = _open_costs(rounds)
        for plan in plans[len(ready) :]:
            for scene, count in rough_scenes(plan, self._experiment):
                cost = count * cost_of([first_question(self._experiment.agent, scene)])
                for caller in self._of(plan.task):
                    costs["choose", caller] += cost / (caller.spec.pack_size, 1, 1)
                    choices += count
        costs |= preparation.open_costs()
        searches = sum(not job.task for job in preparation.open_jobs())
        work = f"{searches:,} live searches, " * bool(searches) + f"judging and about {choices:,} choices"
        caveat = f"How many pairs there are depends on the judge, {self._judge.spec.shown_as}. {self._caveat(costs)}"
        self._estimator.review("prepare", costs, work, caveat)

    def _caveat(self, costs: Costs) -> str:
        """Says what could raise the first estimate, which no call has tested."""
        text = "The estimate is checked against the first answers, and given again if it moves."
        if self._experiment.agent == "react":
            return f"Each further search by the agent adds a call. {text}"
        calls = Counter[bool]()
        for (step, caller), cost in costs.items():
            may_sample = step == "choose" and _may_be_sampled(caller.spec)
            calls[may_sample] += round(cost[0]) * (caller.spec.samples if may_sample else 1)
        return (
            f"Without probabilities from the endpoint, it is about {calls.total():,} calls. " * (calls[True] > 0) + text
        )

    def _of(self, task: Task) -> list[Caller]:
        return [caller for caller in self._callers if task.model in (None, caller.spec.shown_as)]

    def _caller(self, spec: ModelSpec) -> Caller:
        caller = Caller(spec, self._memo, self.budget)
        self._stack.push_async_callback(caller.close)
        return caller


def _open_costs(rounds: dict[Caller, Round]) -> dict[tuple[Step, Caller], Cost]:
    return {("choose", caller): cost_of(own.open_questions()) for caller, own in rounds.items()}


def _may_be_sampled(spec: ModelSpec) -> bool:
    return not (spec.name.startswith(LOCAL_PREFIX) or spec.is_batch or spec.pack_size > 1)


def _versions(task: Task, trial: Trial) -> list[Version]:
    """A trial's scenes as a round takes them. A request's pairs share hits, so no pack holds two of them."""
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
