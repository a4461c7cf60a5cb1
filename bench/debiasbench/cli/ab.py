"""`debiasproxy bench ab`"""

import gc
import json
import math
import sys
from pathlib import Path
from typing import Annotated

import typer

from debiasbench.ab import read_logs, summarise
from debiasbench.ab.output import print_summary, write_report
from debiasbench.ab.winner import Goal, sessions_for_share
from debiasbench.ab.wording import plan
from debiasproxy.errors import InputError


def ab(
    logs: Annotated[
        list[Path] | None, typer.Argument(metavar="LOGS...", help="Event logs, plain or .gz, or folders of them.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Write HTML, JSON and CSV there.")] = None,
    control: Annotated[str | None, typer.Option(metavar="ARM", help="Default: off, or else a split's first.")] = None,
    lower: Annotated[
        str | None, typer.Option(metavar="FIGURE", help="Less of it wins. Default: concentration of picks.")
    ] = None,
    higher: Annotated[str | None, typer.Option(metavar="FIGURE", help="More of it wins.")] = None,
    effect: Annotated[
        float | None, typer.Option(metavar="N", help="Plan for this difference: points of a share, or else units.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="For the shuffling.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON, and no table.")] = False,
) -> None:
    """Say which arm of a live trial won, and how many sessions it needs, from the proxy's event logs."""
    if lower and higher:
        raise InputError("one figure decides a trial; give --lower or --higher, not both")
    if effect is not None and not 0 < effect < math.inf:
        raise InputError("--effect must be a number above zero")
    if not logs:
        _plan_only(effect, as_json)
        return
    goal = Goal(higher or lower or Goal().figure, bool(higher), effect)
    gc.disable()  # a long log is millions of small objects and no cycles, which the collector would keep scanning
    try:
        summary = summarise(read_logs(logs), control=control, goal=goal, seed=seed)
    finally:
        gc.enable()
    try:
        paths = write_report(summary, out) if out else []  # first, since a closed pipe ends the command
    except OSError as error:
        raise InputError(f"{out}: the report cannot be written: {error.strerror}") from None
    if as_json:
        sys.stdout.buffer.write(summary.model_dump_json().encode() + b"\n")
    else:
        print_summary(summary)
    if paths:
        print(f"Written to {out}: {', '.join(path.name for path in paths)}", file=sys.stderr)


def _plan_only(points: float | None, as_json: bool) -> None:
    if points is None or points > 100:
        raise InputError("name the event logs, or plan a trial with --effect POINTS, up to 100")
    sessions = sessions_for_share(points)
    if as_json:
        print(json.dumps({"effect": points / 100, "sessions_needed": sessions}))
    else:
        print(plan(f"{points:g} points", sessions))
        print("That is for a yes-or-no measure that every session reports, and an even split. Logs give a closer plan.")
