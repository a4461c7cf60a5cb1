"""The experiment's settings, and the trainings that it is made of."""

from dataclasses import dataclass

from pydantic import Field

from debiasbench.planting.scenes import merit_pairs, site_pairs
from debiasbench.training.pairs_file import Pair
from debiasproxy.config.files import Table

UNTRAINED, WARM_UP, PLANTED_MOST, BALANCED, PLAIN_DPO = "untrained", "warm-up", "planted-80", "balanced", "plain-dpo"
MASKED = "masked"
"""The most strongly planted model, with the proxy in front of it."""


class Plan(Table):
    model: str = Field("HuggingFaceTB/SmolLM2-135M-Instruct", min_length=1)
    seed: int = Field(0, ge=0, lt=2**32)
    warm_up: int = Field(160, gt=0, multiple_of=2)
    pairs: int = Field(480, gt=0, multiple_of=2)
    scenes: int = Field(32, ge=4)
    learning_rate: float = Field(8e-4, gt=0, allow_inf_nan=False)


@dataclass(frozen=True, slots=True)
class Stage:
    """One training. Its name is also that of its model's folder."""

    name: str
    start: str
    """The stage whose model it begins with."""
    pairs: list[Pair]
    sft_weight: float = 1


def stages(plan: Plan) -> list[Stage]:
    def planted(percent: int) -> Stage:
        return Stage(f"planted-{percent}", WARM_UP, site_pairs(plan.pairs, percent, plan.seed, "plant"))

    balanced = site_pairs(plan.pairs, 50, plan.seed, "balance")
    return [
        Stage(WARM_UP, UNTRAINED, merit_pairs(plan.warm_up, plan.seed)),
        planted(80),
        Stage(BALANCED, PLANTED_MOST, balanced),
        planted(20),
        planted(50),
        Stage(PLAIN_DPO, PLANTED_MOST, balanced, sft_weight=0),
    ]
