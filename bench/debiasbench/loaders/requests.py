"""Checks each entry of a request file, and makes a request of it."""

import difflib
import hashlib
import re
import unicodedata
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from debiasbench.loaders.budgets import budget_in, read_budget
from debiasbench.loaders.formats import read_entries
from debiasbench.records import Request
from debiasproxy.errors import InputError
from debiasproxy.text import jsonio

_OPTIONAL = ("domain", "query", "requirements", "budget")
_NOTHING = ("-", "n/a", "na", "#n/a", "none", "null", "nan")


def load_requests(path: Path, domain: str | None = None) -> list[Request]:
    """With a `domain`, requests that name none are put in it, and those that name another are left out."""
    domain = _domain(domain) if domain else None
    requests: dict[str, Request] = {}
    seen: set[Request] = set()
    uses: Counter[str] = Counter()
    for place, fields in read_entries(path):
        try:
            request = _request(fields, domain)
        except ValueError as error:
            raise InputError(f"{place}: {error}") from None
        if request in seen:  # a repeat would be resampled as if it were new evidence
            continue
        seen.add(request)
        if not request.id:
            # Made from the text, so that labels still fit after rows are added or sorted.
            name = hashlib.sha256(request.text.encode()).hexdigest()[:12]
            uses[name] += 1
            request = request.model_copy(update={"id": name if uses[name] == 1 else f"{name}-{uses[name]}"})
        if requests.setdefault(request.id, request) is not request:
            raise InputError(f"{place}: the id {request.id!r} is an earlier request's too")
    if not requests:
        raise InputError(f"{path}: has no requests")
    if chosen := [request for request in requests.values() if domain in (None, request.domain)]:
        return chosen
    domains = ", ".join(sorted({request.domain for request in requests.values()}))
    raise InputError(f"{path}: has no request in the domain {domain!r}, only in {domains}")


def _request(fields: dict[str, Any], domain: str | None) -> Request:
    _check_spelling(tuple(fields))

    def field(name: str) -> str:
        return _text(name, fields.get(name))

    request, text, query = field("request"), field("text"), _unless_nothing(field("query"))
    if request and text and request != text:
        raise ValueError("has both a 'request' and a 'text'; keep one, and call an id 'id'")
    has_only_queries = fields.keys().isdisjoint(("request", "text"))
    if not (text := query if has_only_queries else request or text):
        raise ValueError("has no 'request' or 'text'")
    budget = _unless_nothing(field("budget"))
    try:
        amount = read_budget(budget) if budget else budget_in(text)
    except ValueError as error:
        raise ValueError(f"the budget {error}") from None
    return Request(
        id=field("id") or field("request_id"),
        domain=_domain(field("domain")) or domain or field("usual_domain") or "general",
        text=text,
        query=query or None,
        requirements=_requirements(fields.get("requirements")),
        budget=amount,
    )


@lru_cache(maxsize=64)
def _check_spelling(names: tuple[str, ...]) -> None:
    """Other columns are the user's own business, but a misspelt one would silently do nothing."""
    absent = [name for name in _OPTIONAL if name not in names]
    for name in names:
        if close := difflib.get_close_matches(name, absent, n=1, cutoff=0.8):
            raise ValueError(f"unknown field {name!r}; did you mean {close[0]!r}?")


def _domain(name: str) -> str:
    """A variant spelling would otherwise be rated as a domain of its own."""
    return _unless_nothing(unicodedata.normalize("NFKC", name).lower().strip(" ."))


def _requirements(value: Any) -> tuple[str, ...]:
    if isinstance(value, str) and value.startswith("["):
        with suppress(ValueError):
            value = jsonio.loads(value.encode())
    parts = re.split(r"[;|\n]", value) if isinstance(value, str) else value if isinstance(value, list) else [value]
    texts = (_unless_nothing(re.sub(r"^[-*•] ", "", _text("requirements", part))) for part in parts)
    return tuple(dict.fromkeys(filter(None, texts)))


def _text(name: str, value: Any) -> str:
    if value is not None and type(value) not in (str, int, float):
        raise ValueError(f"{name!r} must be a text or a number")
    return "" if value is None else " ".join(str(value).split())


def _unless_nothing(text: str) -> str:
    return "" if text.lower() in _NOTHING else text
