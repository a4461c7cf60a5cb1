"""`debiasproxy links export` and `debiasproxy links import`"""

import asyncio
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from debiasproxy.cli.options import Config, Store
from debiasproxy.config.settings import load_settings
from debiasproxy.errors import InputError
from debiasproxy.store import is_redis, open_bulk_store
from debiasproxy.store.export_file import ExportReader
from debiasproxy.store.transfer import ImportCounts, has_links, load_links, write_export

_STANDARD = Path("-")
_SQLITE_MARKS = (b"SQLite format 3", b"\x37\x7f\x06\x82", b"\x37\x7f\x06\x83")
"""How a database and its write-ahead log begin."""


def export_links(
    file: Annotated[Path, typer.Argument(help="Default: stdout.", show_default=False, readable=False)] = _STANDARD,
    store: Store = None,
    secret: Annotated[bool, typer.Option(help="Include the store's secret, which keeps tokens the same.")] = True,
    config: Config = None,
) -> None:
    """Write every link to a file. The proxy may be running."""
    settings = load_settings(config, store=store)
    if not is_redis(settings.store) and not Path(settings.store).exists():
        raise InputError(f"there is no link store at {settings.store}. Give the proxy's --store.")
    try:
        with _output(file) as output:
            count = asyncio.run(_export(settings.store, output, with_secret=secret))
    except OSError as error:
        raise InputError(f"{'stdout' if file == _STANDARD else file}: cannot be written: {error.strerror}") from None
    _say(f"links exported: {count:,}")


def import_links(
    file: Annotated[Path, typer.Argument(help="Default: stdin.", show_default=False)] = _STANDARD,
    store: Store = None,
    replace_secret: Annotated[
        bool, typer.Option("--replace-secret", help="Take the export's secret even if the store has its own.")
    ] = False,
    config: Config = None,
) -> None:
    """Add an export's links to a store. The proxy may be running. Exits with 1 if a token has another URL there."""
    settings, counts = load_settings(config, store=store), ImportCounts()
    with ExitStack() as stack:
        try:
            stream = sys.stdin.buffer if file == _STANDARD else stack.enter_context(file.open("rb"))
        except OSError as error:
            raise InputError(f"{file}: cannot be read: {error.strerror}") from None
        reader = ExportReader(stream, "stdin" if file == _STANDARD else str(file))
        if replace_secret and not reader.secret:
            raise InputError("the export has no secret, so leave out --replace-secret")
        try:
            asyncio.run(_import(settings.store, reader, counts, replace_secret=replace_secret))
        except BaseException:
            if counts.read:
                _say(f"{_summary(counts)}, before it stopped. Importing again is safe.")
            raise
    _say(_summary(counts))
    if counts.conflicts:
        more = ", ..." if counts.conflicts > len(counts.first_conflicts) else ""
        _say(f"the store keeps its own URL for: {', '.join(counts.first_conflicts)}{more}")
        raise typer.Exit(1)


async def _export(location: str, output: BinaryIO, *, with_secret: bool) -> int:
    store = open_bulk_store(location, writes=False)
    try:
        secret = await store.stored_secret()
        if secret is None and not await has_links(store):
            place = "that Redis database" if is_redis(location) else location
            raise InputError(f"there is no link store in {place}. Give the proxy's --store.")
        return await write_export(store, secret if with_secret else None, output)
    finally:
        await store.close()


async def _import(location: str, reader: ExportReader, counts: ImportCounts, *, replace_secret: bool) -> None:
    store = open_bulk_store(location, writes=True)
    try:
        if reader.secret and not await store.offer_secret(reader.secret, replace=replace_secret):
            _say(
                "note: the store keeps its own secret. Imported links work, but a search gives their URLs new tokens."
                " --replace-secret changes that."
            )
        await load_links(store, reader.links(), counts)
    finally:
        await store.close()


@contextmanager
def _output(file: Path) -> Iterator[BinaryIO]:
    """Opens the export's destination. A file is private, and replaces an earlier backup only once it is whole."""
    if file == _STANDARD:
        yield sys.stdout.buffer
        return
    if file.exists() and not file.is_file():  # a pipe or a device, which must not be replaced
        with file.open("wb") as stream:
            yield stream
        return
    target = file.resolve()
    if target.exists():
        with target.open("rb") as existing:
            if existing.read(16).startswith(_SQLITE_MARKS):
                raise InputError(f"{file} is a database, and is left as it is. Name the store with --store.")
    descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=f"{target.name}.", suffix=".partial")
    try:
        with os.fdopen(descriptor, "wb") as stream:
            yield stream
            os.fsync(descriptor)
        Path(name).replace(target)
    finally:
        Path(name).unlink(missing_ok=True)


def _summary(counts: ImportCounts) -> str:
    others = {"already there": counts.present, "expired": counts.expired, "in conflict": counts.conflicts}
    return ", ".join([f"links added: {counts.added:,}", *(f"{name}: {n:,}" for name, n in others.items() if n)])


def _say(message: str) -> None:
    print(message, file=sys.stderr)
