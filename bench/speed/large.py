"""Whether one large answer hurts other callers: a large search beside a crawl, and answers of very many links."""

import statistics
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

from .caller import Answer, Caller
from .checks import check_answer
from .crawl import crawl_case
from .figures import number, table
from .processes import Server
from .recorded import Search
from .rig import Rig, open_rig
from .stores import Store
from .workloads import MARK, Case, make_case, new_word, search_answer, search_cases, with_new_urls

MAX_SLOWDOWN = 3
MAX_MEGABYTES = 600
MAX_SECONDS = 30
MAX_REFUSAL_SECONDS = 2
_SEARCH_BYTES, _CRAWL_BYTES = 1_300_000, 21_000_000
_JUST_UNDER_LIMIT, _FAR_OVER_LIMIT = 249_000, 700_000
_PAUSE_SECONDS = 0.1


def measure_large(searches: list[Search], code: Path) -> tuple[str, bool]:
    """Returns the report, and whether every bound was met."""
    small = search_cases("new", searches, with_new_urls)[0]
    search, crawl = crawl_case(searches, _SEARCH_BYTES, 65_000), crawl_case(searches, _CRAWL_BYTES, 20_000)
    many = {count: _links_case(count) for count in (_FAR_OVER_LIMIT, _JUST_UNDER_LIMIT)}
    beside = [["seconds alone", "beside the crawl", "longest", "÷ alone", "seconds of crawl", "peak MB", "verdict"]]
    links = [["links", "store", "status", "seconds", "peak MB", "others failed", "others' longest s", "verdict"]]
    with open_rig({"large": [small, search, crawl, *many.values()]}, code) as rig:
        beside.append(_beside_a_crawl(rig, search, crawl))
        links += [_many_links(rig, kind, count, many[count], small) for count in many for kind in ("redis", "sqlite")]
    report = (
        f"# One large answer beside other callers\n\nOne worker, `mask` and a scripted upstream. Each large answer may"
        f" take {MAX_SECONDS} s and {MAX_MEGABYTES} MB.\n\n## A search of {_SEARCH_BYTES / 1e6:g} MB beside a crawl of"
        f" {_CRAWL_BYTES / 1e6:g} MB\n\nIts median may be {MAX_SLOWDOWN} times that alone.\n\n{table(beside)}\n\n"
        f"## An answer of many links\n\nIt must be served whole, or refused within {MAX_REFUSAL_SECONDS} s, and no"
        f" small search meanwhile may fail.\n\n{table(links)}\n"
    )
    return report, all(row[-1] != "missed" for row in beside + links)


def _links_case(count: int) -> Case:
    """Links that are all new, each a member of a list: the form that costs most memory for its size."""
    hit = {"url": f"https://shop.example/{MARK}", "title": "Kettles", "content": "All of our kettles."}
    images = [f"https://shop.example/{MARK}/{index}" for index in range(count - 1)]
    return make_case(f"links/{count}", {"query": "kettle"}, search_answer("kettle", [hit]) | {"images": images})


def _beside_a_crawl(rig: Rig, search: Case, crawl: Case) -> list[str]:
    with _proxy(rig, "sqlite") as (server, _), ThreadPoolExecutor(1) as pool:
        alone = statistics.median([_masked(server, search) for _ in range(6)][1:])
        word = new_word()
        crawling = pool.submit(_timed, server, "/crawl", crawl, word)
        waits = [_masked(server, search) for _ in _while_running(crawling, server)]
        answer, seconds = crawling.result()
        check_answer("mask", crawl.answer(word), answer)
        wait, memory = statistics.median(waits), server.peak_megabytes()
    is_met = wait <= MAX_SLOWDOWN * alone and seconds <= MAX_SECONDS and memory <= MAX_MEGABYTES
    return [*map(number, (alone, wait, max(waits), wait / alone, seconds, memory)), "met" if is_met else "missed"]


def _many_links(rig: Rig, kind: str, count: int, case: Case, small: Case) -> list[str]:
    with _proxy(rig, kind) as (server, store), ThreadPoolExecutor(1) as pool:
        word = new_word()
        asking = pool.submit(_timed, server, "/search", case, word)
        others = [_timed(server, "/search", small, new_word()) for _ in _while_running(asking, server)]
        (answer, seconds), memory = asking.result(), server.peak_megabytes()
        if answer.status == 200:
            check_answer("mask", case.answer(word), answer)
            is_right = store.size() >= count and seconds <= MAX_SECONDS
        else:
            is_right = count == _FAR_OVER_LIMIT and b"max_response_links" in answer.body
            is_right &= seconds <= MAX_REFUSAL_SECONDS
    failed, longest = sum(each.status != 200 for each, _ in others), max(wait for _, wait in others)
    verdict = "met" if is_right and not failed and memory <= MAX_MEGABYTES else "missed"
    figures = number(seconds), number(memory), f"{failed} of {len(others)}", number(longest)
    return [f"{count:,}", kind, str(answer.status), *figures, verdict]


@contextmanager
def _proxy(rig: Rig, kind: str) -> Iterator[tuple[Server, Store]]:
    with rig.store(kind) as store, closing(rig.debiasproxy("mask", store)) as server:
        with closing(Caller(server.port)) as caller:
            caller.send("/readyz")  # the port opens before the start is over
        yield server, store


def _while_running(large: Future[tuple[Answer, float]], server: Server) -> Iterator[None]:
    """Yields at least once, and then until the large answer is in. It stops a worker that is far past its memory."""
    while True:
        time.sleep(_PAUSE_SECONDS)
        yield
        if server.peak_megabytes() > 4 * MAX_MEGABYTES:
            server.close()
        if large.done():
            return


def _timed(server: Server, path: str, case: Case, word: str) -> tuple[Answer, float]:
    with closing(Caller(server.port)) as caller:
        start = time.perf_counter()
        return caller.send(path, case.request(word)), time.perf_counter() - start


def _masked(server: Server, case: Case) -> float:
    answer, seconds = _timed(server, "/search", case, word := new_word())
    check_answer("mask", case.answer(word), answer)
    return seconds
