"""Parses JSON as pages hold it: inside JavaScript, with comments, stray commas and bare keys, or cut short."""

import json
import re
from collections.abc import Callable
from typing import Any

_MAX_TOKENS = 50_000
_MAX_DEPTH = 60
# A quote ends a string only before punctuation or a line's end, so that `"a 27" screen"` is one string.
_TOKEN = re.compile(
    r"""(?P<skip>//[^\n]*+|/\*.*?(?:\*/|\Z))
    |"(?P<double>(?>[^"\\]++|\\.?|"(?![ \t]*+(?:[:}\]\r\n]|//|/\*|\Z|,\s*+(?:["'{}\[\]\d/,]|\w++\s*+:))))*+)"?
    |'(?P<single>(?>[^'\\]++|\\.?)*+)'?
    |(?P<bare>[\w.$@+-]++)|(?P<mark>[{}\[\],:])""",
    re.S | re.X,
)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.S)
_NUMBER = re.compile(r"-?\d{1,15}(\.\d{1,20})?")
_CONSTANTS = {"true": True, "false": False}


def parse_loose_json(text: str, key: Callable[[str], str] = str) -> Any:
    """The object or list that `text` starts with, or as much as can be made out. `key` rewrites each key."""
    hook = None if key is str else lambda pairs: {key(name): value for name, value in pairs}
    try:
        return json.JSONDecoder(strict=False, object_pairs_hook=hook).raw_decode(text)[0]
    except (ValueError, RecursionError):
        return _salvaged(text, key)


def _salvaged(text: str, key: Callable[[str], str]) -> Any:
    top: list[Any] = []
    stack: list[Any] = [top]
    name: str | None = None
    for _, token in zip(range(_MAX_TOKENS), _TOKEN.finditer(text), strict=False):
        mark, holder = token["mark"], stack[-1]
        if token.lastgroup == "skip" or mark == ":":
            continue
        if mark == ",":
            name = None
        elif mark in ("}", "]"):
            stack.pop()
            name = None
        elif isinstance(holder, dict) and name is None and not mark:
            name = key(token[token.lastgroup or 0])
        else:
            value = {} if mark == "{" else [] if mark == "[" else _scalar(token)
            if isinstance(holder, dict):
                holder[name or ""] = value
            else:
                holder.append(value)
            name = None
            if mark:
                stack.append(value)
        if not 1 < len(stack) <= _MAX_DEPTH:
            break
    return top[0] if top else None


def _scalar(token: re.Match[str]) -> Any:
    if (bare := token["bare"]) is None:
        return unescaped(token[token.lastgroup or 0])
    if number := _NUMBER.fullmatch(bare):
        return float(bare) if number[1] else int(bare)
    return _CONSTANTS.get(bare)


def unescaped(literal: str) -> str:
    """The value of the inside of a JavaScript string."""
    return _ESCAPE.sub(_character, literal)


def _character(escape: re.Match[str]) -> str:
    if escape[3]:
        return " " if escape[3] in "nrt" else escape[3]
    return chr(int(escape[1] or escape[2], 16))
