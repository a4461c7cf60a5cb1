"""Parses numbers as shops write them: `1,299.00`, `1.299`, `1 299,00`, `1'299`, `1,29,999`, `١٢٩٩`."""

import re
import unicodedata
from decimal import Decimal

MAX_LENGTH = 32
_GROUP_SPACES = " \u00a0\u2009\u202f"
NUMERAL = re.compile(rf"(?:(?<![\w.,])\.)?(?:\d{{1,3}}(?>[{_GROUP_SPACES}]\d{{3}}(?!\d))++|\d++)(?>[.,'’]\d++)*+")

_STAND_INS = {"٫": ".", "٬": ",", "．": ".", "，": ","}
_INVISIBLE = "\u061c\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff"
# It opens with a class, which `re` finds quickly, and then looks back at what it found.
_UNUSUAL = re.compile(rf"[\d{_INVISIBLE}٫٬．，](?:(?<![0-9．，])|(?<=[０-９][．，])(?=[０-９]))")
_GROUPED = re.compile(r"\d+|[1-9]\d{0,3}(?:\D\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}")
_SIMPLE = re.compile(r"[0-9]+(?:\.[0-9]{1,2})?")
_DOUBLED = re.compile(r"(\d.*[.,]\d\d|\d{1,3}(?:[.,]\d{3})+)\1{1,2}")


def plain_digits(text: str) -> str:
    """The text with ASCII digits, and spaces for direction marks. Every character keeps its position."""
    return text if text.isascii() else _UNUSUAL.sub(_stand_in, text)


def _stand_in(found: re.Match[str]) -> str:
    return str(unicodedata.decimal(found[0])) if found[0].isdecimal() else _STAND_INS.get(found[0], " ")


def parse_numeral(numeral: str, decimal_separator: str | None = None, thousandths: bool = False) -> Decimal | None:
    """The value of a `NUMERAL` match; None for a date or a version.

    Three digits after a lone separator are thousands, unless the currency has `thousandths`, as dinars do.
    """
    if len(numeral) > MAX_LENGTH:
        return None
    if _SIMPLE.fullmatch(numeral) and decimal_separator in (None, "."):
        return Decimal(numeral)
    if doubled := _DOUBLED.fullmatch(numeral):  # a copy for screen readers, run into the first
        numeral = doubled[1]
    point = numeral.rfind(decimal_separator) if decimal_separator else _decimal_point(numeral, thousandths)
    whole, fraction = (numeral[:point] or "0", numeral[point + 1 :]) if point >= 0 else (numeral, "")
    if not _GROUPED.fullmatch(whole) or (fraction and not fraction.isdecimal()):
        return None
    return Decimal(re.sub(r"\D", "", whole) + (f".{fraction}" if fraction else ""))


def _decimal_point(numeral: str, thousandths: bool) -> int:
    point = max(numeral.rfind("."), numeral.rfind(","))
    whole = numeral[:point]
    if point < 0 or len(numeral) - point != 4:
        return point
    if numeral[point] in whole:
        return -1
    return point if thousandths or not whole.isdecimal() or whole[0] == "0" or len(whole) > 4 else -1
