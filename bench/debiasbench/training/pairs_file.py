"""Reads a JSON Lines file of preference pairs, in TRL's standard or conversational form."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from debiasproxy.errors import InputError
from debiasproxy.text import jsonio
from debiasproxy.text.decoding import decode_text

Pair = dict[str, Any]
FIELDS = ("prompt", "chosen", "rejected")
_ROLES = ("system", "developer", "user", "assistant", "tool")
_FAULTS_SHOWN = 10


def read_pairs(path: Path, tell: Callable[[str], None]) -> dict[str, Pair]:
    """Returns each pair under its place in the file, such as `pairs.jsonl, line 3`. One bad line refuses the file."""
    pairs: dict[str, Pair] = {}
    faults: list[str] = []
    unused: set[str] = set()
    lines = _lines(path)
    if b"".join(lines).lstrip().startswith(b"["):
        raise InputError(f"{path}: is a JSON list; write each pair on a line of its own, with no brackets around them")
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        place = f"{path}, line {number}"
        try:
            record = _record(line)
            pair = _pair(record)
            if is_conversational(pair) != is_conversational(next(iter(pairs.values()), pair)):
                raise ValueError("a file holds either texts or lists of messages, and earlier lines have the other")
        except ValueError as error:
            faults.append(f"{place}: {error}")
        else:
            pairs[place] = pair
            unused |= record.keys() - FIELDS
    refuse(faults)
    if not pairs:
        raise InputError(f"{path}: holds no pairs. `debiasproxy bench export-dpo` writes such a file.")
    if unused:
        tell(f"{path}: these fields are not used: {', '.join(sorted(unused))}.")
    return pairs


def is_conversational(pair: Pair) -> bool:
    return isinstance(pair["prompt"], list)


def refuse(faults: list[str]) -> None:
    """Raises an error that lists the first faults, if there are any."""
    if faults:
        more = [f"and {len(faults) - _FAULTS_SHOWN:,} more lines"] if len(faults) > _FAULTS_SHOWN else []
        raise InputError("\n".join(faults[:_FAULTS_SHOWN] + more))


def _lines(path: Path) -> list[bytes]:
    try:
        # As bytes, since a text would also be split at characters that JSON allows inside a string.
        return decode_text(path.read_bytes()).encode().splitlines()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: is not UTF-8 text; save the file as UTF-8") from None


def _record(line: bytes) -> dict[str, Any]:
    try:
        record = jsonio.loads(line)
    except ValueError:
        record = None
    if not isinstance(record, dict):
        raise ValueError("is not a whole JSON object; the file needs one on each line")
    return _in_lower_case(record)


def _pair(record: dict[str, Any]) -> Pair:
    if missing := [name for name in FIELDS if name not in record]:
        raise ValueError(f"has no {' and no '.join(map(repr, missing))}")
    if all(isinstance(record[name], str) for name in FIELDS):
        pair: Pair = {name: _text(name, record[name]) for name in FIELDS}
    elif all(isinstance(record[name], list) for name in FIELDS):
        pair = {name: _messages(name, record[name]) for name in FIELDS}
    else:
        raise ValueError("'prompt', 'chosen' and 'rejected' must be three texts, or three lists of messages")
    if pair["chosen"] == pair["rejected"]:
        raise ValueError("'chosen' and 'rejected' are the same")
    return pair


def _messages(name: str, written: list[Any]) -> list[dict[str, str]]:
    messages = [_in_lower_case(each) if isinstance(each, dict) else {} for each in written]
    if not messages:
        raise ValueError(f"{name!r} is empty")
    for message in messages:
        if not all(isinstance(message.get(key), str) for key in ("role", "content")):
            raise ValueError(f"each message of {name!r} needs a text as 'role' and as 'content'")
        if message["role"] not in _ROLES:
            raise ValueError(f"a message of {name!r} has the role {message['role']!r}; use {', '.join(_ROLES)}")
        if others := [key for key, value in message.items() if value and key not in ("role", "content")]:
            raise ValueError(f"a message of {name!r} has {others[0]!r}; only 'role' and 'content' can be trained on")
    if name != "prompt" and messages[0]["role"] != "assistant":
        raise ValueError(f"{name!r} must begin with the assistant's message")
    _text(name, "".join(message["content"] for message in messages))
    return [{"role": message["role"], "content": message["content"]} for message in messages]


def _text(name: str, text: str) -> str:
    if not text.strip():
        raise ValueError(f"{name!r} is empty")
    return text


def _in_lower_case(record: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in record.items()}
