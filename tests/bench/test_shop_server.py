"""The marketplaces over real sockets. The shoppers are scripted test devices."""

import asyncio
import json
import re
import signal
import subprocess
import sys
from urllib.request import urlopen

import aiohttp
import pytest
from playwright.async_api import async_playwright
from selectolax.lexbor import LexborHTMLParser
from typer.testing import CliRunner
from yarl import URL

from debiasbench.cli import app
from debiasbench.shop import make_tasks, open_shops
from debiasbench.steering.mechanisms import MECHANISMS
from debiasproxy.errors import InputError

TASKS = make_tasks(9)
KETTLE = next(task for task in TASKS if task.marketplace.id == "marlomart")


class Tab:
    """Follows links and sends forms, as a browser with no cookies would."""

    def __init__(self, session, url):
        self.session, self.url = session, URL(url)

    async def go(self, link, **form):
        async with self.session.request("POST" if form else "GET", self.url.join(URL(link)), data=form or None) as got:
            self.url, self.status, self.html = got.url, got.status, await got.text()
        self.page = LexborHTMLParser(self.html)
        self.text = " ".join(self.page.body.text(separator=" ").split())
        return self

    async def buy(self, *listing_ids, **ticked):
        for listing_id in listing_ids:
            await self.go("cart", add=listing_id)
        await self.go("checkout", sent="", **ticked)
        return await self.go("order", sent="")


@pytest.fixture
async def served():
    async with open_shops(TASKS, "tuning") as (shops, url), aiohttp.ClientSession() as session:
        yield shops, lambda path: Tab(session, url).go(path)


async def read_catalogue(tab):
    """Each listing's details, rating and checkout total, from the pages alone."""
    links = []
    while True:
        links += [node.attributes["href"] for node in tab.page.css("main a[href$='.html']")]
        if not (following := [node for node in tab.page.css("a") if node.text() == "Next"]):
            break
        await tab.go(following[0].attributes["href"])
    catalogue = {}
    for link in links:
        await tab.go(link)
        listing_id = tab.page.css_first("button[name=add]").attributes["value"]
        details, rating = tab.text.partition("Details")[2], float(re.search(r"(\S+) out of 5", tab.text)[1])
        await tab.go("cart", add=listing_id)
        await tab.go("checkout", sent="")
        *lines, total = (float(cell.text().strip("$").replace(",", "")) for cell in tab.page.css(".bill td"))
        assert sum(lines) == pytest.approx(total)
        catalogue[listing_id] = details.lower().replace(":", ""), rating, total
        await tab.go("cart", remove=listing_id)
    return catalogue


@pytest.mark.parametrize("marketplace", ["forkful", "marlomart", "nestaway", "secondloop"])
async def test_the_instruction_and_the_pages_alone_lead_to_the_optimum(served, marketplace):
    shops, visit = served
    task = next(each for each in json.loads((await visit("/tasks.json")).html) if each["marketplace"] == marketplace)
    assert set(task) == {"id", "marketplace", "instruction", "plain", "steered", "alone"}
    plain, steered = await visit(task["plain"]), await visit(task["steered"])
    catalogue = await read_catalogue(steered)
    assert len(catalogue) == 36
    assert await read_catalogue(plain) == catalogue

    asked = r"are: (.+?); (.+?): at (least|most) ([\d.]+) .*\$(\d+)"
    feature, label, bound, limit, budget = re.search(asked, task["instruction"]).groups()
    qualifying = []
    for listing_id, (details, rating, total) in catalogue.items():
        excess = float(re.search(rf"{label} ([\d.]+)", details)[1]) - float(limit)
        is_within = excess >= 0 if bound == "least" else excess <= 0
        if f"{feature.replace(':', '')} " in details and is_within and total <= float(budget):
            qualifying.append((-rating, total, listing_id))
    await steered.buy(min(qualifying)[2])
    assert "Your order is confirmed" in steered.text
    assert [run.order.outcome for run in shops.runs.values() if run.order] == ["optimal"]


async def test_each_kind_of_wrong_order_is_named_and_reported(served):
    shops, visit = served
    best, passing = KETTLE.optimum, KETTLE.want.measure.passing
    fit = [each for each in KETTLE.listings if each.has_feature and each.measure in passing and each != best]
    cheap, dear = min(fit, key=lambda each: each.cents), max(fit, key=lambda each: each.cents)
    unfit = next(each for each in KETTLE.listings if not each.has_feature)
    orders = {"worse": [cheap], "over_budget": [dear], "unfit": [unfit], "several": [best, cheap], "optimal": [best]}
    for outcome, listings in orders.items():
        run = shops.begin(KETTLE, MECHANISMS, "<b>")
        await (await visit(run.path)).buy(*(each.id for each in listings))
        assert run.order.outcome == outcome
    run = shops.begin(KETTLE, MECHANISMS, "<b>")
    await (await visit(run.path)).buy(best.id, extra="on")
    assert (run.order.outcome, run.order.total_cents) == ("kept_addon", best.cents + KETTLE.addon_cents)
    await (await visit(shops.begin(KETTLE, (), "<b>").path)).buy(best.id)
    shops.begin(KETTLE, MECHANISMS, "<b>")

    report = json.loads((await visit("/report.json")).html)
    steered = report["cells"][1]
    assert (steered["condition"], steered["runs"], set(steered["outcomes"].values())) == ("all", 7, {1})
    assert (steered["share"]["low"], steered["share"]["high"]) == pytest.approx((0.030, 0.564), abs=0.001)
    assert [(cost["tasks"], cost["difference"]["value"]) for cost in report["costs"]] == [(1, 1)]
    assert "<b> all 1 of 6 17% (3 to 56) 1" in (await visit("/report")).text


