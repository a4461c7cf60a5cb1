"""Tells where a steering phrase on a whole page is something else: a fact, a heading, or part of a sentence.

The rules are written for snippets, which seldom have tables, small print or sections.
"""

import re
from dataclasses import replace
from itertools import pairwise

from debiasproxy.stages.steering.matching import Match, Sentence
from debiasproxy.text.pattern_prefilter import AMOUNT

_LONG_PAGE = 3000
_NEAR = 2000
_SAVING = re.compile(r"\b(?:off|save)\b")
_CONDITION = re.compile(
    r"[ *)\\]*+(?:[^\s.,;:!|]++ ){0,2}?"
    rf"(?:when|if|by|after|over(?= {AMOUNT})|orders?(?= of| over)|with(?! free)|using)\b"
)
_REST_OF_A_DATE = re.compile(r"(?<=/\d\d) \d|(?<=/\d{4}) \d|(?<= [A-Z][a-z]{2})\. \d")
_AUCTION = re.compile(r"\b(?:bids?|bidding|auctions?)\b", re.IGNORECASE)
_INNER_CAPITAL = re.compile(r"[A-Z]?[a-z]++[A-Z][a-z]++")
_OPENING_QUOTE = re.compile(r"(?<![^\s(])[\"“‘«]\Z")
_ROWS_VALUE = re.compile(rf"[ *:]*+\|[^|\w{AMOUNT}]*+\w[^|{AMOUNT}]*+(?:\||\Z)")


def cut_on_a_page(page: str, sentence: Sentence, match: Match, cut: Match) -> Match | None:
    """What may go of a cut, which is a match with its filler. None if it must all stay."""
    amounts = (each for each in sentence.amounts if cut.start <= each.start < cut.end)
    for first, second in pairwise(amounts):
        if first.end == second.start and second.value < first.value:
            return replace(cut, end=first.end)  # in "Was $69.00$32.50", the second is the price
    is_quoted = _OPENING_QUOTE.search(sentence.text, max(cut.start - 1, 0), cut.start)
    stays = is_quoted or _states_terms(page, sentence, cut) or _is_no_badge(page, sentence, match, cut)
    return None if stays else cut


def _states_terms(page: str, sentence: Sentence, cut: Match) -> bool:
    """Whether it is the time left in an auction, half of a date, or a saving whose condition would be left behind."""
    end, plain = sentence.offset + cut.end, sentence.without_amounts
    if cut.rule.cite.endswith("countdown"):
        is_auction = cut.rule.alone and _AUCTION.search(page, max(end - _NEAR, 0), end + _NEAR)
        return bool(is_auction or _REST_OF_A_DATE.match(page, end))
    return bool(_SAVING.search(plain, cut.start, cut.end) and _CONDITION.match(plain, cut.end))


def _is_no_badge(page: str, sentence: Sentence, match: Match, cut: Match) -> bool:
    """Whether a label such as "Clearance" names a feature, a table's row or a section, or is a word in a list."""
    words, after = sentence.text[match.start : match.end], sentence.without_amounts[cut.end :]
    if not match.rule.alone or any(map(str.isdigit, words)):
        return False
    before = sentence.text[: cut.start].strip(" *+-[")
    is_heading = set(before) == {"#"} and AMOUNT not in after
    return bool(
        (match.rule.kind == "promotions" and _INNER_CAPITAL.fullmatch(words))
        or (before == "|" and words.isalpha() and _ROWS_VALUE.match(after))
        or (is_heading and len(page) > _LONG_PAGE)
        or (words.isalpha() and words.islower() and before.endswith(",") and after.startswith(","))
    )
