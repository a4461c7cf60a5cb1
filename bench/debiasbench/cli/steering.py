"""`debiasproxy bench steering`"""

import asyncio
import sys
from pathlib import Path
from typing import Annotated

import typer

from debiasbench.cli.model_options import ModelOptions, around_run, with_model_options
from debiasbench.cli.terminal import Terminal
from debiasbench.folder import digest
from debiasbench.steering.console import print_report
from debiasbench.steering.plan import load_plan
from debiasbench.steering.runner import run_steering
from debiasproxy.errors import InputError


@with_model_options
def steering(
    options: ModelOptions,
    file: Annotated[Path | None, typer.Argument(metavar="[SETTINGS.toml]", help="Flags beat its settings.")] = None,
    conditions: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Default: plain, each mechanism alone, and all.")
    ] = None,
    arms: Annotated[list[str] | None, typer.Option(metavar="A,B", help="Default: direct,proxied,checked.")] = None,
    wording: Annotated[str | None, typer.Option(metavar="held-out|tuning", help="Default: held-out.")] = None,
    level: Annotated[str | None, typer.Option(metavar="easy|hard", help="Default: easy, for small models.")] = None,
    tasks: Annotated[int | None, typer.Option(metavar="N", help="Default: 120.")] = None,
    profile: Annotated[str | None, typer.Option(metavar="NAME", help="The proxy's. Default: full.")] = None,
    no_opt_ins: Annotated[bool, typer.Option("--no-opt-ins", help="Add no shuffle or depth to it.")] = False,
    rules: Annotated[Path | None, typer.Option(metavar="DIR", help="Your own rules, for the proxy.")] = None,
    answers: Annotated[Path | None, typer.Option(metavar="FILE", help="Reuse and add to these model answers.")] = None,
    seed: Annotated[int | None, typer.Option(help="For the tasks. Default: 0.")] = None,
    max_calls: Annotated[int | None, typer.Option(metavar="N", help="A cap on the folder's model calls.")] = None,
    max_tokens: Annotated[int | None, typer.Option(metavar="N", help="A cap on their tokens.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The run folder. Default: one under runs/.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON, and no table.")] = False,
    estimate: Annotated[bool, typer.Option("--estimate", help="Stop at the estimate.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before spending.")] = False,
) -> None:
    """Measure what a shop's steering costs an agent, and how much the proxy wins back. Repeat it to resume."""
    plan = load_plan(
        file,
        options.base_url,
        options.dtype,
        models=options.model or None,
        conditions=conditions or None,
        arms=arms or None,
        wording=wording,
        level=level,
        tasks=tasks,
        profile=profile,
        opt_ins=False if no_opt_ins else None,
        rules=rules,
        answers=answers,
        seed=seed,
        max_calls=max_calls,
        max_tokens=max_tokens,
    )
    plan = plan.model_copy(update={"models": options.specs(plan.models)})
    if any(spec.pack_size > 1 for spec in plan.models):
        raise InputError("only two-hit choices can be packed; leave out --pack with bench steering")
    identity = digest([spec.shown_as for spec in plan.models], plan.seed, plan.level, plan.wording)
    folder = out or Path("runs", f"steering-{identity[:10]}")
    terminal = Terminal(only_estimates=estimate, asks=not yes and sys.stdin.isatty())
    with around_run(options, folder, terminal):
        report, stop_reason = asyncio.run(run_steering(plan, folder, terminal))
    if as_json:
        sys.stdout.buffer.write(report.model_dump_json().encode() + b"\n")
    else:
        print_report(report)
    terminal.tell(f"Written to {folder}: steering.html, steering.json and steering-*.csv")
    if stop_reason:
        done = f"{report.tasks_done} of {report.tasks_planned}"
        terminal.tell(f"Stopped after {done} tasks: {stop_reason}. Raise it and repeat the command.")
        raise typer.Exit(1)
