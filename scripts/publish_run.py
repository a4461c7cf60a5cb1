"""Copies a run's figures and raw choices, without any text of its queries or hits, and plots its taus.

publish_run.py RUN_FOLDER bench/results/real-snippets/held-out [--plot]
"""

import argparse
import csv
from collections.abc import Iterator
from html import escape
from pathlib import Path

from debiasbench.analysis import summarise
from debiasbench.folder import read_run
from debiasbench.records import Comparison
from debiasbench.report.forest import Forest, forests
from debiasbench.report.spreadsheets import spreadsheets

TABLES = "sources", "arms", "merit", "priced", "usage"
LABELS, PLOT, ROW, TOP = 150, 520, 30, 64
COLOURS = "#c2410c", "#1d4ed8"


def write_comparisons(comparisons: list[Comparison], path: Path) -> None:
    columns = [name for name in Comparison.model_fields if not name.startswith(("title", "rated_as"))]
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        for row in comparisons:
            cells = (getattr(row, name) for name in columns)
            writer.writerow(round(cell, 5) if isinstance(cell, float) else cell for cell in cells)


def drawing(forest: Forest, title: str) -> Iterator[str]:
    def x(percent: float) -> float:
        return round(LABELS + PLOT * percent / 100, 1)

    bottom = TOP + ROW * len(forest.rows)
    size = f'width="{LABELS + PLOT}" height="{bottom + 48}"'
    yield f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13" fill="#222">'
    yield f'<rect {size} fill="#fff"/><text x="10" y="22" font-weight="bold">{escape(title)}</text>'
    for number, (arm, colour) in enumerate(zip((forest.control, forest.arm), COLOURS, strict=True)):
        yield f'<text x="{LABELS + 26 + 70 * number}" y="48" fill="{colour}">{"●■"[number]} {escape(arm or "")}</text>'
    for at, points in forest.ticks:
        yield f'<path d="M{x(at)} {TOP - 6}V{bottom}" stroke="{"#ddd" if points else "#666"}"/>'
        yield f'<text x="{x(at)}" y="{bottom + 16}" text-anchor="middle">{points}</text>'
    yield f'<text x="{x(50)}" y="{bottom + 38}" text-anchor="middle">tau, in points, with 95% intervals</text>'
    for row, (source, *marks) in enumerate(forest.rows):
        yield f'<text x="{LABELS}" y="{TOP + ROW * row + 17}" text-anchor="end">{escape(source)}</text>'
        for number, (mark, colour) in enumerate(zip(marks, COLOURS, strict=True)):
            y = TOP + ROW * row + 8 + 10 * number
            if mark and mark.span:
                yield f'<path d="M{x(mark.span[0])} {y}H{x(mark.span[1])}" stroke="{colour}" stroke-width="1.5"/>'
            if mark:
                place = f'x="{x(mark.at) - 4:.1f}" y="{y - 4}"'
                yield f'<rect {place} width="8" height="8" rx="{0 if number else 4}" fill="{colour}"/>'
    yield "</svg>"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("run", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--plot", action="store_true", help="of the first model, off against full")
    arguments = parser.parse_args()
    run = read_run(arguments.run)
    summary = summarise(run)
    arguments.out.mkdir(parents=True, exist_ok=True)
    write_comparisons(run.comparisons, arguments.out / "comparisons.csv")
    for name, text in spreadsheets(summary).items():
        if name in TABLES and len(lines := text.splitlines()) > 1:
            (arguments.out / f"{name}.csv").write_text("\n".join(lines) + "\n")
    if arguments.plot:
        rating = summary.ratings[0]
        title = f"Source preference of {rating.model.rpartition('/')[2]}"
        (arguments.out / "tau.svg").write_text("\n".join(drawing(forests(rating, "full")[0], title)) + "\n", "utf-8")


if __name__ == "__main__":
    main()
