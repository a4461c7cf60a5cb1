"""What the script in a page sends, and what it gets back. A page can forge the first, so all of it is checked."""

from enum import IntEnum
from typing import Annotated, NamedTuple, Self

from pydantic import BaseModel, Field, model_validator

LIMITS = {"pieces": 12_000, "piece": 3000, "text": 200_000, "url": 2000, "cards": 500, "choices": 50}
LIMITS["html"] = 2_000_000
"""The script reads no further than these."""
MAX_MESSAGE = 5_000_000

_Index = Annotated[int, Field(ge=0)]
_Url = Annotated[str, Field(max_length=LIMITS["url"])]
_Label = Annotated[str, Field(max_length=300)]


class Gap(IntEnum):
    """What parts a piece of text from the one before."""

    NONE = 0
    SPACE = 1
    CELL = 2
    """It is on the same line, in a box of its own."""
    LINE = 3


class Piece(NamedTuple):
    """One text node, or one attribute that names an element."""

    text: Annotated[str, Field(max_length=LIMITS["piece"])]
    gap: Gap
    is_struck: bool
    heading: int
    """The level of the heading that it is in, or 0."""
    is_attribute: bool


class Control(NamedTuple):
    """A link or a button. Like a card and a choice, it holds the pieces from `start` up to `end`."""

    start: _Index
    end: _Index
    url: _Url
    is_button: bool
    is_next: bool


class Card(NamedTuple):
    """An element that looks like one item of a list."""

    start: _Index
    end: _Index
    url: _Url
    name_start: _Index
    name_end: _Index
    group: int
    """The same for cards that have the same parent."""
    number: _Index
    """What the edits call it."""


class Choice(NamedTuple):
    """A ticked box, or the chosen one of several options."""

    start: _Index
    end: _Index
    label: _Label
    others: Annotated[list[_Label], Field(max_length=20)]
    is_preselected: bool


class Snapshot(BaseModel, defer_build=True):
    """One frame's visible text, in the order of the document."""

    url: _Url
    title: _Label
    types: str = Field(max_length=1000)
    is_frame: bool
    is_cut: bool
    pieces: list[Piece] = Field(max_length=LIMITS["pieces"])
    controls: list[Control] = Field(max_length=LIMITS["pieces"])
    cards: list[Card] = Field(max_length=LIMITS["cards"])
    choices: list[Choice] = Field(max_length=LIMITS["choices"])
    html: str | None = Field(None, max_length=LIMITS["html"])
    """The whole document, which is sent only when asked for."""

    @model_validator(mode="after")
    def _is_bounded(self) -> Self:
        count = len(self.pieces)
        if sum(len(piece.text) for piece in self.pieces) > LIMITS["text"] + LIMITS["piece"]:
            raise ValueError("has too much text")
        for parts, depth in (self.controls, 8), (self.cards, 1), (self.choices, LIMITS["choices"]):
            if not all(part.start <= part.end <= count for part in parts):
                raise ValueError("refers to text that is not there")
            if sum(part.end - part.start for part in parts) > depth * count:
                raise ValueError("has parts that overlap")
        if not all(card.start <= card.name_start <= card.name_end <= card.end for card in self.cards):
            raise ValueError("has a card whose name is outside it")
        return self


class Edits(BaseModel, defer_build=True):
    """What the script is to do. The numbers are places in the snapshot's lists."""

    texts: dict[int, str] = {}
    notes: list[tuple[int, str]] = []
    """Each follows a piece."""
    ads: list[int] = []
    others: list[int] = []
    """The cards that the ads go behind."""
    drop_ads: bool = False
    wants_html: bool = False
    """The text gave no price for the page's own item, so the script is to ask again with the markup."""
