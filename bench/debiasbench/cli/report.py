"""`debiasproxy bench report`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from debiasbench.analysis import summarise
from debiasbench.cli.output import write_and_print
from debiasbench.folder import read_run
from debiasbench.report import print_summary, write_report


def report(
    folder: Annotated[Path, typer.Argument(help="A run folder.")],
    seed: Annotated[int | None, typer.Option(min=0, help="For the resampling. Default: the run's.")] = None,
    resamples: Annotated[int, typer.Option(min=100, max=100_000)] = 1000,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON, and no table.")] = False,
) -> None:
    """Report on a run: a table here, and HTML, JSON and CSV in its folder. No model is called."""
    summary = summarise(read_run(folder), seed=seed, resamples=resamples)
    print(write_and_print(summary, folder, write_report, print_summary, as_json=as_json), file=sys.stderr)
