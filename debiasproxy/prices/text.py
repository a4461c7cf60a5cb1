"""Reads an item's price from a snippet, or from a page's text in Markdown. In doubt it gives none."""

import itertools
import re
from dataclasses import dataclass
from functools import lru_cache

from debiasproxy.model.currencies import codes_for, resolve_currency
from debiasproxy.model.price import Price, Subject, Unit
from debiasproxy.prices.amounts import Amount, find_amounts
from debiasproxy.prices.conditions import with_base_price
from debiasproxy.prices.cues import NOT_A_PRICE, cue_reader
from debiasproxy.prices.currency_marks import marks_near_numbers
from debiasproxy.prices.fees import fees_after
from debiasproxy.prices.phrases import PhraseFinder, fold
from debiasproxy.prices.url_patterns import is_one_item
from debiasproxy.rules import RuleBook
from debiasproxy.rules.price_hints import Cue

_MAX_PAGE = 200_000
_SNIPPET = 3000
_BELOW_HEADING = 2500
_BY_HEADING = 400
_NEIGHBOUR = 120
_ROW_OF_TILES = 700
_LABELS: frozenset[Cue] = frozenset({"current", "regular", "night", "stay", "all_in"})
_PASSAGE_BREAK = " [...] "
_IMAGE = re.compile(r"!\[[^\[\]]{0,1000}+\]\([^\n)]{0,2000}+\)?")
_LINK = re.compile(r"\[([^\[\]]{0,1000}+)\]\([^\n)]{0,2000}+\)?")
_STRUCK_OUT = re.compile(r"~~[^~\n]{1,80}+~~")
_DECORATION = re.compile(r"\*\*|__|\\(?=[$.*_-])|https?://\S++")
_SIGNS_OF_DECORATION = "**", "__", "\\", "://"
_HEADING = re.compile(r"^(?:(#{1,3}) ++(.{3,300})|(.{3,300})\n={3,}+)$", re.MULTILINE)
_IN_SENTENCE_BEFORE = re.compile(r"(?<!\w)[a-z]+ $")
_IN_SENTENCE_AFTER = re.compile(r" [a-z]+ [a-z]")
_CLAUSE_END = re.compile(r"[\n|•·;!?。…]|\.\s|\s[-–—]\s")
_RUNS_ON = re.compile(r"\+| (?!or |each\b|in\w?[.k])[a-zà-ÿ]")
_SPLIT_CENTS = re.compile(r"(?<=\d)[ \u200e\u200f]{1,3}\.[ \u200e\u200f]{1,3}(?=\d\d\b)")
_DOT_APART = re.compile(r"\.(?<=[ \u200e\u200f].)")
_WORD = re.compile(r"\w{2,}")


@dataclass(frozen=True, slots=True)
class _Candidate:
    index: int
    amount: Amount
    cues: frozenset[Cue]


def price_in_snippet(text: str, subject: Subject, rules: RuleBook) -> Price | None:
    """The item's price in a snippet, or None if it is in doubt.

    A snippet comes from anywhere on its page, so an amount counts only if it has no rival. It must also be labelled as
    a price, or stand by itself on a page that has one item's address.
    """
    plain = _plain(text[:_SNIPPET])
    if not marks_near_numbers(plain):
        return None
    reading = _PriceCandidates(plain, subject, rules)
    candidates = reading.candidates
    if _distinct(candidates) in (2, 3):
        all_in = [each for each in candidates if "all_in" in each.cues]
        candidates = [each for each in candidates if each.cues & {"current", "night"}]
        if _distinct(candidates) != 1 and _distinct(all_in) == 1:
            candidates = all_in
    if _distinct(candidates) != 1:
        return None
    labelled = [each for each in candidates if each.cues & _LABELS]
    # A later passage may come from the menu or the footer, so only a label will do there.
    first_passage = len(_plain(text[:_SNIPPET].partition(_PASSAGE_BREAK)[0])) if is_one_item(subject.url) else 0
    early = [each for each in candidates if each.amount.start < first_passage]
    standing_out = [each for each in early if each.cues & {"from", "framed", "plus_fees"} or reading.stands_alone(each)]
    sound = (each for each in labelled + standing_out if not reading.may_have_lost_its_point(each))
    return next(map(reading.price, sound), None)


