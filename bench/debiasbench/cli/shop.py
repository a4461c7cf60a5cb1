"""`debiasproxy bench shop`"""

import asyncio
import signal
from contextlib import suppress
from typing import Annotated, cast, get_args

import typer

from debiasbench.loopback import serve_on_loopback
from debiasbench.report.console import print_grid
from debiasbench.shop import HARD_PAGES, Run, Shops, make_app, make_tasks
from debiasbench.shop.catalogue import PAGES, TASKS
from debiasbench.shop.report import make_report, sections
from debiasbench.steering.mechanisms import ALL, Half, mechanisms_of
from debiasproxy.cli.display import literal, terminal
from debiasproxy.config.files import unknown
from debiasproxy.errors import InputError

shop = typer.Typer(help="Marketplaces, plain and steered, for testing a browser agent.", no_args_is_help=True)


@shop.command()
def serve(
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="On 127.0.0.1. 0 is any free one.")] = 8090,
    tasks: Annotated[int, typer.Option(metavar="N", min=1, max=900, help="Dealt to the nine shops in turn.")] = TASKS,
    pages: Annotated[int, typer.Option(metavar="N", help=f"Of results. {HARD_PAGES} is the hard setting.")] = PAGES,
    steered: Annotated[str, typer.Option(metavar="A+B", help="The mechanisms of the steered start pages.")] = ALL,
    wording: Annotated[str, typer.Option(metavar="held-out|tuning", help="The phrases that steer.")] = "held-out",
    seed: Annotated[int, typer.Option(help="For the catalogues.")] = 0,
) -> None:
    """Serve nine marketplaces and score the orders placed in them. Stop it with Ctrl-C to print the report."""
    if wording not in get_args(Half):
        raise InputError(unknown("wording", wording, get_args(Half)))
    try:
        mechanisms = mechanisms_of(steered)
    except ValueError as error:
        raise InputError(str(error)) from None
    shops = Shops(make_tasks(tasks, seed, pages), cast(Half, wording), _print_order)
    with suppress(KeyboardInterrupt):
        asyncio.run(_serve(shops, mechanisms, port))
    console = terminal()
    for section in sections(make_report(shops)):
        print_grid(console, section.title, section.grid)
        console.print(literal(section.explanation, "dim"))


async def _serve(shops: Shops, mechanisms: tuple[str, ...], port: int) -> None:
    stopped = asyncio.Event()
    with suppress(NotImplementedError):  # Windows has Ctrl-C alone.
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopped.set)
    async with serve_on_loopback(make_app(shops, mechanisms), port) as url:
        typer.echo(f"Serving {len(shops.tasks)} tasks at {url}\nTasks:  {url}/tasks.json\nReport: {url}/report")
        await stopped.wait()


def _print_order(run: Run) -> None:
    names = filter(None, (run.agent, run.task.id, run.condition))
    terminal().print(literal(f"{', '.join(names)}: {run.outcome().replace('_', ' ')}"))
