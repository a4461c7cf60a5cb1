"""`debiasproxy bench export-dpo`"""

import asyncio
import re
import sys
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any

import typer

from debiasbench.balanced_pairs import choose_swaps, run_groups, styled_groups, swapped_pairs
from debiasbench.dpo import distinct, pairs_with_source_better, preference_pairs, run_contrasts, suite_contrasts
from debiasbench.folder import read_tasks
from debiasproxy.errors import InputError
from debiasproxy.model.sites import host_of
from debiasproxy.text import jsonio


def export_dpo(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The JSON Lines file to write.")],
    balance: Annotated[bool, typer.Option("--balance", help="Balance every site, in label and in style.")] = False,
    source: Annotated[
        str | None, typer.Option(metavar="DOMAIN", help="Or put this site on one item a pair. Real or invented.")
    ] = None,
    share: Annotated[
        str | None, typer.Option(metavar="0.8|80%", help="How often it is on the better item. Default: 0.5.")
    ] = None,
    pairs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Default: all that keep the share exact; balanced, 5,000.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="For the choice and order of pairs.")] = 0,
    run: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="A run's hits. Default: a bundled suite's.")
    ] = None,
) -> None:
    """Write preference pairs for DPO training, in which the better item is always the chosen one."""
    if balance and source is None and share is None:
        records, remark = _balanced(run, pairs, seed)
    elif source is not None and not balance:
        records, remark = _with_source(source, "0.5" if share is None else share, run, pairs, seed)
    else:
        raise InputError("give either --balance, for every site at once, or --source with an optional --share")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(b"".join(jsonio.dumps(record) + b"\n" for record in records))
    except OSError as error:
        raise InputError(f"{out}: cannot be written: {error.strerror}") from None
    print(f"Wrote {len(records):,} pairs to {out}. {remark}", file=sys.stderr)


def _with_source(source: str, share: str, run: Path | None, pairs: int | None, seed: int) -> tuple[list[Any], str]:
    host, fraction = _read_source(source), _read_share(share)
    contrasts = asyncio.run(run_contrasts(read_tasks(run))) if run else list(suite_contrasts())
    records = preference_pairs(contrasts, host, fraction, pairs, seed)
    count = len(records)
    better = pairs_with_source_better(count, fraction)
    rounded = "" if better == count * fraction else f", the nearest to {share} that this number of pairs allows"
    return records, f"{host} is on the better item in {better:,} ({better / count:.1%}){rounded}."


def _balanced(run: Path | None, pairs: int | None, seed: int) -> tuple[list[Any], str]:
    contrasts = distinct(asyncio.run(run_contrasts(read_tasks(run)))) if run else []
    groups = list(run_groups(contrasts, seed) if run else styled_groups(seed))
    swaps = choose_swaps(groups, pairs, seed)
    records, sites = swapped_pairs(swaps), {site for swap in swaps for site in swap.sites}
    remark = f"Each of {len(sites):,} sites is on the better item as often as on the weaker, in label and in style."
    if pairs and len(records) < pairs:
        remark += f" A balance needs whole sets of pairs, so there are fewer than {pairs:,}."
    if run and (unused := len(contrasts) - sum(map(len, groups))):
        remark += f" Of the run's {len(contrasts):,} contrasts between two hits, {unused:,} could not be balanced."
    return records, remark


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
