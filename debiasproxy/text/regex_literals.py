"""The words without which a pattern cannot match, read from the pattern itself so that the two never disagree.

A clue is written as it stands in a text's `outline`. Whatever is not understood here gives no clue, which costs only
time. The standard library's parser has no public name, and nothing else reads a pattern just as `re` does.
"""

import re
import unicodedata
from collections.abc import Iterable
from re import _parser  # type: ignore[attr-defined]
from typing import Any

RequiredLiterals = frozenset[str]
"""A text must hold one of these."""
AMOUNT = "¤"
"""In the text that patterns see, this stands for each character of an amount of money."""
DIGIT, PERCENT = "0", "%"
_SIGNS = {DIGIT: 2, PERCENT: 5, AMOUNT: 5}
"""Clues that stand for something anywhere in the text, each about as rare as a word of so many letters."""
_EDGE = "|"
_UNKNOWN: RequiredLiterals = frozenset({""})
_MAX_SPELLINGS = 24
_MAX_LENGTH = 12
_MAX_CLASS = 8
_REPEATS = _parser.MAX_REPEAT, _parser.MIN_REPEAT, _parser.POSSESSIVE_REPEAT
_TAKE_NO_TEXT = _parser.AT, _parser.ASSERT, _parser.ASSERT_NOT
_ONLY_LETTERS = bytes(byte if ord("a") <= byte <= ord("z") else ord(" ") for byte in range(256))


def outline(lower_text: str) -> str:
    """With a space for each character but a to z, and one at either end."""
    return f" {lower_text.encode('ascii', 'replace').translate(_ONLY_LETTERS).decode()} "


def clues_of(pattern: str, *, whole_words: bool) -> list[list[RequiredLiterals]]:
    """For each of the pattern's alternatives, all that it needs, with the rarest first."""
    nodes = list(_parser.parse(pattern))
    is_choice = len(nodes) == 1 and nodes[0][0] is _parser.BRANCH
    edge = frozenset({_EDGE * whole_words})
    alternatives = []
    for branch in nodes[0][1][1] if is_choice else [nodes]:
        walk = _Walk(edge).through(branch)
        walk.append(edge)
        walk.close()
        alternatives.append(sorted(walk.needs, key=lambda clues: (-rarity(clues), len(clues))))
    return alternatives


def first_characters(pattern: str) -> str | None:
    """A class that holds the first character of every match. None if that cannot be told."""
    members: list[str] = []
    return f"[{''.join(dict.fromkeys(members))}]" if _opens(_parser.parse(pattern), members) else None


def _opens(nodes: Iterable[tuple[Any, Any]], members: list[str]) -> bool | None:
    """Adds to `members`. False if the nodes can match the empty text, and None if they are not understood."""
    for kind, value in nodes:
        is_certain: bool | None = None
        if kind is _parser.LITERAL or kind is _parser.IN:
            own = list(map(_as_member, value if kind is _parser.IN else [(kind, value)]))
            members += own
            is_certain = all(own) or None
        elif kind is _parser.BRANCH:
            each = [_opens(branch, members) for branch in value[1]]
            is_certain = None if None in each else all(each)
        elif kind is _parser.SUBPATTERN and not value[1]:
            is_certain = _opens(value[3], members)
        elif kind in _REPEATS:
            is_certain = _opens(value[2], members) and value[0] > 0
        elif kind in _TAKE_NO_TEXT:
            is_certain = False
        if is_certain is not False:
            return is_certain
    return False


def _as_member(node: tuple[Any, Any]) -> str:
    kind, value = node
    if kind is _parser.LITERAL:
        return re.escape(chr(value))
    if kind is _parser.RANGE:
        return "-".join(re.escape(chr(code)) for code in value)
    return r"\d" if value is _parser.CATEGORY_DIGIT else ""


def rarity(clues: RequiredLiterals) -> int:
    return min(map(_rarity, clues))


def _rarity(clue: str) -> int:
    return _SIGNS.get(clue) or (len(clue.strip()) + (clue[0] == clue[-1] == " ") if clue.isascii() else 2 + len(clue))


