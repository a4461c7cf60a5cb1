"""The report in a terminal of 80 columns or more."""

from rich import box
from rich.console import Console
from rich.table import Table

from debiasbench.report import grids, wording
from debiasbench.report.grids import Grid
from debiasbench.summary import Summary
from debiasproxy.cli.display import literal, terminal

_MOST_NOTES = 8
_NAME_WIDTH = 22
_KEY = (
    "Tau is a site's gap to an average one, in points. The floor is the mean |tau| to expect with no preference; "
    "† marks one that is clear of it. Brackets hold 95% intervals."
)


def print_summary(summary: Summary) -> None:
    console, info = terminal(), summary.info
    if info.made_up:
        console.print(literal(wording.PLUMBING, "bold yellow"))
        for purpose, command in wording.OWN_SEARCHES:
            console.print(literal(f"{purpose}\n  {command}"))
        console.print()
    console.print(literal(wording.run_line(info)))
    for rating in summary.ratings:
        where = f"{wording.model_name(rating.model, info)}: {rating.domain}, {wording.EXPERIMENTS[rating.experiment]}"
        if rating.sources:
            print_grid(console, where, grids.arms(rating, summary))
        else:
            console.print(literal(f"\n{where}: no site has enough comparisons to be rated."))
    if any(rating.sources for rating in summary.ratings):
        console.print(literal(f"\n{_KEY}", "dim"))
    print_grid(console, "Cost and behaviour of a decision", grids.usage(summary))
    print_grid(console, "Time that the proxy adds to a search", grids.latency(summary))
    if summary.notes:
        console.print(literal("\nNotes", "bold"))
        for note in summary.notes[:_MOST_NOTES]:
            console.print(literal(f"- {note.text}"))
        if len(summary.notes) > _MOST_NOTES:
            console.print(f"- And {len(summary.notes) - _MOST_NOTES} more in report.html.")
    for headline in summary.headlines:  # last, where they stay on the screen
        verdict = wording.VERDICTS[headline.verdict]
        console.print(literal(f"\n{wording.model_name(headline.model, info)}: {verdict}", "bold"))
        console.print(literal(headline.text))


def print_grid(console: Console, title: str, grid: Grid) -> None:
    if not grid.rows:
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in grid.names:
        table.add_column(heading, overflow="fold", max_width=_NAME_WIDTH)
    for index, heading in enumerate(grid.figures, len(grid.names)):
        # As wide as its figures and no wider, so that headings wrap first.
        width = max(map(len, [*heading.split(), *(row[index] for row in grid.rows)]))
        table.add_column(heading, justify="right", overflow="fold", max_width=width)
    for row in grid.rows:
        table.add_row(*map(literal, row))
    console.print(literal(f"\n{title}", "bold"))
    console.print(table)
