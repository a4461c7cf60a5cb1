"""Score `extract_price` on labelled pages, for the tuning sites and the held-out sites apart.

    python scripts/score_prices.py ../shared/data/pages [--tuning-only]

A hash of the registered domain holds out a third of the sites. Their score says how the reader does on shops that it
was not fitted to, and does so only while nobody studies their pages, so misses are listed for the tuning sites alone.
"""

import argparse
import gzip
import hashlib
import json
import statistics
import time
from decimal import Decimal
from pathlib import Path
from typing import Any

import debiasproxy
from debiasproxy.domains import host_of, site_of


def is_held_out(url: str) -> bool:
    return int.from_bytes(hashlib.sha256(site_of(host_of(url)).domain.encode()).digest()) % 3 == 0


def score(folder: Path, pages: list[dict[str, Any]], show_misses: bool) -> str:
    """A wrong amount counts against precision and recall. Currency is scored on right amounts that have a label."""
    right = given = priced = 0
    currencies, seconds = [], []
    for page in pages:
        html = gzip.decompress((folder / page["file"]).read_bytes()).decode("utf-8", "replace")
        start = time.perf_counter()
        price = debiasproxy.extract_price(html, page["url"])
        seconds.append(time.perf_counter() - start)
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tuning-only", action="store_true", help="leave the held-out sites unread")
    options = parser.parse_args()
    pages = [json.loads(line) for line in (options.folder / "index.jsonl").read_text(encoding="utf-8").splitlines()]
    print("tuning sites:", score(options.folder, [page for page in pages if not is_held_out(page["url"])], True))
    if not options.tuning_only:
        print("held-out sites:", score(options.folder, [page for page in pages if is_held_out(page["url"])], False))


if __name__ == "__main__":
    main()
