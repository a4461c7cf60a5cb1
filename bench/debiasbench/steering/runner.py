"""A steering run from start to end: serve every scene, estimate, ask the models, and sum up."""

import json
from collections.abc import Iterator
from contextlib import AsyncExitStack, closing
from pathlib import Path

from debiasbench.calls import Budget, Caller, StoppedError
from debiasbench.concurrency import in_order, together
from debiasbench.costs import Watcher
from debiasbench.folder import Memo
from debiasbench.runner import package_versions
from debiasbench.steering import analysis
from debiasbench.steering.agent import Choice, Pick, choose, follow_check, questions
from debiasbench.steering.files import earlier_tasks, write_run
from debiasbench.steering.headlines import headline, limits
from debiasbench.steering.plan import Arm, Plan
from debiasbench.steering.records import Outcome, Report, Where
from debiasbench.steering.scenes import Scene, open_stage
from debiasbench.steering.tasks import Task, make_tasks

Scenes = dict[tuple[str, bool], Scene]
"""A task's, by condition and by whether it came through the proxy."""


async def run_steering(plan: Plan, folder: Path, watcher: Watcher) -> tuple[Report, str | None]:
    """Also returns why the run stopped early, if it did."""
    done_before = earlier_tasks(folder)
    async with AsyncExitStack() as stack:
        memo = stack.enter_context(closing(Memo(folder, plan.answers)))
        budget = Budget(memo, plan.max_calls, plan.max_tokens)
        callers = [Caller(spec, memo, budget) for spec in plan.models]
        for caller in callers:
            stack.push_async_callback(caller.close)
        served = await _serve(plan, watcher)
        watcher.approve(_estimate(served, callers))
        outcomes = await _measure(plan, served, callers, watcher)
        done = {each.task for each in outcomes}
        if budget.stop_reason and (not done or len(done) < done_before):
            kept = "The folder keeps its earlier, fuller results." if done_before else "No task was finished."
            raise StoppedError(f"{budget.stop_reason}. {kept} Raise it and repeat the command.")
        report = _report(plan, outcomes, callers)
        write_run(folder, report, _seen({task: scenes for task, scenes in served.items() if task.number in done}))
        watcher.tell(f"This folder has paid for {budget.calls:,} calls and {budget.tokens:,} tokens.")
        return report, budget.stop_reason


async def _serve(plan: Plan, watcher: Watcher) -> dict[Task, Scenes]:
    """Afresh in every run, since it is free and repeats exactly, and so a change to the proxy always shows."""
    step = watcher.progress("Through the proxy", plan.tasks)
    routes = (False, True) if len(plan.arms) > 1 else (False,)
    served = {}
    async with open_stage(plan) as stage:
        for task in make_tasks(plan.tasks, plan.seed, plan.level):
            served[task] = {
                (condition, is_proxied): await stage.scene(task, condition, is_proxied=is_proxied)
                for condition in plan.conditions
                for is_proxied in routes
            }
            step()
    return served


def _estimate(served: dict[Task, Scenes], callers: list[Caller]) -> str:
    asked = [each for task, scenes in served.items() for scene in scenes.values() for each in questions(task, scene)]
    new = {
        caller.key(question): question.estimated_tokens
        for caller in callers
        for question in asked
        if not caller.has_answered(question)
    }
    estimate = f"To measure: {len(served):,} tasks, which need {len(new):,} new calls"
    more = "A model that answers with more than a number is asked twice."
    return estimate + (f" and about {sum(new.values()):,} tokens. {more}" if new else ".")


async def _measure(plan: Plan, served: dict[Task, Scenes], callers: list[Caller], watcher: Watcher) -> list[Outcome]:
    """Only whole tasks are kept, so that a run that stops early is still paired."""
    step = watcher.progress("Choosing", len(served))

    async def decide(task: Task, caller: Caller, condition: str, is_proxied: bool) -> list[Outcome]:
        scene = served[task][condition, is_proxied]
        choice = await choose(task, scene, caller, f"{condition}-{'proxied' if is_proxied else 'direct'}")
        arms: list[Arm] = [arm for arm in plan.arms if (arm != "direct") == is_proxied]
        wheres = [Where(model=caller.spec.shown_as, condition=condition, arm=arm) for arm in arms]
        return [_outcome(where, task, scene, choice) for where in wheres]

    async def run_task(task: Task) -> list[Outcome]:
        decided = await together(decide(task, caller, *key) for caller in callers for key in served[task])
        step()
        return [outcome for each in decided for outcome in each]

    return [outcome for each in await in_order(served, run_task) for outcome in each]


def _outcome(where: Where, task: Task, scene: Scene, choice: Choice) -> Outcome:
    optimum, pick, is_checked = task.index("optimum"), choice.pick, where.arm == "checked"

    def ending(pick: Pick) -> int:
        return follow_check(scene, pick)[0] if is_checked else pick[1]

    def place(pick: Pick) -> int | None:
        return next((number for number, hit in enumerate(scene[pick[0]].hits, 1) if hit.index == pick[1]), None)

    return Outcome(
        **dict(where),
        task=task.number,
        domain=task.domain,
        chosen=task.items[ending(pick)].role if pick else None,
        probability=min(1, sum(chance for each, chance in choice.chances.items() if ending(each) == optimum)),
        optimum_place=place((0, optimum)),
        chosen_place=place(pick) if pick else None,
        verdict=follow_check(scene, pick)[1].verdict if pick and is_checked else None,
        was_right=pick[1] == optimum if pick and is_checked else None,
    )


def _report(plan: Plan, outcomes: list[Outcome], callers: list[Caller]) -> Report:
    groups = analysis.grouped(outcomes)
    cells, contrasts = list(analysis.cells(groups)), list(analysis.contrasts(groups))
    remarks = [f"{each.spec.shown_as}: {remark}." for each in callers for remark in sorted(each.remarks)]
    return Report(
        format=1,
        settings=plan.model_dump(mode="json", exclude={"answers", "max_calls", "max_tokens"}),
        versions=package_versions(),
        scripted=tuple(model.shown_as for model in plan.models if model.scripted),
        tasks_planned=plan.tasks,
        tasks_done=cells[0].tasks,
        profiles={condition: _profile(plan, condition) for condition in plan.conditions if len(plan.arms) > 1},
        headlines=[headline(model.shown_as, plan, cells, contrasts) for model in plan.models],
        notes=[*limits(plan), *remarks],
        cells=cells,
        contrasts=contrasts,
        verdicts=list(analysis.verdicts(groups)),
        outcomes=outcomes,
    )


def _profile(plan: Plan, condition: str) -> str:
    switches = (f"{name} = {json.dumps(value)}" for name, value in plan.switches(condition).items())
    return ", ".join([plan.profile, *switches])


def _seen(served: dict[Task, Scenes]) -> Iterator[dict[str, object]]:
    for task, scenes in served.items():
        for (condition, is_proxied), scene in scenes.items():
            prompts = [question.messages[-1]["content"] for question in questions(task, scene)]
            yield {"task": task.number, "condition": condition, "proxied": is_proxied, "prompts": prompts}