def price_in_page_text(text: str, subject: Subject, rules: RuleBook) -> Price | None:
    """The first price below the heading that bears the item's title."""
    text = _plain(text[:_MAX_PAGE])
    if not (sections := _below_headings(text, subject.title)):
        return price_in_snippet(text, subject, rules) if len(text) <= _SNIPPET else None
    for section in sections:
        reading = _PriceCandidates(section, subject, rules)
        if candidates := [each for each in reading.candidates if "current" in each.cues or not reading.is_prose(each)]:
            first = candidates[0]
            is_by_heading = first.amount.start <= _BY_HEADING and _distinct(candidates) <= 2
            # A row of tiles is a run of different amounts, none of them labelled.
            is_tile = not first.cues & _LABELS and _distinct(_within(candidates, _ROW_OF_TILES)) >= 3
            if is_tile or reading.is_listing or not (is_one_item(subject.url) or reading.can_buy or is_by_heading):
                return None
            chosen = _among_neighbours(_within(candidates, _NEIGHBOUR), section)
            return reading.price(chosen) if chosen and not reading.may_have_lost_its_point(first) else None
    return None


class _PriceCandidates:
    """The amounts in one text, narrowed down to the candidates for the item's price."""

    def __init__(self, text: str, subject: Subject, rules: RuleBook) -> None:
        other_items, self._buy, self._listing = _phrases(rules)
        # lower() keeps positions as they are, but for a few letters that can only make the cut a little late.
        cut = other_items.first_in(text.lower())
        self._text, self._subject = text[:cut], subject
        self._amounts = find_amounts(self._text)
        reader = cue_reader(rules)
        self._cues = with_base_price(
            self._amounts, reader.read(self._text, self._amounts), reader.mentions(subject.title)
        )
        possible = [
            _Candidate(index, amount, cues if subject.is_lodging else cues - {"stay"})  # a basket says "total" too
            for index, (amount, cues) in enumerate(zip(self._amounts, self._cues, strict=True))
            if amount.value > 0 and not cues & NOT_A_PRICE
        ]
        if subject.is_lodging:  # a hotel's page is full of other charges, and a rate says what it is
            possible = [each for each in possible if each.cues & {"night", "stay", "from", "current"}]
        possible = [each for each in possible if {"base", "current"} <= each.cues] or possible
        possible = [each for each in possible if "without_tax" not in each.cues] or possible
        in_cents = {each.amount.value * 100 for each in possible}  # "$229.99 $22999": once more, with raised cents
        possible = [each for each in possible if each.amount.value not in in_cents]
        lowest = min((each.amount.value for each in possible), default=0)
        self.candidates = [each for each in possible if "regular" not in each.cues or each.amount.value == lowest]

    @property
    def can_buy(self) -> bool:
        return self._buy.is_in(self._text)

    @property
    def is_listing(self) -> bool:
        return _distinct(self.candidates) > 3 and self._listing.is_in(self._text)

    def is_prose(self, candidate: _Candidate) -> bool:
        """Whether the amount is part of a running sentence, as in a review: "my old one cost $40 and broke"."""
        start, end = candidate.amount.start, candidate.amount.end
        return bool(
            _IN_SENTENCE_BEFORE.search(self._text, max(start - 30, 0), start)
            and (
                candidate.amount.value == candidate.amount.value.to_integral()
                or _IN_SENTENCE_AFTER.match(self._text, end)
            )
        )

    def stands_alone(self, candidate: _Candidate) -> bool:
        """Whether no word but the item's own name leads up to the amount, and no sentence runs on from it."""
        start, end = candidate.amount.start, candidate.amount.end
        following = self._amounts[candidate.index + 1 : candidate.index + 2]
        if following and following[0].value == candidate.amount.value and following[0].start - end <= 3:
            return True  # shops write a price twice, once for screen readers
        clause = _CLAUSE_END.split(self._text[max(start - 200, 0) : start])[-1]
        strangers = set(_WORD.findall(clause.lower())) - set(_WORD.findall(self._subject.title.lower()))
        return not strangers and not _RUNS_ON.match(self._text, end)

    def may_have_lost_its_point(self, candidate: _Candidate) -> bool:
        """Whether raised cents may have run into the dollars, as in "$3157". A true $3,157 would have its comma."""
        return bool(re.fullmatch(r"\$\d{4,}", self._text[candidate.amount.start : candidate.amount.end]))

    def price(self, candidate: _Candidate) -> Price:
        amount, cues = candidate.amount, candidate.cues
        unit: Unit = "night" if "night" in cues else "stay" if "stay" in cues else "item"
        following = zip(self._amounts[candidate.index + 1 :], self._cues[candidate.index + 1 :], strict=True)
        added, included, are_extra = fees_after(amount, cues, following, unit)
        stated = {codes[0] for each in self._amounts if len(codes := codes_for(each.mark)) == 1}
        return Price(
            amount=amount.value + added,
            currency=resolve_currency(amount.mark, self._subject.url, stated if len(stated) == 1 else ()),
            symbol=amount.mark,
            high=amount.high + added if amount.high else None,
            is_from="from" in cues or amount.high is not None,
            unit=unit,
            fees=added + included or None,
            fees_extra=are_extra,
            found_in="text",
        )


