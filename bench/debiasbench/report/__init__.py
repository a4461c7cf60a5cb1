"""A summary as files and as terminal output. Nothing is estimated here."""

import json
from pathlib import Path

from debiasbench.report.console import print_summary
from debiasbench.report.page import render_page
from debiasbench.report.spreadsheets import spreadsheets
from debiasbench.summary import Summary

__all__ = ["print_summary", "write_report"]


def write_report(summary: Summary, folder: Path) -> list[Path]:
    """The same summary gives the same bytes. An empty table is written too, so that no earlier one is left."""
    document = json.dumps(summary.model_dump(mode="json"), ensure_ascii=False, indent=1, sort_keys=True)
    files = {"report.html": render_page(summary), "report.json": f"{document}\n"}
    files |= {f"report-{name}.csv": text for name, text in spreadsheets(summary).items()}
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_bytes(text.encode(errors="replace"))
    return [folder / name for name in files]
