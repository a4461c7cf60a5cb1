"""The log's way to stderr. A reader that stops reading costs log lines, and never a search."""

import atexit
import logging
import os
import stat
import threading
import time
from collections import deque
from contextlib import suppress

MAX_WAITING_LINES = 10_000
_STDERR = 2
_WHOLE_WRITE = 4096
"""Linux does not mix a write of this size to a pipe with another worker's."""
_GATHERING_SECONDS = 0.05
_LAST_WORDS_SECONDS = 1.0


class Stderr(logging.Handler):
    """A file is written at once. Anything else can block, and is left to a thread."""

    def __init__(self) -> None:
        super().__init__()
        self.is_installed = False
        self._is_file = False
        self._dropped = 0
        self._reset()

    def install(self) -> None:
        logging.basicConfig(format="%(message)s", level=logging.WARNING, handlers=[self])
        if self.is_installed or self not in logging.getLogger().handlers:  # the host program has its own logging
            return
        self.is_installed = True
        with suppress(OSError):
            self._is_file = stat.S_ISREG(os.fstat(_STDERR).st_mode)
        atexit.register(self.finish)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._reset)

    def emit(self, record: logging.LogRecord) -> None:
        try:
            self.write_line(f"{self.format(record)}\n".encode(errors="backslashreplace"))
        except Exception:
            self.handleError(record)

    def write_line(self, line: bytes) -> None:
        if self._is_file:
            self._write(line)
        elif len(self._waiting) >= MAX_WAITING_LINES:
            self._dropped += 1
        else:
            self._waiting.append(line)
            if not self._has_lines.is_set():
                self._wake_writer()

    def take_dropped(self) -> int:
        """How many lines were lost since the last call."""
        dropped, self._dropped = self._dropped, 0
        return dropped

    def finish(self) -> None:
        deadline = time.monotonic() + _LAST_WORDS_SECONDS
        while (self._waiting or self._is_writing) and time.monotonic() < deadline:
            time.sleep(0.01)

    def _reset(self) -> None:
        self._waiting: deque[bytes] = deque()
        self._has_lines = threading.Event()
        self._no_writer_yet = threading.Semaphore()
        self._is_writing = False
        self._dropped = 0

    def _wake_writer(self) -> None:
        self._has_lines.set()
        if self._no_writer_yet.acquire(blocking=False):
            threading.Thread(target=self._keep_writing, name="log", daemon=True).start()

    def _keep_writing(self) -> None:
        while self._has_lines.wait():
            self._has_lines.clear()
            self._is_writing = True
            while self._waiting:
                piece = self._waiting.popleft()
                while self._waiting and len(piece) + len(self._waiting[0]) <= _WHOLE_WRITE:
                    piece += self._waiting.popleft()
                self._write(piece)
            self._is_writing = False
            time.sleep(_GATHERING_SECONDS)  # each waking takes the interpreter from the event loop

    def _write(self, lines: bytes) -> None:
        try:
            while lines:
                lines = lines[os.write(_STDERR, lines) :]
        except OSError:  # a full disk, or a reader that has gone
            self._dropped += lines.count(b"\n")


STDERR = Stderr()


def configure_logging() -> None:
    STDERR.install()
    logging.getLogger("debiasproxy").setLevel(logging.INFO)
    # aiohttp reports a malformed request by quoting it, keys included.
    logging.getLogger("aiohttp.server").disabled = True
