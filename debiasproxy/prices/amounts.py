"""Finds amounts of money in running text."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from debiasproxy.model.currencies import CODES, IN_THOUSANDTHS, codes_for
from debiasproxy.prices.currency_marks import GAP, Mark, is_convincing, mark_after, mark_before, marks_near_numbers
from debiasproxy.prices.numerals import MAX_LENGTH, NUMERAL, parse_numeral, plain_digits

_SCALES = {
    10**3: "thousand|тыс\\.?|mil|ألف",
    10**5: "lakhs?",
    10**6: "millions?|millionen|millones|milioni|milhões|miljoen|mio\\.?|mln\\.?|mn|млн\\.?|مليون",
    10**7: "crores?",
    10**9: "billions?|milliards?|milliarden|mrd\\.?|bn|млрд\\.?|مليار",
    10**12: "trillions?",
}
_SCALE_WORD = re.compile(f"{GAP}(?:{'|'.join(f'({words})' for words in _SCALES.values())})(?![^\\W\\d])", re.I)
_SCALE_LETTER = re.compile(r"[kKmMB](?!\w)")
_LETTER_SCALES = {"k": 10**3, "m": 10**6, "b": 10**9}
_MYRIAD = re.compile(r"([万萬만])(?: ?(\d,\d{3}|\d{1,4})([千천])?)?|[亿億억]")
_NO_CENTS = re.compile(r"[.,][-–—]{1,2}(?!\d)")
_CENTS_AFTER_MARK = re.compile(r"\d\d(?![\d%€]|[.,]\d)")
_RANGE_JOIN = re.compile(rf"{GAP}(?:[-–—~～〜]|to|bis|à|до|至){GAP}")
_MEASURE = re.compile(r"\s?(?:mm|cm|ft|kg|lbs?|oz|ml|[GT]B|pcs)\b")
_PERCENT = re.compile(r"\s?[%٪％]")
_DIGIT = re.compile("[0-9]")
_MARK_REACH = 5
_LONGEST_MARK = 12
_GOES_ON = re.compile(f"(?i:{_SCALE_WORD.pattern})|{_MYRIAD.pattern}|{_NO_CENTS.pattern}|{_RANGE_JOIN.pattern}")


class Amount(NamedTuple):
    """An amount, or a range, at `text[start:end]`."""

    value: Decimal
    mark: str | None
    """The currency mark as written."""
    start: int
    end: int
    high: Decimal | None = None
    is_rounded: bool = False
    """Written with a word of scale, as in "$5 million": a figure in a story, seldom a price."""


def find_amounts(text: str) -> list[Amount]:
    """Every number that has a currency mark, in order. "$10 - $20" is one amount, with a `high`."""
    return list(iter_amounts(text))


def iter_amounts(text: str, decimal_separator: str | None = None) -> Iterator[Amount]:
    """Yields what `find_amounts` lists, for a caller that may stop early."""
    if not (marks := marks_near_numbers(text)):
        return
    text = plain_digits(text)
    position = taken = 0
    while digit := _DIGIT.search(text, position, marks[-1] + _MARK_REACH + 1):
        if not (found := NUMERAL.search(text, max(digit.start() - 1, position))):
            return
        mark = marks[bisect_left(marks, found.start() - _MARK_REACH)]
        is_bare = mark > found.end() + _LONGEST_MARK and not _GOES_ON.match(text, found.end())  # as most are
        number = None if is_bare else _number(text, found, taken, decimal_separator)
        position = number.end if number else found.end()
        if number and (amount := _with_range(text, number, decimal_separator)).mark:
            position = taken = amount.end
            yield amount
        elif found.start() and text[found.start() - 1].isalpha() and " " in found[0]:
            position = text.index(" ", found.start())


def first_number(text: str, mark: str | None = None, decimal_separator: str | None = None) -> Amount | None:
    """The first number or range that is neither a share nor a measure, as an amount with the given mark."""
    for found in NUMERAL.finditer(text := plain_digits(text)):
        value = parse_numeral(found[0], decimal_separator, _has_thousandths(mark))
        if value is not None and not _PERCENT.match(text, found.end()) and not _MEASURE.match(text, found.end()):
            amount = _with_range(text, Amount(value, None, *found.span()), decimal_separator)
            return Amount(amount.value, mark, amount.start, amount.end, amount.high)
    return None


def _has_thousandths(mark: str | None) -> bool:
    codes = codes_for(mark)
    return bool(codes) and codes[0] in IN_THOUSANDTHS


def _number(text: str, found: re.Match[str], earliest: int, separator: str | None) -> Amount | None:
    """A numeral with its scale and its mark, if it has one."""
    numeral, (start, end) = found[0], found.span()
    if len(numeral) > MAX_LENGTH or _PERCENT.match(text, end):
        return None
    if numeral[0] == "." and text[start - 1 : start] == "/":  # the dot belongs to the mark S/.
        numeral, start = numeral[1:], start + 1
    before = mark_before(text, start, earliest)
    if (
        before
        and " " in numeral
        and before.text in "$£"
        and re.fullmatch(r"\d+ (?!000)\d{3}", numeral)
        and before.end == start
    ):
        numeral = numeral.partition(" ")[0]  # "$25 100 sold": those who write so do not group with spaces
        end = start + len(numeral)
    if not before and start > earliest and text[start - 1].isascii() and text[start - 1].isalpha():
        return None
    if before and before.text == "£" and "," not in numeral:
        separator = separator or "."  # "£4.250" is a trade price, to a tenth of a penny
    if (value := parse_numeral(numeral, separator)) is None:
        return None
    value, end, is_rounded = _scaled(text, value, end, bool(before))
    if dash := _NO_CENTS.match(text, end):
        end = dash.end()
    after = mark_after(text, end)
    if after and before and not (after.text in CODES and after.text in codes_for(before.text)):
        after = None
    if after and after.text in ("€", "$") and numeral.isdecimal() and _splits_cents(text, end, after):
        return Amount(Decimal(f"{numeral}.{text[after.end : after.end + 2]}"), after.text, start, after.end + 2)
    if after and _belongs_to_next(text, numeral, end, after):
        after = None
    mark = after or before
    if not mark or not is_convincing(mark, numeral):
        return Amount(value, None, start, end, is_rounded=is_rounded)
    if _has_thousandths(mark.text) and not is_rounded:
        value = parse_numeral(numeral, separator, thousandths=True) or value
    return Amount(value, mark.text, before.start if before else start, after.end if after else end, None, is_rounded)


def _scaled(text: str, value: Decimal, end: int, has_mark: bool) -> tuple[Decimal, int, bool]:
    if word := _SCALE_WORD.match(text, end):
        return value * list(_SCALES)[(word.lastindex or 1) - 1], word.end(), True
    if has_mark and (letter := _SCALE_LETTER.match(text, end)):
        return value * _LETTER_SCALES[letter[0].lower()], letter.end(), True
    if myriad := _MYRIAD.match(text, end):
        if not myriad[1]:
            return value * 10**8, myriad.end(), True
        rest = int((myriad[2] or "0").replace(",", "")) * (1000 if myriad[3] else 1)
        return value * 10**4 + rest, myriad.end(), False
    return value, end, False


def _splits_cents(text: str, end: int, mark: Mark) -> bool:
    """Whether the mark stands for the decimal point: French shops write 35.99 euros as 35€99."""
    return mark.text == "€" and mark.start == end and bool(_CENTS_AFTER_MARK.match(text, mark.end))


def _belongs_to_next(text: str, numeral: str, end: int, mark: Mark) -> bool:
    """Whether a mark between two numbers is the second one's, as in "pack of 3 $42.50" but not in "10 € 20 €"."""
    if numeral[-3:-2] == "," and numeral[-2:].isdecimal():
        return False
    following = NUMERAL.search(text, mark.end, mark.end + MAX_LENGTH)
    if not following or "\n" in text[mark.end : following.start()]:
        return False
    claimed = mark_before(text, following.start(), end)
    if not claimed or claimed.start != mark.start:
        return False
    gap_before, gap_after = mark.start - end, following.start() - mark.end
    if gap_before != gap_after and 0 in (gap_before, gap_after):
        return gap_after == 0
    trailing = mark_after(text, following.end())
    if trailing and trailing.text == mark.text and mark.text not in "$£":
        return False
    return mark.text in "$£" or (numeral.isdecimal() and bool(re.search(r"[.,]\d\d$", following[0])))


def _with_range(text: str, low: Amount, separator: str | None) -> Amount:
    if not (join := _RANGE_JOIN.match(text, low.end)):
        return low
    found = NUMERAL.search(text, join.end(), join.end() + 2 * MAX_LENGTH)
    high = _number(text, found, join.end(), separator) if found else None
    if not high or high.start != join.end() or high.value <= low.value:
        return low
    if low.mark and high.mark and not (low.mark == high.mark or {*codes_for(low.mark)} & {*codes_for(high.mark)}):
        return low
    if not low.mark and high.mark and not (text[high.start].isdecimal() and high.value <= 10 * low.value):
        return low  # "Size 8 - $45"
    if bool(low.mark) != bool(high.mark) and len(join[0]) > 1 and not join[0].strip().isalpha():
        has_cents = all(amount.value.as_tuple().exponent == -2 for amount in (low, high))
        if not has_cents:  # "$10 - 20 pack", "Model 15 - 99 €"
            return low
    return Amount(low.value, high.mark or low.mark, low.start, high.end, high.value, low.is_rounded or high.is_rounded)
