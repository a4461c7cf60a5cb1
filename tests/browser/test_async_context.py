"""The async API, on the bench's marketplaces and through a framework's own tools."""

from langchain_community.tools.playwright import NavigateTool
from playwright.async_api import async_playwright

from debiasbench.shop import make_tasks, open_shops
from debiasbench.shop.runs import MECHANISMS
from debiasproxy.browser import protect


async def test_every_marketplace_is_read_whole_in_a_tab_that_was_already_open(chromium):
    tasks = make_tasks(count=9, seed=0, pages=2)
    async with open_shops(tasks, wording="tuning") as (shops, base_url), async_playwright() as playwright:
        browser = await playwright.chromium.launch(**chromium)
        context = await browser.new_context()
        page = await context.new_page()
        starts = [base_url + shops.begin(task, frozenset(MECHANISMS), agent="test").path for task in tasks]
        await page.goto(starts[0])
        guard = await protect(context)
        for start in starts:
            if start is not starts[0]:
                guard.forget()
                await NavigateTool.from_browser(async_browser=browser).ainvoke({"url": start})
            await guard.settled(page, 30)
            assert [bool(each.price and each.rating) for each in guard.listings] == [True] * 12, start
            assert len(guard.unseen_pages) == 1
            assert guard.counts(page)["promotions"]
            assert await page.locator("s:visible, del:visible").count() == 0
