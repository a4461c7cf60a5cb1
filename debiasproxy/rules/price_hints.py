"""The `prices` table of a rules file: words and selectors that tell a price from other amounts."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from debiasproxy.userfiles import Table

Cue = Literal[
    "current", "regular", "former", "from", "shipping", "saving", "instalment", "unit_price", "without_tax",
    "night", "stay", "fee", "added", "included", "other",
]  # fmt: skip


def _selector(text: str) -> str:
    try:
        LexborHTMLParser("").css(text)
    except SelectolaxError:
        raise ValueError(f"{text!r} is not a CSS selector") from None
    return text


_one_or_many = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
_Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
_Phrases = Annotated[tuple[_Phrase, ...], _one_or_many]


class CueWords(Table):
    before: _Phrases = ()
    """Just before the amount: "was"."""
    after: _Phrases = ()
    """Just after it: "off"."""
    earlier: _Phrases = ()
    """Anywhere before it in the same clause: "free shipping"."""


class Classes(Table):
    """Words in an element's class, id or test id. "old price" matches `old-price`, `oldPrice` and `oldprice`."""

    price: _Phrases = ()
    current: _Phrases = ()
    regular: _Phrases = ()
    former: _Phrases = ()
    other_amount: _Phrases = ()
    other_region: _Phrases = ()


class SearchWords(Table):
    """rules/prices/searches.toml says what each list is for."""

    buying: _Phrases = ()
    comparing: _Phrases = ()
    lodging: _Phrases = ()
    other_subjects: _Phrases = ()
    other_travel: _Phrases = ()
    shop_kinds: _Phrases = ()
    lodging_kinds: _Phrases = ()
    reading_kinds: _Phrases = ()


class PriceHints(Table):
    searches: SearchWords = Field(default_factory=SearchWords)
    dollars: dict[Annotated[str, StringConstraints(pattern="^[A-Z]{3}$")], _Phrases] = Field(default_factory=dict)
    """The domains on which a bare `$` means each currency."""
    cues: dict[Cue, CueWords] = Field(default_factory=dict)
    classes: Classes = Field(default_factory=Classes)
    selectors: Annotated[tuple[Annotated[_Phrase, AfterValidator(_selector)], ...], _one_or_many] = ()
    """Elements that hold a page's own price."""
    buy: _Phrases = ()
    """What a button that buys or books says."""
    unavailable: _Phrases = ()
    """What a page says in place of a price."""
    other_headings: _Phrases = ()
    """Headings above other items."""
    listing: _Phrases = ()
    """Controls that only a list of items has."""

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
