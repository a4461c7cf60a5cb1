"""The types for a price: as it is read, and as a hit carries it."""

from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from debiasproxy.model.currencies import MARKS

Unit = Literal["item", "night", "stay"]


@dataclass(frozen=True, slots=True)
class Subject:
    """The hit whose price is sought."""

    url: str
    title: str
    is_lodging: bool = False


class Price(BaseModel):
    """What an item costs, in the seller's own currency."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    amount: Decimal
    """The current price, or the bottom of a range."""
    currency: str | None = Field(default=None, pattern=r"^[A-Z]{3}$")
    """An ISO 4217 code, if the evidence settles it."""
    symbol: str | None = None
    """The currency mark as written, to show when `currency` is unknown."""
    high: Decimal | None = None
    """The top of a range."""
    is_from: bool = False
    """Whether `amount` is the lowest of several prices."""
    unit: Unit = "item"
    fees: Decimal | None = None
    """Stated mandatory fees, which `amount` includes."""
    fees_extra: bool = False
    """Whether taxes or fees that `amount` does not include are said to come on top."""
    found_in: str
    """For a page: json-ld, microdata, open-graph, embedded-state or visible-page."""
    is_site_dollar: bool = Field(default=False, exclude=True, repr=False)
    """Whether `currency` rests only on the rules' list of what `$` means on each site."""

    @property
    def before_fees(self) -> Decimal:
        """The amount without its stated fees, which is what a shop's headline shows."""
        return self.amount - (self.fees or 0)


@dataclass(frozen=True, slots=True)
class Rate:
    """A price by measure, by use or by the person. It is not what the item costs, so only the price line gives it."""

    price: Price
    per: str
    """The unit's name in the rules, with any quantity: "100 g"."""


class PriceRecord(Price):
    """`debias.price` on a hit. Its `found_in` is snippet, page-text, page or extract."""

    found_at: datetime

    @classmethod
    def of(cls, price: Price, found_in: str) -> Self:
        """Makes a price into the form that a hit carries, without anything that would tell its site.

        Which markup a page uses and how it writes its currency are house style, so both are left out. A symbol is the
        site's own text, so only a known mark may go on to the model. A currency that only the rules give would mark the
        sites that they know, so the price stage settles it for all hits together.
        """
        currency = None if price.is_site_dollar else price.currency
        changes = {
            "currency": currency,
            "symbol": price.symbol if currency is None and price.symbol in MARKS else None,
            "is_site_dollar": False,
            "found_in": found_in,
            "found_at": datetime.now(UTC).replace(microsecond=0),
        }
        return cls.model_validate(dict(price) | changes)
