"""Reading the files that people write, as their editors save them."""

import difflib
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails

from debiasproxy.config.slips import BACKSLASH_REMEDY, refuse_lost_backslash
from debiasproxy.errors import InputError
from debiasproxy.text.decoding import decode_text

MAX_TOML_BYTES = 4 * 2**20


def read_text(path: Path, max_bytes: int) -> str:
    """Reads a UTF-8 or UTF-16 file, without its byte order mark and with plain line ends."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if len(data) > max_bytes:
        raise InputError(f"{path}: is over the limit of {max_bytes // 2**20} MiB")
    try:
        return re.sub(r"\r\n?", "\n", decode_text(data))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}: line {line} is not UTF-8; save the file as UTF-8") from None


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path, MAX_TOML_BYTES)
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: is not valid TOML: {error}{_pasting_hint(text, str(error))}") from None


def _pasting_hint(text: str, error: str) -> str:
    """Names a character in the faulty line that is hard to see, and often comes along with text from a web page."""
    place = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(place[1]) - 1] if place else ""
    stowaways = {"\u00a0": "a no-break space", "“": "curly quotes", "```": "a Markdown fence"}
    if re.search(r"Unescaped|Invalid hex value|not a Unicode scalar", error):
        return f"; {BACKSLASH_REMEDY}"
    return next((f"; that line has {name}" for mark, name in stowaways.items() if mark in line), "")


def plain_keys(table: dict[str, Any]) -> dict[str, Any]:
    """Respells a table's keys, so that `Public-URL` means `public_url`. People copy keys from flags and variables."""
    plain: dict[str, Any] = {}
    for key, value in table.items():
        name = key.strip().lower().replace("-", "_")
        if name in plain:
            raise ValueError(f"{name!r} is given twice, in different spellings")
        plain[name] = value
    return plain


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Words the error for a name that is not one of `known`, with the likeliest fix."""
    choices = sorted(known)
    close = difflib.get_close_matches(name, choices, n=1)
    return f"unknown {what} {name!r}; " + (f"did you mean {close[0]!r}?" if close else f"use {', '.join(choices)}")


def describe(problem: ErrorDetails) -> str:
    """Words a validation problem as `where: what`. It never quotes the value, which may be a key."""
    place = ""
    for part in problem["loc"]:
        if isinstance(part, int):
            place += f"[{part + 1}]"
        elif part != "[key]":
            place += "." + (part if re.fullmatch(r"[\w-]+", part) else f'"{part}"')
    message = problem["msg"].removeprefix("Value error, ").replace("valid tuple", "list")
    return f"{place.removeprefix('.')}: {message}" if place else message


def check_base_url(url: str) -> str:
    """Returns a service's address without its closing slash. Raises ValueError."""
    parts = urlsplit(url := url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or re.search(r"[\s?#@]", url):
        raise ValueError("must be an http:// or https:// URL with a host, and no user, query or fragment")
    return url.rstrip("/")


BaseUrl = Annotated[str, AfterValidator(check_base_url)]


class Table(BaseModel):
    """A TOML table. An unknown key is a mistake, since a misspelt rule would silently do nothing."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            raise ValueError("must be a table of keys and values")
        table = plain_keys(table)
        if strangers := [key for key in table if key not in cls.model_fields]:
            raise ValueError("; ".join(unknown("key", key, cls.model_fields) for key in strangers))
        return table

    @field_validator("*", mode="wrap")
    @classmethod
    def _means_what_it_says(cls, value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        refuse_lost_backslash(value)
        result = validate(value)
        if value is True and type(result) in (int, float):
            raise ValueError("must be a number; true would count as 1")
        return result
