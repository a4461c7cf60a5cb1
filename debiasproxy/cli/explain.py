"""`debiasproxy explain`"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import parse_qsl

import typer

from debiasproxy.cli.display import literal, side_by_side, stacked, terminal
from debiasproxy.cli.options import Config, Rules
from debiasproxy.config.files import read_text, unknown
from debiasproxy.config.profiles import resolve_profiles
from debiasproxy.config.settings import load_settings
from debiasproxy.errors import InputError, RequestError
from debiasproxy.links.tokens import LinkMinter
from debiasproxy.model.hits import Change, Field, JsonPath, Results
from debiasproxy.pipeline import run_pipeline
from debiasproxy.providers import PROVIDERS, Endpoint, no_adapter
from debiasproxy.providers.common.echoes import RequestFields
from debiasproxy.providers.common.json_paths import text_at
from debiasproxy.providers.common.reader import read_results
from debiasproxy.rules import load_rules
from debiasproxy.stages.context import Context
from debiasproxy.text import jsonio

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

MAX_FILE_BYTES = 64 * 2**20
_SHOWN_CHARACTERS = 600
_SHOWN_CHANGES = 20


def explain(
    file: Annotated[Path, typer.Argument(help="A saved response as JSON, or several as JSON Lines.")],
    query: Annotated[str | None, typer.Option(help="What was asked. Default: the query in the file.")] = None,
    profile: Annotated[str | None, typer.Option(metavar="NAME", help="Default: the proxy's.")] = None,
    provider: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: as the file shows, or the proxy's.")
    ] = None,
    rules: Rules = None,
    config: Config = None,
    whole: Annotated[bool, typer.Option("--whole", help="Do not shorten long texts and lists.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print each result and its changes as JSON.")] = False,
) -> None:
    """Show a saved response before and after, with the rule behind each change. Nothing is fetched or stored."""
    settings = load_settings(config, rules=rules, profile=profile, default_provider=provider)
    minter = LinkMinter(b"explain", settings.public_url or f"http://127.0.0.1:{settings.port}")
    context = Context(resolve_profiles(settings.profiles)[settings.profile], load_rules(settings.rules), minter)
    if context.profile.split:
        raise InputError(f"{settings.profile} is a split; give --profile one of {', '.join(context.profile.split)}")
    console = terminal()
    for place, saved in _saved_responses(file):
        record = saved if isinstance(saved.get("response"), dict) else {"response": saved}
        document = record["response"]
        name = provider or record.get("provider") or _recognised(document) or settings.default_provider
        endpoint = _endpoint(place, name, record)
        echoed = [
            f"{at}.{key}" if sent == "*" else at
            for at, sent in endpoint.echoes.items()
            for key in endpoint.query_fields[:1]
        ]
        asked = query or text_at(document, *echoed, "query") or str(record.get("query") or "")
        sent = dict.fromkeys(endpoint.query_fields, text_at(document, *echoed))
        if endpoint.url_fields and not endpoint.is_search:  # the query of a call for a page is its address
            sent[endpoint.url_fields[0]] = asked
        base_url = f"http://127.0.0.1:{settings.port}/{str(name).lower()}"
        try:
            results = read_results(document, endpoint, asked, RequestFields(sent, base_url=base_url), context.rules)
        except RecursionError:
            raise InputError(f"{place}: is nested too deeply") from None
        before = {item: item.text for item in results.fields()}
        run_pipeline(results, context)
        if as_json:
            sys.stdout.buffer.write(jsonio.dumps({"response": document, "changes": _changes(results)}) + b"\n")
        else:
            _show(console, f"{place}: {asked}" if asked else place, results, before, whole)


def _saved_responses(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    text = read_text(path, MAX_FILE_BYTES)
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    is_json_lines = len(lines) > 1 and lines[0][1].strip().startswith("{") and lines[0][1].strip().endswith("}")
    for place, source in [(f"{path}:{n}", line) for n, line in lines] if is_json_lines else [(str(path), text)]:
        try:
            saved = jsonio.loads(source.encode())
        except ValueError as error:
            raise InputError(f"{place}: is not JSON: {error}" if lines else f"{place}: is empty") from None
        is_batch = (
            isinstance(saved, list)
            and saved
            and all(isinstance(each, dict) and "searchParameters" in each for each in saved)
        )
        if not isinstance(saved, dict) and not is_batch:
            raise InputError(f"{place}: must hold a search API's whole response, which is a JSON object")
        yield from ((place, each) for each in (saved if is_batch else [saved]))


def _recognised(document: dict[str, Any]) -> str | None:
    """The provider whose envelope this is, if it has a telling one."""
    return next(
        (name for name, provider in PROVIDERS.items() if not document.keys().isdisjoint(provider.signature_keys)), None
    )


def _endpoint(place: str, provider_name: object, record: dict[str, Any]) -> Endpoint:
    if not (provider := PROVIDERS.get(str(provider_name).lower())):
        raise InputError(f"{place}: {no_adapter(str(provider_name))}")
    document = record["response"]
    path, _, parameters = str(record.get("endpoint") or "").partition("?")
    if path and not provider.route(path):
        raise InputError(f"{place}: {unknown('endpoint', path, provider.endpoints)}")

    def shape(endpoint: Endpoint) -> Endpoint:
        if not (variants := endpoint.variants):
            return endpoint
        return endpoint.variant(
            text_at(dict(parse_qsl(parameters)), variants.chosen_by)
            or (variants.echoed_at and text_at(document, variants.echoed_at))
        )

    def fit(endpoint: Endpoint) -> int:
        return sum(listing.is_in(document) for listing in endpoint.listings)

    try:
        if route := path and provider.route(path):
            return shape(provider.endpoints[route[0]])
        best = max(map(shape, provider.endpoints.values()), key=fit)
    except RequestError as error:
        raise InputError(f"{place}: {error}") from None
    if not fit(best):
        raise InputError(f"{place}: has no {best.listings[0].place!r} list, as a response of {provider.name} would")
    return best


def _changes(results: Results) -> list[dict[str, str]]:
    changes = [{"path": _dotted(item.path), **change._asdict()} for item in results.fields() for change in item.changes]
    return changes + [{"path": _dotted(path), **change._asdict()} for path, change in _other_changes(results)]


def _other_changes(results: Results) -> Iterator[tuple[JsonPath, Change]]:
    """Those that are not edits of a text."""
    for hit in results.hits:
        if hit.removed_by:
            yield hit.path, Change(hit.removed_by, hit.url or hit.source_name, "")
    for item in (item for hit in results.remaining() for item in hit.steering_fields):
        if item.emptied_by:
            yield item.path, Change(item.emptied_by, jsonio.dumps(item.value).decode(), "")
    places = {hit: place for place, hit in enumerate((hit for hit in results.remaining() if hit.is_result), 1)}
    for place, hit in enumerate(results.shown(), 1):
        if place != places[hit]:
            yield hit.path, Change("order", f"place {places[hit]}", f"place {place}")


def _show(console: "Console", title: str, results: Results, before: dict[Field, str], whole: bool) -> None:
    limit = None if whole else _SHOWN_CHARACTERS
    table = side_by_side(title, "before", "after", "changes, each with its rule")
    for path, (rule, old, new) in _other_changes(results):
        table.add_row(_labelled(path, old, limit), literal(new or "(removed)"), literal(rule, "cyan"))
    for item in results.fields():
        if item.changes:
            cells = _labelled(item.path, before[item], limit), _labelled(item.path, item.text, limit)
            table.add_row(*cells, _reasons(item, before[item], whole))
    console.print(table if table.row_count else literal(f"{title}: nothing changes"))


def _labelled(path: JsonPath, text: str, limit: int | None) -> "Text":
    return stacked([literal(_dotted(path), "dim"), literal(text, limit=limit)])


def _reasons(item: Field, original: str, whole: bool) -> "Text":
    changes = list(dict.fromkeys(item.changes))
    lines = []
    for rule, old, new in changes if whole else changes[:_SHOWN_CHANGES]:
        if old != original:
            lines.append(literal(f"{old!r} → {new!r}", limit=None if whole else 160))
        lines.append(literal(rule, "cyan"))
    if not whole and len(changes) > _SHOWN_CHANGES:
        lines.append(literal(f"and {len(changes) - _SHOWN_CHANGES} more; see --whole", "dim"))
    return stacked(lines)


def _dotted(path: JsonPath) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).removeprefix(".")
