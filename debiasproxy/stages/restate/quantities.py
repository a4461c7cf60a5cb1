"""Reads a text's numbers, each with its units, so that "1,200 W" and "1200 watts" compare as equal."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field

from debiasproxy.model.currencies import MARKS
from debiasproxy.stages.restate.tokens import Token, Tokens, is_ordinary

# The spellings of one unit stand together, and a plural needs no entry. Any other short word that is not English is
# taken for a unit too, and must stay as it is spelt.
_SPELLINGS = """
    % percent pct, $ dollar, € euro eur, £ gbp, ¥ yen, ₹ rupee, ¢ cent, ° degree, celsius c, fahrenheit f,
    thousand k, million M mn mln, billion b bn, trillion tn, hundred, dozen, lakh, crore,
    mm millimetre millimeter, cm centimetre centimeter, m metre meter, km kilometre kilometer, inch inches,
    ft foot feet, yd yard, mi mile, sq square, cu cubic, acre, hectare,
    mg milligram, g gm gram, kg kilo kilogram, oz ounce, lb pound, ton, tonne,
    ml millilitre milliliter, l litre liter, gal gallon, qt quart, cup, pint,
    ms millisecond, sec second, min minute, h hr hour hourly, day daily, night nightly, wk week weekly,
    mo month monthly, yr year yearly annually, decade, century centuries, am, pm,
    w watt, kw kilowatt, v volt, amp ampere, hz hertz, ghz gigahertz, db decibel, bar, cal calorie, lm lumen,
    mph, kph, mpg, rpm, ppm, psi, hp, cc, dpi, nit, ohm, carat, knot,
    bit, byte, kb kilobyte, mb megabyte, gb gigabyte, tb terabyte, Mb megabit, Gb gigabit, mp megapixel, px pixel, star
