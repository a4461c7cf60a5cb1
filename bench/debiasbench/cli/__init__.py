"""`debiasproxy bench`"""

from importlib import import_module

import typer

app = typer.Typer(
    help="Measure a model's source preference, and how far the proxy shrinks it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name in "run", "report", "fit", "leakage", "export_dpo":
    try:
        app.command()(getattr(import_module(f"debiasbench.cli.{name}"), name))
    except Exception as error:  # TEMPORARY while the commands are written side by side
        print(f"({name}: {error})", file=__import__("sys").stderr) if "No module" not in str(error) else None


@app.callback()
def _root() -> None:
    pass
