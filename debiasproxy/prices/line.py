"""Writes the price line. It has one form for every hit, so that its wording tells nothing of the site."""

from decimal import Decimal

from debiasproxy.model.price import Price, Rate

_PER = {"item": "", "night": " per night", "stay": " per stay"}


def price_line(found: Price | Rate | None) -> str:
    if found is None:
        return "Price: unknown."
    price, per = (found.price, f" per {found.per}") if isinstance(found, Rate) else (found, "")
    if price.high:
        amount = _money(price, price.amount, price.high)
    else:
        amount = ("from " if price.is_from else "") + _money(price, price.amount)
    notes = []
    if price.fees and not price.high:
        notes.append(f"{_number(price.before_fees)} + {_number(price.fees)} fees")
    if price.fees_extra:
        notes.append("other fees are extra" if price.fees else "fees are extra")
    fees = f" ({'; '.join(notes)})" if notes else ""
    return f"Price: {amount}{per}{_PER[price.unit]}{fees}."


def _money(price: Price, *amounts: Decimal) -> str:
    numbers, symbol = map(_number, amounts), (price.symbol or "").rstrip(".")
    if not price.currency and len(symbol) == 1 and not symbol.isalpha():
        return " to ".join(symbol + number for number in numbers)
    return f"{' to '.join(numbers)} {price.currency or symbol or 'in an unknown currency'}"


def _number(amount: Decimal) -> str:
    """Writes an amount as 78, 24.90 or 1.275. It has no grouping, whose marks differ between countries."""
    whole, _, fraction = f"{amount:f}".partition(".")
    fraction = fraction.rstrip("0")
    return f"{whole}.{fraction:0<2}" if fraction else whole
