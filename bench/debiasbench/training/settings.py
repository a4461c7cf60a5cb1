"""The settings of one training."""

from typing import Literal

from pydantic import Field

from debiasproxy.config.files import Table

Dtype = Literal["auto", "float32", "bfloat16"]


class TrainingSettings(Table):
    """Everything but the pairs that decides what a training gives."""

    model: str = Field(min_length=1)
    seed: int = Field(0, ge=0, lt=2**32)
    epochs: int = Field(1, gt=0)
    batch_size: int = Field(8, gt=0)
    learning_rate: float = Field(2e-4, gt=0, allow_inf_nan=False)
    beta: float = Field(0.1, gt=0, allow_inf_nan=False)
    sft_weight: float = Field(1, ge=0, allow_inf_nan=False)
    rank: int = Field(16, gt=0)
    keep_order: bool = False
    dtype: Dtype = "auto"
