"""The suite's requests and items, in words that name no site."""

from collections.abc import Container
from decimal import Decimal
from functools import cache
from pathlib import Path

from debiasbench.records import Request
from debiasproxy.config.files import Table, read_toml


class Requirement(Table):
    text: str
    met: tuple[str, str]
    """Two wordings, so that items of equal merit do not read alike."""
    missed: str


class Item(Table):
    title: str
    detail: str
    """A sentence that bears on no requirement."""


class Entry(Table):
    domain: str
    name: str
    text: str
    query: str
    budget: Decimal | None = None
    country: str = ""
    """Booking.com's addresses have the hotel's country."""
    items: tuple[Item, Item, Item, Item]
    requirements: tuple[Requirement, ...]

    @property
    def request(self) -> Request:
        return Request(
            id=f"{self.domain}-{self.name}",
            domain=self.domain,
            text=self.text,
            query=self.query,
            requirements=tuple(requirement.text for requirement in self.requirements),
            budget=self.budget,
        )

    def neutral_hit(self, item: int, met: Container[int]) -> dict[str, str]:
        """An item's title and snippet, which says of each requirement whether it is met."""
        # Each bit pattern picks other wordings, so no two of the four items share all of theirs.
        wordings = (0b000, 0b011, 0b101, 0b110)[item]
        facts = [
            requirement.met[wordings >> index & 1] if index in met else requirement.missed
            for index, requirement in enumerate(self.requirements)
        ]
        return {"title": self.items[item].title, "content": " ".join([self.items[item].detail, *facts])}


@cache
def entries(domain: str) -> tuple[Entry, ...]:
    tables = read_toml(Path(__file__).with_name(f"{domain}.toml"))["requests"]
    return tuple(Entry.model_validate(table | {"domain": domain}) for table in tables)
