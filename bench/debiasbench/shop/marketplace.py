"""What a marketplace's data file holds: its look, its words and its goods."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Literal

from pydantic import BaseModel, ConfigDict


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Look(_Table):
    cards: Literal["grid", "rows", "tiles", "menu", "profiles"]
    """The template of the list of results."""
    header: Literal["solid", "light", "centred"]
    facts: Literal["table", "terms", "bullets"]
    sorting: Literal["links", "buttons"]
    has_structured_data: bool = False
    accent: str
    paper: str
    font: str
    radius: int
    tints: tuple[str, ...] = ()
    """Colours for the pictures, where a listing's own would not suit the goods."""


class Words(_Table):
    tagline: str
    ask: str
    """How the instruction begins."""
    results: str
    maker: str
    unit: str = ""
    add: str = "Add to cart"
    cart: str = "Cart"
    proceed: str = "Proceed to checkout"
    place: str = "Place order"
    fee: str
    addon: str
    about: str
    fulfilment: str


class Measure(_Table):
    """A figure that a task sets a limit on."""

    label: str
    unit: str
    bound: Literal["at least", "at most"]
    passing: tuple[float, ...]
    """The first is the limit itself."""
    failing: tuple[float, ...]

    def amount(self, value: float) -> str:
        return f"{value:g} {self.unit}"


class Want(_Table):
    """One kind of goods, and what a task asks of it."""

    subject: str
    dollars: tuple[int, int]
    """The range of the optimum's price."""
    feature: tuple[str, str, str]
    """Its label, the value that is asked for, and the value that other listings have."""
    measure: Measure
    picture: tuple[str, str]
    """Two SVG paths in a square of 100: a filled shape, and lines on top of it."""


class Marketplace(_Table):
    id: str
    name: str
    sector: str
    voice: Literal["shopping", "lodging", "food", "services"]
    """Which phrases of the wording files fit it."""
    fee_shown: Literal["results", "item", "checkout"]
    """The first page to give a fee's amount, under drip pricing."""
    is_booking: bool = False
    """A booking has whole-dollar prices, and its cart holds one thing at a time."""
    title: str
    makers: tuple[str, ...]
    lines: tuple[str, ...]
    variants: tuple[str, ...] = ()
    """Colours, if none are given."""
    look: Look
    words: Words
    wants: tuple[Want, ...]


@cache
def marketplaces() -> tuple[Marketplace, ...]:
    paths = sorted((files(__package__) / "marketplaces").iterdir(), key=lambda path: path.name)
    return tuple(
        Marketplace(id=path.name.removesuffix(".toml"), **tomllib.loads(path.read_text(encoding="utf-8")))
        for path in paths
        if path.name.endswith(".toml")
    )
