"""Looks for text on which a pattern, or the whole pipeline, takes more than linear time."""

import json
import re
import signal
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from debiasproxy.config.profiles import BUILT_IN
from debiasproxy.links.reveal import reveal_text
from debiasproxy.links.structured import reveal_value
from debiasproxy.links.tokens import LinkMinter
from debiasproxy.page.masked import masked_page
from debiasproxy.pipeline import run_pipeline
from debiasproxy.providers import PROVIDERS
from debiasproxy.providers.common.reader import read_results
from debiasproxy.rules import built_in_rules
from debiasproxy.stages.context import Context

from .errors import BenchmarkError
from .figures import number, table
from .patterns import Found
from .processes import CHECKOUT
from .pumps import COMMON, Pump, pumps_for

PATTERN_SIZES = 3000, 12_000
FIELD_SIZES = 10_000, 100_000
LIMIT_SECONDS = 1.0
_SHOP = "www.amazon.com"
_PIECES = (
    *("https://", "https://a.example/x ", "www.", "a.com ", "a@", "[a](", "](", "![a](/b) ", "/r/", "&amp;", "<b>"),
    *("Amazon ", "amazon.com ", "Amazon's ", " | Amazon", " - a", "| a ", "|---", "# a\n", "A. ", "... ", "\u200b"),
    *("$1 ", "$1.99 + ", "was $2 ", "1% off ", "Only 2 left! ", "Sponsored · ", "Best Seller, ", "$5 shipping ", "!"),
    *("<div>", "<p>$1</p>", "<a href=/a>b", "<li>", "<td>a", "<h1>a", "<blockquote>", "**a", "İ"),
    *("$", "$1", "111 ", "a111 ", "1-", "€1 ", "1 000 "),
    *("this site ", "source 1 ", "source 1 /r/a ", "[this site](/r/a) ", "this site /r/a, "),
)  # fmt: skip
_JSON_LD = '<script type="application/ld+json">'
_PAGES = (
    *map(Pump, ("<li><dd>", "<span><div></span>", "<div><table></div></table>", "<p><b a={n}></p>x", "<body a{n}>")),
    *map(Pump, ("<script ", '<a b="', '<p class="price">${n}', "<p itemscope itemprop=price>{n}")),
    Pump("a{n} ", "<a "),
    Pump("<a>", "<svg>"),
    Pump("<g></x>", "<svg><style>"),
    Pump("<option selected>a", "<select>"),
    Pump("<i>1</i>", "<div itemscope itemprop=price>" * 300),
    Pump("[", _JSON_LD),
    Pump('"a', _JSON_LD + "{"),
    Pump('{"@id":"a","@type":"Product","offers":[{"@id":"a"},{"@id":"a"}]},', _JSON_LD + "["),
    Pump("={a:", "<script>price"),
)
"""Markup on which an HTML parser or a price reader could take quadratic time."""


@dataclass(frozen=True, slots=True)
class Timing:
    pump: Pump
    small: float
    large: float


class _TooSlowError(BaseException):
    """No Exception, which the code under test might catch."""


def measure_hostile() -> tuple[str, bool]:
    """Returns the report, and whether no field made the pipeline slow."""
    found = all_patterns()
    suspects = [(each, timing) for each in found if (timing := worst_growth(each))]
    pumps = {(pump, _SHOP) for pump in (*COMMON, *map(Pump, _PIECES), *_PAGES)}
    pumps |= {(pump, each.host or _SHOP) for each, timing in suspects for pump in _in_settings(timing.pump)}
    worst: dict[str, Timing] = {}
    slow = []
    for pump, host in sorted(pumps, key=str):
        for place, work in _places(host):
            work("Warm up. $1")
            timing = _timing(work, pump, FIELD_SIZES, is_worth_repeating=_is_slow)
            worst[place] = max(worst.get(place, timing), timing, key=lambda each: each.large)
            slow += [(place, timing)] * _is_slow(timing)
    parts = [
        "# Hostile text",
        f"CPU time, cut off at {3 * LIMIT_SECONDS:g} s.",
        "## Whole fields",
        f"{len(pumps)} strings, among them those that slow a pattern down. {len(slow)} cases took over"
        f" {LIMIT_SECONDS:g} s, or over 0.1 s and 25 times as long at ten times the length. The worst for each field:",
        _table("field", list(worst.items()), FIELD_SIZES),
        *(["The slow cases:", _table("field", slow, FIELD_SIZES)] if slow else []),
        "## Patterns alone",
        f"{len(suspects)} of {len(found)} patterns take more than linear time, or long, on some string. That is"
        " harmless where the proxy gives them only short or tidied text, which the test above tells.",
        _table("pattern", [(f"{each.where} {_code(each.source[:50])}", at) for each, at in suspects], PATTERN_SIZES),
    ]
    return "\n\n".join(parts) + "\n", not slow


