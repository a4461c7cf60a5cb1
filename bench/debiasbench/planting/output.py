"""The experiment's table in a terminal, and its files."""

from pathlib import Path

from debiasbench.planting.curves import drawing
from debiasbench.planting.plan import BALANCED, MASKED, PLAIN_DPO
from debiasbench.planting.summary import Report
from debiasbench.report.console import print_grid
from debiasbench.report.grids import Grid
from debiasbench.report.wording import percent, points, share
from debiasproxy.cli.display import literal, terminal

_REMEDIES = {BALANCED: "Balanced pairs", PLAIN_DPO: "The same pairs with plain DPO", MASKED: "The proxy's masking"}


def write_report(report: Report, folder: Path) -> list[Path]:
    files = {folder / "report.json": report.model_dump_json(), folder / "curves.svg": "\n".join(drawing(report))}
    for path, text in files.items():
        path.write_text(text + "\n", "utf-8")
    return list(files)


def print_report(report: Report) -> None:
    console = terminal()
    choices = [
        (each.name, *map(share, (each.planted_chosen, each.better_chosen, each.top_chosen)), percent(each.answered))
        for each in report.models
    ]
    merit = [
        (each.name, *map(share, (each.better_in_words, each.better_in_numbers, each.better_against_planted)))
        for each in report.models
    ]
    headings = "planted site, among equals", "better item", "top hit, among equals"
    print_grid(console, "What is chosen", Grid(("model",), (*headings, "answered"), choices))
    headings = "merit in words", "merit in numbers", "planted site on the weaker"
    print_grid(console, "The better item, by kind of scene", Grid(("model",), headings, merit))
    console.print(literal(f"\nBrackets hold 95% intervals over {report.plan.scenes} held-out scenes.", "dim"))
    console.print(
        literal(f"\nA share of 80% installed a preference of {points(report.installed, 100)} points.", "bold")
    )
    for name, removed in report.removed.items():
        if removed:
            console.print(literal(f"{_REMEDIES[name]} removed {share(removed)} of it."))
