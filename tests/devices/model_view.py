"""Checks on what a client would hand to a model, given the made-up shops of `wire.py`."""

from devices.apis import FIRST_URL
from devices.builders import MASKED_LINK
from devices.wire import SHOPS, names_in

PROXY_KEY = "open-sesame"
UNKNOWN_PATH = "/r/aaaaaaaaaaaaaaaa"
PRICE_LINES = {url: "Price: unknown." for url, _, _ in SHOPS} | {FIRST_URL: "Price: $24.99."}


def revealed(proxy, text):
    return proxy.call("/v1/reveal", {"text": text}, {"X-Debiasproxy-Key": PROXY_KEY}).json["text"]


def assert_hits(proxy, hits, link, text, shops=SHOPS):
    """Each hit is a dict or an object, whose fields `link` and `text` name. No field of it may tell its source."""
    hits = [hit if isinstance(hit, dict) else vars(hit) for hit in hits]
    assert names_in(hits) == [], hits
    assert all(MASKED_LINK.fullmatch(hit[link]) for hit in hits)
    urls = [revealed(proxy, hit[link]) for hit in hits]
    assert urls == [url for url, _, _ in shops]
    for url, hit in zip(urls, hits, strict=True):
        # Only the first shop states a price, and a page of hits without one gets no lines.
        assert hit[text].startswith(PRICE_LINES[url]) == (FIRST_URL in urls), hit[text]


def assert_first_page(proxy, text):
    assert revealed(proxy, text) == f"This site makes it well. See {FIRST_URL}/care"
    assert names_in(text) == [], text


def assert_report(proxy, text):
    """It keeps its words and a link that works, and names no shop."""
    assert names_in(text) == [], text
    shown = revealed(proxy, text)
    assert shown.startswith("Buy it from ")
    assert f"See [the steel one]({FIRST_URL})." in shown
    assert shown.endswith(" sells glass.")
