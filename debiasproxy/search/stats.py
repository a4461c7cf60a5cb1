"""What is noted about each request, for its log line and the metrics."""

import logging
import time
from dataclasses import dataclass, fields
from functools import lru_cache
from operator import attrgetter

import orjson

from debiasproxy.server.process.limits import RequestSlot
from debiasproxy.server.telemetry.stderr import STDERR

_log = logging.getLogger("debiasproxy.requests")
_MAX_TEXT = 400


@dataclass(slots=True)
class RequestStats:
    """`route`, `provider` and `profile` only ever hold names that the proxy knows: a raw path may carry a key."""

    method: str
    route: str = "other"
    provider: str = ""
    profile: str = ""
    split: str = ""
    """The split profile that the caller asked for, of which `profile` is an arm."""
    status: int = 0
    seconds: float = 0
    upstream_seconds: float = 0
    store_seconds: float = 0
    """The wait for links to be saved."""
    session: str = ""
    query: str = ""
    hits: int = 0
    blocked: int = 0
    links: int = 0
    prices_found: int = 0
    prices_unknown: int = 0
    site_filters: int = 0
    unresolved: int = 0
    refused: int = 0
    store_errors: int = 0
    error: str = ""
    slot: RequestSlot | None = None
    """None for a call of the proxy's own. It is not logged."""

    def note_store_error(self, error: Exception) -> None:
        self.error, self.store_errors = str(error), 1


_LOGGED = [each.name for each in fields(RequestStats) if each.name != "slot"]
_logged_values = attrgetter(*_LOGGED)


def log_request(stats: RequestStats) -> None:
    if not _log.isEnabledFor(logging.INFO):
        return
    second, millisecond = divmod(time.time_ns() // 1_000_000, 1000)
    line: dict[str, object] = {"time": f"{_clock(second)}.{millisecond:03}+00:00"}
    for name, value in zip(_LOGGED, _logged_values(stats), strict=True):
        if not value:
            continue
        if type(value) is float:
            value = round(value * 10_000) / 10_000
        elif type(value) is str and (len(value) > _MAX_TEXT or not value.isascii()):
            value = value[:_MAX_TEXT].encode(errors="replace").decode()
        line[name] = value
    if STDERR.is_installed:  # the way through `logging` costs more than the rest of this function
        STDERR.write_line(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
    else:
        _log.info("%s", orjson.dumps(line).decode())


@lru_cache(maxsize=1)
def _clock(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second))
