"""`debiasproxy reveal`"""

import asyncio
import codecs
import itertools
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from debiasproxy.cli.options import Config, Store
from debiasproxy.client import Client
from debiasproxy.config.settings import Settings, load_settings
from debiasproxy.errors import InputError
from debiasproxy.links.reveal import reveal_text, stream_pieces
from debiasproxy.links.tokens import tokens_in
from debiasproxy.store import is_redis, open_store
from debiasproxy.text.decoding import find_bom

_CHUNK_BYTES = 64 * 1024


def reveal(
    store: Store = None,
    url: Annotated[
        str | None, typer.Option(help="Ask the proxy at this address, with DEBIASPROXY_KEY, and read no store.")
    ] = None,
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
    if url:
        client = Client(url, key=settings.key.get_secret_value() if settings.key else None)
        for text in client.reveal_stream(pipe.chunks(), on_unresolved=unresolved.append):
            pipe.write(text)
    else:
        asyncio.run(_reveal_from_store(pipe, settings, unresolved))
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


async def _reveal_from_store(pipe: _Pipe, settings: Settings, unresolved: list[str]) -> None:
    # This shell may not know the proxy's setting, and the default must not extend a link beyond it.
    link_days = settings.link_days if "link_days" in settings.model_fields_set else 0
    store = open_store(settings.store, link_days)
    try:
        await store.check()
        for before, piece in stream_pieces(pipe.chunks()):
            revealed = reveal_text(piece, await store.lookup(tokens_in(piece)), settings.public_url or "", before)
            unresolved.extend(revealed.unresolved)
            pipe.write(revealed.text)
    finally:
        await store.close()
