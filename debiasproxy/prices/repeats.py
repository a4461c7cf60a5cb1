"""Finds the sentences of a text that say nothing but what its price line says."""

import re
from collections.abc import Iterator

from debiasproxy.model.price import Price
from debiasproxy.prices.amounts import find_amounts
from debiasproxy.prices.charges import has_currency
from debiasproxy.prices.phrases import fold
from debiasproxy.prices.statements import vocabulary
from debiasproxy.rules import RuleBook

_MAX_SNIPPET = 3000
_OPENING = re.compile(r"(?:^|(?<=[\n。])|(?<=[.!?;|·•] ))(?:([^\W\d][^\d\n.!?;|·•:：]{0,25}?) ?[:：]?\s?)?$")
_CLOSING = re.compile(r"([^\n.!;|·•。]{0,25}?)(?:[.!。](?:\s+|$)| ?[;|·•] |\n+|$)")


def bare_statements(text: str, price: Price, rules: RuleBook) -> Iterator[tuple[int, int]]:
    """The spans of sentences such as "Price: $31." or "From €80 per night.", for a line that gives `price`."""
    amounts, cues = find_amounts(text[:_MAX_SNIPPET]), vocabulary(rules).cues
    labels = cues["current"] - cues["from"] | (cues["from"] - cues["current"] if price.is_from else set())
    units = {"", *(() if price.unit == "item" else cues[price.unit])}
    in_line = price.amount, price.before_fees
    for index, amount in enumerate(amounts):
        if amount.value not in in_line or amount.high != price.high or not has_currency(amount, price):
            continue
        opening = _OPENING.search(text, max(amount.start - 30, 0), amount.start)
        doubled = amounts[index + 1 : index + 2]  # shops write a price twice, once for screen readers
        end = doubled[0].end if doubled and doubled[0].start == amount.end else amount.end
        closing = _CLOSING.match(text, end)
        if not opening or not closing or fold(closing[1]).strip() not in units:
            continue
        # Among other amounts, one without a label may belong to the words above it.
        is_alone = not opening.start() or all(each.value == amount.value for each in amounts)
        if fold(opening[1]) in labels if opening[1] else is_alone:
            yield opening.start(), closing.end()
