"""`debiasproxy serve`"""

import gc
import logging
import os
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

import typer

from debiasproxy.cli.options import Config, PageFetch, RestateModel, RestateUrl, Rules, Store, Upstream
from debiasproxy.config.settings import Settings, check_restating, load_settings
from debiasproxy.errors import InputError
from debiasproxy.providers import check_provider_names
from debiasproxy.rules import load_rules

_log = logging.getLogger(__name__)


def serve(
    host: Annotated[str | None, typer.Option(help="The address to listen on. Default: 127.0.0.1.")] = None,
    port: Annotated[int | None, typer.Option(help="Default: 8787.")] = None,
    upstream: Upstream = None,
    store: Store = None,
    public_url: Annotated[str | None, typer.Option(metavar="URL", help="The address that masked links carry.")] = None,
    links_port: Annotated[int | None, typer.Option(help="A second port for masked links and page links alone.")] = None,
    profile: Annotated[str | None, typer.Option(metavar="NAME", help="For URLs that name none. Default: full.")] = None,
    default_provider: Annotated[
        str | None, typer.Option(metavar="NAME", help="For URLs that name none. Default: tavily.")
    ] = None,
    config: Config = None,
    rules: Rules = None,
    workers: Annotated[int | None, typer.Option(help="Worker processes. Default: 1.")] = None,
    page_fetch: PageFetch = None,
    event_log: Annotated[Path | None, typer.Option(metavar="FILE", help="Log what was shown, for A/B runs.")] = None,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep raw searches, for `bench quick --searches`.")
    ] = None,
    inspect: Annotated[
        bool | None, typer.Option("--inspect/--no-inspect", help="Show what was done to each search, at /inspect.")
    ] = None,
    restate_url: RestateUrl = None,
    restate_model: RestateModel = None,
) -> None:
    """Run the proxy. A flag beats a DEBIASPROXY_* variable, which beats the config file."""
    flags: dict[str, Any] = locals() | {"upstream": upstream or None}  # each has the name of its setting
    settings = load_settings(**flags)
    check_provider_names(settings)
    check_restating(settings)
    _run(settings)


def _without_credentials(store: str) -> str:
    """Returns a store's address without its password.

    One may stand before the host or in the query, and one that is not escaped can run into the path.
    """
    if "://" not in store:
        return store
    parts = urlsplit(store)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{'' if '@' in parts.path else parts.path}"


def _run(settings: Settings) -> None:
    gc.disable()  # starting makes next to no garbage, and the server turns it on again
    # Imported here, so that the other commands do not wait for them.
    from debiasproxy.server.auth import refuse_open_proxy
    from debiasproxy.server.process.limits import fit_open_files
    from debiasproxy.server.process.sockets import listen
    from debiasproxy.server.process.startup import serve_until_stopped
    from debiasproxy.server.process.tuning import warm_up
    from debiasproxy.server.telemetry.event_log import open_event_file
    from debiasproxy.server.telemetry.metrics import SHARED_FOLDER_VARIABLE
    from debiasproxy.server.telemetry.recording import open_recording
    from debiasproxy.server.telemetry.stderr import configure_logging

    if (folder := os.environ.get(SHARED_FOLDER_VARIABLE)) is not None and not os.access(folder, os.W_OK):
        raise InputError(f"{SHARED_FOLDER_VARIABLE} names no writable folder. Unset it; --workers makes its own.")
    refuse_open_proxy(settings)
    if settings.event_log:
        open_event_file(settings.event_log)
    if settings.record:
        open_recording(settings)
    configure_logging()
    book = load_rules(settings.rules)
    listeners = listen(settings, for_workers=settings.workers > 1)
    settings = settings.model_copy(update={"max_in_flight": fit_open_files(settings.max_in_flight)})
    warm_up(settings, book)

    def announce() -> None:
        _log.info(
            "debiasproxy is serving at %s (profile %s); links go to %s/r/ and are kept in %s",
            *(listeners.url, settings.profile, listeners.public_url, _without_credentials(settings.store)),
        )
        if settings.inspect:
            _log.info("the inspector, which shows sources, is at %s/inspect", listeners.url)

    if settings.workers == 1:
        serve_until_stopped(settings, book, listeners, announce)
    else:
        from debiasproxy.server.process.workers import supervise

        supervise(settings, book, listeners, announce)
