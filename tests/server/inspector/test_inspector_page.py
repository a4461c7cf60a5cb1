"""The inspector's page in a real Chromium. The search API is a scripted device."""

import json
import os
import re
import signal
import subprocess
import sys

import pytest
from devices.builders import hit, response
from devices.proxies import COMMAND, wait_until
from devices.wire import QUERY, WIRES
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)

# The lowest contrast of any visible text with what lies behind it, by WCAG's formula.
LOWEST_CONTRAST = """() => {
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((part) => part / 255)
    .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4))
    .reduce((sum, part, index) => sum + part * [0.2126, 0.7152, 0.0722][index], 0.05);
  const ground = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? ground(node.parentElement) : colour;
  };
  const written = [...document.querySelectorAll("body *")]
    .filter((node) => node.checkVisibility() && [...node.childNodes].some((child) => child.data?.trim()));
  const ratios = written.map((node) => light(getComputedStyle(node).color) / light(ground(node)));
  return Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
}"""


@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as driver:
        yield driver.chromium.launch(**chromium)


@pytest.fixture
def visit(browser, cleanup):
    """Opens a page. Afterwards it must have raised no error, broken no policy, and asked no other origin."""
    faults = []

    def open_page(url, **options):
        page, origin = cleanup(browser.new_context(**options)).new_page(), re.match("http://[^/]+/", url)[0]
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Failed to load resource" in line.text or faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(origin) or faults.append(request.url))
        page.goto(url)
        return page

    yield open_page
    assert faults == []


@pytest.fixture
def inspected(start_proxy, upstream):
    upstream.reply(WIRES["tavily"].answer())
    return start_proxy(inspect=True)


def test_searches_arrive_live_and_everything_works_by_keyboard(inspected, visit):
    page = visit(inspected.url + "/")
    press, heading, card = page.keyboard.press, page.locator("#query"), page.locator("article").first
    press("Tab")
    press("Enter")
    expect(page.get_by_text("No search yet")).to_be_visible()
    inspected.search(QUERY, "full")
    expect(card.locator(".before del").first).to_have_text("| Kettlery")
    expect(card.locator(".after ins", has_text="Price")).to_have_attribute("title", "price line")
    expect(card.locator(".price")).to_have_text("Price: $24.99 · from the snippet")
    expect(page.locator("#facts")).to_contain_text(re.compile(r"took [\d.]+ m?s \(search API"))
    inspected.search("second", "mask")
    expect(heading).to_have_text("second")

    for _ in "skip", "paste", "follow", "list":
        press("Tab")
    press("ArrowDown")
    expect(heading).to_have_text(QUERY)
    inspected.search("third")
    expect(page.locator("#searches li")).to_have_count(3)
    expect(page.locator("#searches :focus")).to_contain_text(QUERY)
    expect(heading).to_have_text(QUERY)

    press("Tab")
    press("ArrowLeft")
    expect(page.get_by_role("radio", name="mask")).to_be_checked()
    expect(page.locator("#remark")).to_contain_text("A trial")
    expect(card.locator(".price")).to_have_count(0)
    press("Tab")
    expect(card.locator(".lit")).to_have_text("| Kettlery")
    press("Enter")
    expect(card.locator(".rule-details")).to_contain_text("title furniture: the site's nameremoved  | Kettlery")

    page.get_by_role("button", name="Paste a response").press("Enter")
    page.keyboard.insert_text("{oops")
    page.get_by_role("button", name="Try it").press("Enter")
    expect(page.locator("#paste-error")).to_contain_text("not one JSON value")
    page.locator("#pasted").fill(json.dumps(WIRES["brave"].answer()))
    page.get_by_label("Query").press("Enter")
    expect(page.locator("#facts")).to_contain_text("Pastedbrave3 hits")
    page.get_by_role("radio", name="off").check()
    expect(card.locator(".after .title")).to_have_text("Steel kettle | Kettlery")


def test_what_a_site_or_a_caller_wrote_stays_text(inspected, upstream, visit):
    markup = "</script><img src=/pixel onerror=document.title='ran'>&lt;b&gt;"
    hostile = hit("https://a.example/" + markup, markup, markup, **{markup: "https://a.example/b"})
    upstream.reply(response(hostile, hit("javascript:alert(1)"), answer=f"Kettlery {markup}"))
    inspected.search(markup, headers={"X-Session-Id": markup})
    page = visit(inspected.url + "/inspect")
    expect(page.locator("#query")).to_have_text(markup)
    expect(page.locator(".before .title").first).to_have_text(markup)
    page.locator(".rules button").first.click()
    assert page.locator("#panes :is(img, script, a, iframe)").count() == 0
    assert page.title() == "debiasproxy inspector"


def test_it_asks_for_the_key_and_keeps_it_out_of_the_address(start_proxy, visit):
    proxy = start_proxy(inspect=True, key="own-key-123")
    proxy.search(headers={"X-Debiasproxy-Key": "own-key-123"})
    page = visit(proxy.url + "/inspect")
    page.get_by_label("Key").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.locator("#key-error")).to_have_text("That is not this proxy's key.")
    page.keyboard.type("own-key-123\n")
    expect(page.locator("#query")).to_have_text("kettle")
    page.reload()
    expect(page.locator("#query")).to_have_text("kettle")
    assert page.url == proxy.url + "/inspect"
    expect(visit(proxy.url + "/k/own-key-123/inspect/").locator("#query")).to_have_text("kettle")


def test_it_fits_a_phone_and_is_legible_in_light_and_dark(inspected, upstream, visit):
    upstream.reply(response(hit("https://kettlery.example/" + "long" * 90, content="Kettlery has it for $5.")))
    inspected.search("buy " + "kettle" * 20, "full")
    for path, part in ("/inspect", "article ins"), ("/", "h1"):
        page, grounds = visit(inspected.url + path, viewport={"width": 320, "height": 640}, is_mobile=True), set()
        expect(page.locator(part).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        for scheme in "light", "dark":
            page.emulate_media(color_scheme=scheme)
            grounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
            assert page.evaluate(LOWEST_CONTRAST) >= 4.5
        assert len(grounds) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for the user's browser is a shell script")
def test_the_demo_opens_it_and_leaves_nothing(visit, tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    (opener := tmp_path / "browser").write_text(
        f'#!/bin/sh\necho "$1" > {tmp_path}/part; mv {tmp_path}/part {tmp_path}/url'
    )
    opener.chmod(0o700)
    env = os.environ | {"BROWSER": str(opener), "TMPDIR": str(temporary)}
    with subprocess.Popen([*COMMAND, "demo", "--open"], env=env, stdout=subprocess.PIPE, text=True) as demo:
        try:
            wait_until((tmp_path / "url").exists, "a browser is opened", 60)
            page = visit(url := (tmp_path / "url").read_text().strip())
            expect(page.locator("#query")).to_have_text("quiet burr coffee grinder")
            expect(page.locator("del", has_text="Amazon's Choice")).to_be_visible()
        finally:
            demo.send_signal(signal.SIGTERM)
        assert (url in demo.stdout.read(), demo.wait(30), list(temporary.iterdir())) == (True, 0, [])
    expect(page.locator("#connection")).to_contain_text("does not answer")