class _Walk:
    """Through a pattern from left to right."""

    def __init__(self, spellings: RequiredLiterals) -> None:
        self.spellings = spellings
        """The text up to here ends in one of these."""
        self.needs: list[RequiredLiterals] = []
        self.is_broken = False
        """Whether some earlier spellings have been put among the needs."""

    def through(self, nodes: Iterable[tuple[Any, Any]]) -> "_Walk":
        letters = ""
        for kind, value in nodes:
            if kind is _parser.LITERAL and chr(value) not in _SIGNS:
                letters += _outlined(value)
                continue
            self.append(frozenset({letters}))
            letters = ""
            self._step(kind, value)
        self.append(frozenset({letters}))
        return self

    def append(self, endings: RequiredLiterals) -> None:
        if len(endings) > 1 and len(self.spellings) * len(endings) > _MAX_SPELLINGS:
            self._shorten()
        self.spellings = frozenset(start + ending for start in self.spellings for ending in endings)

    def close(self) -> None:
        self._need(frozenset(map(_clue, self.spellings)))
        self.spellings, self.is_broken = _UNKNOWN, True

    def _step(self, kind: Any, value: Any) -> None:
        if kind is _parser.LITERAL:
            self._need(frozenset({chr(value)}))
            if chr(value) == AMOUNT:  # what stands there in the text may have letters
                self._need(frozenset({DIGIT}))
                self.close()
            else:
                self.append(frozenset(" "))
        elif kind is _parser.IN and all(map(_is_digits, value)):
            self._step(_parser.LITERAL, ord(DIGIT))
        elif kind is _parser.IN and len(value) <= _MAX_CLASS and all(map(_is_plain_member, value)):
            self.append(frozenset(_outlined(code) for _, code in value))
        elif kind is _parser.BRANCH:
            self._one_of(value[1])
        elif kind is _parser.SUBPATTERN and not value[1]:  # with no flags of its own
            self.through(value[3])
        elif kind in _REPEATS:
            self._repeated(*value)
        elif kind not in _TAKE_NO_TEXT:
            self.close()

    def _repeated(self, least: int, most: int, nodes: Any) -> None:
        if (least, most) == (0, 1):
            self._one_of([nodes, []])
            return
        if least:
            self.through(nodes)
        self.close()

    def _one_of(self, branches: list[Any]) -> None:
        if len(self.spellings) > 1 and len(self.spellings) * len(branches) > _MAX_SPELLINGS:
            self._shorten()
        walks = [_Walk(self.spellings).through(branch) for branch in branches]
        self.spellings = frozenset().union(*(walk.spellings for walk in walks))
        for clues in walks[0].needs:
            if all(clues in walk.needs for walk in walks):
                self._need(clues)
        if any(walk.is_broken or walk.needs for walk in walks):
            for walk in walks:
                walk.close()
            if all(walk.needs for walk in walks):
                self._need(frozenset().union(*(max(walk.needs, key=rarity) for walk in walks)))
            self.spellings, self.is_broken = _last_characters(self.spellings), True

    def _shorten(self) -> None:
        spellings = self.spellings
        self.close()
        self.spellings = _last_characters(spellings)

    def _need(self, clues: RequiredLiterals) -> None:
        if "" not in clues and clues not in self.needs:
            self.needs.append(clues)


def _is_digits(member: tuple[Any, Any]) -> bool:
    kind, value = member
    return value is _parser.CATEGORY_DIGIT or (kind is _parser.RANGE and ord("0") <= value[0] <= value[1] <= ord("9"))


def _is_plain_member(member: tuple[Any, Any]) -> bool:
    return member[0] is _parser.LITERAL and chr(member[1]) != AMOUNT


def _outlined(code: int) -> str:
    """Letters beyond ASCII are kept. Lower case writes a sigma by what follows it, so that one is not."""
    return chr(code) if unicodedata.category(chr(code))[0] in "LM" and chr(code) not in "σς" else " "


def _last_characters(spellings: RequiredLiterals) -> RequiredLiterals:
    """All that is worth carrying on is whether a word starts here."""
    return frozenset({_EDGE}) if all(spelling[-1:] in (" ", _EDGE) for spelling in spellings) else _UNKNOWN


def _clue(spelling: str) -> str:
    """Empty if it says nothing. One that is not ASCII is part of a word, to be sought in the text itself."""
    if not spelling.isascii():
        return max((word for word in re.split(r"[ |]", spelling) if not word.isascii()), key=len)
    words = spelling.strip(" |")
    start, end = " " * spelling.startswith((" ", _EDGE)), " " * spelling.endswith((" ", _EDGE))
    return f"{start}{words}{end}"[-_MAX_LENGTH:] if words else ""
