"""Finds the steering rules' phrases in a text, sentence by sentence."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from debiasproxy.prices.amounts import Amount, find_amounts
from debiasproxy.prices.currency_marks import marks_near_numbers
from debiasproxy.rules.steering import Rule, RuleIndex, SteeringRules, folded
from debiasproxy.text.pattern_prefilter import AMOUNT

_LONGEST = 1500
_SENTENCE_END = re.compile(r"[.!?\n](?:(?<=\n)|(?<=\w{5}.)(?= ))")
"""A short word before a dot may be an abbreviation ("Reg. $40")."""
_NOT_SPACE = re.compile(r"\S")
_ADDRESS = re.compile(
    r"https?://[^\s()<>\]]++|www\.[^\s()<>\]]++|\((?<=\]\()(?!(?:https?://|www\.)[^\s()<>\]])[^\s()]++"
)
"""A link's target is matched with its bracket, so that each alternative opens with a character that `re` can seek."""
_MARK_TWICE = re.compile(r"(\d )([^\W\d]{3,5})\2(?=\d)")
SPACES = " \u00a0\u200e\u200f"


@dataclass(frozen=True, slots=True)
class Match:
    """The span of a sentence that one rule matched."""

    start: int
    end: int
    rule: Rule


class Sentence:
    """One sentence, prepared for matching. Positions within it count from its own start."""

    __slots__ = ("amounts", "offset", "text", "without_amounts")

    def __init__(self, text: str, offset: int) -> None:
        self.text, self.offset = text, offset
        text = _without_addresses(text)
        self.amounts = amounts_in(text)
        self.without_amounts = folded(text).replace(AMOUNT, " ")
        """What patterns see: folded, with amounts of money and addresses blotted out."""
        for amount in self.amounts:
            self.without_amounts = blotted(self.without_amounts, amount.start, amount.end, AMOUNT)

    def matches(self, rules: list[Rule]) -> list[Match]:
        return [Match(*span, rule) for rule in rules for span in rule.spans_in(self.without_amounts)]

    def worth_trying(self, index: RuleIndex, words_from: str) -> list[Rule]:
        possible = index.possible_in(self.without_amounts, lambda: self.amounts)
        return [rule for rule in possible if rule.is_called_for(words_from)]


class Passage:
    """A text to find phrases in."""

    __slots__ = ("_marks", "_plain", "text")

    def __init__(self, text: str) -> None:
        self.text, self._plain = text, folded(_without_addresses(text))
        self._marks: list[int] | None = None

    def marks(self) -> list[int]:
        """The position of the last character of each currency mark that may be part of an amount."""
        if self._marks is None:
            self._marks = [end - 1 for end in marks_near_numbers(self.text)]
        return self._marks

    def possible_rules(self, index: RuleIndex) -> list[Rule]:
        return index.possible_in(self._plain, self.marks)

    def find(self, index: RuleIndex, rules: SteeringRules) -> Iterator[tuple[Sentence, list[Match]]]:
        """The sentences in which some rule matches, other than on words that are to be kept."""
        if not (possible := self.possible_rules(index)):
            return
        whole = folded(self.text)
        signs = [word for word in {word for rule in possible for word in rule.when} if word in whole]
        for start, end in sentences_in(self.text):
            plain = whole[start:end]
            if not any(map(plain.__contains__, signs)):
                continue
            possible = index.possible_in(self._plain[start:end], partial(self._has_mark_within, start, end))
            if not (tried := [rule for rule in possible if rule.is_called_for(plain)]):
                continue
            sentence = Sentence(self.text[start:end], start)
            if matches := sentence.matches(tried):
                if kept := sentence.matches(sentence.worth_trying(rules.index("keep"), plain)):
                    shielded = covered(sentence, kept)
                    matches = [each for each in matches if not any(shielded[each.start : each.end])]
                if matches:
                    yield sentence, matches

    def _has_mark_within(self, start: int, end: int) -> bool:
        return bisect_left(self.marks(), start) < bisect_left(self.marks(), end)


def find(text: str, index: RuleIndex, rules: SteeringRules) -> Iterator[tuple[Sentence, list[Match]]]:
    return Passage(text).find(index, rules)


def sentences_in(text: str) -> Iterator[tuple[int, int]]:
    """Where each sentence starts and ends. A long run with no end is taken in pieces."""
    end = 0
    while first := _NOT_SPACE.search(text, end):
        start, rest = first.span()
        limit = rest + _LONGEST
        if (stop := _SENTENCE_END.search(text, rest, limit + 2)) and stop.start() <= limit:
            end = stop.start() if stop[0] == "\n" else stop.end()
        elif len(text) <= limit:
            end = len(text)
        elif (end := text.rfind(" ", rest, limit + 1)) < 0:
            end = limit
        yield start, end


def _without_addresses(text: str) -> str:
    if ("/" in text and "://" in text) or "www." in text or ("]" in text and "](" in text):
        return _ADDRESS.sub(lambda found: ("(" if found[0][0] == "(" else "").ljust(len(found[0]), "x"), text)
    return text


def amounts_in(text: str) -> list[Amount]:
    """The amounts of money in a text. A price written twice, once for screen readers, counts as one."""
    amounts: list[Amount] = []
    for amount in find_amounts(_MARK_TWICE.sub(lambda marks: marks[1] + marks[2] + " " * len(marks[2]), text)):
        last = amounts[-1] if amounts else None
        if last and last.value == amount.value and not text[last.end : amount.start].strip(SPACES):
            amounts[-1] = last._replace(end=amount.end)
        else:
            amounts.append(amount)
    return amounts


def outermost(matches: list[Match]) -> list[Match]:
    """Drops the matches that lie within a longer one: if a phrase has to stay, so has any part of it."""
    kept: list[Match] = []
    for match in sorted(matches, key=lambda match: (match.start, -match.end, match.rule.alone)):
        if not kept or match.end > kept[-1].end or (kept[-1].rule.alone and not match.rule.alone):
            kept.append(match)
    return kept


def covered(sentence: Sentence, matches: list[Match]) -> bytearray:
    """For each character, whether one of the matches covers it."""
    flags = bytearray(len(sentence.text))
    for match in matches:
        flags[match.start : match.end] = b"\1" * (match.end - match.start)
    return flags


def blotted(text: str, start: int, end: int, mark: str) -> str:
    """The text with a span overwritten by a mark, so that all positions stay the same."""
    return text[:start] + mark * (end - start) + text[end:]
