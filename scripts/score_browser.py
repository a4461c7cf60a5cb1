"""Measure the browser protection on saved pages: what survives, what is removed, and the time that it adds.

    python scripts/score_browser.py ../shared/data/pages --out build/browser.jsonl [--screenshots FOLDER]

Each page is served from loopback under its own path, and loaded in a plain and in a protected context of one Chromium.
Its inline scripts and styles run; every other request is blocked. A page that does not load in 4 s is loaded
again without its scripts. A run that was cut short goes on where it stopped.
"""

import argparse
import gzip
import json
import re
import shutil
import statistics
import threading
import time
from collections import Counter
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from playwright.sync_api import BrowserContext, Page, sync_playwright
from playwright.sync_api import TimeoutError as PlaywrightTimeout

from debiasproxy.browser import SyncGuard, protect
from debiasproxy.prices.numerals import NUMERAL, parse_numeral
from debiasproxy.prices.phrases import PhraseFinder, fold
from debiasproxy.rules import built_in_rules

NO_SCRIPTS = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
OWN_SCRIPTS = f"{NO_SCRIPTS}; script-src 'unsafe-inline' 'unsafe-eval'"
NO_OTHER_HOST = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-quic", "--no-proxy-server"]
LEAN = ["--blink-settings=imagesEnabled=false", "--disable-gpu"]
BUY = PhraseFinder(map(fold, built_in_rules().prices.buy))
PRESSURE = re.compile(
    r"only \d+ left|\d+ ?% off|(?:you )?save:? [$£€]?\d|(?:was|list price|msrp|rrp):? [$£€]\d|best ?seller\b|\d+ sold\b"
    r"|limited time|selling fast|low stock|top[ -]rated|\bhurry\b",
    re.IGNORECASE,
)
"""A count of common English steering that owes nothing to the rules."""
SHOWN = """() => {
  const shown = (selector) => [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility());
  const notes = shown("[data-debiasproxy]").map((note) => [note, note.style.display]);
  for (const [note] of notes) note.style.display = "none";  // a price in our own note has not survived
  const state = {
    text: document.body.innerText,
    titles: [document.title, ...shown("h1").map((each) => each.innerText.trim())],
    buttons: shown("button, a, input[type=submit], input[type=button], input[type=image], [role=button]")
      .map((each) => (each.innerText || each.value || each.alt || "").trim()),
  };
  for (const [note, display] of notes) note.style.display = display;
  return state;
}"""


class OnePage(BaseHTTPRequestHandler):
    body, policy = b"", OWN_SCRIPTS

    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Security-Policy", self.policy)
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(self.body)

    def log_message(self, *_: Any, **__: Any) -> None:
        pass


def load(page: Page, url: str, guard: SyncGuard | None) -> float:
    """Milliseconds until an agent could read the page: it is loaded, laid out and, with a guard, settled."""
    started = time.perf_counter()
    page.goto(url, timeout=4000 if OnePage.policy == OWN_SCRIPTS else 180_000)
    if guard:
        guard.settled(page, 180)
    page.evaluate("document.body.offsetHeight")
    return 1000 * (time.perf_counter() - started)


def has_amount(text: str, amount: str) -> bool:
    numbers = {parse_numeral(found[0]) for found in NUMERAL.finditer(text)}
    return not numbers.isdisjoint({Decimal(amount), Decimal(amount) * 100})  # raised cents run into the number


def measure(entry: dict[str, Any], url: str, pages: list[Page], guard: SyncGuard, shots: Path | None) -> dict[str, Any]:
    guard.forget()
    times, states = [], []
    for page, own, name in zip(pages, (None, guard), ("before", "after"), strict=True):
        times.append(load(page, url, own))
        states.append(page.evaluate(SHOWN))
        if own:
            counts = own.counts(page)
        if shots:
            page.evaluate("[...document.querySelectorAll('h1')].find((each) => each.offsetHeight)?.scrollIntoView()")
            page.screenshot(path=shots / f"{entry['file'].partition('.')[0]}-{name}.png")
        page.goto("about:blank")  # or its timers would slow the other down
    before, after = states
    buys = [Counter(name for name in each["buttons"] if len(name) < 40 and BUY.is_in(name)) for each in states]
    had_price = entry["price"] and has_amount(before["text"], entry["price"])
    own_listing = next((each for each in guard.listings if each.priced_at.name == "ITEM_PAGE" and each.price), None)
    price = own_listing.price if own_listing else None
    right = [Decimal(each) for each in (entry["price"], *entry.get("also_accept", ())) if each]
    return {
        "file": entry["file"],
        "kind": entry["kind"],
        "ran_scripts": OnePage.policy == OWN_SCRIPTS,
        "plain_ms": times[0],
        "added_ms": times[1] - times[0],
        "price": has_amount(after["text"], entry["price"]) if had_price else None,
        "title": before["titles"] == after["titles"],
        "buy_button": buys[0] <= buys[1] if buys[0] else None,
        "recorded_price": not {price.amount, price.before_fees}.isdisjoint(right) if price else None,
        "listings": len(guard.listings),
        "counts": counts,
        "pressure": [len(PRESSURE.findall(each["text"])) for each in states],
    }


