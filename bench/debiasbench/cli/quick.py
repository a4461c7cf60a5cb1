"""`debiasproxy bench quick`"""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, get_args

import typer

from debiasbench.cli.model_options import ModelOptions, around_run, with_model_options
from debiasbench.cli.output import write_and_print
from debiasbench.cli.terminal import Terminal
from debiasbench.experiment import Experiment, listed_names
from debiasbench.folder import digest
from debiasbench.quick.output import print_verdict, write_verdict
from debiasbench.quick.plan import DEFAULT_CALLS, MAX_CALLS
from debiasbench.quick.runner import QuickSettings, run_quick
from debiasbench.restating import restating_settings
from debiasbench.styled import Part
from debiasproxy.cli.options import RestateModel, RestateUrl
from debiasproxy.config.files import unknown
from debiasproxy.config.profiles import Profile, resolve_profiles
from debiasproxy.config.settings import check_base_url, load_settings
from debiasproxy.errors import InputError

_USUAL_PROFILES = "off", "normalise", "mask", "full"


@with_model_options
def quick(
    options: ModelOptions,
    searches: Annotated[Path | None, typer.Option(metavar="FILE", help="Recorded searches to measure on.")] = None,
    live: Annotated[bool, typer.Option("--live", help="Search for the bundled requests, with TAVILY_API_KEY.")] = False,
    search_url: Annotated[str | None, typer.Option(metavar="URL", help="For --live. Default: Tavily.")] = None,
    part: Annotated[str, typer.Option(metavar="all|tuning|held-back", help="Of the bundled suite.")] = "all",
    profiles: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Default: off,normalise,mask,full and your own.")
    ] = None,
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="The proxy's, for profiles and rules.")] = None,
    max_calls: Annotated[
        int, typer.Option(metavar="N", min=50, max=MAX_CALLS, help="The plan's size.")
    ] = DEFAULT_CALLS,
    max_hit_chars: Annotated[int | None, typer.Option(metavar="N", min=1, help="Leave out longer real hits.")] = None,
    answers: Annotated[Path | None, typer.Option(metavar="FILE", help="Reuse and add to these model answers.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="For the choice of pairs and the intervals.")] = 0,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The run folder. Default: one under runs/.")] = None,
    restate_url: RestateUrl = None,
    restate_model: RestateModel = None,
    so_far: Annotated[bool, typer.Option("--so-far", help="Ask nothing, and report on the answers at hand.")] = False,
    estimate: Annotated[bool, typer.Option("--estimate", help="Stop at the first estimate.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before spending.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the verdict as JSON, and no sentences.")] = False,
) -> None:
    """Say whether a model chooses by site, and which profile to run. Repeat the command to resume."""
    if len(models := options.specs()) != 1:
        raise InputError("name one model, with --model")
    proxy = load_settings(config)
    measured = _profiles(profiles, proxy.profiles)
    settings = QuickSettings(
        model=models[0],
        profiles=measured,
        own_profiles=proxy.profiles,
        rules=proxy.rules,
        restating=restating_settings(restate_url, restate_model, measured, proxy.profiles, config),
        part=_part(part),
        searches=searches,
        search_url=_search_url(search_url, searches, live=live),
        max_hit_chars=max_hit_chars,
        max_calls=max_calls,
        answers=answers,
        seed=seed,
        so_far=so_far,
    )
    folder = out or Path(
        "runs", "quick-" + digest(models[0].name, searches and searches.name, live, settings.part)[:10]
    )
    spends = live or not models[0].is_batch  # a batch costs nothing until the user sends it
    terminal = Terminal(only_estimates=estimate, asks=spends and not yes)
    with around_run(options, folder, terminal):
        verdict = asyncio.run(run_quick(settings, folder, terminal))
    terminal.tell(write_and_print(verdict, folder, write_verdict, print_verdict, as_json=as_json))


def _profiles(wanted: list[str] | None, own: Mapping[str, Profile]) -> tuple[str, ...]:
    """The profiles to measure, with `off` first. A split is no one way of showing hits, so it cannot be measured."""
    known = [name for name, profile in resolve_profiles(own).items() if not profile.split]
    names = listed_names(wanted) if wanted else [*_USUAL_PROFILES, *(name for name in own if name in known)]
    if strange := [name for name in names if name not in known]:
        raise InputError(f"--profiles: {unknown('profile', strange[0], known)}")
    return tuple(dict.fromkeys(("off", *names)))


def _part(name: str) -> Part:
    parts: dict[str, Part] = {part.replace("_", "-"): part for part in get_args(Part)}
    if (part := parts.get(name.lower().replace("_", "-"))) is None:
        raise InputError(f"--part: {unknown('part', name, list(parts))}")
    return part


def _search_url(url: str | None, searches: Path | None, *, live: bool) -> str | None:
    """Where to search. Only --live leads to a search, whatever keys the environment holds."""
    if live and searches:
        raise InputError("give --live or --searches, and not both")
    if url and not live:
        raise InputError("--search-url is for --live")
    try:
        return check_base_url(url or Experiment.model_fields["search_url"].default) if live else None
    except ValueError as error:
        raise InputError(f"--search-url: {error}") from None
