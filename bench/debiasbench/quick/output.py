"""A verdict in the terminal and as files."""

from dataclasses import dataclass
from pathlib import Path

from debiasbench.quick import wording
from debiasbench.quick.verdict import Points, Verdict
from debiasbench.report.console import print_grid
from debiasbench.report.files import write_files
from debiasbench.report.forest import Mark, Scale
from debiasbench.report.page import render
from debiasbench.summary import Estimate
from debiasproxy.cli.display import literal, terminal


@dataclass(frozen=True, slots=True)
class _Picture:
    ticks: list[tuple[float, int]]
    groups: list[tuple[str, list[tuple[str, Mark]]]]
    """A heading, and a named bar for each figure under it."""


def print_verdict(verdict: Verdict) -> None:
    console = terminal()
    console.print(literal(wording.extent(verdict)))
    for question, answer in wording.answers(verdict):
        console.print(literal(f"\n{question}", "bold"))
        console.print(literal(answer))
    for title, grid in wording.tables(verdict):
        print_grid(console, title, grid)
    console.print(literal(f"{wording.KEY}\n", "dim"))
    for note in wording.notes(verdict):
        console.print(literal(f"- {note}"))


def write_verdict(verdict: Verdict, folder: Path) -> list[Path]:
    page = render("quick.html", verdict=verdict, quick=wording, picture=_picture(verdict))
    return write_files(folder, "report", verdict, page, {})


def _picture(verdict: Verdict) -> _Picture:
    """Every figure as a bar from zero, on one scale of points."""
    results = verdict.profiles
    if verdict.run.source != "suite":
        left = "Lead of the favoured side's hit over an even split"
        figures = [_estimate(each.favoured_chosen, 50) for each in results]
    elif verdict.chooses_by_style:
        left, figures = "Label and style together", [_estimate(each.both) for each in results]
    else:
        left, figures = "The whole label", [_estimate(each.label) for each in results]
    groups = {
        "The address alone: the same text under two sites": [("swapped", _estimate(verdict.label_effect))],
        f"{left}, by profile": [(each.profile, figure) for each, figure in zip(results, figures, strict=True)],
        "Better item chosen, against off": [(each.profile, _estimate(each.better_change)) for each in results],
    }
    scale = Scale(figure for rows in groups.values() for _, figure in rows if figure)
    bars = {
        heading: [(name, scale.mark(figure, None, "")) for name, figure in rows if figure]
        for heading, rows in groups.items()
    }
    return _Picture(scale.ticks, [(heading, rows) for heading, rows in bars.items() if rows])


def _estimate(figure: Points | None, zero: float = 0) -> Estimate | None:
    return Estimate(value=figure.points - zero, low=figure.low - zero, high=figure.high - zero) if figure else None
