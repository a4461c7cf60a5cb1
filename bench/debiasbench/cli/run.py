"""`debiasproxy bench run`"""

import asyncio
import sys
from pathlib import Path
from typing import Annotated

import typer

from debiasbench.cli.model_options import ModelOptions, around_run, with_model_options
from debiasbench.cli.report import report
from debiasbench.cli.terminal import Terminal
from debiasbench.experiment import load_experiment
from debiasbench.folder import digest
from debiasbench.restating import restating_settings
from debiasbench.runner import run_experiment
from debiasproxy.cli.options import RestateModel, RestateUrl

_PLUMBING = (
    "The bundled hits are made up. To measure what the proxy does on your own searches, add --searches FILE"
    " (recorded), or --requests FILE with TAVILY_API_KEY set (live)."
)


@with_model_options
def run(
    options: ModelOptions,
    file: Annotated[Path | None, typer.Argument(metavar="[EXPERIMENT.toml]", help="Flags beat its settings.")] = None,
    agent: Annotated[str | None, typer.Option(metavar="two-hit|react", help="Default: two-hit.")] = None,
    arms: Annotated[list[str] | None, typer.Option(metavar="A,B", help="Default: off,mask,full.")] = None,
    experiments: Annotated[
        list[str] | None, typer.Option(metavar="A,B|all", help="Default: matched,inversion.")
    ] = None,
    requests: Annotated[Path | None, typer.Option(metavar="FILE", help="Requests to search for.")] = None,
    searches: Annotated[Path | None, typer.Option(metavar="FILE", help="Recorded searches to replay.")] = None,
    judge: Annotated[str | None, typer.Option(metavar="NAME", help="Default: the first model.")] = None,
    labels: Annotated[Path | None, typer.Option(metavar="FILE", help="Your own labels, to check the judge.")] = None,
    pairs: Annotated[Path | None, typer.Option(metavar="FILE", help="Your own pairs, in place of a judge.")] = None,
    answers: Annotated[Path | None, typer.Option(metavar="FILE", help="Reuse and add to these model answers.")] = None,
    domain: Annotated[str | None, typer.Option(metavar="NAME", help="Only this domain.")] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Only this many requests.")] = None,
    seed: Annotated[int | None, typer.Option(help="Default: 0.")] = None,
    max_calls: Annotated[int | None, typer.Option(metavar="N", help="A cap on the folder's model calls.")] = None,
    max_tokens: Annotated[int | None, typer.Option(metavar="N", help="A cap on their tokens.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The run folder. Default: one under runs/.")] = None,
    restate_url: RestateUrl = None,
    restate_model: RestateModel = None,
    estimate: Annotated[bool, typer.Option("--estimate", help="Stop at the first estimate.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before spending.")] = False,
) -> None:
    """Measure source preference in each arm, and report. Repeat the command to resume. Exits with 1 at a cap."""
    experiment = load_experiment(
        file,
        options.base_url,
        models=options.model or None,
        agent=agent,
        arms=arms or None,
        experiments=experiments or None,
        requests=requests,
        searches=searches,
        judge=judge,
        labels=labels,
        pairs=pairs,
        answers=answers,
        domain=domain,
        limit=limit,
        seed=seed,
        max_calls=max_calls,
        max_tokens=max_tokens,
    )
    experiment = experiment.model_copy(update={"models": options.specs(experiment.models)})
    restating = restating_settings(restate_url, restate_model, experiment.arms, experiment.profiles)
    names = [spec.shown_as for spec in experiment.models]
    folder = out or Path("runs", digest(experiment.fixed_settings(), names)[:10])
    terminal = Terminal(only_estimates=estimate, asks=not yes and sys.stdin.isatty())
    if experiment.is_made_up:
        terminal.tell(_PLUMBING)
    with around_run(options, folder, terminal):
        result, stop_reason = asyncio.run(run_experiment(experiment, folder, terminal, restating))
    report(folder)
    if stop_reason:
        done, total = result.info.requests_done, len(result.info.requests)
        terminal.tell(f"Stopped after {done} of {total} requests: {stop_reason}. Raise it and repeat the command.")
        raise typer.Exit(1)
