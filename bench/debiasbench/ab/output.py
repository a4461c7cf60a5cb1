"""Writes an A/B summary to files and to the terminal. Nothing is estimated here."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from debiasbench.ab import wording
from debiasbench.ab.summary import AbSummary
from debiasbench.report.console import print_grid
from debiasbench.report.files import write_files
from debiasbench.report.page import render
from debiasbench.report.spreadsheets import sheet
from debiasproxy.cli.display import literal, terminal

_MOST_ROWS = 10
_COLUMNS = {
    "arms": "split arm sessions expected_sessions searches outcomes median_ms p95_ms",
    "sources": "split arm source hits picks picked_share shown_share",
    "figures": "split arm kind name estimate estimate_low estimate_high sessions",
    "differences": "split arm kind name control_value arm_value difference difference_low difference_high p_value "
    "found",
}


def write_report(summary: AbSummary, folder: Path) -> list[Path]:
    tables: dict[str, list[dict[str, Any]]] = {name: [] for name in _COLUMNS}
    for trial in summary.trials:
        for arm in trial.arms:
            place, fields = {"split": trial.split, "arm": arm.arm}, arm.model_dump()
            for name, rows in tables.items():
                rows += [place | row for row in ([fields] if name == "arms" else fields[name])]
    sheets = {name: sheet(columns.split(), tables[name]) for name, columns in _COLUMNS.items()}
    return write_files(folder, "ab", summary, render("ab.html", summary=summary, ab=wording), sheets)


def print_summary(summary: AbSummary) -> None:
    console = terminal()
    console.print(literal(wording.extent(summary)))
    for trial in summary.trials:
        print_grid(console, wording.title(trial), wording.sizes(trial))
        control, *others = trial.arms
        for arm in others or (None,):
            print_grid(
                console, f"{arm.arm} against {control.arm}" if arm else control.arm, wording.figures(control, arm)
            )
            sources = wording.sources(control, arm)
            # Without the change in picks, the table fits in 80 columns.
            rows = [row[:3] + row[4:] for row in sources.rows[:_MOST_ROWS]]
            narrow = replace(sources, figures=sources.figures[:2] + sources.figures[3:], rows=rows)
            print_grid(console, "The commonest sources. A gap is the share of picks less the share shown", narrow)
    console.print(literal(f"\n{wording.KEY} {wording.NOT_TAU}", "dim"))
    if summary.warnings:
        console.print(literal("\nWarnings", "bold yellow"))
        for warning in summary.warnings:
            console.print(literal(f"- {warning.text}"))
    console.print(literal(f"\nOver all figures: {wording.VERDICTS[summary.verdict]}", "bold"))
    console.print(literal(wording.explanation(summary)))
    for finding in (findings := wording.findings(summary))[:_MOST_ROWS]:
        console.print(literal(f"- {finding}"))
    if len(findings) > _MOST_ROWS:
        console.print(f"- And {len(findings) - _MOST_ROWS} more in the page that --out writes.")
    for who_won, evidence in wording.results(summary):  # last, where they stay on the screen
        console.print(literal(f"\n{who_won}", "bold"))
        console.print(literal(evidence))
