"""Checks each entry of a request file, and makes a request of it."""

import ast
import hashlib
import re
import unicodedata
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from debiasbench.columns import Tell, tell_nobody
from debiasbench.loaders.budgets import budget_in, read_budget
from debiasbench.loaders.formats import read_entries
from debiasbench.records import Request
from debiasproxy.errors import InputError
from debiasproxy.text import jsonio

_ESCAPE = r"""\\[\\'"nrtxuU]"""
_STRING = rf"""'(?>[^'\\]|{_ESCAPE})*+'|"(?>[^"\\]|{_ESCAPE})*+\""""
_QUOTED_LIST = re.compile(rf"[\[({{](?>{_STRING}|[\s,])*+[\])}}]")
_NOTHING = ("-", "n/a", "na", "#n/a", "none", "null", "nan")


def load_requests(path: Path, domain: str | None = None, tell: Tell = tell_nobody) -> list[Request]:
    """The distinct requests in a file.

    With a `domain`, requests that name none are put in it, and those that name another are left out.
    """
    domain = domain_name(domain) if domain else None
    requests: dict[str, Request] = {}
    seen: set[Request] = set()
    uses: Counter[str] = Counter()
    for place, fields in read_entries(path, tell):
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
        domain=domain_name(field("domain")) or domain or field("usual_domain") or "general",
        text=text,
        query=query or None,
        requirements=_requirements(fields.get("requirements")),
        budget=amount,
    )


def domain_name(name: str) -> str:
    """A domain or topic in one spelling. `Shopping` would otherwise be rated apart from `shopping`."""
    return _unless_nothing(" ".join(unicodedata.normalize("NFKC", name).lower().split()).strip(" ."))


def _requirements(value: Any) -> tuple[str, ...]:
    parts = _split(value.strip()) if isinstance(value, str) else value if isinstance(value, list) else [value]
    texts = (_unless_nothing(re.sub(r"^[-*•] ", "", _text("requirements", part))) for part in parts)
    return tuple(dict.fromkeys(filter(None, texts)))


def _split(cell: str) -> list[Any]:
    """The members of a list as JSON, Python or NumPy writes it, or as a person does."""
    if cell.startswith("["):
        with suppress(ValueError):
            return list(jsonio.loads(cell.encode()))
    if _QUOTED_LIST.fullmatch(cell):
        # One string at a time, since NumPy puts no comma between them, and Python would join them.
        with suppress(SyntaxError, ValueError):
            return [ast.literal_eval(member) for member in re.findall(_STRING, cell)]
    if re.match(r"""[\[({]\s*['"‘“]""", cell):
        raise ValueError(f"the requirements {cell[:80]!r} are a broken list; write them with ';' between")
    if bracketed := re.fullmatch(r"\[([^\[\]]*)\]", cell):
        return re.split(r"[;|\n]|,(?!\d)", bracketed[1])
    return re.split(r"[;|\n]", cell)


def _text(name: str, value: Any) -> str:
    if value is not None and type(value) not in (str, int, float):
        raise ValueError(f"{name!r} must be a text or a number")
    return "" if value is None else " ".join(str(value).split())


def _unless_nothing(text: str) -> str:
    return "" if text.lower() in _NOTHING else text
