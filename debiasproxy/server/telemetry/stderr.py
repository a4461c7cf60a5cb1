"""Writes the log to stderr through a bounded queue. A reader that stops reading costs log lines, and never a search."""

import atexit
import logging
import os
import stat
import threading
import time
from contextlib import suppress
from logging.handlers import QueueHandler, QueueListener
from queue import SimpleQueue
from typing import Any

MAX_WAITING_LINES = 10_000
_STDERR = 2
_ATOMIC_WRITE_BYTES = 4096
"""Linux does not mix a write of this size to a pipe with another worker's."""
_GATHERING_SECONDS = 0.05
_EXIT_WAIT_SECONDS = 1.0


class StderrHandler(QueueHandler):
    """Queues log lines as bytes, and counts those that are lost. A file cannot stall, and is written at once."""

    # Unlike Queue, it can take a line from a finalizer or signal handler that interrupts another `put`.
    queue: SimpleQueue[bytes | threading.Event]

    def __init__(self) -> None:
        super().__init__(SimpleQueue())
        self.is_installed = self._is_file = False
        self._dropped = 0

    def install(self) -> None:
        """Becomes the root logger's handler, unless the host program has set up its own logging."""
        logging.basicConfig(format="%(message)s", level=logging.WARNING, handlers=[self])
        if self.is_installed or self not in logging.getLogger().handlers:
            return
        self.is_installed = True
        with suppress(OSError):
            self._is_file = stat.S_ISREG(os.fstat(_STDERR).st_mode)
        self._start()
        atexit.register(self.finish)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._start)

    def enqueue(self, record: logging.LogRecord) -> None:
        self.write_line(f"{record.message}\n".encode(errors="backslashreplace"))

    def write_line(self, line: bytes) -> None:
        """Logs a finished line, at a fraction of the cost of a LogRecord."""
        if self._is_file:
            self.write_now(line)
        elif self.queue.qsize() < MAX_WAITING_LINES:
            self.queue.put(line)
        else:
            self._dropped += 1

    def write_now(self, lines: bytes) -> None:
        try:
            while lines:
                lines = lines[os.write(_STDERR, lines) :]
        except OSError:  # a full disk, or a reader that has gone
            self._dropped += lines.count(b"\n")

    def take_dropped(self) -> int:
        """Returns how many lines were lost since the last call."""
        dropped, self._dropped = self._dropped, 0
        return dropped

    def finish(self) -> None:
        """Waits up to a second for the queued lines. QueueListener.stop would wait on a stalled reader for ever."""
        if self.is_installed and not self._is_file:
            self.queue.put(written := threading.Event())
            written.wait(_EXIT_WAIT_SECONDS)

    def _start(self) -> None:
        self.queue, self._dropped = SimpleQueue(), 0
        if not self._is_file:
            _BatchingListener(self).start()


class _BatchingListener(QueueListener):
    """Writes queued lines in batches, since each waking and each write takes the interpreter from the event loop."""

    def __init__(self, source: StderrHandler) -> None:
        super().__init__(source.queue)
        self._source, self._batch = source, b""

    def dequeue(self, block: bool) -> Any:
        if self._source.queue.empty():
            self._flush()
            time.sleep(_GATHERING_SECONDS)
        return super().dequeue(block)

    def handle(self, record: Any) -> None:
        if isinstance(record, threading.Event):
            self._flush()
            record.set()
            return
        if len(self._batch) + len(record) > _ATOMIC_WRITE_BYTES:
            self._flush()
        self._batch += record

    def _flush(self) -> None:
        self._source.write_now(self._batch)
        self._batch = b""


STDERR = StderrHandler()


def configure_logging() -> None:
    STDERR.install()
    logging.getLogger("debiasproxy").setLevel(logging.INFO)
    # aiohttp reports a malformed request by quoting it, keys included.
    logging.getLogger("aiohttp.server").disabled = True
