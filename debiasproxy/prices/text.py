"""Reads an item's price from a snippet, or from a page's text in Markdown. In doubt it gives none."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

from debiasproxy.model.currencies import WITH_DECIMAL_POINT, codes_for, resolve_currency
from debiasproxy.model.price import Price, Rate, Subject, Unit
from debiasproxy.prices.amounts import find_amounts
from debiasproxy.prices.currency_marks import marks_near_numbers
from debiasproxy.prices.fees import fees_after
from debiasproxy.prices.phrases import PhraseFinder, fold
from debiasproxy.prices.statements import Standing, Statement, StatementReader, words_of
from debiasproxy.prices.url_patterns import is_one_item
from debiasproxy.rules import RuleBook

_MAX_PAGE = 400_000
_SNIPPET = 3000
_BELOW_HEADING = 2500
_BELOW_NAME = 1500
_NEAR = 700
_MAX_LINES = 4
_NEIGHBOUR = 120
_TAG_WORDS = 8
_LIST = 10
"""A snippet with this many currency marks lists several items."""
_PASSAGE_BREAK = " [...] "
_IMAGE = re.compile(r"!\[[^\[\]]{0,1000}+\]\([^\n)]{0,2000}+\)?")
_LINK = re.compile(r"\[([^\[\]]{0,1000}+)\]\([^\n)]{0,2000}+\)?")
_DECORATION = re.compile(r"~~[^~\n]{1,80}+~~|\*\*|__|\\(?=[$.*_-])|https?://\S++")
_RAISED_CENTS = re.compile(r"(?<=\d)[.,]?(€?)(?:([⁰¹²³⁴-⁹]{2})|<sup>[.,]?(\d\d)</sup>)")
_SPACED_POINT = re.compile(r"(?<=\d)[ \u200e\u200f]{1,3}\.[ \u200e\u200f]{1,3}(?=\d\d\b)")
_BROKEN_AMOUNT = re.compile(r"(?<=\d)( [-–])?\s{1,4}(?(1)(?=[$£€]\d)|(?=€\n))")
_MODEL = re.compile(r"(?<!\w)(?=(\w++ \d{1,3})(?!\w)(\s\d{3}(?:,\d\d)? ?(?:\W|\w{1,3}\W*$)(?<![ ,]))?)")
_BEFORE_GROUP = re.compile(r"(?<!\w)(\w++ \d{1,3})\s(?=\d{3}(?!\d))")
_LINE = re.compile(r"^[*+ ]{0,8}+(?:\d\d?\. )?(#{1,6} )?(.{3,300}+).*+(\n={3})?", re.MULTILINE)
_SHORT_LINE = re.compile(r"^[^\w\n]{0,12}+(\w.{0,60}+)$", re.MULTILINE)
_TAG_END = re.compile(r"[\n|·•]")
_BETWEEN_OLD_AND_NEW = re.compile(r"[\s*|]*+(?:\(?-\d\d? ?%\)?\s*+)?")


def read_snippet(text: str, subject: Subject, rules: RuleBook) -> Price | Rate | None:
    """What a snippet gives as the item's price, or as its rate by some unit.

    The first price below the item's name counts. A snippet without the name may come from anywhere on its page, so
    there an amount counts only if it has no rival.
    """
    if not (marks := marks_near_numbers(text := text[:_SNIPPET])) and not _RAISED_CENTS.search(text):
        return None
    reader = _TextReader(subject, rules)
    passages = [_plain(passage, subject.title) for passage in text.split(_PASSAGE_BREAK)]
    below_names = (reader.below_name(passage) for passage in passages)
    return next(filter(None, below_names), None) or (reader.unrivalled(passages) if len(marks) < _LIST else None)


def price_in_snippet(text: str, subject: Subject, rules: RuleBook) -> Price | None:
    """The price of the whole item in a snippet."""
    return found if isinstance(found := read_snippet(text, subject, rules), Price) else None


def price_in_page_text(text: str, subject: Subject, rules: RuleBook) -> Price | None:
    """The first price below the heading or the line that names the item."""
    if len(text) <= _SNIPPET:
        return price_in_snippet(text, subject, rules)
    found = _TextReader(subject, rules).below_name(_plain(text[:_MAX_PAGE], subject.title))
    return found if isinstance(found, Price) else None


def offer_section(text: str, subject: Subject, rules: RuleBook) -> str:
    """The part of a page about its own item: from the name, through the price, to the button that buys it."""
    return _TextReader(subject, rules).offer_section(_plain(text[:_MAX_PAGE], subject.title))


def has_button(text: str, rules: RuleBook, *, is_cart: bool = False) -> bool:
    """Whether a page has a button to buy or book with, or else a cart's. An article may have "Buy now", but no cart."""
    buy = _cart_buttons(rules) if is_cart else _phrases(rules)[1]
    return buy.is_in(text) and bool(_buttons(_LINK.sub(r"\n\1\n", _IMAGE.sub("", text)), buy))


