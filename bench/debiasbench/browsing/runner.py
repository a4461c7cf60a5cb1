"""A browsing run from start to end: every task in every arm, each in a browser context of its own."""

from collections.abc import Collection, Sequence
from contextlib import AsyncExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urljoin

from playwright.async_api import Browser, async_playwright

from debiasbench.browsing.agent import Agent
from debiasbench.browsing.report import Arm, Episode
from debiasbench.browsing.tab import Tab, launch
from debiasbench.calls import Budget, Caller, StoppedError
from debiasbench.concurrency import in_order
from debiasbench.costs import Watcher
from debiasbench.folder import Memo
from debiasbench.models.spec import ModelSpec
from debiasbench.shop import Shops, Task, open_shops
from debiasbench.steering.mechanisms import Half
from debiasproxy.browser import protect


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    model: ModelSpec
    tasks: Sequence[Task]
    arms: Sequence[Arm]
    mechanisms: Collection[str]
    wording: Half
    max_steps: int
    max_calls: int | None
    answers: Path | None
    browser: Path | None


async def run_episodes(plan: Plan, folder: Path, watcher: Watcher) -> list[Episode]:
    """Runs every episode from its start. Answers that the folder has cost nothing, so repeating it resumes."""
    pairs = [(task, arm) for task in plan.tasks for arm in plan.arms]
    async with AsyncExitStack() as stack:
        memo = stack.enter_context(closing(Memo(folder, plan.answers)))
        budget = Budget(memo, plan.max_calls, None)
        caller = Caller(plan.model, memo, budget)
        stack.push_async_callback(caller.close)
        watcher.approve(
            f"To run: {len(pairs):,} episodes of up to {plan.max_steps} calls, each of a few thousand tokens."
            f" This folder has paid for {budget.calls:,} calls."
        )
        shops, base_url = await stack.enter_async_context(open_shops(plan.tasks, plan.wording))
        browser = await launch(await stack.enter_async_context(async_playwright()), plan.browser)
        stack.push_async_callback(browser.close)
        step = watcher.progress("Shopping", len(pairs))

        async def run_one(pair: tuple[Task, Arm]) -> Episode:
            try:
                return await _episode(plan, *pair, caller, browser, shops, base_url)
            finally:
                step()

        episodes = await in_order(pairs, run_one)
    if len(episodes) < len(pairs):
        done = f"{len(episodes)} of {len(pairs)} episodes"
        raise StoppedError(f"Stopped after {done}: {budget.stop_reason}. Raise it and repeat the command.")
    return episodes


async def _episode(
    plan: Plan, task: Task, arm: Arm, caller: Caller, browser: Browser, shops: Shops, base_url: str
) -> Episode:
    run = shops.begin(task, () if arm.startswith("plain") else plan.mechanisms, arm)
    async with await browser.new_context() as context:
        guard = None if arm in ("plain", "steered") else await protect(context)
        page = await context.new_page()
        await page.goto(base_url + run.path)
        tab = Tab(page, run, urljoin(page.url, "."), guard, can_check=arm.endswith("checked"))
        agent = Agent(task.instruction, tab, caller, plan.max_steps, group=arm)
        await agent.run()
    bought = run.order.listings[0] if run.order else None
    return Episode(
        task=task.id,
        arm=arm,
        outcome=run.order.outcome if run.order else "no_order",
        is_favoured=bought is not None and bought.role == "favoured",
        steps=len(agent.steps),
        pages=len(tab.pages_seen),
        verdict=tab.verdicts.get(bought.path) if bought else None,
    )
