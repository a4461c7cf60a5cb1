"""Score `extract_price` on labelled pages, for the tuning sites and the held-out sites apart.

    python scripts/score_prices.py ../shared/data/pages [--tuning-only] [--read html|markdown|snippet] [--extruct]

A hash of the registered domain holds out a third of the sites. Their score says how the reader does on shops that it
was not fitted to, and does so only while nobody studies their pages, so misses are listed for the tuning sites alone.

`markdown` and `snippet` stand in for what a search API sends: the page turned into Markdown, and three seeded passages
of that, one of them from beside the main heading. Times are CPU times. `--extruct` also times that package (install it
first) on the same pages, reading JSON-LD, microdata and Open Graph.
"""

import argparse
import gzip
import hashlib
import importlib
import json
import random
import re
import statistics
import time
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

from markdownify import markdownify
from selectolax.lexbor import LexborHTMLParser

import debiasproxy
from debiasproxy.config.profiles import BUILT_IN
from debiasproxy.links.tokens import LinkMinter
from debiasproxy.model.sites import host_of, site_of
from debiasproxy.providers import PROVIDERS
from debiasproxy.providers.common.reader import read_results
from debiasproxy.rules import load_rules
from debiasproxy.stages.context import Context
from debiasproxy.stages.prices import read_prices

RULES = load_rules()


def is_held_out(url: str) -> bool:
    return int.from_bytes(hashlib.sha256(site_of(host_of(url)).domain.encode()).digest()) % 3 == 0


def page_forms(html: str) -> tuple[str, str, str]:
    """A page's title, and its body as Markdown and as plain text."""
    tree = LexborHTMLParser(html)
    title = tree.css_first("title")
    tree.strip_tags(["script", "style", "noscript", "svg", "template"])
    markdown = markdownify((tree.body and tree.body.html) or "", heading_style="ATX")
    text = re.sub(r"^(?:#+|[*+-]) |\*\*|~~|\\(?=[*_])", "", without_links(markdown), flags=re.MULTILINE)
    return title.text() if title else "", markdown, text


def without_links(markdown: str) -> str:
    return re.sub(r"\s{2,}", "\n", re.sub(r"!?\[([^\[\]]*)\]\([^)]*\)", r"\1", markdown))


def reader(form: str, html: str, url: str) -> Callable[[], debiasproxy.Price | None]:
    if form == "html":
        return lambda: debiasproxy.extract_price(html, url, rules=RULES)
    title, text, _ = page_forms(html)
    result = {"url": url, "title": title, "content": "", "raw_content": text}
    if form == "snippet":
        prose = without_links(text)
        starts = [max(prose.find("\n# "), 0), *random.Random(url).choices(range(len(prose) + 1), k=2)]
        result |= {"content": " [...] ".join(prose[start : start + 400] for start in starts), "raw_content": ""}

    def read() -> debiasproxy.Price | None:
        results = read_results({"results": [result]}, PROVIDERS["tavily"].endpoints["/search"], "buy", {})
        read_prices(results, Context(BUILT_IN["full"], RULES, LinkMinter(b"", "")))
        return results.hits[0].price

    return read


def score(folder: Path, pages: list[dict[str, Any]], form: str, show_misses: bool) -> str:
    """A wrong amount counts against precision and recall. Currency is scored on right amounts that have a label."""
    right = given = priced = 0
    currencies, seconds = [], []
    for page in pages:
        html = gzip.decompress((folder / page["file"]).read_bytes()).decode("utf-8", "replace")
        read = reader(form, html, page["url"])
        start = time.process_time()
        price = read()
        seconds.append(time.process_time() - start)
        accepted = [Decimal(amount) for amount in [page["price"], *page.get("also_accept", [])] if amount]
        priced += bool(accepted)
        given += price is not None
        missed = bool(accepted) or price is not None
        if price and price.amount in accepted:
            right += 1
            missed = page["currency"] not in (None, price.currency)
            if page["currency"]:
                currencies.append(not missed)
        if missed and show_misses:
            print(f"{page['file']}: expected {page['price']} {page['currency']}, got {price}")
    return (
        f"{len(pages)} pages, {priced} priced, {given} answered, {right} right; "
        f"precision {right / max(given, 1):.3f}, recall {right / max(priced, 1):.3f}, "
        f"F1 {2 * right / max(given + priced, 1):.3f}, currency {sum(currencies) / max(len(currencies), 1):.3f}, "
        f"median {1000 * statistics.median(seconds or [0]):.1f} ms a page"
    )


def extruct_milliseconds(folder: Path, pages: list[dict[str, Any]]) -> float:
    extract, seconds = importlib.import_module("extruct").extract, []
    for page in pages:
        html = gzip.decompress((folder / page["file"]).read_bytes()).decode("utf-8", "replace")
        start = time.process_time()
        extract(html, page["url"], syntaxes=["json-ld", "microdata", "opengraph"], errors="ignore")
        seconds.append(time.process_time() - start)
    return 1000 * statistics.median(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tuning-only", action="store_true", help="leave the held-out sites unread")
    parser.add_argument("--read", choices=["html", "markdown", "snippet"], default="html")
    parser.add_argument("--extruct", action="store_true", help="time extruct too")
    options = parser.parse_args()
    pages = [json.loads(line) for line in (options.folder / "index.jsonl").read_text(encoding="utf-8").splitlines()]
    for held_out in (False,) if options.tuning_only else (False, True):
        chosen = [page for page in pages if is_held_out(page["url"]) == held_out]
        print(
            "held-out sites:" if held_out else "tuning sites:",
            score(options.folder, chosen, options.read, not held_out),
        )
        if options.extruct:
            print(f"  extruct: median {extruct_milliseconds(options.folder, chosen):.1f} ms a page")


if __name__ == "__main__":
    main()
