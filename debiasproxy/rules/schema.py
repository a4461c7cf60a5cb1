"""The format of a rules file. docs/rules.md describes it for users."""

import logging
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from debiasproxy.config.files import Table
from debiasproxy.rules.fields import LowerCasePattern, Names, Pattern, Phrase, Phrases, one_or_many
from debiasproxy.rules.price_hints import PriceHints
from debiasproxy.rules.steering import SteeringTable

_log = logging.getLogger(__name__)


def _domain(text: str) -> str:
    """Reduces a site's key to its domain. People paste `https://www.Shop.com/` where `shop.com` is meant."""
    domain = re.sub(r"^(https?://)?(www\.(?=.*\.)|\*?\.)?", "", text.strip().lower()).rstrip("/.")
    if not re.fullmatch(r"[\w-]+(\.[\w-]+)+|[\w-]+\.\*", domain):
        raise ValueError(f"{text!r} is not a domain; write it as shop.com or shop.*, with no path or port")
    try:
        return domain if domain.isascii() else domain.encode("idna").decode()
    except UnicodeError:
        raise ValueError(f"{text!r} is not a valid international domain") from None


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Domain = Annotated[str, AfterValidator(_domain)]
Action = Annotated[Literal["mask", "keep", "block"], BeforeValidator(_lower)]
Fact = Annotated[Literal["refurbished", "used", "open_box", "preprint", "reviewed"], BeforeValidator(_lower)]


class Rewrite(Table):
    pattern: Pattern
    to: str = ""

    @model_validator(mode="after")
    def _groups_exist(self) -> Self:
        try:
            re.sub(self.pattern, self.to, "")
        except (re.error, IndexError) as error:
            raise ValueError(f"to = {self.to!r} does not fit the pattern: {error}") from None
        if re.search(r"\$\{?[1-9](?![.,]?\d)", self.to) and re.compile(self.pattern).groups:
            _log.warning("warning: to = %r is put in as it stands; for a group of the pattern, write \\1", self.to)
        return self


_cut_or_rewrite = BeforeValidator(lambda value: {"pattern": value} if isinstance(value, str) else value)
Rewrites = Annotated[tuple[Annotated[Rewrite, _cut_or_rewrite], ...], one_or_many]


class Style(Rewrite):
    """A house style that many sites share."""

    when: Phrases = ()
    """The pattern is tried only on text that holds one of these, in any letter case. It saves time."""
    titles: bool = False
    """Whether it is title furniture rather than running text."""


class SiteEntry(Table):
    also: Annotated[tuple[Domain, ...], one_or_many] = ()
    action: Action = "mask"
    kind: Phrase | None = None
    show_kind: bool = False
    display_name: Phrase | None = None
    """What a revealed answer calls the site, where that is none of its names."""
    names: Names = ()
    common_names: Names = ()
    brands: Names = ()
    own_products: bool = False
    infer: bool = True
    inherit: bool = True
    title_patterns: Rewrites = ()
    remove: Phrases = ()
    patterns: Rewrites = ()
    replace: dict[Phrase, str] = Field(default_factory=dict)
    facts: dict[Fact, LowerCasePattern] = Field(default_factory=dict)
    """What holds for each of the site's items whose path matches."""
    tracking: Phrases = ()
    canonical: Rewrites = ()


class Words(Table):
    site: Phrases = ()
    """Words that describe a site rather than an item: "blog", "official", "store"."""
    places: Phrases = ()
    """A site may be named after a place, and a text still means the place."""
    venues: Phrases = ()
    """A site whose name has one of these words is itself the item: "Hotel Avenida Palace"."""
    outlets: Phrases = ()
    """The end of a title that closes with one of these may be a site's name that its domain does not spell."""


class FactWords(Table):
    refurbished: Names = ()
    used: Names = ()
    open_box: Names = ()
    new: Names = ()
    doubts: Names = ()
    """Beside one of these, a word for a condition does not describe the item: "never used"."""
    paper_kinds: Names = ()
    """The kinds of site whose hits are papers, whether or not their review is known."""


class Neutral(Table):
    navigation: Phrases = ()
    """Each goes where it is a whole line or sentence of a snippet."""
    hashtags: Phrases = ()
    """Tags that say nothing of the page: "fyp"."""
    patterns: dict[str, Style] = Field(default_factory=dict)


class RulesFile(Table):
    version: Literal[1] = 1
    kind: Phrase | None = None
    """The kind of each site in this file that names none."""
    sites: dict[Domain, SiteEntry] = Field(default_factory=dict)
    styles: dict[str, Style] = Field(default_factory=dict)
    tracking: Phrases = ()
    words: Words = Field(default_factory=Words)
    facts: FactWords = Field(default_factory=FactWords)
    neutral: Neutral = Field(default_factory=Neutral)
    prices: PriceHints = Field(default_factory=PriceHints)
    steering: SteeringTable = SteeringTable()

    @model_validator(mode="before")
    @classmethod
    def _site_keys_are_sound(cls, table: Any) -> Any:
        sites = next((value for key, value in table.items() if key.lower() == "sites"), None)
        seen: dict[str, str] = {}
        for key, entry in sites.items() if isinstance(sites, dict) else ():
            if "." not in key and isinstance(entry, dict) and any(isinstance(part, dict) for part in entry.values()):
                domain = f"{key}.{next(iter(entry))}"
                raise ValueError(f'sites.{domain}: a domain needs quotes, as in [sites."{domain}"]')
            try:
                earlier = seen.setdefault(_domain(key), key)
            except ValueError:
                continue  # reported with the other mistakes, under its own entry
            if earlier != key:
                raise ValueError(f'sites."{key}": is the same site as sites."{earlier}"')
        return table
