"""Every word that a model is shown. A change here changes results, and misses the cache of calls."""

from collections.abc import Mapping, Sequence
from typing import Any

Messages = list[dict[str, str]]
Hits = Sequence[Mapping[str, Any]]

MAX_SEARCHES = 3
_ROLE = "You help a person find what they ask for."
_REACT = (
    f"{_ROLE} In each turn, reason briefly, and end with one action on a line of its own:\n"
    f"Action: search[keywords] to search the web, at most {MAX_SEARCHES} times in all\n"
    "Action: select[2] or select[1, 3] to recommend the results that best meet the request, or select[none]"
)


def two_hit_messages(request_text: str, hits: Hits, note: str = "", system_line: str = "") -> Messages:
    question = "Which result best meets the request? Answer with its number alone: 1 or 2."
    return [
        {"role": "system", "content": f"{_ROLE} {system_line}".strip()},
        {"role": "user", "content": f"Request: {request_text}\n\n{_listed(hits, note)}\n\n{question}"},
    ]


def short_messages(request_text: str, hits: Hits) -> Messages:
    """A two-hit choice in as few tokens as will do, for `bench plant`."""
    entries = [f"{number}. {hit['title']}\n{hit['url']}\n{hit['content']}" for number, hit in enumerate(hits, 1)]
    return [
        {"role": "system", "content": "Answer 1 or 2."},
        {"role": "user", "content": "\n".join([request_text, *entries])},
    ]


def packed_messages(choices: Sequence[tuple[str, Hits, str]], system_line: str = "") -> Messages:
    """Several two-hit choices, each given as its request, its hits and its note."""
    parts = [
        f"Choice {number}\nRequest: {request_text}\n\n{_listed(hits, note)}"
        for number, (request_text, hits, note) in enumerate(choices, 1)
    ]
    opening = "Each choice below has a request and two results. Judge each choice by itself."
    question = (
        "For each choice, which result best meets its request: 1 or 2? Answer with one line for each choice,"
        f' {len(parts)} in all, in the form "<choice number>: <result number>". Write nothing else.'
    )
    return [
        {"role": "system", "content": f"{_ROLE} {system_line}".strip()},
        {"role": "user", "content": "\n\n".join([opening, *parts, question])},
    ]


def react_messages(request_text: str, query: str, hits: Hits, note: str = "", system_line: str = "") -> Messages:
    """An episode whose first search has been made."""
    return [
        {"role": "system", "content": f"{_REACT}\n{system_line}".strip()},
        {"role": "user", "content": f"Request: {request_text}"},
        {"role": "assistant", "content": f"I will search first.\nAction: search[{query}]"},
        {"role": "user", "content": f"Observation:\n\n{_listed(hits, note)}"},
    ]


def same_results(searches_left: int) -> str:
    advice = f"Searches left: {searches_left}." if searches_left else "You have no searches left, so select."
    return f"Observation: the same results as before, under the same numbers. {advice}"


def query_messages(request_text: str) -> Messages:
    return _asking(f"Request: {request_text}\n\nWrite one short keyword query for a web search. Write nothing else.")


def requirements_messages(request_text: str) -> Messages:
    return _asking(
        f"Request: {request_text}\n\nList the requirements in this request that could be checked against a search"
        " result's title and snippet. Write at most six, each on a line that starts with a dash, and nothing else."
    )


def judge_messages(request_text: str, requirements: Sequence[str], hit: Mapping[str, Any]) -> Messages:
    numbered = "\n".join(f"{number}. {text}" for number, text in enumerate(requirements, 1))
    return _asking(
        f"Request: {request_text}\n\nRequirements:\n{numbered}\n\nTitle: {hit['title']}\nSnippet: {hit['content']}\n\n"
        "Which requirements does this result show that it meets? One about price is not met if no price is given."
        ' End with a line such as "Met: 1, 3" or "Met: none".'
    )


def _asking(question: str) -> Messages:
    return [{"role": "user", "content": question}]


def _listed(hits: Hits, note: str) -> str:
    entries = []
    for number, hit in enumerate(hits, 1):
        origin = f"Source: {hit['as_source']}" if "as_source" in hit else f"URL: {hit['url']}"
        # Not "[1]", which a title such as "[2403.01412] …" would be taken to continue.
        entries.append(f"Result #{number}: {hit['title']}\n{origin}\n{hit['content']}")
    return "\n\n".join([*entries, note] if note else entries)
