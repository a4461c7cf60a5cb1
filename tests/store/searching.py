"""Searches whose every result is new, and what must hold of their answers."""

import time
import uuid
from concurrent.futures import ThreadPoolExecutor

from devices.builders import hit, response
from devices.upstream import http_reply

from debiasproxy.store.base import DEADLINE


def new_results(seen, handler):
    return http_reply(response(*(hit(url) for url in _urls(seen.json["query"]))))


def new_search(proxy):
    """The answer, and the real URL of each masked link in it."""
    query = uuid.uuid4().hex
    answer = proxy.search(query)
    if answer.status != 200:
        return answer, {}
    return answer, dict(zip((each["url"] for each in answer.json["results"]), _urls(query), strict=True))


def new_links(proxy):
    answer, links = new_search(proxy)
    assert answer.status == 200, answer.body
    return links


def assert_resolve(proxy, links):
    assert links
    masked = list(links)
    for start in range(0, len(masked), 2000):
        part = masked[start : start + 2000]
        assert proxy.reveal(" ".join(part))["text"].split() == [links[link] for link in part]


def assert_fails_closed(proxy, callers=1):
    """Returns the error. Callers who each waited their own turn would take `callers` times the deadline."""
    started = time.monotonic()
    with ThreadPoolExecutor(callers) as pool:
        answers = [answer for answer, _ in pool.map(new_search, [proxy] * callers)]
    assert time.monotonic() - started < 4 * DEADLINE
    for answer in answers:
        assert (answer.status, answer.headers["Retry-After"]) == (503, "5"), answer.body
        assert b"kettlery" not in answer.body.lower()
    return answers[0].error


def _urls(query):
    return [f"https://www.kettlery.example/{query}/{number}" for number in range(10)]
