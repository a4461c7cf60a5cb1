"""`debiasproxy price`"""

import asyncio
import gzip
import io
import sys
import zlib
from pathlib import Path
from typing import Annotated

import typer

from debiasproxy.cli.display import literal, terminal
from debiasproxy.cli.options import Config, Rules
from debiasproxy.config.settings import Settings, load_settings
from debiasproxy.errors import InputError
from debiasproxy.net.address_guard import AddressGuard
from debiasproxy.net.page_fetcher import FetchedPage, FetchError, PageFetcher
from debiasproxy.prices.line import price_line
from debiasproxy.prices.pages import extract_price
from debiasproxy.rules import load_rules
from debiasproxy.text.decoding import decode_page

_MAX_BYTES = 32 * 2**20
_GZIP_MAGIC = b"\x1f\x8b"


def price(
    file: Annotated[
        str, typer.Argument(metavar="FILE|URL", help="A saved page, plain or gzipped; - for stdin; or a URL.")
    ],
    url: Annotated[str, typer.Option(help="The page's address, which helps to tell its currency and variant.")] = "",
    as_json: Annotated[bool, typer.Option("--json", help="Print the price record, or null.")] = False,
    rules: Rules = None,
    config: Config = None,
) -> None:
    """Read the price of a web page, saved or fetched as the proxy would. Exits with 1 if it has none."""
    settings = load_settings(config, rules=rules)
    is_address = file.lower().startswith(("http://", "https://"))
    page = asyncio.run(_fetch(file, settings)) if is_address else FetchedPage(url, _read(file), None)
    found = extract_price(decode_page(page.body, page.content_type), page.url, rules=load_rules(settings.rules))
    if as_json:
        sys.stdout.buffer.write((found.model_dump_json() if found else "null").encode() + b"\n")
    elif found:
        terminal().print(literal(f"{price_line(found)} ({found.found_in})"), soft_wrap=True)
    else:
        print("no price found", file=sys.stderr)
    if not found:
        raise typer.Exit(1)


async def _fetch(url: str, settings: Settings) -> FetchedPage:
    if not settings.page_fetch:
        raise InputError("page_fetch is off; save the page, and give the file")
    fetcher = PageFetcher(AddressGuard(settings.fetch_allow))
    try:
        return await fetcher.fetch(url)
    except FetchError as error:
        raise InputError(f"{url}: {error}") from None
    finally:
        await fetcher.close()


def _read(file: str) -> bytes:
    name = "stdin" if file == "-" else file
    try:
        with sys.stdin.buffer if file == "-" else Path(file).expanduser().open("rb") as stream:
            data = stream.read(_MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror}") from None
    if data.startswith(_GZIP_MAGIC) and len(data) <= _MAX_BYTES:
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(_MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error):
            raise InputError(f"{name}: is a damaged gzip file") from None
    if len(data) > _MAX_BYTES:
        raise InputError(f"{name}: is over the limit of {_MAX_BYTES // 2**20} MiB")
    if not data.strip():
        raise InputError(f"{name}: is empty")
    return data