"""
_UNITS = {spelling: unit[0] for unit in map(str.split, _SPELLINGS.split(",")) for spelling in unit}
_CURRENCY_CODES = frozenset(code for codes in MARKS.values() for code in codes)
_DOUBTFUL_UNITS = {"in": "inch", '"': "inch", "'": "ft", "s": "sec", "a": "amp", "x": "x"}
_BETWEEN_UNITS = frozenset({"-", "/", "per", "a", "an", "each", "+"})
_ORDINAL_ENDINGS = frozenset({"st", "nd", "rd", "th"})
_SMALL = """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen
"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_NUMBER_WORDS = {
    **{word: value for value, word in enumerate(_SMALL.split())},
    **{word: value * 10 for value, word in enumerate(_TENS.split(), 2)},
    **{word: value for value, word in enumerate(_ORDINALS.split(), 1)},
    **{"single": 1, "once": 1, "both": 2, "pair": 2, "twice": 2, "dual": 2},
}
_DOUBTFUL_NUMBERS = frozenset({"one", "first", "second", "single", "once", "both", "pair", "twice", "dual"})
_GROUPED = re.compile(r"-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
_IDLE_ZEROS = re.compile(r"\A0+(?=\d+\Z)|\A0(?=\.)|\.00?\Z")
_YEAR = re.compile(r"(?:1[5-9]|20)\d\d")


@dataclass(slots=True)
class Quantity:
    """All that a text says with one number."""

    is_certain: bool = False
    """False for such as "one" or a list's "1)", which a restatement is free to drop or to bring in."""
    units: set[str] = field(default_factory=set)
    possible_units: set[str] = field(default_factory=set)
    """The units, and such as the "in" of "15 in"."""
    next_words: set[str] = field(default_factory=set)
    """The stem of the word that follows the number and its units."""
    counted: set[str] = field(default_factory=set)
    """Those of them that it seems to count, as in "9 rooms"."""


def read_quantities(tokens: Tokens) -> dict[str, Quantity]:
    """Returns a text's quantities by their number, in one spelling."""
    found: dict[str, Quantity] = defaultdict(Quantity)
    end = 0
    for start, token in enumerate(tokens):
        if start < end or not (token.is_number or token.lower in _NUMBER_WORDS):
            continue
        value, end = _value(tokens, start)
        quantity = found[value]
        if not _is_list_marker(tokens, start):
            is_doubtful = token.lower in _DOUBTFUL_NUMBERS
            quantity.is_certain |= not is_doubtful
            _read_units(tokens, start, end, quantity, is_doubtful)
    return dict(found)


def unit_of(token: Token) -> str | None:
    """Returns the one name of a known unit or currency."""
    if unit := _UNITS.get(token.text) or _UNITS.get(token.lower) or _UNITS.get(token.lower.removesuffix("s")):
        return unit
    return token.lower if _is_currency(token) else None


def _is_currency(token: Token) -> bool:
    return token.text in _CURRENCY_CODES or unicodedata.category(token.text[0]) == "Sc"


def _value(tokens: Tokens, start: int) -> tuple[str, int]:
    """Returns the number that starts at an index, and the index after it."""
    token = tokens[start]
    if token.is_number:
        has_ending = tokens.at(start + 1).is_attached and tokens.at(start + 1).lower in _ORDINAL_ENDINGS
        digits = token.text.replace(",", "") if _GROUPED.fullmatch(token.text) else token.text
        return _IDLE_ZEROS.sub("", digits) or "0", start + 1 + has_ending
    value, ones = _NUMBER_WORDS[token.lower], _NUMBER_WORDS.get(tokens.at(start + 2).lower, 10)
    is_compound = value >= 20 and tokens.at(start + 1).text == "-" and ones < 10
    return (str(value + ones), start + 3) if is_compound else (str(value), start + 1)


def _is_list_marker(tokens: Tokens, index: int) -> bool:
    before, number, mark, after = map(tokens.at, range(index - 1, index + 3))
    is_marker = len(number.text) <= 2 and mark.text in ".)" and after.text[0].isupper()
    return is_marker and before.text in "\n.!?" and not number.is_attached


def _read_units(tokens: Tokens, start: int, end: int, quantity: Quantity, is_doubtful: bool) -> None:
    before, first = tokens.at(start - 1), tokens.at(end)
    is_year = _YEAR.fullmatch(tokens[start].text) is not None
    units: set[str] = set()
    if _is_currency(before) and (tokens[start].is_attached or not tokens.at(start - 2).is_number):
        units.add(unit_of(before) or "")
    if first.lower in _DOUBTFUL_UNITS:
        quantity.possible_units.add(_DOUBTFUL_UNITS[first.lower])
    elif _is_unknown_unit(first) and (first.is_attached or not is_year):
        units.add(first.lower)
        end += 1
    while True:  # as in "2.5 million sq. km", "30 km/h" and "$9 a month"
        gap = tokens.at(end).lower in _BETWEEN_UNITS or (tokens.at(end - 1).lower, tokens.at(end).text) == ("sq", ".")
        unit, following = unit_of(tokens.at(end + gap)), tokens.at(end + gap + 1)
        if not unit or (following.is_number and following.is_attached):  # which is the next number's currency
            break
        units.add(unit)
        end += gap + 1
    quantity.possible_units |= units
    if is_doubtful:
        return
    quantity.units |= units
    word = tokens.at(end + (tokens.at(end).lower in ("of", "-")))
    if word.is_content_word and not is_year:
        quantity.next_words.add(word.stem)
        is_in_name = before.is_content_word and not before.text.islower()  # "Model 3 features a ..."
        if word.lower.endswith("s") and not units and not is_in_name:
            quantity.counted.add(word.stem)


def _is_unknown_unit(token: Token) -> bool:
    is_short = len(token.text) <= 4 and not token.text.istitle() and not is_ordinary(token.lower)
    return token.is_content_word and not unit_of(token) and (token.is_attached or is_short)
