"""Rearranges a list of results so that the numbers on them still agree with their order.

Some clients sort by `position` or by `score`, and would otherwise undo the change.
"""

from collections.abc import Sequence
from typing import Any

_PLACES = ("position", "rank")


def rearrange(nodes: list[Any], order: Sequence[int]) -> None:
    """Leave only the members at the indexes in `order`, in that order."""
    before, after = list(nodes), [nodes[index] for index in order]
    for key in _PLACES:
        _deal(after, key, sorted(node[key] for node in before if _has_number(node, key)))
    if list(order) != sorted(order):  # a score is a measure too, so a removal alone leaves it be
        _deal(after, "score", sorted((node["score"] for node in after if _has_number(node, "score")), reverse=True))
    nodes[:] = after


def number_on(nodes: list[Any], start: int) -> None:
    """Rank the members from `start` on, which came from a later page, below those before them."""
    for previous, node in zip(nodes[max(start - 1, 0) :], nodes[max(start, 1) :], strict=False):
        for key in _PLACES:
            if _has_number(previous, key) and _has_number(node, key):
                node[key] = previous[key] + 1
        if _has_number(previous, "score") and _has_number(node, "score"):
            node["score"] = min(node["score"], previous["score"])


def _deal(nodes: list[Any], key: str, values: list[Any]) -> None:
    for node, value in zip((node for node in nodes if _has_number(node, key)), values, strict=False):
        node[key] = value


def _has_number(node: Any, key: str) -> bool:
    return isinstance(node, dict) and type(node.get(key)) in (int, float)
