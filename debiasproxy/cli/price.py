"""`debiasproxy price`"""

import gzip
import io
import sys
import zlib
from pathlib import Path
from typing import Annotated

import typer

import debiasproxy
from debiasproxy.cli.display import literal, terminal
from debiasproxy.cli.options import Rules
from debiasproxy.errors import InputError
from debiasproxy.prices.charsets import decode_page
from debiasproxy.prices.price import Price
from debiasproxy.rules import load_rules

_MAX_BYTES = 32 * 2**20
_GZIP_MAGIC = b"\x1f\x8b"
_UNITS = {"item": "", "night": " per night", "stay": " for the stay"}


def price(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A saved page, plain or gzipped; - for stdin.")],
    url: Annotated[str, typer.Option(help="The page's address, which helps to tell its currency and variant.")] = "",
    as_json: Annotated[bool, typer.Option("--json", help="Print the price record, or null.")] = False,
    rules: Rules = None,
) -> None:
    """Read the price of a saved web page. Exits with 1 if it has none."""
    found = debiasproxy.extract_price(decode_page(_read(file)), url, rules=load_rules(rules))
    if as_json:
        sys.stdout.buffer.write((found.model_dump_json() if found else "null").encode() + b"\n")
    elif found:
        terminal().print(literal(f"{_in_words(found)} ({found.found_in})"), soft_wrap=True)
    else:
        print("no price found", file=sys.stderr)
    if not found:
        raise typer.Exit(1)


def _read(file: str) -> bytes:
    name = "stdin" if file == "-" else file
    if file.startswith(("http://", "https://")):
        raise InputError(f"{name}: is an address; save the page, and give the file")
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


def _in_words(found: Price) -> str:
    figure = f"{found.amount:f}" + (f" to {found.high:f}" if found.high else "")
    words = f"{figure} {found.currency or found.symbol or ''}".rstrip() + _UNITS[found.unit]
    fees = f", of which {found.fees:f} is fees" if found.fees else ""
    return ("from " if found.is_from else "") + words + fees
