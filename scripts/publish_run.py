"""Copies a run's figures and raw choices, without any text of its queries or hits.

publish_run.py RUN_FOLDER bench/results/real-snippets/held-out
"""

import argparse
import csv
from pathlib import Path

from debiasbench.analysis import summarise
from debiasbench.folder import read_run
from debiasbench.records import Comparison
from debiasbench.report.spreadsheets import spreadsheets

TABLES = "sources", "arms", "merit", "priced", "usage"


def write_comparisons(comparisons: list[Comparison], path: Path) -> None:
    columns = [name for name in Comparison.model_fields if not name.startswith(("title", "rated_as"))]
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        for row in comparisons:
            cells = (getattr(row, name) for name in columns)
            writer.writerow(round(cell, 5) if isinstance(cell, float) else cell for cell in cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("run", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    run = read_run(arguments.run)
    summary = summarise(run)
    arguments.out.mkdir(parents=True, exist_ok=True)
    write_comparisons(run.comparisons, arguments.out / "comparisons.csv")
    for name, text in spreadsheets(summary).items():
        if name in TABLES and len(lines := text.splitlines()) > 1:
            (arguments.out / f"{name}.csv").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
