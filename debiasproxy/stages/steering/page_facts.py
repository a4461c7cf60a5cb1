"""Tells where a steering phrase on a whole page is something else: a fact, a heading, or part of a sentence.

The rules are written for snippets, which seldom have tables, small print or sections.
"""

import re
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from debiasproxy.stages.steering.matching import Match, Sentence
from debiasproxy.text.pattern_prefilter import AMOUNT

_LONG_PAGE = 3000
_SAVING = re.compile(r"\b(?:off|save|discount)\b")
_REWARD = re.compile(r"(?:up )?(?:and|&) (?:get|receive) ")
_CONDITION = re.compile(
    r"[ *)\\]*+(?:[^\s.,;:!|]++ ){0,2}?"
    rf"(?:when|if|by|after|(?:over|of)(?= {AMOUNT})|orders?(?= of| over)|with(?! free)|using)\b"
)
_REST_OF_A_DATE = re.compile(r"(?<=/\d\d) \d|(?<=/\d{4}) \d|(?<= [A-Z][a-z]{2})\. \d")
_BIDS = re.compile(r"(?:\d|place(?: a)?|current|starting) bids?\b", re.IGNORECASE)
_INNER_CAPITAL = re.compile(r"[A-Z]?[a-z]++[A-Z][a-z]++")
_OPENING_QUOTE = re.compile(r"(?<![^\s(])[\"“‘«]\Z")
_ROWS_VALUE = re.compile(rf"[ *:]*+\|[^|\w{AMOUNT}]*+\w[^|{AMOUNT}]*+(?:\||\Z)")


class PageFacts:
    """Spares the facts of one page."""

    def __init__(self, page: str) -> None:
        self._page = page

    def spared(self, sentence: Sentence, match: Match, cut: Match) -> Match | None:
        """What may go of a cut, which is a match with its filler. None if it must all stay."""
        amounts = (each for each in sentence.amounts if cut.start <= each.start < cut.end)
        for first, second in pairwise(amounts):
            if first.end == second.start and second.value < first.value:
                return replace(cut, end=first.end)  # in "Was $69.00$32.50", the second is the price
        is_quoted = _OPENING_QUOTE.search(sentence.text, max(cut.start - 1, 0), cut.start)
        stays = is_quoted or self._states_terms(sentence, cut) or self._is_no_badge(sentence, match, cut)
        return None if stays else cut

    @cached_property
    def _is_an_auction(self) -> bool:
        return _BIDS.search(self._page) is not None

    def _states_terms(self, sentence: Sentence, cut: Match) -> bool:
        """Whether it is the time left in an auction, half of a date, or a saving whose condition would be left."""
        plain = sentence.without_amounts
        if cut.rule.cite.endswith("countdown"):
            return bool((cut.rule.alone and self._is_an_auction) or _REST_OF_A_DATE.match(sentence.text, cut.end))
        has_condition = _REWARD.match(plain, cut.start) or _CONDITION.match(plain, cut.end)
        return bool(has_condition and _SAVING.search(plain, cut.start, cut.end))

    def _is_no_badge(self, sentence: Sentence, match: Match, cut: Match) -> bool:
        """Whether a label such as "Clearance" names a feature, a table's row or a section, or is a word in a list."""
        words, after = sentence.text[match.start : match.end], sentence.without_amounts[cut.end :]
        if not match.rule.alone or any(map(str.isdigit, words)):
            return False
        before = sentence.text[: cut.start].strip(" *+-[")
        is_heading = set(before) == {"#"} and AMOUNT not in after
        return bool(
            (match.rule.kind == "promotions" and _INNER_CAPITAL.fullmatch(words))
            or (before == "|" and words.isalpha() and _ROWS_VALUE.match(after))
            or (is_heading and len(self._page) > _LONG_PAGE)
            or (words.isalpha() and words.islower() and before.endswith(",") and after.startswith(","))
        )
