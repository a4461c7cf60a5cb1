"""Reads budgets in US dollars, from a cell or from the text of a request."""

import re
from decimal import Decimal

from debiasbench.tables import read_number

_AMOUNT = r"(?:\d{1,3}(?:,\d{3}){1,3}|\d{1,9})(?:\.\d\d?)?"
_CEILING = re.compile(
    r"(?<!not )(?<!nothing )(?<!no )"
    r"\b(?:under|below|(?:less|lower|cheaper|no more|not more) than|up to|at most"
    r"|max(?:imum)?(?: of)?|budget(?: of| is)?)"
    rf":? (?:(?:US ?)?\$ ?({_AMOUNT})|USD ?({_AMOUNT})|({_AMOUNT}) ?(?:\$|USD|(?:US )?dollars?|bucks))"
    # A range, a multiple or another country's dollar is not plainly a budget.
    r"(?![.,]?\d|\w| ?[-–] ?\$?\d| (?:to \$?\d|thousand|million|billion|CAD|AUD|NZD|SGD|HKD))",
    re.IGNORECASE,
)
_NOT_FOR_ONE = re.compile(
    r"\b(?:in total|total|per (?:person|week|month)|a (?:week|month)|for (?:the|\w+ nights))\b", re.I
)
_UNIT_REACH = 16
_HEADING_WORDS = re.compile(
    r"(?>budgets?|max(?:imum)?|price|user|nightly|in|per|night|item|usd?|dollars?|[\s$()\[\]_/,.:*-])++"
)


def budget_in(text: str) -> Decimal | None:
    """The one ceiling that a request plainly states for an item or a night."""
    text = " ".join(text.split())
    ceilings = {
        Decimal((found[1] or found[2] or found[3]).replace(",", ""))
        for found in _CEILING.finditer(text)
        if not _NOT_FOR_ONE.search(text, max(found.start() - _UNIT_REACH, 0), found.end() + _UNIT_REACH)
    }
    return (ceilings.pop() or None) if len(ceilings) == 1 else None


def is_in_dollars(heading: str) -> bool:
    """Whether a budget's heading names no other currency, scale or span than US dollars for one item or night."""
    return bool(_HEADING_WORDS.fullmatch(heading.lower()))


def read_budget(cell: str) -> Decimal:
    """The US dollars in a cell. Raises ValueError."""
    number = re.sub(r"(?i)^(?:US ?\$|\$|USD)|(?:\$|USD|dollars?)$", "", cell).strip()
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", number):  # money has two decimals, so this point may group thousands
        raise ValueError(f"{cell!r} is ambiguous; write {number.replace('.', '')} or {number[:-1]}")
    if re.search(r"[€£¥₹]|^[A-Z]{3} ?\d|\d ?[A-Z]{3}$", number):
        raise ValueError(f"{cell!r} is not an amount of US dollars")
    if (budget := read_number(number)) <= 0:
        raise ValueError(f"{cell!r} is not above zero; leave it empty for no budget")
    return budget
