"""Looks values up in JSON by a dotted path, such as `data.web`. A list on the way stands for each of its members."""

from collections.abc import Iterator
from typing import Any

from debiasproxy.model.hits import JsonPath


def values_at(node: Any, place: str) -> Iterator[Any]:
    if isinstance(node, list):
        for member in node:
            yield from values_at(member, place)
    elif not place:
        yield node
    elif isinstance(node, dict):
        key, _, rest = place.partition(".")
        if node.get(key) is not None:
            yield from values_at(node[key], rest)


def text_at(node: Any, *places: str) -> str:
    """Returns the first string at any of the paths that is not empty."""
    for place in places:
        if not place:
            continue
        if isinstance(node, dict) and "." not in place:
            if not (value := node.get(place)):
                continue
            if isinstance(value, str):
                return value
        for value in values_at(node, place):
            if isinstance(value, str) and value:
                return value
    return ""


def value_at(node: Any, place: str) -> Any:
    """Returns the value at a path, even if it is a list. None if the way leads through anything but objects."""
    for key in place.split(".") if place else ():
        node = node.get(key) if isinstance(node, dict) else None
    return node


def place_of(path: JsonPath) -> str:
    return ".".join([key for key in path if isinstance(key, str)])
