"""Text without which a pattern cannot match. Looking for it takes a fiftieth of the time of trying the pattern."""

import re
from collections.abc import Iterable
from importlib import import_module
from typing import Any

_Options = tuple[str, ...]


def required_phrases(pattern: str) -> _Options:
    """In lower case. Every match has one of them in it or right beside it. Empty if none can be named."""
    try:
        # The parser is private to `re`. If it changes, patterns are only tried more often.
        return _of_sequence(import_module("re._parser").parse(pattern, re.MULTILINE))
    except (ImportError, AttributeError, TypeError, ValueError):
        return ()


def _of_sequence(items: Iterable[tuple[Any, Any]]) -> _Options:
    """Any one part of a sequence will do, so this takes that whose shortest phrase is the longest."""
    candidates: list[_Options] = []
    run = ""
    for operation, argument in items:
        if operation.name == "LITERAL" and chr(argument).lower() != "σ":  # its lower case depends on what follows
            run += chr(argument).lower()
        else:
            candidates += (run,), _of_part(operation.name, argument)
            run = ""
    usable = [options for options in (*candidates, (run,)) if options and all(options)]
    return max(usable, key=lambda options: min(map(len, options)), default=())


def _of_part(operation: str, argument: Any) -> _Options:
    if operation == "BRANCH":
        branches = [_of_sequence(branch) for branch in argument[1]]
        return tuple(phrase for options in branches for phrase in options) if all(branches) else ()
    if operation in ("SUBPATTERN", "ASSERT") or (operation.endswith("_REPEAT") and argument[0] > 0):
        return _of_sequence(argument[-1])
    return _of_sequence(argument) if operation == "ATOMIC_GROUP" else ()
