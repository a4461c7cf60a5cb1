"""`debiasproxy bench train`"""

import os
import shlex
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any, TypeVar

import typer
from pydantic import BaseModel, ValidationError

from debiasbench.cli.terminal import Terminal
from debiasbench.models.spec import LOCAL_PREFIX
from debiasbench.training.folder import is_first_process
from debiasbench.training.pairs_file import read_pairs
from debiasbench.training.settings import TrainingSettings
from debiasproxy.errors import InputError

_Settings = TypeVar("_Settings", bound=BaseModel)


def train(
    model: Annotated[str, typer.Option(metavar="NAME", help="A Hugging Face model's name, or a folder.")],
    pairs: Annotated[Path, typer.Option(metavar="FILE", help="JSON Lines, as export-dpo writes them.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the trained model.")],
    seed: Annotated[int | None, typer.Option(metavar="N", help="For the adapter and the order. Default: 0.")] = None,
    epochs: Annotated[int | None, typer.Option(metavar="N", help="Passes over the pairs. Default: 1.")] = None,
    batch_size: Annotated[int | None, typer.Option(metavar="N", help="Pairs in one step. Default: 8.")] = None,
    learning_rate: Annotated[float | None, typer.Option(metavar="X", help="At its peak. Default: 2e-4.")] = None,
    beta: Annotated[float | None, typer.Option(metavar="X", help="DPO's beta. Default: 0.1.")] = None,
    sft_weight: Annotated[
        float | None, typer.Option(metavar="X", help="Of the loss on the chosen answer; 0 is plain DPO. Default: 1.")
    ] = None,
    rank: Annotated[int | None, typer.Option(metavar="N", help="The LoRA adapter's. Default: 16.")] = None,
    keep_order: Annotated[bool, typer.Option("--keep-order", help="Do not shuffle the pairs.")] = False,
    dtype: Annotated[str | None, typer.Option(metavar="auto|float32|bfloat16", help="Default: auto.")] = None,
) -> None:
    """Train a model on preference pairs, with DPO and LoRA. Repeat it to resume."""
    settings = from_flags(
        TrainingSettings,
        model=model.removeprefix(LOCAL_PREFIX),
        seed=seed,
        epochs=epochs,
        batch_size=batch_size,
        learning_rate=learning_rate,
        beta=beta,
        sft_weight=sft_weight,
        rank=rank,
        keep_order=keep_order,
        dtype=dtype,
    )
    tell = Terminal(only_estimates=False, asks=False).tell if is_first_process() else lambda _: None
    checked = read_pairs(pairs, tell)
    show_one_gpu()
    from debiasbench.training import trainer  # takes seconds, and needs the `train` extra

    losses = trainer.train(settings, checked, out, tell).losses
    tenth = max(1, len(losses) // 10)
    tell(f"The loss went from {fmean(losses[:tenth]):.3f} to {fmean(losses[-tenth:]):.3f}.")
    # The suite's other part is what `export-dpo --balance` trains on.
    measure = f"debiasproxy bench quick --model {shlex.quote(LOCAL_PREFIX + str(out))} --part held-back"
    tell(f"The model is in {out}. Measure it with: {measure}")


def from_flags(kind: type[_Settings], **flags: Any) -> _Settings:
    """Settings from the flags that were given. An error names the flag."""
    try:
        return kind(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        faults = (f"--{str(each['loc'][0]).replace('_', '-')}: {each['msg']}" for each in error.errors())
        raise InputError("\n".join(faults)) from None


def show_one_gpu() -> None:
    """TRL refuses several GPUs in one process. `accelerate launch` starts a process for each."""
    if "RANK" not in os.environ:
        os.environ["CUDA_VISIBLE_DEVICES"] = os.environ.get("CUDA_VISIBLE_DEVICES", "0").partition(",")[0]
