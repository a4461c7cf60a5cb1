"""`debiasproxy reveal`"""

import asyncio
import codecs
import itertools
import os
import sys
from collections.abc import Iterator
from contextlib import closing, nullcontext
from functools import cache, partial
from pathlib import Path
from typing import Annotated

import typer

from debiasproxy.cli.options import Config, Store
from debiasproxy.client import Client
from debiasproxy.config.settings import Settings, load_settings
from debiasproxy.errors import InputError
from debiasproxy.links.reveal import Revealed
from debiasproxy.links.revealer import Revealer
from debiasproxy.rules import load_rules
from debiasproxy.search.reveal import look_up
from debiasproxy.store import LinkStore, is_redis, open_store
from debiasproxy.text.decoding import find_bom

_CHUNK_BYTES = 64 * 1024


def reveal(
    store: Store = None,
    url: Annotated[
        str | None, typer.Option(help="Ask the proxy at this address, with DEBIASPROXY_KEY, and read no store.")
    ] = None,
    names: Annotated[bool, typer.Option("--names", help='Also put the shop\'s name in place of "this site".')] = False,
    config: Config = None,
) -> None:
    """Copy stdin to stdout with real addresses in place of masked links. Exits with 1 if any stays masked."""
    settings = load_settings(config, store=store)
    if url and store:
        raise InputError("give --url or --store, not both")
    if not url and not is_redis(settings.store) and not Path(settings.store).exists():
        raise InputError(f"there is no link store at {settings.store}. Give the proxy's --store, or its --url.")
    pipe = _Pipe()
    unresolved: list[str] = []
    unsure: list[str] = []
    key = settings.key.get_secret_value() if settings.key else None
    with nullcontext(Client(url, key=key)) if url else closing(_FromStore(settings)) as revealer:
        pieces = revealer.reveal_stream(
            pipe.chunks(), names=names, on_unresolved=unresolved.append, on_unsure=unsure.append
        )
        for text in pieces:
            pipe.write(text)
    if unsure:
        listed = ", ".join(f'"{words}"' for words in dict.fromkeys(unsure))
        print(f"left as written, since the text does not show which shop is meant: {listed}", file=sys.stderr)
    if unresolved:
        print(f"unknown, expired or damaged, and left masked: {', '.join(dict.fromkeys(unresolved))}", file=sys.stderr)
        raise typer.Exit(1)


class _Pipe:
    """Stdin and stdout as text that turns back into the very same bytes, whatever the encoding and line ends."""

    def __init__(self) -> None:
        self._first = self._read()
        self._encoding, _ = find_bom(self._first)  # the mark stays in the text, and so is written back
        self._errors = "surrogateescape" if self._encoding == "utf-8" else "surrogatepass"

    def chunks(self) -> Iterator[str]:
        rest = iter(self._read, b"") if self._first else ()
        try:
            yield from codecs.iterdecode(itertools.chain([self._first], rest), self._encoding, self._errors)
        except UnicodeDecodeError:
            raise InputError("the input starts as UTF-16, and ends in the middle of a character") from None

    def write(self, text: str) -> None:
        sys.stdout.buffer.write(text.encode(self._encoding, self._errors))
        sys.stdout.buffer.flush()

    @staticmethod
    def _read() -> bytes:
        return os.read(sys.stdin.fileno(), _CHUNK_BYTES)  # returns what has arrived, so that a stream flows


class _FromStore(Revealer):
    """Looks links up in a store, and opens nothing else that a proxy would."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._runner = settings, asyncio.Runner()
        self._rules = cache(partial(load_rules, settings.rules))
        try:
            self._store = self._runner.run(self._open())
        except BaseException:
            self._runner.close()
            raise

    async def _open(self) -> LinkStore:
        # This shell may not know the proxy's setting, and the default must not extend a link beyond it.
        settings = self._settings
        store = open_store(settings.store, settings.link_days if "link_days" in settings.model_fields_set else 0)
        try:
            await store.check()
        except BaseException:
            await store.close()
            raise
        return store

    def _look_up(self, links: list[str]) -> Revealed:
        return self._runner.run(look_up(links, self._store, self._rules(), self._settings.public_url or ""))

    def close(self) -> None:
        with closing(self._runner):
            self._runner.run(self._store.close())
