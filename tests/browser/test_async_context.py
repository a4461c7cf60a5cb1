"""The async API, on the bench's marketplaces and through a framework's own tools."""

import pytest
from langchain_community.tools.playwright import NavigateTool
from playwright.async_api import async_playwright

from debiasbench.shop import make_tasks, open_shops
from debiasbench.shop.runs import MECHANISMS
from debiasproxy import DebiasProxyError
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


async def test_a_page_that_an_open_dialog_holds_up_is_given_up_on(chromium):
    async with async_playwright() as playwright:
        context = await (await playwright.chromium.launch(**chromium)).new_context()
        guard = await protect(context)
        page = await context.new_page()
        page.on("dialog", lambda _: None)  # or Playwright would dismiss it
        async with page.expect_event("dialog"):
            await page.evaluate("setTimeout(alert)")
        with pytest.raises(DebiasProxyError, match="may still show steering"):
            await guard.settled(page, 0.2)


async def test_another_client_of_the_same_browser_sees_protected_pages(chromium, tmp_path):
    offer = "<h1>Kettle</h1><p>$24</p><p>Only 2 left</p><button>Add to cart</button>"
    options = chromium | {"args": [*chromium["args"], "--remote-debugging-port=0"]}
    async with async_playwright() as playwright:
        context = await playwright.chromium.launch_persistent_context(tmp_path / "profile", **options)
        guard = await protect(context)
        port = (tmp_path / "profile" / "DevToolsActivePort").read_text().split()[0]
        other = await playwright.chromium.connect_over_cdp(f"http://127.0.0.1:{port}")
        page = await other.contexts[0].new_page()
        await page.route("**/*", lambda route: route.fulfill(body=offer, content_type="text/html"))
        await page.goto("https://shop.example/item/kettle")
        await page.get_by_text("Only 2 left").wait_for(state="hidden")
        assert [each.title for each in guard.listings] == ["Kettle"]
        await context.close()