def all_patterns() -> list[Found]:
    listing = subprocess.run([sys.executable, "-m", "bench.speed.patterns"], cwd=CHECKOUT, capture_output=True)
    if listing.returncode:
        raise BenchmarkError(f"the patterns could not be listed:\n{listing.stderr.decode()}")
    return [Found(**each) for each in json.loads(listing.stdout)]


def worst_growth(found: Found) -> Timing | None:
    """Four times the text takes a quadratic pattern sixteen times as long, and a linear one four.

    A linear one is listed too if it would take much of the limit on a whole field, as bounded loops within loops can.
    """
    pattern = re.compile(found.source, found.flags)

    def work(text: str) -> object:
        return (pattern.match(text), pattern.fullmatch(text)) if found.is_anchored else deque(pattern.finditer(text), 0)

    def is_steep(timing: Timing) -> bool:
        return timing.large > 9 * timing.small or timing.large * FIELD_SIZES[1] / PATTERN_SIZES[1] > LIMIT_SECONDS / 4

    screened = {pump: _seconds(work, pump.text(PATTERN_SIZES[0])) for pump in pumps_for(pattern)}
    slowest = [pump for pump in sorted(screened, key=screened.__getitem__)[:-4:-1] if screened[pump] > 0.001]
    return next(filter(is_steep, (_timing(work, pump, PATTERN_SIZES, is_steep) for pump in slowest)), None)


def _in_settings(pump: Pump) -> list[Pump]:
    """Most patterns run only on a text that has some trigger, or beside something that was cut out."""
    styles = *built_in_rules().title_styles, *built_in_rules().text_styles
    triggers = " ".join(phrase for style in styles for phrase in style.when[:1])
    settings = [
        ("Amazon.com: Was $30, now $24.99. Only 2 left! ", f"x. {triggers} </b> Best Seller! | Amazon"),
        ("Steel kettle | Amazon ", "é-"),
    ]
    return [pump, *(Pump(pump.piece, start + pump.start, end) for start, end in settings)]


def _places(host: str) -> Iterator[tuple[str, Callable[[str], object]]]:
    url = f"https://{host}/dp/B000000000"

    def search(profile: str, field: str, text: str) -> None:
        hit = {"url": url, "title": "Steel kettle", "content": "A steel kettle for $24.99."}
        other = hit | {"url": "https://www.kettlery.com/products/kettle"}
        if field != "query":
            hit[field] = f"https://{host}/{text}" if field == "url" else text
        query, context = text if field == "query" else "buy kettle", _context(profile)
        document, endpoint = {"query": query, "results": [hit, other]}, PROVIDERS["tavily"].endpoints["/search"]
        run_pipeline(read_results(document, endpoint, query, {"query": query}, context.rules), context)

    def page(text: str) -> None:
        masked_page(f"<h1>Kettle</h1><button>Add to cart</button><p class=price>{text}", url, url, _context("full"))

    for profile in "mask", "full":
        for field in "title", "content", "raw_content", "url", "query":
            yield f"`{profile}`, {field}", partial(search, profile, field)
    yield "a fetched page", page
    yield "reveal", lambda text: reveal_text(f"/r/ {text}", {})
    yield "reveal with names", lambda text: reveal_value(f"/r/ this site {text}", {}, names=True, is_text=True)


def _context(profile: str) -> Context:
    return Context(BUILT_IN[profile], built_in_rules(), LinkMinter(b"hostile", "http://127.0.0.1"))


def _is_slow(timing: Timing) -> bool:
    return timing.large > LIMIT_SECONDS or timing.large > max(0.1, 25 * timing.small)


def _timing(
    work: Callable[[str], object], pump: Pump, sizes: tuple[int, int], is_worth_repeating: Callable[[Timing], bool]
) -> Timing:
    """A bad result is taken again, with a slightly different text in case the first is cached."""
    first = Timing(pump, *(_seconds(work, pump.text(size)) for size in sizes))
    if not is_worth_repeating(first) or first.large > 2 * LIMIT_SECONDS:
        return first
    small, large = (_seconds(work, pump.text(size + len(pump.piece))) for size in sizes)
    return Timing(pump, min(first.small, small), min(first.large, large))


def _seconds(work: Callable[[str], object], text: str) -> float:
    def interrupt(*_: object) -> None:
        raise _TooSlowError

    previous, start = signal.signal(signal.SIGVTALRM, interrupt), time.thread_time()
    with suppress(_TooSlowError):
        signal.setitimer(signal.ITIMER_VIRTUAL, 3 * LIMIT_SECONDS)
        try:
            work(text)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, previous)
    return time.thread_time() - start


def _table(heading: str, timings: list[tuple[str, Timing]], sizes: tuple[int, int]) -> str:
    rows = [
        [name, _code(str(each.pump)), number(1000 * each.small), number(1000 * each.large)] for name, each in timings
    ]
    return table([[heading, "string", *(f"ms at {size:,}" for size in sizes)], *rows]) if rows else ""


def _code(text: str) -> str:
    return "`" + " ".join(text.split("\n")).replace("`", "'").replace("|", "\\|") + "`"
