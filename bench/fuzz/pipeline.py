"""The whole pipeline, on any titles, texts and URLs."""

import re
from typing import Any

from debiasproxy.config.profiles import BUILT_IN
from debiasproxy.links.reveal import reveal_text
from debiasproxy.links.tokens import LinkMinter
from debiasproxy.pipeline import run_pipeline
from debiasproxy.providers import PROVIDERS
from debiasproxy.providers.common.reader import read_results
from debiasproxy.rules import built_in_rules
from debiasproxy.stages.context import Context
from debiasproxy.text import jsonio

from .inputs import fields
from .links import PUBLIC_URL

URL = "https://www.kettlery.com/products/steel-kettle"
SEEDS = [
    "Amazon.com: Kettle | Kettlery\x1fSponsored · Was $200, now $100 + $20 shipping. Only 2 left! At Kettlery:"
    " [a](https://www.kettlery.com/a) ![b](/b.png) me@kettlery.com\x1fhttps://www.amazon.com/dp/B000000000\x1fbuy",
    "[2403.01412] Tea - arXiv\x1f# Tea\n| a | b |\n|---|---|\n| **1** | <b>2</b> &amp; |\nSkip to content. BIG SALE!!"
    "\x1fhttps://arxiv.org/abs/2403.01412\x1ftea papers",
    "Hotel Mira – Booking.com\x1ffrom 78 € per night. Booked 5 times today.\x1fhttps://booking.com/hotel/pt/a.html\x1fhotel",
]
WORDS = [
    "kettlery.com",
    "Kettlery",
    "https://",
    "www.",
    "](",
    "![",
    " | ",
    " - ",
    "\n",
    "$24.99",
    "Best Seller",
    "İ",
    "ß",
]
WORDS += ["Amazon", "アマゾン", "xn--", "&amp;", "&#46;", "<b>", "**", "\u200b", "\u0301", "Sponsored", "50% off", "'s"]
_OWN_DOMAIN = re.compile(r"(?<![^\s(\[/])(?:www\.)?kettlery\.com(?![^\s)\]/])")


def check(data: bytes) -> None:
    title, text, url, query = fields(data, 4)
    urls = [URL, url.strip() or "https://shop.example/"]
    for profile in "mask", "full", "normalise":
        hits = [{"url": each, "title": title, "content": text, "score": 0.5} for each in urls]
        document, links = _edited({"query": query, "answer": text, "results": hits}, profile)
        after = jsonio.loads(jsonio.dumps(document))["results"]
        assert all(isinstance(hit[key], str) for hit in after for key in ("url", "title", "content")), "a type changed"
        if profile != "normalise":
            revealed = [reveal_text(hit["url"], links).text for hit in after]
            assert revealed == urls if profile == "mask" else sorted(revealed) == sorted(urls), "a link is lost"
            own = after[revealed.index(URL)]
            assert own["url"].startswith(f"{PUBLIC_URL}/r/"), "the link is not masked"
            check_hidden(own["title"], own["content"], document["answer"])


def _edited(document: dict[str, Any], profile: str) -> tuple[dict[str, Any], dict[str, str]]:
    """A Tavily answer after the pipeline, and its links."""
    rules, minter = built_in_rules(), LinkMinter(b"fuzz", PUBLIC_URL)
    endpoint, query = PROVIDERS["tavily"].endpoints["/search"], document["query"]
    results = read_results(document, endpoint, query, {"query": query}, rules)
    run_pipeline(results, Context(BUILT_IN[profile], rules, minter))
    return document, minter.minted


def check_hidden(*texts: str) -> None:
    assert not any(map(_OWN_DOMAIN.search, texts)), "the hit's own domain shows"
