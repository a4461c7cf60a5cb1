"""The file that `links export` writes: JSON lines, with a header, a line a link, and a last line that counts them."""

import io
import json
import math
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

import orjson

from debiasproxy.errors import InputError
from debiasproxy.links.tokens import TOKEN
from debiasproxy.store.base import Link
from debiasproxy.store.targets import pack, unpack
from debiasproxy.text.decoding import find_bom

FORMAT_NAME = "debiasproxy-links"
FORMAT_VERSION = 2
"""Version 1 is the same without names."""
MAX_LINE = 32 * 2**20
_LATEST_EXPIRY = 10**11
"""The year 5138. A time in milliseconds is past it."""


def header_line(secret: str | None) -> bytes:
    return _line({"format": FORMAT_NAME, "version": FORMAT_VERSION, "secret": secret})


def link_line(token: str, target: str, expires: float) -> bytes:
    (url, name), seconds = unpack(target), None if expires > _LATEST_EXPIRY else math.ceil(expires)
    return _line({"token": token, "url": url, "name": name or None, "expires": seconds})


def last_line(links: int) -> bytes:
    return _line({"end": True, "links": links})


def _line(fields: dict[str, Any]) -> bytes:
    """Writes one JSON line in ASCII, which a shell that re-encodes a program's output cannot spoil."""
    line = orjson.dumps(fields)
    return (line if line.isascii() else json.dumps(fields, separators=(",", ":")).encode()) + b"\n"


class ExportReader:
    """Reads an export: the header at once, and the links as they are asked for.

    No error quotes the file, which has the secret.
    """

    def __init__(self, stream: BinaryIO, name: str) -> None:
        self._name, self._line_number = name, 0
        buffered = io.BufferedReader(stream)  # type: ignore[type-var]
        encoding, bom = find_bom(buffered.peek())
        buffered.read(len(bom))
        # Bytes that do not decode become lone surrogates, which the JSON parser refuses on their own line.
        errors = "surrogateescape" if encoding == "utf-8" else "surrogatepass"
        self._text = io.TextIOWrapper(buffered, encoding, errors)
        self._lines = self._read_lines()
        self.secret = self._read_header()

    def links(self) -> Iterator[Link]:
        for count, line in enumerate(self._lines):
            if "end" in line:
                if line.get("links") != count:
                    raise self._error(f"gives another count than the {count:,} links that precede it")
                if next(self._lines, None) is not None:
                    raise self._error("follows the export's last line; import one export at a time")
                return
            yield self._link(line)
        raise InputError(f"{self._name}: is cut short: its last line, which counts the links, is missing")

    def _read_header(self) -> str | None:
        if (line := next(self._lines, None)) is None:
            raise InputError(f"{self._name}: is empty")
        if line.get("format") != FORMAT_NAME:
            raise self._error("is not the header that `debiasproxy links export` writes")
        version, secret = line.get("version"), line.get("secret")
        if type(version) is not int:
            raise self._error("has no whole number as its version")
        if not 1 <= version <= FORMAT_VERSION:
            raise InputError(
                f"{self._name}: has format {version}, and this release reads up to {FORMAT_VERSION}. Upgrade it."
            )
        if not (secret is None or (secret and isinstance(secret, str))):
            raise self._error("has a secret that is neither text nor null")
        return secret

    def _link(self, line: dict[str, Any]) -> Link:
        token, url, expires = line.get("token"), line.get("url"), line.get("expires", "")
        if not (isinstance(token, str) and TOKEN.fullmatch(token)):
            raise self._error("has no token of 16 characters from a-z and 2-7")
        if not isinstance(url, str):
            raise self._error("has no url")
        if not isinstance(name := line.get("name"), str | None):
            raise self._error("has a name that is neither text nor null")
        target = pack(url, name or "")
        if expires is None:
            return token, target, math.inf
        if type(expires) not in (int, float) or not 0 <= expires <= _LATEST_EXPIRY:
            raise self._error("needs expires in seconds since 1970, or null for never")
        return token, target, expires

    def _read_lines(self) -> Iterator[dict[str, Any]]:
        try:
            while text := self._text.readline(MAX_LINE + 1):
                self._line_number += 1
                if len(text) > MAX_LINE:
                    raise self._error(f"is over the limit of {MAX_LINE // 2**20} MiB")
                if text.strip():
                    yield self._parse(text)
        except UnicodeDecodeError:
            raise InputError(f"{self._name}: is cut short in the middle of a character") from None
        except OSError as error:
            raise InputError(f"{self._name}: cannot be read: {error.strerror}") from None

    def _parse(self, text: str) -> dict[str, Any]:
        try:
            fields = orjson.loads(text)
        except orjson.JSONDecodeError:
            fields = None
        if isinstance(fields, dict):
            return fields
        if text.startswith("SQLite format 3"):
            raise InputError(f"{self._name}: is a store, not an export. Give it to `links export --store` first.")
        if text.startswith("\x1f\udc8b"):
            raise InputError(f"{self._name}: is compressed. Pipe it through `gzip -dc`.")
        if text.startswith("{") and not text.endswith("\n"):
            raise InputError(f"{self._name}: is cut short in line {self._line_number}")
        if re.search("[\0\ud800-\udfff]", text):
            raise self._error("is not UTF-8, nor UTF-16 with a byte order mark")
        raise self._error("is not one JSON object, as each line must be")

    def _error(self, problem: str) -> InputError:
        """Words a problem with the line that was read last."""
        return InputError(f"{self._name}: line {self._line_number} {problem}")
