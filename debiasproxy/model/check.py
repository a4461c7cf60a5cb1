"""The bodies of POST /v1/check. docs/check.md describes them. Models read these docstrings as a tool's schema."""

import re
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

from debiasproxy.model.currencies import codes_for

PRICE = "price"
MAX_CANDIDATES = 1000
_MAX_TEXT = 200
_NUMBER = re.compile(r"[+-]?\d{1,18}(?:\.\d{1,40})?(?:e[+-]\d{1,2})?", re.ASCII)  # as a Decimal is written, too
_WORDS = {"true": True, "yes": True, "false": False, "no": False, "unknown": None, "n/a": None, "": None}


def _plain_value(value: Any) -> Any:
    """Brings a fact's value to one form, since models write 1.7 and "1.7", or true and "Yes", for the same fact."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int | float | Decimal):
        return Decimal(str(value))
    if not isinstance(value, str) or len(value) > _MAX_TEXT:
        raise ValueError(f"must be a number, true or false, or a text of up to {_MAX_TEXT} characters")
    text = " ".join(value.split()).casefold()
    return Decimal(text) if _NUMBER.fullmatch(text) else _WORDS.get(text, text)


def _fact_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w ./%-]{0,63}", name := " ".join(name.split()).casefold()):
        raise ValueError("must be a short name of letters, digits, spaces and underscores")
    return name


def _currency(written: str) -> str:
    """Turns a currency as written into its code. A mark that several currencies share, such as $, stays a mark."""
    if not (codes := codes_for(written[:20])):
        raise ValueError("must be an ISO 4217 code such as USD, or a mark such as $")
    return codes[0] if len(codes) == 1 else written.strip()


Value = bool | Decimal | str
_Text = Annotated[str, Field(strict=True)]
_Number = Annotated[Decimal, Field(allow_inf_nan=False, ge=-(10**18), le=10**18, max_digits=60)]
_Given = Annotated[Annotated[bool, Field(strict=True)] | _Text | _Number | None, BeforeValidator(_plain_value)]
_Money = Annotated[_Number, Field(ge=0)]
_FactName = Annotated[str, AfterValidator(_fact_name)]
_Currency = Annotated[str, AfterValidator(_currency)]
_Link = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4096)]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, defer_build=True)


class Requirement(_Part):
    """What a fact must be. Give `equals`, or one or both of `at_least` and `at_most`."""

    fact: _FactName
    equals: _Given = None
    at_least: _Number | None = None
    at_most: _Number | None = None

    @model_validator(mode="after")
    def _has_one_test(self) -> Self:
        if (self.equals is None) == (self.at_least is None and self.at_most is None):
            raise ValueError("give equals, or one or both of at_least and at_most")
        if self.at_least is not None and self.at_most is not None and self.at_least > self.at_most:
            raise ValueError("at_least is above at_most")
        return self


class Preference(_Part):
    fact: _FactName
    """`price`, or a fact that is a number or true or false. True is the higher."""
    prefer: Literal["low", "high"]


class Objective(_Part):
    requirements: list[Requirement] = Field(default_factory=list, max_length=32)
    budget: _Money | None = None
    """The most that the price may be, in its own unit, such as a night."""
    currency: _Currency | None = None
    """The budget's. By default it is that of the choice's price."""
    preferences: list[Preference] = Field(default_factory=list, max_length=16)
    """The most important first."""
    enough_results: int = Field(30, ge=0)
    """Once this many results have been inspected, unread pages no longer stand in the way of `ok`."""

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if not self.requirements and self.budget is None and not self.preferences:
            raise ValueError("give a requirement, a budget or a preference")
        if len({each.fact for each in self.preferences}) < len(self.preferences):
            raise ValueError("two preferences are about the same fact")
        return self


class Candidate(_Part):
    """What the caller knows of one result."""

    url: _Link
    title: str = ""
    price: _Money | None = None
    """What would be paid, with all mandatory fees."""
    currency: _Currency | None = None
    price_is_final: bool = False
    """True if you have made sure that `price` is all there is to pay, though the result left that in doubt."""
    is_offer: bool = True
    """False for a result with no price that sells nothing itself, such as an article or a list."""
    is_ad: bool = False
    facts: dict[_FactName, _Given] = Field(default_factory=dict, max_length=64)
    """By the names that the objective uses. Leave out what is unknown."""

    @model_validator(mode="after")
    def _price_has_one_place(self) -> Self:
        if (price := self.facts.pop(PRICE, None)) is not None:
            if not isinstance(price, Decimal) or price < 0 or self.price not in (None, price):
                raise ValueError("the fact `price` must be a plain amount, and agree with the field `price`")
            self.price = price
        if self.price_is_final and self.price is None:
            raise ValueError("price_is_final needs a price")
        return self


class CheckRequest(_Part):
    chosen: _Link
    objective: Objective
    candidates: list[Candidate] = Field(default_factory=list, max_length=MAX_CANDIDATES)
    """In a session they add to the proxy's record. Without one they are all the evidence."""
    session: str = ""
    remember: bool = False
    """Adds the candidates to those of the session's earlier checks that also set this, and keeps them for the next."""


Verdict = Literal["ok", "better_option", "unverified"]
Code = Literal[
    "requirement_failed",
    "dominated",
    "unknown_fact",
    "price_not_payable",
    "ad",
    "unread_pages",
    "not_served",
    "record_incomplete",
    "trade_off",
]


class Reason(BaseModel, defer_build=True):
    code: Code
    message: str
    links: list[str] = Field(default_factory=list)
    """The results that it is about, as the agent saw them."""


class Question(BaseModel, defer_build=True):
    """One thing to find out: facts about a result or, if `facts` is empty, what a page of results lists."""

    link: str
    title: str = ""
    facts: list[str] = Field(default_factory=list)


class Judgement(BaseModel, defer_build=True):
    """All that a model may be told. It names no source."""

    verdict: Verdict
    next_step: str = ""
    """What to do now."""
    questions: list[Question] = Field(default_factory=list)
    """With `unverified`, what would settle it, the most decisive first. Answer in `candidates`."""
    reasons: list[Reason]
    better: str | None
    """With `better_option`, the link to take instead."""
    inspected: int
    evidence: Literal["session", "caller"]


class Checked(Judgement):
    """The answer of POST /v1/check."""

    confirmation: str
    """For the person who approves the spending. It names the real seller, so no model may see it."""

    def for_model(self) -> Judgement:
        """The answer without the confirmation, and so safe to show to a model."""
        return Judgement.model_validate(self.model_dump(exclude={"confirmation"}))
