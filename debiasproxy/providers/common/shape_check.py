"""Checks that hits of a shape that the user declared, or gave as a plain list, can be masked."""

from collections.abc import Iterator
from numbers import Number
from typing import Any

from debiasproxy.errors import RequestError
from debiasproxy.model.hits import JsonPath
from debiasproxy.model.sites import host_of
from debiasproxy.providers.common.adapter import USUAL_TEXTS, Listing
from debiasproxy.providers.common.json_paths import dotted_path_of, text_at, value_at

MAX_HITS = 1000
_KINDS = {dict: "an object", list: "a list", str: "a string", bool: "true or false", type(None): "null"}


def check_shape(document: dict[str, Any], listing: Listing) -> None:
    """Raises RequestError unless each hit can be masked. A message never quotes a value, which may name a site."""
    lists = list(_lists(document, listing.path.split("."), ()))
    if not lists and (found := next(_hits_elsewhere(document, (), listing), None)) is not None:
        where = f"{dotted_path_of(found)!r:.100}" if found else "its top level"
        raise _refusal(f"it has nothing at {listing.path!r}, but has hits at {where}", "results")
    hits = [hit for members in lists for hit in members]
    if len(hits) > MAX_HITS:
        raise RequestError(502, f"the search API sent {len(hits)} hits, and the limit is {MAX_HITS}; ask for fewer")
    for number, hit in enumerate(hits, 1):
        if fault := hit_fault(hit, listing):
            raise _refusal(f"hit {number} {fault[0]}", fault[1])
        if not host_of(text_at(hit, *listing.link)):  # more likely a wrong field than a relative link
            raise _refusal(f"hit {number} has no web address under {_either(listing.link)}", "url_field")


def hit_fault(hit: Any, listing: Listing) -> tuple[str, str] | None:
    """Says why a hit cannot be masked, and which key of a provider's table names the field at fault."""
    if not isinstance(hit, dict):
        return f"is {_kind(hit)}, not an object", "results"
    texts = dict.fromkeys(filter(None, (listing.text, *listing.other_texts)), "text_field")
    for field, setting in (texts | {listing.title: "title_field"}).items():
        if not isinstance(value := value_at(hit, field), str | None):
            return f"has {_kind(value)} under {field!r}, not a string", setting
    address = next(filter(None, (value_at(hit, field) for field in listing.link)), None)
    if not isinstance(address, str) or not (host_of(address) or address.startswith("/") or "://" in address):
        return f"has no web address under {_either(listing.link)}", "url_field"
    return None


def has_hits(document: dict[str, Any]) -> bool:
    """Tells whether anything in a document looks like a hit, wherever it stands."""
    return next(_hits_elsewhere(document, (), Listing("", other_texts=USUAL_TEXTS, title="title")), None) is not None


def _lists(node: Any, keys: list[str], path: JsonPath) -> Iterator[list[Any]]:
    """Yields the lists that `keys` lead to. A list on the way stands for each of its members."""
    if isinstance(node, list) and keys:
        for member in node:
            yield from _lists(member, keys, path)
    elif isinstance(node, list):
        yield node
    elif isinstance(node, dict) and keys:
        yield from _lists(node.get(keys[0]), keys[1:], (*path, keys[0]))
    elif node is not None:
        raise _refusal(f"{dotted_path_of(path)!r} is {_kind(node)}, not {'an object' if keys else 'a list'}", "results")


def _hits_elsewhere(node: Any, path: JsonPath, listing: Listing) -> Iterator[JsonPath]:
    """Yields the paths of objects with an address and a text, and of lists whose members have addresses."""
    if isinstance(node, dict):
        if text_at(node, *listing.link) and text_at(node, listing.title, listing.text, *listing.other_texts):
            yield path
        for key, value in node.items():
            yield from _hits_elsewhere(value, (*path, "*" if "." in key else key), listing)
    elif isinstance(node, list):
        for member in node:
            values = member.values() if isinstance(member, dict) else member if isinstance(member, list) else [member]
            if any(isinstance(value, str) and value.startswith(("http://", "https://")) for value in values):
                yield path
            yield from _hits_elsewhere(member, path, listing)


def _either(fields: tuple[str, ...]) -> str:
    return " or ".join(map(repr, fields))


def _kind(value: Any) -> str:
    return _KINDS.get(type(value), "a number" if isinstance(value, Number) else f"a {type(value).__name__}")


def _refusal(fault: str, setting: str) -> RequestError:
    message = f"the search API's answer cannot be masked: {fault}; check this provider's {setting} in the config file"
    return RequestError(502, message, {"X-Should-Retry": "false"})
