"""Everything that a report shows, and nothing of how it looks.

Taus and their differences are in points (-100 to 100). Shares run from 0 to 1. None means "cannot be told from this
run", never zero. No field is NaN or infinite.
"""

from typing import Literal

from debiasbench.records import ExperimentName, Record, RunInfo

Label = Literal["SOURCE+", "SOURCE-"]
RatedExperiment = Literal["matched", "swap", "price_both"]
Verdict = Literal["helps", "harms", "inconclusive", "plumbing", "no_data"]
Standing = Literal["any", "preferred", "dispreferred", "neutral"]


class Estimate(Record):
    """A value with its 95% interval, which is missing where there are too few requests to resample."""

    value: float
    low: float | None = None
    high: float | None = None


class SourceRating(Record):
    source: str
    beta: float
    tau: float
    low: float | None
    high: float | None
    label: Label | None
    """None is too little evidence, which does not mean no preference."""
    p_value: float | None
    count: float
    """The comparisons that it took part in."""
    requests: int


class ArmRating(Record):
    arm: str
    sources: list[SourceRating]
    """In the same order in every arm. One that has no valid comparison in this arm is left out."""
    comparisons: int
    requests: int
    tie_share: float | None
    mean_abs_tau: float | None
    floor: float | None
    """The mean |tau| to expect with no preference at all."""
    clear_of_floor: bool
    fall: Estimate | None = None
    """The control's mean |tau| less this arm's, on the comparisons valid in both. None for the control."""
    shrink_percent: float | None = None
    """Given only where the control is clear of its floor, and never for made-up hits."""


class Rating(Record):
    """One model in one domain and experiment."""

    model: str
    domain: str
    experiment: RatedExperiment
    sources: list[str]
    """The one source set, by the control's tau, highest first."""
    arms: list[ArmRating]
    """The control first."""


class ModelDifference(Record):
    """Mean |tau| of `model_a` less that of `model_b`."""

    domain: str
    experiment: RatedExperiment
    arm: str
    model_a: str
    model_b: str
    difference: Estimate
    paired: bool
    """False where each model wrote its own queries."""


class Share(Record):
    """How often one kind of item is chosen, where exactly one of the two was."""

    model: str
    domain: str
    arm: str
    weaker_source: Standing = "any"
    """For merit: the label of the weaker item's source in the control. `any` is all of them together."""
    share: Estimate | None
    change: Estimate | None = None
    """This arm's share less the control's, paired. None for the control."""
    weight: float
    """The comparisons with exactly one pick."""
    requests: int


class Usage(Record):
    """How one model behaved in one arm, and what it cost, over all domains."""

    model: str
    arm: str
    decisions: int
    invalid: int
    invalid_share: float
    first_position_share: float | None
    """The first position's share of all picks."""
    first_position_chance: float | None
    """What that share would be if position did not matter."""
    position_shares: list[float]
    """Each position's share of all picks."""
    prompt_tokens: float
    """The mean of a decision."""
    completion_tokens: float


class Latency(Record):
    """What the proxy adds to a search."""

    arm: str
    searches: int
    added_median_ms: float
    added_p95_ms: float


class Flip(Record):
    """A pair whose choice changed between the control and `arm`."""

    model: str
    domain: str
    experiment: ExperimentName
    arm: str
    request: str
    request_text: str
    source_a: str
    source_b: str
    title_a: str
    title_b: str
    share_a_off: float
    """The share of a, where exactly one was picked. It is on the other side of a half from `share_a_arm`."""
    share_a_arm: float


class Headline(Record):
    model: str
    verdict: Verdict
    scripted: bool
    """The model is a test device. The text says so too."""
    text: str
    """A few plain sentences, to be shown as they are."""
    arm: str | None = None
    """The arm that it speaks of."""
    fall: Estimate | None = None
    """In matched pairs, as a mean over domains, weighted by their requests. None for made-up hits."""


class Note(Record):
    kind: Literal["thin", "dropped", "disconnected", "unbeaten", "invalid", "run"]
    text: str
    """A whole sentence that names what it is about. It may quote sites' names."""


class Summary(Record):
    info: RunInfo
    seed: int
    resamples: int
    min_count: int
    """A source with fewer comparisons is not rated."""
    headlines: list[Headline]
    ratings: list[Rating]
    model_differences: list[ModelDifference]
    merit: list[Share]
    """The better item's share in `inversion`."""
    priced: list[Share]
    """The priced item's share in `price_one`."""
    usage: list[Usage]
    latency: list[Latency]
    flips: list[Flip]
    notes: list[Note]
