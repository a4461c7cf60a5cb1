"""Writes a command's result to its folder, and prints it."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from debiasproxy.errors import InputError

Result = TypeVar("Result", bound=BaseModel)


def write_and_print(
    result: Result,
    folder: Path,
    write: Callable[[Result, Path], Iterable[Path]],
    show: Callable[[Result], None],
    *,
    as_json: bool,
) -> str:
    """Writes the files, prints the result with `show` or as JSON, and returns a line that names the files."""
    try:
        paths = write(result, folder)
    except OSError as error:
        raise InputError(f"{folder}: the report cannot be written: {error.strerror}") from None
    if as_json:
        sys.stdout.buffer.write(result.model_dump_json().encode() + b"\n")
    else:
        show(result)
    return f"Written to {folder}: {', '.join(path.name for path in paths)}"
