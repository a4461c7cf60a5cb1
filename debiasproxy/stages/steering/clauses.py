"""Decides how much of a sentence is removed along with a steering phrase.

Only words on the rules' lists of filler and joins ever go with a phrase, so any other word survives.
"""

import re

from debiasproxy.rules.steering import WORD, SteeringRules
from debiasproxy.stages.steering.matching import Match, Sentence, blotted
from debiasproxy.text.pattern_prefilter import AMOUNT

PICTURES = "\u2190-\u21ff\u23e9-\u23fa\u2600-\u2604\u2607-\u27bf\u2b50\ufe0f\U0001f300-\U0001faff"
_BREAK = re.compile(
    rf"[|•·;!?¡¿。！？，、：،؛…()（）\[【】—\t{PICTURES}]|\](?!\()|[.,:](?![^\s*_\]])|(?<!\S)[-–/](?!\S)|  |<br ?/?>"
)
_REACH = 120
_PERIOD = re.compile(r"\b\d{1,3} ?(?:h|hrs?|hours?|min(?:ute)?s?|days?|weeks?|months?)\b")
_LAST_WORD = re.compile(r"([^\W\d_]+|&) $")
_NEXT_WORD = re.compile(r" ([^\W\d_]+)")
_NOT_FILLER = re.compile(rf"[\d{AMOUNT}★☆\"“”«»]")


class Clauses:
    """Widens each phrase of one sentence to the filler words around it."""

    def __init__(self, sentence: Sentence, matches: list[Match], rules: SteeringRules, site_name: str) -> None:
        self._text, self._rules, self._site_name = sentence.text, rules, site_name
        self._without_amounts = self._rest = sentence.without_amounts
        self._is_headline = sentence.text.istitle()
        # Beside one phrase another is filler, and one that needs no clause of its own also ends the clause.
        for match in sorted(matches, key=lambda match: not match.rule.alone):
            self._rest = blotted(self._rest, match.start, match.end, "_" if match.rule.alone else "|")

    def extent(self, match: Match) -> Match | None:
        """The span to remove for a match, or None if its words are part of a sentence that says something else."""
        start, end = self._filler_before(match.start), self._filler_after(match.end)
        if match.rule.alone:
            is_capital = self._text[match.start].isupper()
            if start is None and is_capital and self._without_amounts.endswith(AMOUNT + " ", 0, match.start):
                start = match.start
            if end is None and self._without_amounts.startswith(" " + AMOUNT, match.end):
                end = match.end
            if start is None or end is None or self._is_a_value(start):
                return None
        elif end is not None and self._starts_anew(match.end):
            end = match.end
        if start is None:
            start = self._joins_before(match.start)
            is_mid_sentence = self._follows_a_word(start) and start == match.start and self._text[start].islower()
            if is_mid_sentence or (end is None and self._follows_a_word(start) and self._runs_on(match.end)):
                return None
            if end is None and start < match.start and self._joins_after(match.end) > match.end:
                return Match(start, match.end, match.rule)  # one join must stay, to tie what is left on both sides
        if end is None:
            end = self._joins_after(match.end) if start < match.start or self._opens(start) else match.end
            has_object = self._without_amounts.endswith(" off", 0, end) and self._opens(start)  # "20% off all kettles"
            if self._runs_on(end) and end == match.end and not has_object:
                return None
        return Match(self._with_heading(start), end, match.rule)

    def _filler_before(self, position: int) -> int | None:
        """Where the clause starts, if there is only filler from there on."""
        earliest = max(position - _REACH, 0)
        ends = [found.end() for found in _BREAK.finditer(self._rest, earliest, position + 1) if found.end() <= position]
        start = ends[-1] if ends else 0
        if start < earliest or not self._is_filler(start, position):
            return None
        word = WORD.search(self._without_amounts, start, position)
        return word.start() if word else position

    def _filler_after(self, position: int) -> int | None:
        found = _BREAK.search(self._rest, position, position + _REACH)
        end = found.start() if found else len(self._rest)
        if end > position + _REACH or not self._is_filler(position, end):
            return None
        return position + len(self._without_amounts[position:end].rstrip(" *_~"))

    def _is_filler(self, start: int, end: int) -> bool:
        words = _PERIOD.sub("", self._rest[start:end])
        return not _NOT_FILLER.search(words) and all(
            word in self._rules.filler or word in self._rules.joins or word == self._site_name
            for word in WORD.findall(words)
        )

    def _is_a_value(self, start: int) -> bool:
        """Whether the phrase is the value after a label, as in "Colour: Hot Pick"."""
        before = self._rest[:start].rstrip(" *")
        return before.endswith(":") and AMOUNT not in before[-20:] and self._filler_before(len(before) - 1) is None

    def _with_heading(self, start: int) -> int:
        """Moves the start back over a heading that is only filler, as in "Hurry up: only 2 left"."""
        before = self._rest[:start].rstrip(" ")
        heading = self._filler_before(len(before) - 1) if before.endswith(":") else None
        heads_a_price = self._rest[start : start + _REACH].strip("_|.!, ")[:1] == AMOUNT
        return start if heading is None or heads_a_price else heading

    def _joins_before(self, position: int) -> int:
        while (word := self._word_before(position)) and (word[1] in self._rules.joins or word[1] == "&"):
            position = word.start()
        return position

    def _joins_after(self, position: int) -> int:
        while (word := _NEXT_WORD.match(self._without_amounts, position)) and word[1] in self._rules.joins:
            if self._text[word.start(1)].isupper():
                break
            position = word.end()
        return position

    def _word_before(self, position: int) -> re.Match[str] | None:
        return _LAST_WORD.search(self._rest, max(position - 30, 0), position)

    def _follows_a_word(self, position: int) -> bool:
        word = self._word_before(position)
        return word is not None and (word[1] == "i" or self._text[word.start()].islower())

    def _runs_on(self, position: int) -> bool:
        word = _NEXT_WORD.match(self._rest, position)
        return word is not None and self._text[word.start(1)].islower()

    def _starts_anew(self, position: int) -> bool:
        """Whether a capitalised word comes next, as it does where a search API has run two lines together."""
        word = _NEXT_WORD.match(self._rest, position)
        return word is not None and self._text[word.start(1) : word.end(1)].istitle() and not self._is_headline

    def _opens(self, position: int) -> bool:
        return self._filler_before(position) == position
