"""`debiasproxy bench leakage`"""

import asyncio
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from rich import box
from rich.table import Table

from debiasbench.leakage import MIN_QUERIES, Leakage, collect_samples, measure_leakage
from debiasbench.recordings import read_recordings
from debiasproxy.cli.display import literal, terminal
from debiasproxy.cli.options import Rules
from debiasproxy.config.files import unknown
from debiasproxy.config.profiles import BUILT_IN
from debiasproxy.errors import InputError

_PROFILES = [name for name, profile in BUILT_IN.items() if not profile.restate]


def leakage(
    file: Annotated[Path, typer.Argument(help="Recorded searches, as JSON Lines.")],
    profile: Annotated[str, typer.Option(help=f"One of {', '.join(_PROFILES)}.")] = "mask",
    rules: Rules = None,
    min_hits: Annotated[int, typer.Option(min=MIN_QUERIES, help="Leave out sites with fewer different pages.")] = 5,
    seed: Annotated[int, typer.Option(min=0, help="For the split and the resampling.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, and no table.")] = False,
) -> None:
    """How well a classifier guesses a hit's site before and after masking, and which phrases give it away."""
    if profile not in _PROFILES:
        raise InputError(unknown("profile", profile, _PROFILES))
    recordings, _ = read_recordings(file, partial(print, file=sys.stderr))
    measured = measure_leakage(asyncio.run(collect_samples(recordings, profile, rules)), min_hits, seed)
    if as_json:
        sys.stdout.buffer.write(measured.model_dump_json().encode() + b"\n")
        return
    console = terminal()
    console.print(f"{measured.hits} pages of {len(measured.sites)} sites, from {measured.queries} queries.")
    console.print(_scores(measured, profile), _sites(measured))
    for note in measured.notes:
        console.print(literal(note))


def _scores(measured: Leakage, profile: str) -> Table:
    table = Table("site guessed from", "balanced accuracy", "95% interval", box=box.SIMPLE_HEAD)
    beyond = measured.beyond_mask
    for name, score, unit in (
        ("the hit as recorded", measured.before, "%"),
        ("the hit after mask", beyond and beyond.mask, "%"),
        (f"the hit after {profile}", measured.after, "%"),
        ("  fall", measured.fall, " points"),
        ("  of the way from mask to chance", beyond and beyond.closed, "%"),
        ("its form alone, after mask", beyond and beyond.form_alone_mask, "%"),
        (f"its form alone, after {profile}", measured.form_alone, "%"),
        ("the query alone (topic)", measured.query_alone, "%"),
    ):
        if score and score.low is not None and score.high is not None:
            table.add_row(name, f"{score.value * 100:.1f}{unit}", f"{score.low * 100:.1f} to {score.high * 100:.1f}")
    table.add_row(f"chance (1 in {len(measured.sites)})", f"{measured.chance:.1%}")
    return table


def _sites(measured: Leakage) -> Table:
    table = Table(box=box.SIMPLE_HEAD, collapse_padding=True)
    table.add_column("site", overflow="fold", max_width=24)
    for heading in "pages", "before", "after":
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("phrases left (own pages/others')", overflow="fold")
    for site in measured.sites:
        phrases = "\n".join(f"{each.phrase}  ({each.hits}/{each.other_hits})" for each in site.phrases)
        table.add_row(literal(site.site), str(site.hits), f"{site.before:.0%}", f"{site.after:.0%}", literal(phrases))
    return table
