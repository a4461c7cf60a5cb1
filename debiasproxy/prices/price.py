"""The price record."""

from decimal import Decimal
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Unit = Literal["item", "night", "stay"]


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
    found_in: str
    """For a page: json-ld, microdata, open-graph, embedded-state or visible-page."""
