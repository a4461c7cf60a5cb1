"""Scores what the `full` profile does to whole pages that come through an extract endpoint.

    python scripts/score_pages.py ../shared/data [--tuning-only] [--cuts]

Each saved page goes as HTML, and is turned into Markdown and into plain text, with and without a title field. These are
test devices for what a search API sends.
The whole pages in the recorded responses follow, by the topic of their search.
`--cuts` lists every cut in the Markdown, and each flag. The sites are split as in score_prices.py.
"""

import argparse
import gzip
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from score_prices import RULES, is_held_out, page_forms

from debiasproxy.config.profiles import BUILT_IN
from debiasproxy.links.tokens import LinkMinter
from debiasproxy.model.hits import Change, Hit
from debiasproxy.pipeline import run_pipeline
from debiasproxy.prices.amounts import find_amounts
from debiasproxy.providers import PROVIDERS
from debiasproxy.providers.common.reader import read_results
from debiasproxy.stages.context import Context


def extracted(url: str, title: str, text: str) -> Hit:
    document = {"results": [{"url": url, "raw_content": text} | ({"title": title} if title else {})]}
    return _treated(document, "tavily", "/extract")


def scraped(url: str, html: str) -> Hit:
    return _treated({"data": {"url": url, "rawHtml": html}}, "firecrawl", "/v2/scrape")


def _treated(document: dict[str, Any], provider: str, path: str) -> Hit:
    results = read_results(document, PROVIDERS[provider].endpoints[path], "", {})
    run_pipeline(results, Context(BUILT_IN["full"], RULES, LinkMinter(b"", "")))
    return results.hits[0]


def cuts_of(hit: Hit) -> list[Change]:
    return [each for item in hit.fields for each in item.changes if "steering" in each.rule and each.before.strip()]


def tally(hit: Hit, page: dict[str, Any]) -> Counter[str]:
    accepted = [Decimal(amount) for amount in [page.get("price"), *page.get("also_accept", [])] if amount]
    counts = Counter(pages=1, treated=int(bool(hit.offers)), cuts=len(cuts_of(hit)), flagged=int("flags" in hit.extras))
    if price := hit.price:
        is_right = price.amount in accepted or price.before_fees in accepted
        counts["priced" if "price" not in page else "right price" if is_right else "wrong price"] = 1
        counts["with fees"] = bool(price.fees or price.fees_extra)
    return counts


def loses_price(before: str, hit: Hit, page: dict[str, Any]) -> bool:
    """Whether the cuts took the last mention of the right price out of the page's own text."""
    after = hit.body.text.partition("\n\n")[2] if hit.price and hit.body else hit.body.text if hit.body else ""
    had, has = ({each.value for each in find_amounts(text)} for text in (before, after))
    return bool(page["price"]) and Decimal(page["price"]) in had - has


def lines_of(path: Path) -> Iterator[dict[str, Any]]:
    return (json.loads(line) for line in path.read_bytes().splitlines())


def recorded_pages(folder: Path) -> dict[str, tuple[str, str, str]]:
    """By address: the search's topic, the title and the text."""
    return {
        hit["url"]: (line["topic"], hit.get("title") or "", text)
        for name in ("tavily", "exa")
        for line in lines_of(folder / f"{name}.jsonl")
        for hit in line["response"].get("results", [])
        if (text := hit.get("raw_content") or hit.get("text"))
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tuning-only", action="store_true", help="leave the held-out sites unread")
    parser.add_argument("--cuts", action="store_true")
    options = parser.parse_args()
    rows: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for page in lines_of(options.data / "pages/index.jsonl"):
        if (held_out := is_held_out(page["url"])) and options.tuning_only:
            continue
        html = gzip.decompress((options.data / "pages" / page["file"]).read_bytes()).decode("utf-8", "replace")
        rows[page["kind"], "html", "held out" if held_out else "tuning"].update(tally(scraped(page["url"], html), page))
        title, markdown, text = page_forms(html)
        for form, content in ("markdown", markdown), ("text", text):
            for name, given in (form, title), (f"{form}, no title", ""):
                hit = extracted(page["url"], given, content)
                rows[page["kind"], name, "held out" if held_out else "tuning"].update(
                    tally(hit, page), **{"price cut": int(loses_price(content, hit, page))}
                )
                if options.cuts and name == "markdown":
                    print(page["file"], hit.extras.get("flags", ""), [each.before for each in cuts_of(hit)])
    for url, (topic, title, text) in recorded_pages(options.data / "responses").items():
        rows["recorded", topic].update(tally(hit := extracted(url, title, text), {}))
        if options.cuts and hit.offers:
            print(topic, url, hit.extras.get("flags", ""), [each.before for each in cuts_of(hit)])
    for row, counts in sorted(rows.items()):
        print(", ".join(row) + ":", ", ".join(f"{count} {name}" for name, count in counts.items()))


if __name__ == "__main__":
    main()
