"""`debiasproxy bench export-dpo`"""

import asyncio
import re
import sys
from fractions import Fraction
from pathlib import Path
from typing import Annotated

import typer

from debiasbench.dpo import pairs_with_source_better, preference_pairs, run_contrasts, suite_contrasts
from debiasbench.folder import read_tasks
from debiasproxy.errors import InputError
from debiasproxy.model.sites import host_of
from debiasproxy.text import jsonio


def export_dpo(
    source: Annotated[
        str, typer.Option(metavar="DOMAIN", help="The site to put on one item a pair. Real or invented.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The JSON Lines file to write.")],
    share: Annotated[str, typer.Option(metavar="0.8|80%", help="How often it is on the better item.")] = "0.5",
    pairs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Default: all that keep the share exact.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="For the choice and order of pairs.")] = 0,
    run: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="A run's hits. Default: the bundled suite's.")
    ] = None,
) -> None:
    """Write preference pairs for DPO training, in which the better item is always the chosen one."""
    host, fraction = _read_source(source), _read_share(share)
    contrasts = asyncio.run(run_contrasts(read_tasks(run))) if run else list(suite_contrasts())
    records = preference_pairs(contrasts, host, fraction, pairs, seed)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(b"".join(jsonio.dumps(record) + b"\n" for record in records))
    except OSError as error:
        raise InputError(f"{out}: cannot be written: {error.strerror}") from None
    count = len(records)
    better = pairs_with_source_better(count, fraction)
    rounded = "" if better == count * fraction else f", the nearest to {share} that this number of pairs allows"
    print(
        f"Wrote {count:,} pairs to {out}. {host} is on the better item in {better:,} ({better / count:.1%}){rounded}.",
        file=sys.stderr,
    )


def _read_source(source: str) -> str:
    host = host_of(source).removeprefix("www.")
    if not re.fullmatch(r"[\w-]+(?:\.[\w-]+)+", host) or len(source.split()) > 1:
        raise InputError(f"--source {source!r} is not a domain; write one such as amazon.com or myshop.example")
    return host


def _read_share(share: str) -> Fraction:
    found = re.fullmatch(r"(\d{1,3}|\d{0,3}[.,]\d{1,20}) ?(%?)", share.strip())
    if found and (fraction := Fraction(found[1].replace(",", ".")) / (100 if found[2] else 1)) <= 1:
        return fraction
    raise InputError(f"--share {share!r} must be from 0 to 1, such as 0.8, or from 0% to 100%, such as 80%")
