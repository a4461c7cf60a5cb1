"""Reads and writes JSON as search APIs really send it: with half an emoji, NaN, or integers beyond 64 bits."""

import json
import math
import re
from typing import Any

import orjson

# orjson reads an integer beyond 64 bits as a float and says nothing, so such a body must bypass it.
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")
_LONG_RUN = b"0" * 19
_LONG_INTEGER = re.compile(rb"[:,\[]\s*+-?\d{19}")
_SURROGATE = re.compile("[\ud800-\udfff]")


def loads(body: bytes) -> Any:
    """Parse a body into values that `dumps` can write. Raises ValueError if it is not JSON."""
    if not (_LONG_RUN in body.translate(_DIGITS_TO_ZERO) and _LONG_INTEGER.search(body)):
        try:
            return orjson.loads(body)
        except orjson.JSONDecodeError:
            pass
    try:
        text = body.decode("utf-8-sig", errors="replace")
        return mended(json.loads(text, parse_int=_integer, strict=False))
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None


def dumps(value: Any) -> bytes:
    """Write compact UTF-8 JSON. Raises ValueError if the value is nested too deeply."""
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError as error:
        raise ValueError(str(error)) from None


def _integer(digits: str) -> int | orjson.Fragment:
    return int(digits) if len(digits) < len(_LONG_RUN) else orjson.Fragment(digits)


def mended(value: Any) -> Any:
    """Returns a value with U+FFFD for each half of an emoji, and None for NaN and the infinities."""
    if isinstance(value, str):
        return _SURROGATE.sub("\ufffd", value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list):
        return [mended(item) for item in value]
    if isinstance(value, dict):
        return {mended(key): mended(item) for key, item in value.items()}
    return value
