"""`serve --record`: a file of raw searches, in the form that the bench's `--searches` and `explain` read."""

import logging
import os
import stat
import sys
from pathlib import Path
from typing import Any

from debiasproxy.config.settings import Settings
from debiasproxy.errors import InputError
from debiasproxy.model.recording import LINE_START, VERSION
from debiasproxy.prices.search_kind import search_classifier
from debiasproxy.providers import PROVIDERS
from debiasproxy.providers.common.reader import read_results
from debiasproxy.providers.plain_hits import as_plain_hit
from debiasproxy.rules import RuleBook
from debiasproxy.server.telemetry.event_log import open_event_file
from debiasproxy.server.telemetry.line_file import LineFile
from debiasproxy.server.telemetry.raw_searches import RawSearch, redacted
from debiasproxy.text import jsonio

_FIRST_BYTES = 2**16
_log = logging.getLogger(__name__)


class _PrivateCappedFile(LineFile):
    """A file of lines that only its owner can read, and that all its writers together keep within a size."""

    def __init__(self, path: Path, max_bytes: int) -> None:
        super().__init__(path)
        self._max_bytes = max_bytes

    def _before_writing(self, descriptor: int, size: int) -> None:
        if sys.platform != "win32" and stat.S_ISREG(mode := os.fstat(descriptor).st_mode):
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX)  # until the file is closed
            if mode & 0o077:  # someone else made it, as logrotate does
                os.fchmod(descriptor, 0o600)
        if size and os.fstat(descriptor).st_size + size > self._max_bytes:
            raise OSError(0, f"it has reached its cap of {self._max_bytes} bytes (record_max_bytes)")


def open_recording(settings: Settings) -> LineFile:
    """Creates the file that the settings name, or checks the one that is there. Raises InputError."""
    assert settings.record
    path = Path(os.path.expanduser(settings.record))  # noqa: PTH111 - Path's version can raise
    file = _PrivateCappedFile(path, settings.record_max_bytes)
    try:
        if path.is_file():
            with path.open("rb") as existing:
                start = existing.read(_FIRST_BYTES)
            if start.strip() and not (start.startswith(LINE_START) or b'"response":' in start.partition(b"\n")[0]):
                raise InputError(f"{path}: this file holds no recorded searches, and adding to it would spoil it")
        file.check()
        if settings.event_log and open_event_file(settings.event_log).path.samefile(path):
            raise InputError(f"{path}: the event log and the recording need a file each")
    except OSError as error:
        raise InputError(f"{path}: the recording cannot be written: {error.strerror}") from None
    return file


class Recorder:
    """Appends each search that was answered to the recording."""

    def __init__(self, settings: Settings, rules: RuleBook) -> None:
        self._file = open_recording(settings)
        self._rules = rules
        self._warned_of: set[str | None] = set()

    def keep(self, search: RawSearch) -> None:
        if not (original := search.original) or not original.results.query.strip():  # the bench asks by the query
            return
        line = self._line(search, original.results.query, original.body)
        try:
            self._file.append(jsonio.dumps(line))
        except OSError as error:
            if error.strerror not in self._warned_of:
                _log.warning("warning: searches are no longer added to %s: %s", self._file.path, error.strerror)
            self._warned_of.add(error.strerror)

    def _line(self, search: RawSearch, query: str, body: bytes) -> dict[str, Any]:
        request = search.request
        endpoint = request.endpoint.variant_for(request.fields)
        unedited = read_results(jsonio.loads(body), endpoint, query, request.fields, self._rules).shown()
        topic = search_classifier(self._rules).kind(query, [hit for hit in unedited if hit.body]) or "general"
        if search.endpoint and PROVIDERS.get(request.provider.name) is request.provider:
            shape, response = {"provider": request.provider.name, "endpoint": search.endpoint}, jsonio.loads(body)
        else:  # only the config file knows a declared API's shape, and the recording must be readable without that
            shape, response = {}, {"results": [as_plain_hit(hit) for hit in unedited if not hit.is_ad]}
        query, response = redacted([query, response], search.keys)
        return {
            "version": VERSION,
            "recorded": search.time,
            "query": query,
            "topic": topic,
            **shape,
            "response": response,
        }
