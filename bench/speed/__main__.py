"""`python -m bench.speed`"""

import signal
import sys
from collections.abc import Collection
from datetime import date
from pathlib import Path
from typing import Annotated

import orjson
import typer

from . import report
from .compiled import HOW_TO_COMPILE, check_compiled
from .crawl import measure_crawl
from .errors import BenchmarkError
from .hostile import measure_hostile
from .large import measure_large
from .machine import hardware, provenance, versions
from .peers import CACHE, find_peer
from .processes import CHECKOUT, program
from .recorded import read_searches
from .rounds import run_rounds
from .scaling import measure_scaling
from .soak import measure_soak
from .subjects import SUBJECTS
from .turn import Plan
from .workloads import DESCRIPTIONS, build_workloads

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
RESPONSES = CHECKOUT.parent / "shared/data/responses"
Responses = Annotated[Path, typer.Option(help="A folder with tavily.jsonl: recorded responses.", show_default=False)]
Code = Annotated[
    Path, typer.Option(exists=True, file_okay=False, help="The checkout to measure.", show_default="this one")
]
Out = Annotated[Path | None, typer.Option(file_okay=False, help="A folder to write the result to.")]


@app.callback()
def tools() -> None:
    """Measure debiasproxy's speed. docs/development.md has the method."""


@app.command()
def compare(
    subjects: Annotated[str, typer.Option(help=f"Some of {', '.join(SUBJECTS)}; with commas.")] = "",
    workloads: Annotated[str, typer.Option(help=f"Some of {', '.join(DESCRIPTIONS)}; with commas.")] = "",
    seconds: Annotated[int, typer.Option(min=1, help="Of load, for each subject, workload and round.")] = 3,
    rounds: Annotated[int, typer.Option(min=1)] = 3,
    connections: Annotated[int, typer.Option(min=1, max=1000)] = 32,
    filled_store: Annotated[
        list[str] | None, typer.Option(help="A SQLite store, which is copied, or a redis:// one, which is written to.")
    ] = None,
    mitmproxy: Annotated[Path | None, typer.Option(help="A virtual environment with mitmproxy.")] = None,
    litellm: Annotated[Path | None, typer.Option(help="A virtual environment with LiteLLM's proxy.")] = None,
    install_peers: Annotated[bool, typer.Option(help="Install those two into the user's cache folder.")] = False,
    compiled: Annotated[Path | None, typer.Option(help="A folder with the compiled build of the same code.")] = None,
    responses: Responses = RESPONSES,
    code: Code = CHECKOUT,
    out: Out = None,
) -> None:
    """Throughput, latency, memory and start-up, beside nginx, bare aiohttp, mitmproxy and LiteLLM."""
    filled = {"redis" if "://" in location else "sqlite": location for location in filled_store or []}
    if "sqlite" in filled and not Path(filled["sqlite"]).is_file():
        raise BenchmarkError(f"--filled-store: there is no file {filled['sqlite']}")
    loads, names = _chosen("workload", workloads, DESCRIPTIONS), _chosen("subject", subjects, SUBJECTS)
    chosen = [SUBJECTS[name] for name in names if set(SUBJECTS[name].workloads) & set(loads)]
    if subjects and any(each.is_filled and each.store not in filled for each in chosen):
        raise BenchmarkError("a filled subject needs a --filled-store of its kind")
    if compiled:
        check_compiled(compiled, code)
    elif subjects and any(each.is_compiled for each in chosen):
        raise BenchmarkError(f"a compiled subject needs --compiled FOLDER. {HOW_TO_COMPILE}")
    chosen = [each for each in chosen if compiled or not each.is_compiled]
    given = {name: path for name, path in (("mitmproxy", mitmproxy), ("litellm", litellm)) if name in names}
    peers = {name: found for name, path in given.items() if (found := find_peer(name, path, install=install_peers))}
    for name in (missing := [name for name in given if name not in peers]):
        print(f"{name} is missing, and is left out. Use --{name} FOLDER or --install-peers.", file=sys.stderr)
    chosen = [each for each in chosen if each.name not in missing and (each.store in filled or not each.is_filled)]
    if not chosen:
        raise BenchmarkError("none of these subjects can be measured on these workloads")
    for name in "wrk", *(["nginx"] * ("nginx" in names)), *("redis-server" for each in chosen if each.store == "redis"):
        program(name)
    cases = {name: each for name, each in build_workloads(read_searches(responses)).items() if name in loads}
    if empty := [name for name, each in cases.items() if not each]:
        raise BenchmarkError(f"the recorded responses have no search for {empty[0]}; leave it out of --workloads")
    plan = Plan(cases, seconds, connections, peers, filled, compiled and compiled.absolute())
    result = report.result(run_rounds(chosen, plan, rounds, code, CACHE), plan, code, missing)
    _show(report.markdown(result), out, "compare.md")
    if out:
        (out / "compare.json").write_bytes(orjson.dumps(result, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))


@app.command()
def scaling(
    rounds: Annotated[int, typer.Option(min=1)] = 3,
    responses: Responses = RESPONSES,
    code: Code = CHECKOUT,
    out: Out = None,
) -> None:
    """CPU time at ten times the hits, the text and the rules."""
    _conclude(*measure_scaling(read_searches(responses), rounds, code), code, out, "scaling.md")


@app.command()
def crawl(
    megabytes: Annotated[float, typer.Option(min=0.01, max=25)] = 5,
    crawls: Annotated[int, typer.Option(min=1, help="Of each shape, in a row.")] = 3,
    responses: Responses = RESPONSES,
    code: Code = CHECKOUT,
    out: Out = None,
) -> None:
    """Small searches' latency while a large crawl is masked."""
    _conclude(*measure_crawl(read_searches(responses), megabytes, crawls, code), code, out, "crawl.md")


@app.command()
def large(responses: Responses = RESPONSES, code: Code = CHECKOUT, out: Out = None) -> None:
    """Time and memory of very large answers, and what other callers notice of them."""
    _conclude(*measure_large(read_searches(responses), code), code, out, "large.md")


@app.command()
def soak(
    seconds: Annotated[float, typer.Option(min=1)] = 600,
    redis: Annotated[bool, typer.Option(help="Keep the links in Redis, and not in SQLite.")] = False,
    responses: Responses = RESPONSES,
    code: Code = CHECKOUT,
    out: Out = None,
) -> None:
    """Memory and open files under long, mixed traffic."""
    store = "redis" if redis else "sqlite"
    _conclude(*measure_soak(read_searches(responses), seconds, store, code), code, out, f"soak-{store}.md")


@app.command()
def hostile(out: Out = None) -> None:
    """Every pattern, and the whole pipeline, on text that is made to be slow."""
    _conclude(*measure_hostile(), CHECKOUT, out, "hostile.md")


def _conclude(text: str, is_met: bool, code: Path, out: Path | None, name: str) -> None:
    _show(f"{text}\n{provenance(date.today().isoformat(), hardware(), versions(code, {}))}\n", out, name)
    raise typer.Exit(0 if is_met else 1)


def _chosen(kind: str, listed: str, known: Collection[str]) -> list[str]:
    names = [name.strip() for name in listed.split(",") if name.strip()]
    if strangers := [name for name in names if name not in known]:
        raise BenchmarkError(f"there is no {kind} {strangers[0]!r}; choose from {', '.join(known)}")
    return [name for name in known if name in names or not names]


def _show(text: str, out: Path | None, name: str) -> None:
    print(text, end="")
    if out:
        out.mkdir(parents=True, exist_ok=True)
        (out / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped then too
    try:
        app()
    except BenchmarkError as error:
        sys.exit(f"error: {error}")
