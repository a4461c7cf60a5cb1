"""Kinds of value that several tables of a rules file share."""

import logging
import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, StringConstraints

_DOUBLED_ESCAPE = re.compile(r"(?<!\\)\\\\(?:b$|[dsw][+*{])|^(?:\(\?\w+\))?\\\\b[A-Z(\[]")
_NOT_LITERAL = re.compile(r"\\(?:N\{.*?\}|[xuU][0-9A-Fa-f]+|.)|\[(?:\\.|[^\]\\])*\]|\(\?P[<=]\w+")
_PATTERN_SIGN = re.compile(r"^\(\?(?:[aimsx]+\)|[aimsx]*:)|^\\b.*\\b$|\\[dsw][+*{]")
_log = logging.getLogger(__name__)


def _pattern(text: str) -> str:
    try:
        compiled = re.compile(text, re.MULTILINE)
    except (re.error, OverflowError) as error:
        raise ValueError(f"{text!r} is not a regular expression: {error}") from None
    if compiled.match(""):
        raise ValueError(f"{text!r} matches the empty text, and so would match everywhere")
    if _DOUBLED_ESCAPE.search(text):
        raise ValueError(f"{text!r} looks for a backslash; in single quotes, write each backslash once")
    return text


def _phrase(text: str) -> str:
    if _PATTERN_SIGN.search(text):
        raise ValueError(f"{text!r} looks like a regular expression, but is taken as plain text here")
    return text


def _sees_lower_case(text: str) -> str:
    """Warns of a capital that can never match. The pattern may still have other alternatives, so it is no error."""
    if "(?i" not in text and re.search("[A-Z]", _NOT_LITERAL.sub("", text)):
        _log.warning("warning: the pattern %r sees text in lower case, so its capitals never match", text)
    return text


def _name(text: str) -> str:
    if not any(character.isalnum() for character in text):
        raise ValueError(f"{text!r} has no letter or digit")
    return text


one_or_many = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500), AfterValidator(_phrase)]
Phrases = Annotated[tuple[Phrase, ...], one_or_many]
Pattern = Annotated[str, AfterValidator(_pattern)]
LowerCasePattern = Annotated[Pattern, AfterValidator(_sees_lower_case)]
Names = Annotated[tuple[Annotated[Phrase, AfterValidator(_name)], ...], one_or_many]
