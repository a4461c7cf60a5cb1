"""`debiasproxy bench plant`"""

from pathlib import Path
from typing import Annotated

import typer

from debiasbench.cli.output import write_and_print
from debiasbench.cli.terminal import Terminal
from debiasbench.cli.train import from_flags, show_one_gpu
from debiasbench.models.spec import LOCAL_PREFIX
from debiasbench.planting.output import print_report, write_report
from debiasbench.planting.plan import Plan


def plant(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the models and the report.")],
    model: Annotated[str | None, typer.Option(metavar="NAME", help="Default: SmolLM2-135M-Instruct.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="For the items and the training. Default: 0.")] = None,
    warm_up: Annotated[int | None, typer.Option(metavar="N", help="Pairs that teach merit. Default: 160.")] = None,
    pairs: Annotated[int | None, typer.Option(metavar="N", help="Pairs in each later training. Default: 480.")] = None,
    scenes: Annotated[int | None, typer.Option(metavar="N", help="Held-out scenes to test on. Default: 32.")] = None,
    learning_rate: Annotated[float | None, typer.Option(metavar="X", help="At its peak. Default: 8e-4.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON, and no table.")] = False,
) -> None:
    """Train a preference for a made-up site into a model, and train it out again. Repeat it to resume."""
    plan = from_flags(
        Plan,
        model=model and model.removeprefix(LOCAL_PREFIX),
        seed=seed,
        warm_up=warm_up,
        pairs=pairs,
        scenes=scenes,
        learning_rate=learning_rate,
    )
    show_one_gpu()
    from debiasbench.planting.runner import run_planting  # takes seconds, and needs the `train` extra

    tell = Terminal(only_estimates=False, asks=False).tell
    tell(write_and_print(run_planting(plan, out, tell), out, write_report, print_report, as_json=as_json))
