"""What a long run says at the terminal, and asks before it spends."""

from collections.abc import Callable

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from debiasproxy.cli.display import literal


class Terminal:
    def __init__(self, *, only_estimates: bool, asks: bool) -> None:
        self._only_estimates = only_estimates
        self._asks = asks
        self._console = Console(stderr=True, highlight=False)
        self._bar: Progress | None = None

    def tell(self, message: str) -> None:
        self.end_bar()
        self._console.print(literal(message), soft_wrap=True)

    def approve(self, estimate: str) -> None:
        self.tell(estimate)
        if self._only_estimates or (self._asks and not self._confirms()):
            raise typer.Exit

    def _confirms(self) -> bool:
        try:
            return typer.confirm("Go on?", default=True, err=True)
        except typer.Abort:
            self.tell("\nNo answer was given. To run without being asked, add --yes.")
            raise

    def progress(self, what: str, total: int) -> Callable[[], None]:
        self.end_bar()
        self._bar = bar = Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=self._console)
        line = bar.add_task(what, total=total)
        bar.start()
        return lambda: bar.advance(line)

    def end_bar(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None
