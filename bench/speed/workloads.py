"""What is asked and answered. A request names its answer, so a check knows exactly what the upstream sent.

Templates hold MARK wherever a request's own made-up word goes. Whatever is new has it in the query, the titles and
the texts too, or a cache of those would flatter the proxy.
"""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import orjson

from debiasproxy.model.sites import host_of, site_of

from .recorded import Hit, Search

MARK = "zzmarkzz"
LETTERS = "bcdfghjklmnpqrstvwxz"
"""Without vowels or digits, a made-up word is no English word, price or product number."""
WORD_LENGTH = 11
DESCRIPTIONS = {
    "new": "Every URL new",
    "repeated": "Repeated URLs",
    "new-hosts": "Every URL and every host new",
    "prices": "Shopping searches, with repeated URLs and their prices cached",
}
_ORIGIN = re.compile(r"(https?://[\w.:-]+)(/(?=\w))?")


@dataclass(frozen=True, slots=True)
class Case:
    name: str
    request_template: bytes
    answer_template: bytes

    def request(self, word: str) -> bytes:
        return self.request_template.replace(MARK.encode(), word.encode())

    def answer(self, word: str) -> bytes:
        return self.answer_template.replace(MARK.encode(), word.encode())


def new_word(length: int = WORD_LENGTH) -> str:
    return "".join(random.choices(LETTERS, k=length))


def build_workloads(searches: list[Search]) -> dict[str, list[Case]]:
    shopping = [search for search in searches if search.topic == "shopping"]
    return {
        "new": search_cases("new", searches, with_new_urls),
        "repeated": search_cases("repeated", searches, None),
        "new-hosts": search_cases("new-hosts", searches, with_new_host),
        "prices": search_cases("prices", shopping, _with_new_words),
    }


def make_case(name: str, request: dict[str, Any], answer: dict[str, Any]) -> Case:
    return Case(name, orjson.dumps(request | {"case": f"{name} {MARK}"}), orjson.dumps(answer))


def search_answer(query: str, hits: list[Hit]) -> dict[str, Any]:
    empty: dict[str, Any] = {"follow_up_questions": None, "answer": None, "images": []}
    return {"query": query, **empty, "results": hits, "response_time": 1.2}


def search_cases(workload: str, searches: list[Search], renew: Callable[[Hit], Hit] | None) -> list[Case]:
    cases = []
    for number, search in enumerate(searches):
        query = f"{search.query} {MARK}" if renew else search.query
        answer = search_answer(query, list(map(renew, search.hits)) if renew else search.hits)
        cases.append(make_case(f"{workload}/{number}", {"query": query, "max_results": len(search.hits)}, answer))
    # Recordings come in runs on one subject, and a short measurement should see the whole mix.
    random.Random(0).shuffle(cases)
    return cases


def _with_new_words(hit: Hit) -> Hit:
    first, space, rest = hit["title"].partition(" ")
    return hit | {"title": f"{first} {MARK}{space}{rest}", "content": f"{hit['content']} {MARK}"}


def with_new_urls(hit: Hit) -> Hit:
    """The word is the path's first folder, which leaves its end, and so the kind of page, as it was."""

    def renewed(origin: re.Match[str]) -> str:
        return f"{origin[1]}/{MARK}/" if origin[2] else origin[0]

    url = _ORIGIN.sub(renewed, hit["url"], count=1)
    if MARK not in url:
        url += f"{'&' if '?' in url else '?'}v={MARK}"
    return _with_new_words(hit | {"url": url, "content": _ORIGIN.sub(renewed, hit["content"])})


def with_new_host(hit: Hit) -> Hit:
    """The site is renamed in its title and text as well, so that there is still a name to find."""
    hit = with_new_urls(hit)
    label = re.compile(rf"\b{re.escape(site_of(host_of(hit['url'])).label or MARK)}\b", re.IGNORECASE)
    return hit | {field: label.sub(rf"\g<0>{MARK}", hit[field]) for field in ("url", "title", "content")}
