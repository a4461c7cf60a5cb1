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
Upstream = Annotated[
    list[str] | None, typer.Option(metavar="PROVIDER=URL", help="Another address for a provider. Repeatable.")
]
PageFetch = Annotated[bool | None, typer.Option(help="Whether the proxy may fetch result pages.")]
RestateUrl = Annotated[
    str | None,
    typer.Option(metavar="URL", help="An OpenAI-compatible base URL, for profiles that restate. Hits are sent to it."),
]
RestateModel = Annotated[
    str | None, typer.Option(metavar="NAME", help="The model there. Any key goes in DEBIASPROXY_RESTATE_KEY.")
]
