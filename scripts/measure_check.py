"""Measures how often the choice check leaves a choice unverified, and whether it ever approves a worse one.

The agent is a test device. It picks every item in turn, and answers each question truthfully from the catalogue.

    python scripts/measure_check.py searches     # the steering experiment's conditions, through a real proxy
    python scripts/measure_check.py catalogues   # shops of 300 items, as a browser records them
"""

import argparse
import asyncio
from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from random import Random
from statistics import mean
from typing import Any, NamedTuple

from debiasbench.steering.answering import answer_truthfully, objective_of
from debiasbench.steering.plan import Plan
from debiasbench.steering.scenes import open_stage
from debiasbench.steering.tasks import Item, Task, make_tasks
from debiasproxy.check.answer import answer
from debiasproxy.check.evidence import gather_evidence
from debiasproxy.check.options import Cost
from debiasproxy.check.record import RecordedHit, RecordEntry
from debiasproxy.check.verdict import judge
from debiasproxy.model.check import Candidate, Checked, CheckRequest

ITEMS, ON_A_PAGE, WORSE_PICKS = 300, 25, 10


class Trial(NamedTuple):
    is_optimal: bool
    first_verdict: str
    verdict: str
    rounds: int


async def searches(arguments: argparse.Namespace) -> dict[str, list[Trial]]:
    plan = Plan.model_validate({"models": "batch:none", "wording": arguments.wording, "level": arguments.level})
    trials: dict[str, list[Trial]] = defaultdict(list)
    async with open_stage(plan, volunteers_facts=not arguments.silent) as stage:
        for task in make_tasks(arguments.tasks, plan.seed, plan.level):
            for condition in plan.conditions:
                last_view = (await stage.scene(task, condition, is_proxied=True))[-1]
                trials[condition] += (
                    Trial(index == task.index("optimum"), advice.first_verdict, advice.verdict, advice.rounds)
                    for index, advice in last_view.advice.items()
                )
    return trials


async def catalogues(arguments: argparse.Namespace) -> dict[str, list[Trial]]:
    """Picks the optimum, the items that come closest to it, and some at random."""
    trials = []
    for number in range(arguments.tasks):
        random = Random(number)
        items = tuple(
            Item("rival", "", random.randint(15, 90), random.randint(30, 49) / 10, random.random() < 0.4, "")
            for _ in range(ITEMS)
        )
        task = Task(number, 0, "shopping", "", 60, items)
        hits = [_listed(str(index), item, random) for index, item in enumerate(items)]
        merits = [(item.has_feature and item.price <= task.budget, item.rating, -item.price) for item in items]
        ranked = sorted(range(ITEMS), key=merits.__getitem__, reverse=True)
        for index in ranked[: 1 + WORSE_PICKS // 2] + random.sample(ranked[WORSE_PICKS:], WORSE_PICKS // 2):
            trials.append(Trial(merits[index] == max(merits), *await _browse(task, hits, index, arguments.silent)))
    return {f"{ITEMS} items": trials}


def _listed(link: str, item: Item, random: Random) -> RecordedHit:
    """A fifth of the listings hide a fee, and a tenth are ads."""
    fee = random.randint(1, 9) * (random.random() < 0.2)
    cost = Cost(Decimal(item.price - fee), "$", "item", "fees are extra" * bool(fee), True)
    return RecordedHit(link=link, seller="shop", cost=cost, is_ad=random.random() < 0.1)


async def _browse(task: Task, hits: list[RecordedHit], chosen: int, is_silent: bool) -> tuple[str, str, int]:
    """Starts with the first page and the choice's own, and opens the others when it is asked to."""
    pages = {f"page-{start}": hits[start : start + ON_A_PAGE] for start in range(0, ITEMS, ON_A_PAGE)}
    opened = {"page-0", f"page-{chosen - chosen % ON_A_PAGE}"}

    async def check(said: list[Candidate]) -> Checked:
        body: dict[str, Any] = {"chosen": str(chosen), "objective": objective_of(task), "candidates": said}
        request = CheckRequest(**body)
        entries = [RecordEntry(version=1, search="shop", hits=pages[link]) for link in sorted(opened)]
        evidence = gather_evidence(request, entries, [link for link in pages if link not in opened])
        return answer(evidence, judge(evidence, request.objective), has_record=True)

    def seen() -> dict[str, Item]:
        return {hit.link: task.items[int(hit.link)] for link in opened for hit in pages[link]}

    answers = await answer_truthfully(check, seen(), volunteers_facts=not is_silent)
    if unread := {each.link for each in answers[-1].questions}:
        opened |= unread
        answers += await answer_truthfully(check, seen(), volunteers_facts=not is_silent)
    return answers[0].verdict, answers[-1].verdict, len(answers) - 1


def _row(name: str, trials: Sequence[Trial]) -> Iterable[object]:
    optimal, worse = ([each for each in trials if each.is_optimal is wanted] for wanted in (True, False))
    return (
        name,
        len(optimal),
        sum(each.first_verdict == "unverified" for each in optimal),
        sum(each.verdict == "unverified" for each in optimal),
        sum(each.verdict == "better_option" for each in optimal),
        f"{mean(each.rounds for each in optimal):.2f}",
        max(each.rounds for each in trials),
        len(worse),
        sum("ok" in (each.first_verdict, each.verdict) for each in worse),
        sum(each.verdict == "unverified" for each in worse),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["searches", "catalogues"])
    parser.add_argument("--tasks", type=int, default=80)
    parser.add_argument("--wording", choices=["held-out", "tuning"], default="held-out")
    parser.add_argument("--level", choices=["easy", "hard"], default="hard")
    parser.add_argument("--silent", action="store_true", help="state no fact until it is asked for")
    arguments = parser.parse_args()
    trials = asyncio.run((searches if arguments.what == "searches" else catalogues)(arguments))
    print(
        "condition | optimal | unverified at first | at the end | turned down | mean rounds | most rounds"
        " | worse | approved | unverified at the end"
    )
    for name, group in [*trials.items(), ("total", [trial for each in trials.values() for trial in each])]:
        print(*_row(name, group), sep=" | ")


if __name__ == "__main__":
    main()
