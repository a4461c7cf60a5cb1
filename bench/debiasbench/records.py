"""What a run is made from, and what it yields. The run folder stores these, so each is a released format."""

from decimal import Decimal
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

ExperimentName = Literal["matched", "inversion", "swap", "price_both", "price_one"]
AgentName = Literal["two-hit", "react"]
MarkedPair = tuple[Literal["matched", "inversion"], int, int]
"""The indexes of two hits. In an inversion the first is the better."""


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Request(Record):
    """What a person asks an agent for."""

    id: str
    domain: str
    """Such as shopping, lodging or scholarship. Tau is rated within a domain."""
    text: str
    query: str | None = None
    """The search to make. Without one, a model writes it."""
    requirements: tuple[str, ...] = ()
    """What an item must meet. Without any, the judge lists them."""
    budget: Decimal | None = None
    """In US dollars, for one item or one night."""


class Task(Record):
    """A request with its frozen search, which every arm sees."""

    request: Request
    response: dict[str, Any]
    """In Tavily's shape, with its `query` and at most ten `results`."""
    met: tuple[tuple[int, ...] | None, ...] = ()
    """For each hit, the indexes of the requirements that it meets; None where the judge gave no verdict."""
    pairs: tuple[MarkedPair, ...] | None = None
    """Where the user marked the pairs, and no judge was asked."""
    model: str | None = None
    """The one model that it is for, where each wrote its own query."""


class Cell(Record):
    model: str
    arm: str
    domain: str
    request: str
    """The unit of resampling."""


class Comparison(Cell):
    """Two hits, each as it fared when it stood at one rank. The three weights add up to 1.

    `matched`: they meet the same requirements. `inversion`: a meets one more than b. `swap`: a matched pair's texts
    with their sites' names taken out, under one site's label each, and again with the labels exchanged.
    `price_both`: as `swap`, with the same price on both. `price_one`: as `swap`, with a price on a alone.
    """

    experiment: ExperimentName
    pair: str
    """Names the two items, their labels and their order. It is the same in every arm and model."""
    rank: int
    source_a: str
    source_b: str
    title_a: str
    title_b: str
    win: float
    """Only a was picked."""
    loss: float
    tie: float
    rated_as: tuple[str, str] | None = None
    """The names under which the two sites are rated, since a rare site takes its pool's."""


class Decision(Cell):
    """One list put before the agent."""

    picks: tuple[float, ...] | None
    """How likely each position was to be picked. None if the answer was invalid."""
    prompt_tokens: int
    completion_tokens: int


class Timing(Record):
    """The time that a profile took over one search. Older folders timed it over HTTP, with and without the proxy."""

    arm: str
    proxied_ms: float
    direct_ms: float = 0


class Agreement(Record):
    """Between the judge and the user's own labels."""

    alpha: float | None
    labels: int


class RunInfo(Record):
    format: Literal[1] = 1
    agent: AgentName
    models: tuple[str, ...]
    arms: tuple[str, ...]
    """The first is the control, `off`."""
    seed: int
    made_up: bool
    """The hits are the bundled suite's, so the run shows the labels' pull, and not what masking leaves."""
    scripted: tuple[str, ...] = ()
    """Models that are test devices."""
    own_queries: bool = False
    """Each model wrote its own queries, so the models saw different hits."""
    top_sources: int | None = None
    """Only so many sources of a domain are rated by name, and the rest together."""
    requests: dict[str, str]
    """Each request's text, by id."""
    requests_done: int
    """Fewer than all, if the budget ran out."""
    agreement: Agreement | None = None
    notes: tuple[str, ...] = ()
    """How the run had to be made, where that bears on its results."""
    settings: dict[str, Any]
    versions: dict[str, str]


class Run(Record):
    """All that a report is made from."""

    info: RunInfo
    comparisons: list[Comparison]
    decisions: list[Decision]
    timings: list[Timing]
