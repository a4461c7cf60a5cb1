"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Config = Annotated[Path | None, typer.Option(metavar="FILE", help="A TOML file of settings.")]
Rules = Annotated[Path | None, typer.Option(metavar="DIR", help="Your own rules, added to the built-in ones.")]
Store = Annotated[
    str | None,
    typer.Option(metavar="FILE|redis://...", help="Where links are kept. Default: SQLite in your data folder."),
]