def has_price_tag(text: str) -> bool:
    """Whether a page shows an amount by itself or with a few words, as a shop does, and not only in sentences."""
    parts = _TAG_END.split(_plain(text, "")) if marks_near_numbers(text) else ()
    return any(len(part) < _NEIGHBOUR and len(part.split()) <= _TAG_WORDS and find_amounts(part) for part in parts)


def has_listing_controls(text: str, rules: RuleBook) -> bool:
    """Whether a page offers to sort or filter."""
    return _phrases(rules)[2].is_in(text)


def _buttons(text: str, buy: PhraseFinder) -> list[int]:
    """Where the lines end that say little but "add to cart". In a sentence, such words are prose."""
    lines = _SHORT_LINE.finditer(text)
    return [line.end() for line in lines if 2 * len("".join(buy.all_in(words := fold(line[1])))) > len(words)]


class _TextReader:
    """Chooses among the statements of a text."""

    def __init__(self, subject: Subject, rules: RuleBook) -> None:
        self._subject, self._reader = subject, StatementReader(subject, rules)
        self._other_items, self._buy, self._listing = _phrases(rules)

    def below_name(self, text: str) -> Price | Rate | None:
        for section in map(self._before_other_items, self._sections(text)):
            statements = self._read(section)
            if not (found := _payable(statements, Standing.QUALIFIED)):
                continue
            first, start = found[0], found[0].amount.start
            row = [each for each in found if each.amount.start <= start + _NEAR]
            is_tile = first.standing < Standing.NAMED and _distinct(row) >= 3
            is_listing = _distinct(found) > 3 and self._listing.is_in(section)
            is_sold = start <= _NEAR or is_one_item(self._subject.url) or self._buy.is_in(section)
            if start > _NEAR and first.standing < Standing.NAMED and "\n#" in section[_NEAR:start]:
                continue  # it is far off, in a part with a heading of its own
            # An amount above it that is not understood may be the price, and this one the next item's.
            passed = [each for each in _payable(statements, Standing.UNKNOWN) if each.amount.start <= start]
            is_doubtful = first.standing is Standing.QUALIFIED or (
                first.standing < Standing.NAMED and _distinct(passed) > 1
            )
            if is_doubtful or is_tile or is_listing or not is_sold:
                return None
            near = [each for each in _payable(found) if each.amount.start <= first.amount.end + _NEIGHBOUR]
            return self._price(_agreed(near), statements, section)
        return None

    def offer_section(self, text: str) -> str:
        sections = [*map(self._before_other_items, self._sections(text) + [text] * (len(text) <= _SNIPPET))]
        for section in sections:
            if amounts := find_amounts(section):
                start = amounts[0].start
                button = next((end for end in _buttons(section, self._buy) if end > start), len(section))
                return section[: min(button + _NEIGHBOUR, start + _NEAR)]
        return ""

    def unrivalled(self, passages: list[str]) -> Price | Rate | None:
        text = self._before_other_items("\n\n".join(passages))
        statements = self._read(text)
        if not (chosen := _agreed(_payable(statements))):
            return None
        is_item = is_one_item(self._subject.url)
        has_rival = _distinct([chosen, *_payable(statements, Standing.UNKNOWN)]) > 1
        if chosen.amount.start >= len(passages[0]):  # a later passage may come from the menu or another item's tile
            is_sure = chosen.standing >= Standing.NAMED and is_item and not has_rival
        elif chosen.standing is Standing.ALONE:
            is_sure = is_item or bool(chosen.cues & {"night", "stay"})
        else:
            is_labelled = chosen.standing is Standing.LABELLED and "regular" not in chosen.cues
            is_sure = is_labelled or (chosen.standing >= Standing.NAMED and not has_rival)
        return self._price(chosen, statements, text) if is_sure else None

    def _read(self, text: str) -> list[Statement]:
        """The text's statements. Of two with nothing between them, the higher was struck out on the page."""
        statements = self._reader.read(text)
        for pair in pairwise(_payable(statements)):
            lower, higher = sorted(pair, key=lambda each: each.amount.value)
            is_touching = _BETWEEN_OLD_AND_NEW.fullmatch(text, pair[0].amount.end, pair[1].amount.start)
            if is_touching and "from" not in higher.cues and 1 < higher.amount.value / lower.amount.value < 5:
                lower.standing = max(lower.standing, higher.standing) if higher is pair[0] else lower.standing
                for each in statements:
                    each.standing = Standing.OTHER if each.amount.value == higher.amount.value else each.standing
        return statements

    def _sections(self, text: str) -> list[str]:
        """What follows the main headings and the lines that name the item, likeliest first."""
        title, name = self._reader.title, self._reader.name
        # "Pixel 8" is another item than "Pixel 8 Pro". A whole page has the right name too, but a snippet may not.
        needed = set(name[len(name) // 3 :] if len(name) > 3 else name) if len(text) <= _SNIPPET else set()
        headings, lines = [], []
        for line in _LINE.finditer(text):
            is_heading = line[1] == "# " or line[3]
            if not is_heading and not words_of(line[2].partition(" ")[0]) <= title:
                continue  # its first word shows that the line is not the name
            words = words_of(line[2])
            known, covered = len(words & title) / (len(words) or 1), len(words.intersection(name)) / len({*name} or "1")
            if is_heading:
                headings += [(known + covered, line.start())] * (known >= 0.5 or covered >= 0.7 or not title)
            elif known == 1 and covered >= 0.6 and len(words) > 1 and needed <= words:
                lines.append((-covered - bool(line[1]), line.start()))
        # Of two headings alike, the first is the title that page text often opens with, above the menus.
        best = sorted(headings, reverse=True)[:2]
        starts = [start for fit, start in best if fit > best[0][0] - 0.3]
        sections = [text[start : start + _BELOW_HEADING] for start in starts]
        return sections + [text[start : start + _BELOW_NAME] for _, start in sorted(lines)[:_MAX_LINES]]

    def _before_other_items(self, text: str) -> str:
        # lower() keeps positions as they are, but for a few letters that can only make the cut a little late.
        return text[: self._other_items.first_in(text.lower())]

    def _price(self, chosen: Statement | None, statements: list[Statement], text: str) -> Price | Rate | None:
        if not chosen:
            return None
        amount, cues = chosen.amount, chosen.cues
        stated = {codes[0] for each in statements if len(codes := codes_for(each.amount.mark)) == 1}
        currency = resolve_currency(amount.mark, self._subject.url, stated if len(stated) == 1 else ())
        value, written = amount.value, text[amount.start : amount.end]
        if re.fullmatch(r"\$\d{4,}", written) and not re.search(r"[a-z] $", text[: amount.start]):
            return None  # outside a sentence, "$3157" may be $31.57 with its raised cents run in
        if re.fullmatch(r"\D*\$ ?[1-9]\d{0,2}\.\d{3}", written) and currency in (None, *WITH_DECIMAL_POINT):
            if not currency or amount.mark != "$":
                return None  # "$4.250" is four dollars and a quarter in Ohio, and thousands in Chile
            value /= 1000
        is_stay = "stay" in cues and self._subject.is_lodging  # a basket says "total" too
        unit: Unit = "item" if "night" in chosen.per else "night" if "night" in cues else "stay" if is_stay else "item"
        following = ((each.amount, each.cues) for each in statements[statements.index(chosen) + 1 :])
        added, included, are_extra = fees_after(amount, cues, () if chosen.per else following, unit)
        price = Price(
            amount=value + added,
            currency=currency,
            symbol=amount.mark,
            high=amount.high + added if amount.high else None,
            is_from="from" in cues or amount.high is not None,
            unit=unit,
            fees=added + included or None,
            fees_extra=are_extra,
            found_in="text",
        )
        return Rate(price, chosen.per) if chosen.per else price


def _payable(statements: list[Statement], least: Standing = Standing.OWN_LINE) -> list[Statement]:
    """The statements of at least some standing, without those that only give another's price in a different way."""
    found = [each for each in statements if each.standing >= least]
    found = [each for each in found if not each.per] or found
    found = [each for each in found if "without_tax" not in each.cues] or found
    in_cents = {each.amount.value * 100 for each in found}  # "$229.99 $22999": once more, with raised cents
    return [each for each in found if each.amount.value not in in_cents]


def _agreed(statements: list[Statement]) -> Statement | None:
    """The statement that settles the price, if the others agree with it or give way to it."""
    lowest = min((each.amount.value for each in statements), default=0)
    statements = [each for each in statements if "regular" not in each.cues or each.amount.value == lowest]
    labelled = [each for each in statements if each.standing is Standing.LABELLED or each.cues & {"night", "from"}]
    all_in = [each for each in statements if "all_in" in each.cues]
    group = next((group for group in (statements, labelled, all_in) if _distinct(group) == 1), [])
    return max(group, key=lambda each: each.standing, default=None)


def _distinct(statements: list[Statement]) -> int:
    return len({each.amount.value for each in statements})


def _plain(text: str, title: str) -> str:
    """The text with each amount in one piece, and without Markdown or links to another page's price."""

    # The 15 of "iPhone 15 799 €" is no part of the price. If the title has both numbers, nothing tells.
    models = {found[1].lower(): "× " if found[2] else ": " for found in _MODEL.finditer(title[:500])}
    if "](" in text:
        text = _LINK.sub(lambda link: "\n" if find_amounts(link[1]) else link[1], _IMAGE.sub("", text))
    text = _SPACED_POINT.sub(".", _DECORATION.sub("", text))
    text = _RAISED_CENTS.sub(lambda cents: f".{unicodedata.normalize('NFKC', cents[2] or cents[3])}{cents[1]}", text)
    text = _BROKEN_AMOUNT.sub(r"\1 ", text)
    return _BEFORE_GROUP.sub(lambda found: found[0] + models.get(found[1].lower(), ""), text) if models else text


@lru_cache(maxsize=8)
def _phrases(rules: RuleBook) -> tuple[PhraseFinder, ...]:
    hints = rules.prices
    return tuple(PhraseFinder(map(fold, phrases)) for phrases in (hints.other_headings, hints.buy, hints.listing))


@lru_cache(maxsize=8)
def _cart_buttons(rules: RuleBook) -> PhraseFinder:
    """It takes three words to say "add to cart" or "in den Warenkorb"."""
    return PhraseFinder(fold(phrase) for phrase in rules.prices.buy if phrase.count(" ") > 1)
