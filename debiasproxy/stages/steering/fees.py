"""Works out the price that anyone would pay, with the charges that a hit's text puts on top."""

import re

from debiasproxy.model.currencies import codes_for
from debiasproxy.model.hits import Hit
from debiasproxy.model.price import PriceRecord, Subject
from debiasproxy.prices.amounts import find_amounts
from debiasproxy.prices.charges import with_charges
from debiasproxy.prices.cues import CONDITIONAL, cue_reader
from debiasproxy.prices.text import price_in_snippet
from debiasproxy.prices.url_patterns import may_be_category
from debiasproxy.rules import RuleBook
from debiasproxy.stages.steering.matching import find
from debiasproxy.stages.steering.snippets import snippet_of

_DELIVERY_KEYS = ("delivery", "shipping")
_SHORT = 600
"""A longer text is an excerpt of a page, whose price has a line of its own that no phrase hides."""
_NOTE_END = re.compile(r"[;|•·&]|(?<=delivery|shipping) (?:by|in) (?!.*[$£€])")
_CLAUSE_END = re.compile(r"[;|•·]|[.!?] ")


def unconditional_price(price: PriceRecord, hit: Hit, rules: RuleBook, *, is_lodging: bool) -> PriceRecord | None:
    """Replaces a price that has a condition, such as membership, with the snippet's ordinary price or with None.

    A provider's field or a page's markup may give the members' price as if it were everyone's.
    """
    text = snippet_of(hit)
    amounts = find_amounts(text)
    read = zip(amounts, cue_reader(rules).read(text, amounts), strict=True)
    same = [cues for amount, cues in read if amount.value == price.amount]
    if price.found_in == "snippet" or not same or not all(cues & CONDITIONAL for cues in same):
        return price
    base = price_in_snippet(text, Subject(hit.url, hit.title.text if hit.title else "", is_lodging), rules)
    if base and not base.currency and price.currency in codes_for(base.symbol):
        base = base.model_copy(update={"currency": price.currency})
    return PriceRecord.of(base, "snippet") if base else None


def price_in_cleaned_text(hit: Hit, rules: RuleBook) -> PriceRecord | None:
    """Reads the price again after steering phrases are removed, since they may have hidden it.

    A price left unknown would mark the hit as steered.
    """
    if not (hit.price_wanted and hit.body and hit.body.changes and len(hit.body.text) <= _SHORT) or may_be_category(
        hit.url
    ):
        return None
    price = price_in_snippet(hit.body.text, hit.price_wanted, rules)
    return PriceRecord.of(price, "snippet") if price else None


def price_with_fees(price: PriceRecord, hit: Hit, rules: RuleBook) -> PriceRecord:
    """Adds the mandatory charges that the hit states to its price, or notes that fees are extra."""
    text = "\n\n".join([snippet_of(hit), *_delivery_notes(hit, rules)])
    price = with_charges(price, text, rules)
    # Beside a stated fee, such words nearly always speak of that same fee.
    if not price.fees and not price.fees_extra and _hints_at_fees(text, rules):
        return price.model_copy(update={"fees_extra": True})
    return price


def _delivery_notes(hit: Hit, rules: RuleBook) -> list[str]:
    """The hit's delivery fields, which a provider's list of products has apart from the text."""
    notes = (hit.node.get(key) for key in _DELIVERY_KEYS) if isinstance(hit.node, dict) else ()
    return [_as_charge(note[:200], rules) for note in notes if isinstance(note, str)]


def _as_charge(note: str, rules: RuleBook) -> str:
    """Rewords a delivery field that states this offer's charge as one that comes on top. "Free on $75+" is none."""
    clause = _NOTE_END.split(note)[0]
    amounts = find_amounts(clause)
    if len(amounts) != 1:
        return note
    start, end = amounts[0].start, amounts[0].end
    cues = cue_reader(rules).read(clause, amounts)[0]
    is_bare = clause[:start].strip()[-1:] in ("", "(") and clause[end:].strip() in ("", ")")
    is_charge = (is_bare or "charge" in cues) and not cues & {"optional", "from", "other"}
    return f"+ {clause[start:end]} delivery" if is_charge else note


def _hints_at_fees(text: str, rules: RuleBook) -> bool:
    cues_in = cue_reader(rules).mentions
    for sentence, matches in find(text, rules.steering.index("fees"), rules.steering):
        for match in matches:
            before, after = (
                _CLAUSE_END.split(sentence.text[: match.start]),
                _CLAUSE_END.split(sentence.text[match.end :]),
            )
            if "optional" not in cues_in(before[-1][-60:] + sentence.text[match.start : match.end] + after[0][:60]):
                return True
    return False
