"""One large answer must not hurt other callers."""

import asyncio
import threading

import pytest

from debiasproxy.search.threads import executor_for_size

FORMS = ["https://a.example/N", "https://a.example", "a.example/N", "/page/N", "[more](page-N.html)"]


@pytest.mark.parametrize("form", FORMS)
def test_an_answer_with_too_many_links_is_refused_but_under_off(start_proxy, upstream, form):
    proxy = start_proxy(max_response_links=100)
    for count, profile, is_served in (100, "mask", True), (101, "mask", False), (101, "off", True):
        upstream.reply({"results": [], "images": [form.replace("N", str(number)) for number in range(count)]})
        answer = proxy.call(f"/s/trip/p/{profile}/search", {"query": "kettle"})
        assert (answer.status == 200) == is_served
        assert is_served or ("max_response_links" in answer.error and answer.headers["X-Should-Retry"] == "false")


async def test_a_large_search_does_not_wait_for_a_crawl():
    is_over = threading.Event()
    crawls = [executor_for_size(size)(is_over.wait, 30) for size in (3_000_000, 21_000_000)]
    await executor_for_size(1_300_000)(is_over.set)
    assert await asyncio.gather(*crawls) == [True, True]