def _plain(text: str) -> str:
    """The text without Markdown, and without links that hold an amount, which is another page's price."""
    if "](" in text:
        text = _LINK.sub(lambda link: "\n" if find_amounts(link[1]) else link[1], _IMAGE.sub("", text))
    if _DOT_APART.search(text):
        text = _SPLIT_CENTS.sub(".", text)
    text = _STRUCK_OUT.sub("", text)
    if any(sign in text for sign in _SIGNS_OF_DECORATION):
        text = _DECORATION.sub("", text)
    return text.replace(_PASSAGE_BREAK, "\n\n")


def _below_headings(text: str, title: str) -> list[str]:
    """What follows the headings that bear the title, likeliest first."""
    title_words = set(_WORD.findall(title.lower()))
    main, lesser = [], []
    for heading in _HEADING.finditer(text):
        words = set(_WORD.findall((heading[2] or heading[3]).lower()))
        if heading[1] in ("#", None):
            if not title or len(words & title_words) >= max(len(words) / 2, 1):
                main.append(heading.end())
        elif len(words) >= 3 and words <= title_words:  # an accessory's name has a word that the title lacks
            lesser.append(heading.end())
    # Page text often opens with the title as a heading, and has the real one after the menus.
    return [text[end : end + _BELOW_HEADING] for end in main[:2][::-1] or lesser[:1]]


def _among_neighbours(candidates: list[_Candidate], text: str) -> _Candidate | None:
    labelled = [each for each in candidates if each.cues & {"current", "night"}]
    for group in candidates, labelled:
        if _distinct(group) == 1:
            return group[0]
    # Two amounts with nothing between them are the old price and the new, whose striking out was lost.
    for pair in itertools.pairwise(candidates) if _distinct(candidates) == 2 else ():
        lower, higher = sorted(pair, key=lambda each: each.amount.value)
        is_touching = not text[pair[0].amount.end : pair[1].amount.start].strip()
        if is_touching and lower.amount.value < higher.amount.value < 5 * lower.amount.value:
            return lower
    return None


def _within(candidates: list[_Candidate], reach: int) -> list[_Candidate]:
    return [each for each in candidates if each.amount.start <= candidates[0].amount.end + reach]


def _distinct(candidates: list[_Candidate]) -> int:
    return len({each.amount.value for each in candidates})


@lru_cache(maxsize=8)
def _phrases(rules: RuleBook) -> tuple[PhraseFinder, ...]:
    hints = rules.prices
    return tuple(PhraseFinder(map(fold, phrases)) for phrases in (hints.other_headings, hints.buy, hints.listing))
