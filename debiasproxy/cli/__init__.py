"""The command line."""

import sys
from importlib.metadata import entry_points, version
from typing import Annotated

import typer

from debiasproxy.cli.demo import demo
from debiasproxy.cli.explain import explain
from debiasproxy.cli.links import export_links, import_links
from debiasproxy.cli.mcp import mcp
from debiasproxy.cli.price import price
from debiasproxy.cli.reveal import reveal
from debiasproxy.cli.rules import check
from debiasproxy.cli.serve import serve
from debiasproxy.errors import DebiasProxyError, InputError
from debiasproxy.model import hits

# Typer's own tracebacks print local variables, which here hold keys.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
rules_app = typer.Typer(no_args_is_help=True, help="Work with rules files.")
rules_app.command()(check)
links_app = typer.Typer(no_args_is_help=True, help="Back up masked links, or move them to another store.")
links_app.command("export")(export_links)
links_app.command("import")(import_links)
for command in serve, mcp, demo, reveal, explain, price:
    app.command()(command)
app.add_typer(links_app, name="links")
app.add_typer(rules_app, name="rules")


@app.command(add_help_option=False, context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def bench(context: typer.Context) -> None:
    """Measure a model's source preference, and how far the proxy shrinks it."""
    # Found through an entry point, so that the proxy itself imports nothing of the bench.
    (command,) = entry_points(group="debiasproxy.commands", name="bench")
    try:
        command.load()(context.args, prog_name="debiasproxy bench")
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        extra = _extra_for(package, context.args)
        raise InputError(f"{package} is not installed. In the checkout, run: pip install '.[{extra}]'") from None


def _extra_for(package: str, arguments: list[str]) -> str:
    if arguments[:1] in (["train"], ["plant"]):  # whatever is missing, since this extra holds `local` and `bench`
        return "train"
    return {"torch": "local", "transformers": "local", "playwright": "browser"}.get(package, "bench")


def _show_version(wanted: bool) -> None:
    if wanted:
        build = "" if hits.__file__.endswith(".py") else " (compiled)"
        print(f"debiasproxy {version('debiasproxy')}{build}")
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """A proxy between an LLM agent and its search API that hides where each result is from."""


def main() -> None:
    try:
        app(prog_name="debiasproxy")
    except DebiasProxyError as error:
        for line in str(error).splitlines():
            print(f"error: {line}", file=sys.stderr)
        sys.exit(2)
