"""`debiasproxy mcp`"""

import asyncio
from contextlib import suppress
from typing import Annotated

import typer

from debiasproxy.cli.options import Config, PageFetch, RestateModel, RestateUrl, Rules, Store, Upstream
from debiasproxy.config.settings import load_settings
from debiasproxy.errors import InputError
from debiasproxy.server.telemetry.stderr import configure_logging

HTTP_PORT = 8788


def mcp(
    provider: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Whose search to use, with the key in NAME_API_KEY. Default: tavily."),
    ] = None,
    profile: Annotated[str | None, typer.Option(metavar="NAME", help="Default: the proxy's.")] = None,
    session: Annotated[
        str | None, typer.Option(metavar="NAME", help="Record every search in this session, for your own check.")
    ] = None,
    reveal: Annotated[bool, typer.Option("--reveal", help="Add a tool that shows the model the real links.")] = False,
    extract: Annotated[
        bool, typer.Option(help="Whether a page that cannot be fetched goes to Tavily's billed extract endpoint.")
    ] = True,
    http: Annotated[bool, typer.Option("--http", help="Serve streamable HTTP at /mcp, and not stdio.")] = False,
    host: Annotated[str | None, typer.Option(help="With --http. Default: 127.0.0.1.")] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help=f"With --http. Default: {HTTP_PORT}.")] = None,
    url: Annotated[
        str | None, typer.Option(help="Use the proxy at this address, with DEBIASPROXY_KEY, and start none.")
    ] = None,
    upstream: Upstream = None,
    store: Store = None,
    config: Config = None,
    rules: Rules = None,
    page_fetch: PageFetch = None,
    restate_url: RestateUrl = None,
    restate_model: RestateModel = None,
) -> None:
    """Run an MCP server with tools to search, read a masked link and check a choice."""
    try:
        from debiasproxy.mcp.running import Choices, run
    except ModuleNotFoundError as error:
        raise InputError(f"{error.name} is not installed. In the checkout, run: pip install '.[mcp]'") from None
    if not http and (host or port is not None):
        raise InputError("--host and --port need --http")
    if url and (upstream or store or rules or page_fetch is not None):
        raise InputError("with --url, give --upstream, --store, --rules and --no-page-fetch to that proxy instead")
    if url and (restate_url or restate_model):
        raise InputError("with --url, give --restate-url and --restate-model to that proxy instead")
    settings = load_settings(
        config,
        host=host,
        upstream=upstream or None,
        store=store,
        rules=rules,
        page_fetch=page_fetch,
        restate_url=restate_url,
        restate_model=restate_model,
        profile=None if url else profile,  # a running proxy has profiles that these settings need not know
    )
    configure_logging()
    http_port = (HTTP_PORT if port is None else port) if http else None
    with suppress(KeyboardInterrupt):
        asyncio.run(run(settings, Choices(url, provider, profile, session, http_port, reveal, extract)))