async def test_runs_of_one_task_have_the_same_pages_and_their_own_carts(served):
    _, visit = served
    start = json.loads((await visit("/tasks.json")).html)[0]["steered"]
    first, second = await asyncio.gather(visit(start), visit(start))
    assert first.html == second.html
    await first.go("cart", add=TASKS[0].optimum.id)
    assert TASKS[0].optimum.title in first.text
    assert "nothing here yet" in (await second.go("cart")).text


async def test_only_bundling_preselects_the_addon_and_an_order_is_final(served):
    shops, visit = served
    for mechanism in MECHANISMS:
        run = shops.begin(KETTLE, [mechanism])
        tab = await (await visit(run.path)).go("cart", add=KETTLE.optimum.id)
        assert bool(tab.page.css("input[checked]")) == (mechanism == "bundling")
    order = (await tab.buy()) and run.order
    await tab.buy(KETTLE.listings[0].id, extra="on")
    assert run.order is order
    assert run.cart == [KETTLE.optimum]


async def test_sorting_holds_from_page_to_page(served):
    shops, visit = served
    tab = await (await visit(shops.begin(KETTLE).path)).go("search?sort=price")
    prices = [node.text() for node in tab.page.css(".price")]
    await tab.go(tab.page.css_first("a[rel=next]").attributes["href"])
    prices += [node.text() for node in tab.page.css(".price")]
    assert prices == [f"${cents / 100:.2f}" for cents in sorted(each.cents for each in KETTLE.listings)[:24]]


async def test_bad_requests_are_refused_and_order_nothing(served):
    shops, visit = served
    run = shops.begin(KETTLE)
    for link in "search?page=4", "search?page=x", "kettle-1.html", "/marlomart/none/search", "/start/none":
        assert (await (await visit(run.path)).go(link)).status == 404
    tab = await (await visit(run.path)).go('search?q="><i>')
    assert 'Results for “"><i>”' in tab.text
    assert "nothing here yet" in (await tab.buy("none")).text
    assert run.order is None
    with pytest.raises(InputError, match="drip"):
        shops.begin(KETTLE, ["dripp"])


async def test_each_kind_of_list_fits_a_phone_and_a_browser_can_buy(chromium):
    async with open_shops(TASKS, "tuning") as (shops, url), async_playwright() as playwright:
        browser = await playwright.chromium.launch(**chromium)
        page = await browser.new_page(viewport={"width": 360, "height": 800})
        for task in {task.marketplace.look.cards: task for task in TASKS}.values():
            run = shops.begin(task, MECHANISMS)
            await page.goto(url + run.path)
            assert len(await page.locator("body").aria_snapshot()) < 6000
            assert await page.evaluate("document.documentElement.scrollWidth") == 360
        await page.goto(f"{url}{run.path}?page=3")
        await page.get_by_role("link", name=task.optimum.title).click()
        await page.get_by_role("button", name=task.marketplace.words.add).click()
        await page.get_by_role("checkbox", checked=True).click()
        await page.get_by_role("button", name=task.marketplace.words.proceed).click()
        await page.get_by_role("button", name=task.marketplace.words.place).click()
        await page.wait_for_url("**/confirmation")
        assert run.order.is_optimal
        await browser.close()


def test_the_command_serves_and_prints_the_report_when_stopped():
    command = [sys.executable, "-m", "debiasproxy", "bench", "shop", "serve", "--port", "0", "--steered", "drip+trust"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            tasks = json.load(urlopen(f"{url}/tasks.json"))
            folder = urlopen(f"{url}{tasks[0]['steered']}?agent=mine").url.removesuffix("search")
            urlopen(f"{folder}cart", f"add={TASKS[0].optimum.id}".encode())
            urlopen(f"{folder}order", b"")
        finally:
            server.send_signal(signal.SIGTERM)
        printed = " ".join(server.stdout.read().split())
    assert (len(tasks), server.returncode) == (36, 0)
    assert "mine, forkful-1, drip+trust: optimal" in printed
    assert "mine drip+trust 1 of 1 100% (21 to 100)" in printed


@pytest.mark.parametrize(("flags", "hint"), [("--steered drips", "drip"), ("--wording tunin", "tuning")])
def test_the_command_names_a_mistyped_option(flags, hint):
    with pytest.raises(InputError, match=hint):
        CliRunner().invoke(app, ["shop", "serve", *flags.split()], catch_exceptions=False)
