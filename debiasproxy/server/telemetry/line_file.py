"""A file of JSON Lines that several processes append to."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Without O_NONBLOCK, a pipe that nobody reads would stop the whole server. It changes nothing for a file.
_FLAGS = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)


class LineFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._is_mid_line = False

    def append(self, line: bytes) -> None:
        """Appends a line in one write, which a local file system keeps whole. Raises OSError."""
        data = b"\n" * self._is_mid_line + line + b"\n"
        with self._opened(len(data)) as descriptor:
            self._is_mid_line = os.write(descriptor, data) < len(data)
        if self._is_mid_line:
            raise OSError(0, "only part of a line could be written")

    def check(self) -> None:
        """Create the file, and end a line that a crash left unfinished. Raises OSError."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        # The end is read under any lock of a subclass, or another's write that is under way would look like a crash.
        with self._opened(0) as descriptor:
            os.write(descriptor, b"")
            self._is_mid_line = False
            if self.path.is_file() and self.path.stat().st_size:
                with self.path.open("rb") as file:
                    file.seek(-1, os.SEEK_END)
                    self._is_mid_line = file.read() != b"\n"

    def _before_writing(self, descriptor: int, size: int) -> None:
        """Lets a subclass look at the open file, and refuse so many bytes by raising OSError."""

    @contextmanager
    def _opened(self, size: int) -> Iterator[int]:
        # Opened each time, so that the file can be rotated by a plain rename.
        descriptor = os.open(self.path, _FLAGS, 0o600)
        try:
            self._before_writing(descriptor, size)
            yield descriptor
        finally:
            os.close(descriptor)
