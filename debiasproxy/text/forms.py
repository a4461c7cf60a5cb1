"""Converts query strings and form bodies to and from dictionaries. A name that is repeated has a list."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qs, quote, urlencode


def parse_form(text: str) -> dict[str, Any]:
    parsed = parse_qs(text, keep_blank_values=True) if text else {}
    return {name: values[0] if len(values) == 1 else values for name, values in parsed.items()}


def encode_form(fields: Mapping[str, Any]) -> str:
    return urlencode(fields, doseq=True, quote_via=quote)
