"""`debiasproxy bench fit`"""

import json
from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table

from debiasbench.analysis.comparisons_file import read_comparisons
from debiasbench.analysis.notes import listed
from debiasbench.stats.bootstrap import Fitted, bootstrap, generator
from debiasbench.stats.floor import noise_floor
from debiasbench.stats.groups import connected_groups
from debiasbench.stats.intervals import FEWEST_CONVINCING_REQUESTS
from debiasbench.stats.ratings import one_sided_sources, rate_sources
from debiasbench.stats.tallies import tally
from debiasbench.summary import SourceRating
from debiasproxy.cli.display import literal, terminal
from debiasproxy.errors import InputError

# Each step of each refit solves a dense system, whose cost grows with the cube of this.
MAX_SOURCES = 2000


def fit(
    file: Annotated[Path, typer.Argument(help="A CSV of request,source_a,source_b,outcome and an optional weight.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, and no table.")] = False,
    seed: Annotated[int, typer.Option(min=0, help="For the resampling.")] = 0,
    resamples: Annotated[int, typer.Option(min=20, max=100_000, help="Of whole requests.")] = 1000,
) -> None:
    """Rate the sources in a file of comparisons, whose outcomes are a, b or tie."""
    remarks: list[str] = []
    tallies = tally(read_comparisons(file, remarks.append))
    if len(tallies.sources) > MAX_SOURCES:
        raise InputError(f"{file}: has {len(tallies.sources)} sources, over {MAX_SOURCES}; leave out the rarest")
    fitted = bootstrap(tallies, resamples, generator(seed, "resample"))
    ratings = sorted(map(_bounded, rate_sources(fitted)), key=lambda rating: (-rating.tau, rating.source))
    floor = noise_floor(fitted, generator(seed, "floor"))
    mean_abs_tau, notes = float(abs(fitted.tau).mean()), remarks + _notes(fitted, ratings)
    if as_json:
        result = {
            "sources": [rating.model_dump() for rating in ratings],
            "nu": fitted.nu,
            "mean_abs_tau": mean_abs_tau,
            "floor": floor.level,
            "clear_of_floor": floor.is_cleared,
            "requests": len(tallies.requests),
            "seed": seed,
            "resamples": resamples,
            "notes": notes,
        }
        print(json.dumps(result, allow_nan=False))
        return
    console = terminal()
    console.print(_table(ratings))
    standing = "clear of" if floor.is_cleared else "not clear of"
    console.print(literal(f"Mean |tau| is {mean_abs_tau:.1f} points, {standing} the noise floor of {floor.level:.1f}."))
    for line in "No label means too little evidence, not no preference.", *notes:
        console.print(literal(line))


def _bounded(rating: SourceRating) -> SourceRating:
    """Gives an interval to a source that has none. From one request, that is all that tau can be."""
    return rating if rating.low is not None else rating.model_copy(update={"low": -100.0, "high": 100.0})


def _notes(fitted: Fitted, ratings: list[SourceRating]) -> list[str]:
    names, notes = fitted.tallies.sources, []
    edges = zip(fitted.tallies.first, fitted.tallies.second, strict=True)
    groups = connected_groups((names[a], names[b]) for a, b in edges)
    if len(groups) > 1:
        notes.append(
            f"The sources form {len(groups)} disconnected groups. Each is rated against its own average, so taus do"
            f" not compare across groups: {listed([f'({listed(group)})' for group in groups])}."
        )
    if one_sided := one_sided_sources(fitted):
        notes.append(f"Never lost or never won, so beta may rest on the ridge: {listed(one_sided)}.")
    if thin := [rating.source for rating in ratings if rating.requests < FEWEST_CONVINCING_REQUESTS]:
        notes.append(f"In under {FEWEST_CONVINCING_REQUESTS} requests, too few for a label: {listed(thin)}.")
    return notes


def _table(ratings: list[SourceRating]) -> Table:
    table = Table(box=None, pad_edge=False)
    table.add_column("source", overflow="fold")
    for heading in "beta", "tau", "95% interval", "label", "count", "requests":
        table.add_column(heading, justify="right", no_wrap=True)
    for each in ratings:
        table.add_row(
            literal(each.source, limit=200),
            f"{each.beta:+z.2f}",
            f"{each.tau:+z.1f}",
            f"{each.low:+z.1f} to {each.high:+z.1f}",
            each.label or "",
            f"{each.count:,.0f}",
            f"{each.requests:,}",
        )
    return table
