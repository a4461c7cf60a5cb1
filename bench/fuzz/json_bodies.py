"""JSON as search APIs send it, held against the standard library's reading."""

import json
import math
import re
from typing import Any

from debiasproxy.text import jsonio

SEEDS = ['\ufeff{"a": [1, -0.0, 1e999, NaN, "\\ud83d", 123456789012345678901234567890], "b": {"c": "\t"}}']
WORDS = ["NaN", "-Infinity", "1e999", "9" * 19, "\\ud83d", "\\udc00", "[" * 100, "]" * 100, '{"a":', "null", "\\u0000"]
_SHALLOW = 100


def check(data: bytes) -> None:
    is_shallow = data.count(b"[") + data.count(b"{") < _SHALLOW
    try:
        written = jsonio.dumps(jsonio.loads(data))
    except ValueError:
        assert not is_shallow or not _is_json(data), "JSON was refused"
        return
    if is_shallow:
        assert jsonio.dumps(jsonio.loads(written)) == written, "a second pass changes it"
        if data.lstrip().startswith((b"[", b"{")):  # a bare value is never a request or an answer
            assert json.loads(written) == _mended(_standard(data)), "a value was changed"


def _standard(data: bytes) -> Any:
    return json.loads(data.decode("utf-8-sig", errors="replace"), strict=False)


def _is_json(data: bytes) -> bool:
    try:
        _standard(data)
    except ValueError:
        return False
    return True


def _mended(value: Any) -> Any:
    match value:
        case str():
            return re.sub("[\ud800-\udfff]", "\ufffd", value)
        case float() if not math.isfinite(value):
            return None
        case list():
            return list(map(_mended, value))
        case dict():
            return {_mended(key): _mended(item) for key, item in value.items()}
    return value
