"""Reads from a regular expression what its matches must contain, so that most texts need not be tried.

Only Python's private `re._parser` reads a pattern just as `re` does. Whatever is not understood here, even a parser
that is missing or has changed, yields no requirement. That costs time and changes no result.
"""

import re
from collections.abc import Iterable
from importlib import import_module
from typing import Any

RequiredLiterals = frozenset[str]
"""Lower-case texts, one of which stands in every match or right beside it."""
ANY_DIGIT = "\\d"
"""Among the literals, this stands for a digit of any script."""
_DIGIT_CLASSES = "\\d", "0-9", "1-9"
_Nodes = Iterable[tuple[Any, Any]]


def required_literals(pattern: str) -> list[list[RequiredLiterals]]:
    """For each of the pattern's alternatives, all that it requires, with the longest literals first."""
    try:
        nodes = _parse(pattern)
        is_choice = len(nodes) == 1 and nodes[0][0].name == "BRANCH"
        return [_required_by(branch) for branch in (nodes[0][1][1] if is_choice else [nodes])]
    except Exception:
        return [[]]


def required_phrases(pattern: str) -> RequiredLiterals:
    """One set of literals, without `ANY_DIGIT`, for the whole pattern. Empty if none can be named."""
    phrases = _one_of(required_literals(pattern))
    return frozenset() if ANY_DIGIT in phrases else phrases


def first_characters(pattern: str) -> str | None:
    """A character class that holds the first character of every match. None if that cannot be told."""
    members: list[str] = []
    try:
        return f"[{''.join(dict.fromkeys(members))}]" if _add_first_characters(_parse(pattern), members) else None
    except Exception:
        return None


def _parse(pattern: str) -> list[tuple[Any, Any]]:
    return list(import_module("re._parser").parse(pattern))


def _one_of(alternatives: list[list[RequiredLiterals]]) -> RequiredLiterals:
    return frozenset().union(*(required[0] for required in alternatives)) if all(alternatives) else frozenset()


def _required_by(nodes: _Nodes) -> list[RequiredLiterals]:
    required: list[RequiredLiterals] = []
    runs = [""]
    for kind, value in nodes:
        if kind.name == "LITERAL" and chr(value).lower() not in "σς":  # a sigma's lower case depends on what follows
            runs[-1] += chr(value).lower()
            continue
        runs.append("")
        if kind.name == "BRANCH":
            required.append(_one_of([_required_by(branch) for branch in value[1]]))
        elif kind.name in ("SUBPATTERN", "ASSERT") or (kind.name.endswith("_REPEAT") and value[0] > 0):
            required += _required_by(value[-1])
        elif kind.name == "IN" and all(_class_member(*member) in _DIGIT_CLASSES for member in value):
            required.append(frozenset({ANY_DIGIT}))
        elif kind.name == "ATOMIC_GROUP":
            required += _required_by(value)
    required += [frozenset({run}) for run in runs if run]
    return sorted(filter(None, required), key=lambda literals: (ANY_DIGIT in literals, -min(map(len, literals))))


def _add_first_characters(nodes: _Nodes, members: list[str]) -> bool | None:
    """Adds to `members`. Returns False if the nodes can match the empty text, and None if they are not understood."""
    for kind, value in nodes:
        is_certain: bool | None = None
        if kind.name in ("LITERAL", "IN"):
            own = [_class_member(*node) for node in (value if kind.name == "IN" else [(kind, value)])]
            members += own
            is_certain = all(own) or None
        elif kind.name == "BRANCH":
            each = [_add_first_characters(branch, members) for branch in value[1]]
            is_certain = None if None in each else all(each)
        elif kind.name == "SUBPATTERN" and not value[1]:  # with no flags of its own
            is_certain = _add_first_characters(value[3], members)
        elif kind.name == "ATOMIC_GROUP":
            is_certain = _add_first_characters(value, members)
        elif kind.name.endswith("_REPEAT"):
            is_certain = _add_first_characters(value[2], members) and value[0] > 0
        elif kind.name in ("AT", "ASSERT", "ASSERT_NOT"):
            is_certain = False
        if is_certain is not False:
            return is_certain
    return False


def _class_member(kind: Any, value: Any) -> str:
    """A node as it is written within brackets. Empty if it is not understood."""
    if kind.name == "LITERAL":
        return re.escape(chr(value))
    if kind.name == "RANGE":
        return "-".join(re.escape(chr(code)) for code in value)
    return r"\d" if kind.name == "CATEGORY" and value.name == "CATEGORY_DIGIT" else ""
