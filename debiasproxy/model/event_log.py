"""The lines of the event log, and the body of POST /v1/outcome. docs/ab.md describes them."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Annotated, Any, Final, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

from debiasproxy.model.price import Unit

VERSION: Final = 1

Currency = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^\s*[A-Za-z]{3}\s*$", to_upper=True)]
MeasureName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=64)]
# The bound keeps sums of squares finite in a report.
Measure = Annotated[float, Field(allow_inf_nan=False, ge=-1e15, le=1e15)]
LoggedAmount = Annotated[Decimal, Field(ge=0, le=10**15)]
NonNegative = Annotated[Measure, Field(ge=0)]


def _links(value: Any) -> Any:
    return [] if value is None else [value] if isinstance(value, str) else value


class Outcome(BaseModel):
    """What an agent finally chose."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    chosen: Annotated[list[str], BeforeValidator(_links), Field(max_length=100)]
    """Masked or real links: one, several or none."""
    session: str = ""
    price: Annotated[LoggedAmount, Field(max_digits=40)] | None = None
    """What was paid in all, if the application knows."""
    currency: Currency | None = None
    measures: dict[MeasureName, Measure] = Field(default_factory=dict, max_length=32)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, body: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in body.items() if value is not None or name == "chosen"}


class Recorded(BaseModel):
    """The answer of POST /v1/outcome."""

    picks: int
    unresolved: list[str] = Field(default_factory=list)
    """Masked links that the store does not know. Each is recorded as a pick that was never shown."""


class LoggedPrice(BaseModel):
    amount: LoggedAmount
    currency: str | None = None
    """An ISO 4217 code, or else the mark as written."""
    unit: Unit = "item"
    looked_up: bool = False
    """It is not from the search's response, and so only an arm that fills in prices could have found it."""


class LoggedPage(BaseModel):
    """A page as the event log names it, without its URL."""

    source: str
    """The registered domain. Empty for a masked link that the store does not know."""
    page: str
    """A hash of the canonical URL. It ties a pick to a hit, without the path that would tell what was searched for."""


class LoggedHit(LoggedPage):
    """A hit that a search showed to the agent."""

    rank: int = Field(ge=1, le=10**9)
    """From 1, as the agent saw it."""
    price: LoggedPrice | None = None


class LoggedEvent(BaseModel):
    """The fields that every line of the event log has."""

    version: Literal[1] = VERSION
    time: datetime = Field(default_factory=lambda: datetime.now(UTC))
    session: str = ""


class SearchEvent(LoggedEvent):
    event: Literal["search"] = "search"
    profile: str
    """The one that the caller asked for."""
    arm: str
    """The one that was applied. They differ only under a split."""
    weights: dict[str, NonNegative] | None = None
    provider: str
    rules: str
    """Changes whenever a rule does."""
    failed: bool = False
    ms: NonNegative
    upstream_ms: NonNegative
    query: str | None = None
    hits: list[LoggedHit] = Field(default_factory=list)


class OutcomeEvent(LoggedEvent):
    event: Literal["outcome"] = "outcome"
    picks: list[LoggedPage] = Field(default_factory=list)
    price: LoggedAmount | None = None
    currency: str | None = None
    measures: dict[str, Measure] = Field(default_factory=dict)
