"""A price as one part of a page states it, before the parts are compared."""

import re
from dataclasses import dataclass
from decimal import Decimal

from debiasproxy.model.currencies import IN_THOUSANDTHS, resolve_currency
from debiasproxy.model.price import Unit
from debiasproxy.prices.strings import is_grouped, read_amount

_MAX_AMOUNT = 10**12
_MACHINE_NUMBER = re.compile(r"\d{1,13}(?:\.\d{1,20})?")


@dataclass(frozen=True, slots=True)
class Offer:
    amount: Decimal
    found_in: str
    currency: str | None = None
    mark: str | None = None
    high: Decimal | None = None
    is_from: bool = False
    unit: Unit | None = None
    fees: Decimal | None = None
    in_stock: bool = True
    is_chosen: bool = False
    """The variant that the page's address asks for."""
    may_be_cents: bool = False
    """A whole number in a script, which nothing says the unit of."""


def offer_of(value: object, currency: object, found_in: str, decimal_separator: str | None = None) -> Offer | None:
    """Reads a price field of any markup as an offer. Zero, which shops write for "no price", gives None."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    text = str(value).strip()
    stated = currency.strip()[:20] if isinstance(currency, str) else ""
    code = resolve_currency(stated) if stated else None
    if _MACHINE_NUMBER.fullmatch(text) and not (isinstance(value, str) and is_grouped(text, code)):
        amount, high, mark = Decimal(text), None, None
        if len(text.partition(".")[2]) > 3:  # the noise of floating point, or of a tax rate
            amount = round(amount, 3 if code in IN_THOUSANDTHS else 2)
    elif not text.startswith("-") and (read := read_amount(text, None, decimal_separator)):
        amount, high = read.value, read.high
        mark = read.mark if read.mark and read.mark in text else None
    else:
        return None
    if not 0 < amount < _MAX_AMOUNT:
        return None
    return Offer(amount, found_in, code, mark or (None if code else stated or None), high, is_from=high is not None)
