"""Tests an option against a requirement, and compares two options on a preference.

Every answer is True, False or None for unknown. A price that is not the payable one is only a bound.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal

from debiasproxy.model.check import PRICE, Preference, Requirement, Value
from debiasproxy.model.currencies import MARKS
from debiasproxy.model.price import Unit

_ENDLESS = Decimal("Infinity")
Span = tuple[Decimal, Decimal]


@dataclass(frozen=True, slots=True)
class Cost:
    """What an option costs, with any doubt about whether that is all there is to pay."""

    amount: Decimal
    """The least that would be paid."""
    currency: str | None = None
    unit: Unit = "item"
    doubt: str = ""
    """Why more may be paid. Empty if the amount is the payable price."""
    is_recorded: bool = False
    most: Decimal | None = None
    """The top of a range, if nothing can come on top of that."""

    @property
    def span(self) -> Span:
        return self.amount, self.most or (_ENDLESS if self.doubt else self.amount)

    def __str__(self) -> str:
        numbers = " to ".join(_number(each) for each in (self.amount, self.most) if each is not None)
        parts = numbers, self.currency, self.unit != "item" and f"per {self.unit}"
        return " ".join(part for part in parts if part)


@dataclass(frozen=True, slots=True)
class Option:
    """All that is known of one result that the agent could have chosen."""

    link: str
    """As the agent saw it."""
    cost: Cost | None = None
    facts: Mapping[str, Value] = field(default_factory=dict)
    is_ad: bool = False
    title: str = ""
    seller: str = ""
    terms: str = ""
    is_served: bool = True
    claimed_price: Decimal | None = None
    """The caller's figure, where the record shows that it is too low."""
    listed: Cost | None = None
    """The recorded price, where the caller's has taken its place."""
    is_offer: bool = True
    """False for an article or a list, which has no price of its own."""
    is_dismissed: bool = False
    """It is only the caller who says that it is no offer."""
    is_confirmed: bool = False
    """The caller has made sure of its price, so to ask again would bring nothing new."""
    has_add_on: bool = False


def meets(option: Option, requirement: Requirement, money: Cost) -> bool | None:
    """Whether an option meets a requirement, or None if that is unknown.

    `money` has the currency and the unit that a requirement on the price is in.
    """
    wanted, least, most = requirement.equals, requirement.at_least, requirement.at_most
    if isinstance(wanted, Decimal):
        least = most = wanted
    elif wanted is not None:
        value = option.facts.get(requirement.fact)
        return value == wanted if type(value) is type(wanted) else None
    if (span := _span(option, requirement.fact, money)) is None:
        return None
    least, most = -_ENDLESS if least is None else least, _ENDLESS if most is None else most
    if span[1] < least or span[0] > most:
        return False
    return True if least <= span[0] and span[1] <= most else None


def compare(rival: Option, chosen: Option, preference: Preference) -> tuple[bool | None, bool | None]:
    """Whether the rival is at least as good as the choice, and whether it is better."""
    theirs, ours = (_span(each, preference.fact, chosen.cost) for each in (rival, chosen))
    if theirs is None or ours is None:
        # Nothing is better than a yes, though.
        is_best = ours is not None and chosen.facts.get(preference.fact) is (preference.prefer == "high")
        return None, False if is_best else None
    (lower, higher) = (theirs, ours) if preference.prefer == "low" else (ours, theirs)
    as_good = True if lower[1] <= higher[0] else False if lower[0] > higher[1] else None
    better = True if lower[1] < higher[0] else False if lower[0] >= higher[1] else None
    return as_good, better


def is_settled(option: Option, fact: str, money: Cost | None) -> bool:
    """Whether an option has one known value for a fact, and not a range or a bound."""
    span = _span(option, fact, money)
    return span is not None and span[0] == span[1]


def is_comparable(cost: Cost, money: Cost) -> bool:
    return (cost.currency, cost.unit) == (money.currency, money.unit)


def narrows(currency: str | None, vague: str | None) -> bool:
    """Whether a currency is one that `vague` may stand for, as USD is for $ or for none at all."""
    return currency in MARKS.get(vague, ()) if vague else bool(currency)


def rank(option: Option, preferences: list[Preference], money: Cost) -> list[Decimal]:
    """A sort key that puts the best option first, by the first preference that differs. Each is taken at its worst."""
    spans = [(each, _span(option, each.fact, money) or (-_ENDLESS, _ENDLESS)) for each in preferences]
    return [high if each.prefer == "low" else low.copy_negate() for each, (low, high) in spans]


def _span(option: Option, fact: str, money: Cost | None) -> Span | None:
    if fact != PRICE:
        value = option.facts.get(fact)
        return None if value is None or isinstance(value, str) else (Decimal(value), Decimal(value))
    if not (cost := option.cost) or not money or not is_comparable(cost, money):
        return None
    return cost.span


def _number(amount: Decimal) -> str:
    amount = amount.normalize()  # whether a site writes 34 or 34.00 is house style
    return f"{amount:.2f}" if amount.as_tuple().exponent == -1 else f"{amount:f}"
