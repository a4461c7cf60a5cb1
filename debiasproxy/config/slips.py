"""Values that are valid as they stand, but not what their writer meant. Each `refuse_` function raises ValueError.

No message quotes the value, which may be a key.
"""

import re
from collections.abc import Iterator, Mapping
from os import PathLike
from typing import Any

from pydantic import SecretStr

BACKSLASH_REMEDY = r"in double quotes a backslash starts an escape, so use single quotes in TOML, or r'...' in Python"

_ESCAPES = dict(zip("\a\b\t\n\v\f\r", "abtnvfr", strict=True))
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
# A pattern may well name a control character, but does so in a class.
_CHARACTER_CLASS = re.compile(r"(?<!\\)\[[^\]]*\]")
_NAME = r"(?:[A-Z][A-Z0-9]*_[A-Z0-9_]+|[A-Z]{3,})"
# A password or a folder may be named $WORD, so without braces only the usual names of variables are certain.
_USUAL_NAME = r"(?:(?:[A-Z0-9]+_)+(?:KEY|TOKEN|SECRET|PASSWORD|URL|HOST|HOME)|HOME|(?:LOCAL)?APPDATA|USERPROFILE)"
_PART_START, _PART_END = r"(?<![^/\\:@=])", r"(?![^/\\:@&])"
_DOUBTFUL = re.compile(rf"{_PART_START}(?:\${_NAME}|%{_NAME}%){_PART_END}")
_PLACEHOLDER = re.compile(
    rf"""
      \$\{{[A-Za-z_][\w:?+=./-]*\}} | \$\({_NAME}\) | \{{\{{\s*[\w.$][^{{}}]*\}}\}}
    | {_PART_START} (?: (?<!\\)\${_USUAL_NAME} | %{_USUAL_NAME}% | \$env:\w+ | <[\w -]+> ) {_PART_END}
    | ^(?:env:|os\.environ/){_NAME}$
    """,
    re.VERBOSE,
)
_VARIABLE = re.compile(r"\$\{[A-Z][A-Z0-9_]{2,}\}")
_ADDRESS = re.compile(
    r"""
      .*:// | :memory:$
    | (?:[^/\\]*@)? (?:[\w.-]{2,}|\[[0-9a-f:]+\])? :\d{3,5} (?:[/,?].*)? $
    | (?:localhost|\d+(?:\.\d+){3}) (?:/\d+)? $
    | (?:rediss?(?:\+sentinel)?|unix|sqlite3?|file) (?::|;?//)
    """,
    re.VERBOSE | re.IGNORECASE,
)


def refuse_lost_backslash(value: Any) -> None:
    """Refuses a backspace, which no text has, and which is what `\\b` becomes in double quotes."""
    for text in _texts(value, within_tables=False):
        if "\b" in text and "\b" in _CHARACTER_CLASS.sub("", text) and _CONTROL.sub("", text):
            raise ValueError(rf"holds a backspace where \b was written; {BACKSLASH_REMEDY}")


def refuse_placeholder(value: Any, *, is_free_text: bool = False, is_key: bool = False) -> None:
    """Refuses a variable or a template that nothing filled in.

    Free text may be a template for another program, and a generated key may resemble one in part.
    """
    find = _PLACEHOLDER.fullmatch if is_key else _PLACEHOLDER.search
    if any(_VARIABLE.search(text) or (not is_free_text and find(text.strip())) for text in _texts(value)):
        raise ValueError(
            "holds a variable or placeholder, such as ${NAME}, and none is filled in here. Write the value itself,"
            " or leave this out and set the setting's DEBIASPROXY_ variable"
        )


def may_hold_variable(value: Any) -> bool:
    """Tells whether a value has a part such as $NAME or %NAME%, which may as well be meant as it stands."""
    return any(_DOUBTFUL.search(text) for text in _texts(value))


def refuse_mistyped(value: Any) -> None:
    """Refuses a setting, such as a file's name, with something in it that only its way of writing put there."""
    for text in _texts(value):
        if control := _CONTROL.search(text):
            if text.rstrip("\r\n") == text[: control.start()]:
                raise ValueError("ends in a line break; the file that it came from may have Windows line ends")
            written = _ESCAPES.get(control[0], f"x{ord(control[0]):02x}")
            raise ValueError(rf"holds the control character \{written}; {BACKSLASH_REMEDY}")
        if isinstance(value, SecretStr | Mapping):
            continue  # a generated key may start with anything
        if text.startswith("--"):
            raise ValueError("looks like another flag, so its own value is missing")
        if text != text.strip() or re.search(r"""(?:^|/)(["']).+\1$""", text):
            raise ValueError("has spaces or quotes around it, which would be part of it; an env file keeps them")


def is_address(location: str) -> bool:
    """Tells whether a location reads as a server's address, even a mistyped one, and not as a file's path."""
    return _ADDRESS.match(location) is not None


def refuse_address_as_file(location: str) -> None:
    if "://" not in location and is_address(location):
        raise ValueError(
            "looks like an address, but would name an SQLite file. For Redis write redis://HOST:PORT. For a file give"
            " its path alone, with ./ in front if it does have this name"
        )


def _texts(value: Any, *, within_tables: bool = True) -> Iterator[str]:
    """Yields the texts in a value. Without `within_tables` it stops at a table inside, which checks its own."""
    if isinstance(value, str | PathLike):
        yield str(value)
    elif isinstance(value, SecretStr):
        yield value.get_secret_value()
    elif isinstance(value, Mapping | list | tuple):
        for each in (*value, *value.values()) if isinstance(value, Mapping) else value:
            if within_tables or not isinstance(each, Mapping):
                yield from _texts(each, within_tables=within_tables)
