"""Looks values up in JSON by a dotted path, such as `data.web`. A list on the way stands for each of its members."""

from collections.abc import Iterator
from typing import Any

from debiasproxy.model.hits import JsonPath


def values_at(node: Any, path: str) -> Iterator[Any]:
    if isinstance(node, list):
        for member in node:
            yield from values_at(member, path)
    elif not path:
        yield node
    elif isinstance(node, dict):
        key, _, rest = path.partition(".")
        if node.get(key) is not None:
            yield from values_at(node[key], rest)


def text_at(node: Any, *paths: str) -> str:
    """Returns the first string at any of the paths that is not empty."""
    for path in paths:
        if not path:
            continue
        if isinstance(node, dict) and "." not in path:
            if not (value := node.get(path)):
                continue
            if isinstance(value, str):
                return value
        for value in values_at(node, path):
            if isinstance(value, str) and value:
                return value
    return ""


def value_at(node: Any, path: str) -> Any:
    """Returns the value at a path, even if it is a list. None if the way leads through anything but objects."""
    for key in path.split(".") if path else ():
        node = node.get(key) if isinstance(node, dict) else None
    return node


def dotted_path_of(path: JsonPath) -> str:
    return ".".join([key for key in path if isinstance(key, str)])
