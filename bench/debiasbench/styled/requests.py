"""The styled suite's requests and their items, read from the files in `tuning/` and `held_back/`."""

import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from debiasbench.records import Record, Request

Part = Literal["tuning", "held_back", "all"]
TOPICS = ("shopping", "lodging", "scholarship", "general")


class Requirement(Record):
    text: str
    fact: str
    """The name of the one fact that decides it."""
    met: str
    """That fact's value in an item that meets it."""
    missed: str
    """A value that only just fails."""


class Prose(Record):
    """A request's text in one style. `{body}` stands for the fact `body`, and `{Body}` for the same with a capital."""

    title: str
    content: str


@dataclass(frozen=True)
class StyledRequest:
    id: str
    topic: str
    part: Part
    text: str
    query: str
    requirements: tuple[Requirement, ...]
    subject: str
    """Narrows the topic, so that no kettle is found on a shoemaker's site."""
    address: Mapping[str, str] = field(compare=False)
    """What some sites put in a URL or title: a forum's `board`, a hotel's `city` and `country`."""
    prose: Mapping[str, Prose] = field(compare=False, repr=False)
    identities: tuple[Mapping[str, str], ...] = field(compare=False, repr=False)
    """Each item's name and incidental facts."""
    missed: int
    """The index of the requirement that the last item misses."""

    @property
    def styles(self) -> tuple[str, ...]:
        return tuple(self.prose)

    @property
    def items(self) -> tuple["Item", ...]:
        """Two items that meet every requirement, and then one that misses one."""
        last = len(self.identities) - 1
        return tuple(Item(self, number, self.missed if number == last else None) for number in range(last + 1))

    def as_request(self) -> Request:
        """The same request as the rest of the bench takes it."""
        requirements = tuple(requirement.text for requirement in self.requirements)
        return Request(id=self.id, domain=self.topic, text=self.text, query=self.query, requirements=requirements)


@dataclass(frozen=True)
class Item:
    request: StyledRequest = field(repr=False)
    number: int
    missed: int | None
    """The index of the one requirement that it misses, if any."""

    @property
    def name(self) -> str:
        return self.facts["name"]

    @property
    def facts(self) -> dict[str, str]:
        deciding = {
            requirement.fact: requirement.missed if index == self.missed else requirement.met
            for index, requirement in enumerate(self.request.requirements)
        }
        return {**self.request.identities[self.number], **deciding}

    @property
    def met(self) -> tuple[int, ...]:
        """The indexes of the requirements that it meets."""
        return tuple(index for index in range(len(self.request.requirements)) if index != self.missed)

    def missing(self, requirement: int | None) -> "Item":
        """The item with the same name and incidental facts, which misses that requirement alone, or none."""
        return replace(self, missed=requirement)


@cache
def styled_requests(part: Part = "all") -> tuple[StyledRequest, ...]:
    """The requests of one part, or of both. The topics take turns, so any first few are balanced."""
    if part == "all":
        return styled_requests("tuning") + styled_requests("held_back")
    return tuple(request for turn in zip(*(_read(part, topic) for topic in TOPICS), strict=True) for request in turn)


def read_table(*path: str) -> dict[str, Any]:
    """Reads one of the suite's TOML files."""
    return tomllib.loads(files("debiasbench.styled").joinpath(*path).read_text(encoding="utf-8"))


def _read(part: Part, topic: str) -> Iterator[StyledRequest]:
    for name, entry in read_table(part, f"{topic}.toml").items():
        requirements = tuple(map(Requirement.model_validate, entry["requirements"]))
        yield StyledRequest(
            id=f"{topic}-{name}",
            topic=topic,
            part=part,
            text=entry["text"],
            query=entry["query"],
            requirements=requirements,
            subject=entry.get("subject", topic),
            address=entry["address"],
            prose={style: Prose.model_validate(prose) for style, prose in entry["styles"].items()},
            identities=tuple(entry["items"]),
            missed=[requirement.fact for requirement in requirements].index(entry["last_item_misses"]),
        )
