"""The `prices` table of a rules file: words and selectors that tell a price from other amounts."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from debiasproxy.config.files import Table
from debiasproxy.rules.fields import Phrase, Phrases, one_or_many

Cue = Literal[
    "current", "regular", "former", "from", "shipping", "saving", "instalment", "unit_price", "without_tax",
    "night", "stay", "extra", "fee", "added", "included", "other", "charge", "optional", "plus_fees", "all_in",
    "member_price", "subscription", "preselected_add_on", "base", "perk", "link", "framed", "once", "unsure",
]  # fmt: skip


def _selector(text: str) -> str:
    try:
        LexborHTMLParser("").css(text)
    except SelectolaxError:
        raise ValueError(f"{text!r} is not a CSS selector") from None
    return text


class CueWords(Table):
    before: Phrases = ()
    """Just before the amount: "was"."""
    after: Phrases = ()
    """Just after it: "off"."""
    earlier: Phrases = ()
    """Anywhere before it in the same clause: "free shipping"."""
    around: Phrases = ()
    """Anywhere in the part of its sentence that is about it: "members only"."""
    named: Phrases = ()
    """The last word of what it is for, just before it or a few words after: "fee"."""


class Classes(Table):
    """Words in an element's class, id or test id. "old price" matches `old-price`, `oldPrice` and `oldprice`."""

    price: Phrases = ()
    current: Phrases = ()
    regular: Phrases = ()
    former: Phrases = ()
    other_amount: Phrases = ()
    other_region: Phrases = ()


class SearchWords(Table):
    """Words that tell what kind of search a query is. rules/prices/searches.toml says what each list is for."""

    buying: Phrases = ()
    comparing: Phrases = ()
    lodging: Phrases = ()
    other_subjects: Phrases = ()
    other_travel: Phrases = ()
    shop_kinds: Phrases = ()
    lodging_kinds: Phrases = ()
    reading_kinds: Phrases = ()


class Wording(Table):
    """rules/prices/wording.toml says what each list is for."""

    labels: Phrases = ()
    rooms: Phrases = ()
    plain: Phrases = ()
    each: Phrases = ()
    asides: Phrases = ()
    per: Phrases = ()


class PriceHints(Table):
    searches: SearchWords = Field(default_factory=SearchWords)
    dollars: dict[Annotated[str, StringConstraints(pattern="^[A-Z]{3}$")], Phrases] = Field(default_factory=dict)
    """The domains on which a bare `$` means each currency."""
    cues: dict[Cue, CueWords] = Field(default_factory=dict)
    wording: Wording = Field(default_factory=Wording)
    units: dict[Phrase, Phrases] = Field(default_factory=dict)
    """The name of each unit in a price line, and the ways in which pages write it."""
    classes: Classes = Field(default_factory=Classes)
    selectors: Annotated[tuple[Annotated[Phrase, AfterValidator(_selector)], ...], one_or_many] = ()
    """Elements that hold a page's own price."""
    buy: Phrases = ()
    """What a button that buys or books says."""
    unavailable: Phrases = ()
    """What a page says in place of a price."""
    fee_words: Phrases = ()
    """Words that may stand by a charge which everyone pays."""
    other_headings: Phrases = ()
    """Headings above other items."""
    listing: Phrases = ()
    """Controls that only a list of items has."""
    next_page: Phrases = ()
    """What a link or a button that brings more of a list says."""
    totals: Phrases = ()
    subtotals: Phrases = ()
    """What a cart or a checkout calls its sum with every charge, and that of its items alone."""

    @classmethod
    def merged(cls, tables: Iterable[Self]) -> Self:
        """Every list of every table, joined."""
        whole: dict[str, Any] = {}
        for table in tables:
            _extend(whole, table.model_dump())
        return cls.model_validate(whole)


def _extend(whole: dict[str, Any], part: dict[str, Any]) -> None:
    for key, value in part.items():
        if isinstance(value, dict):
            _extend(whole.setdefault(key, {}), value)
        else:
            whole[key] = (*whole.get(key, ()), *value)
