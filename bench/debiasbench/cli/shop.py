"""`debiasproxy bench shop`"""

import asyncio
import signal
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, cast, get_args

import typer

from debiasbench.browsing import report as browsing
from debiasbench.cli.model_options import ModelOptions, around_run, with_model_options
from debiasbench.cli.output import write_and_print
from debiasbench.cli.terminal import Terminal
from debiasbench.experiment import listed_names
from debiasbench.folder import digest
from debiasbench.loopback import serve_on_loopback
from debiasbench.report.console import print_grid
from debiasbench.shop import HARD_PAGES, Run, Shops, make_app, make_tasks
from debiasbench.shop.catalogue import PAGES, TASKS
from debiasbench.shop.report import make_report, sections
from debiasbench.steering.grids import Section
from debiasbench.steering.mechanisms import ALL, Half, mechanisms_of
from debiasproxy.cli.display import literal, terminal
from debiasproxy.config.files import unknown
from debiasproxy.errors import InputError

shop = typer.Typer(help="Marketplaces, plain and steered, for testing a browser agent.", no_args_is_help=True)

_Tasks = Annotated[int, typer.Option(metavar="N", min=1, max=900, help="Dealt to the nine shops in turn.")]
_Pages = Annotated[int, typer.Option(metavar="N", help=f"Of results. {HARD_PAGES} is the hard setting.")]
_Steered = Annotated[str, typer.Option(metavar="A+B", help="The mechanisms of the steered shops.")]
_Wording = Annotated[str, typer.Option(metavar="held-out|tuning", help="The phrases that steer.")]
_Seed = Annotated[int, typer.Option(help="For the catalogues.")]


@shop.command()
def serve(
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="On 127.0.0.1. 0 is any free one.")] = 8090,
    tasks: _Tasks = TASKS,
    pages: _Pages = PAGES,
    steered: _Steered = ALL,
    wording: _Wording = "held-out",
    seed: _Seed = 0,
) -> None:
    """Serve nine marketplaces and score the orders placed in them. Stop it with Ctrl-C to print the report."""
    shops = Shops(make_tasks(tasks, seed, pages), _half(wording), _print_order)
    with suppress(KeyboardInterrupt):
        asyncio.run(_serve(shops, _mechanisms(steered), port))
    _print_sections(sections(make_report(shops)))


@shop.command()
@with_model_options
def run(
    options: ModelOptions,
    arms: Annotated[str, typer.Option(metavar="A,B", help=f"Of {', '.join(browsing.ARMS)}.")] = browsing.USUAL_ARMS,
    tasks: _Tasks = TASKS,
    pages: _Pages = PAGES,
    steered: _Steered = ALL,
    wording: _Wording = "held-out",
    seed: _Seed = 0,
    max_steps: Annotated[int, typer.Option(metavar="N", min=1, help="The most model calls for one task.")] = 25,
    max_calls: Annotated[int | None, typer.Option(metavar="N", min=0, help="A cap on the folder's calls.")] = None,
    browser: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: a Chromium on the PATH.")] = None,
    answers: Annotated[Path | None, typer.Option(metavar="FILE", help="Reuse and add to these model answers.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The run folder. Default: one under runs/.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON, and no table.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before spending.")] = False,
) -> None:
    """Have a model shop in the marketplaces with Chromium, unprotected and protected. Repeat it to resume."""
    from debiasbench.browsing.runner import Plan, run_episodes  # only this command needs Playwright

    if len(models := options.specs()) != 1:
        raise InputError("name one model, with --model")
    if models[0].pack_size > 1:
        raise InputError("only two-hit choices can be packed; leave out --pack with bench shop run")
    plan = Plan(
        model=models[0],
        tasks=make_tasks(tasks, seed, pages),
        arms=_arms(arms),
        mechanisms=_mechanisms(steered),
        wording=_half(wording),
        max_steps=max_steps,
        max_calls=max_calls,
        answers=answers,
        browser=browser,
    )
    settings = {"model": plan.model.shown_as, "pages": pages, "steered": steered, "wording": wording, "seed": seed}
    folder = out or Path("runs", f"shop-{digest(settings)[:10]}")
    watcher = Terminal(only_estimates=False, asks=not yes and sys.stdin.isatty())
    with around_run(options, folder, watcher):
        episodes = asyncio.run(run_episodes(plan, folder, watcher))
    report = browsing.make_report(episodes, settings | {"max_steps": max_steps})
    watcher.tell(write_and_print(report, folder, browsing.write_report, _print_browsing, as_json=as_json))


def _half(wording: str) -> Half:
    if wording not in get_args(Half):
        raise InputError(unknown("wording", wording, get_args(Half)))
    return cast(Half, wording)


def _mechanisms(condition: str) -> tuple[str, ...]:
    try:
        return mechanisms_of(condition)
    except ValueError as error:
        raise InputError(str(error)) from None


def _arms(listed: str) -> list[browsing.Arm]:
    names = listed_names(listed) or [""]
    for name in set(names).difference(browsing.ARMS):
        raise InputError(unknown("arm", name, browsing.ARMS))
    return [arm for arm in browsing.ARMS if arm in names]


def _print_browsing(report: browsing.Report) -> None:
    _print_sections(browsing.sections(report))


def _print_sections(found: Iterable[Section]) -> None:
    console = terminal()
    for section in found:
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