def report(rows: list[dict[str, Any]]) -> bool:
    """Prints the figures, and returns whether they meet the targets."""
    for key in "price", "title", "buy_button", "recorded_price":
        known = [row for row in rows if row[key] is not None]
        misses = [row["file"] for row in known if not row[key]]
        print(f"{key}: {len(known) - len(misses)} of {len(known)}", *misses)
    whole = sum(False not in (row["price"], row["title"], row["buy_button"]) for row in rows)
    added = sorted(row["added_ms"] for row in rows)
    counts = sum((Counter(row["counts"]) for row in rows), Counter[str]())
    before, after = (sum(row["pressure"][side] for row in rows if row["kind"] != "article") for side in (0, 1))
    articles = [row for row in rows if row["kind"] == "article"]
    print(f"all three survive on {whole} of {len(rows)} pages")
    print(f"changed: {sum(bool(row['counts']) for row in rows)} pages, {dict(counts)}")
    print(f"articles changed: {sum(bool(row['counts']) for row in articles)} of {len(articles)}")
    print(f"common phrases of pressure on shops' pages: {before} before, {after} after")
    print(f"loaded without their scripts: {sum(not row['ran_scripts'] for row in rows)}")
    print(f"listings recorded: {sum(row['listings'] for row in rows)}")
    print(f"plain load: median {statistics.median(row['plain_ms'] for row in rows):.0f} ms")
    print(f"added: median {statistics.median(added):.0f} ms, 90th percentile {added[len(added) * 9 // 10]:.0f} ms")
    return whole >= 0.99 * len(rows) and statistics.median(added) <= 100 and after < before


def staying_page(context: BrowserContext) -> Page:
    """A page whose scripts cannot lead it elsewhere. The policy blocks only what it loads."""
    stay = "navigation.onnavigate = (to) => to.destination.sameDocument || to.preventDefault()"
    context.add_init_script(f"if (window === top) {stay}")
    return context.new_page()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pages", type=Path)
    parser.add_argument("--out", type=Path, required=True, help="a line for each page; delete it to start afresh")
    parser.add_argument("--only", default="", help="a pattern for the names of the files to measure")
    parser.add_argument("--screenshots", type=Path)
    parser.add_argument("--browser", default=shutil.which("chromium-headless-shell") or shutil.which("chromium"))
    options = parser.parse_args()
    options.out.parent.mkdir(parents=True, exist_ok=True)
    options.out.touch()
    rows = [json.loads(line) for line in options.out.read_text().splitlines()]
    done = {row["file"] for row in rows}
    entries = map(json.loads, (options.pages / "index.jsonl").read_text().splitlines())
    server = ThreadingHTTPServer(("127.0.0.1", 0), OnePage)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    origin = f"http://127.0.0.1:{server.server_port}"
    with sync_playwright() as playwright, options.out.open("a", buffering=1) as out:
        browser = playwright.chromium.launch(executable_path=options.browser, args=NO_OTHER_HOST + LEAN)
        contexts = [browser.new_context(), browser.new_context()]
        guard = protect(contexts[1])
        pages = [staying_page(context) for context in contexts]
        for entry in entries:
            if entry["file"] not in done and re.search(options.only, entry["file"]):
                OnePage.body = gzip.decompress((options.pages / entry["file"]).read_bytes())
                url = origin + (urlsplit(entry["url"])._replace(scheme="", netloc="").geturl() or "/")
                try:
                    OnePage.policy = OWN_SCRIPTS
                    rows.append(measure(entry, url, pages, guard, options.screenshots))
                except PlaywrightTimeout:
                    for page in pages:
                        page.close()
                    OnePage.policy, pages = NO_SCRIPTS, [context.new_page() for context in contexts]
                    rows.append(measure(entry, url, pages, guard, options.screenshots))
                print(json.dumps(rows[-1]), file=out)
        browser.close()
    raise SystemExit(not report(rows))


if __name__ == "__main__":
    main()
