"""The request log: one line of JSON for each request."""

import logging
import time
from dataclasses import fields
from functools import lru_cache
from operator import attrgetter

import orjson

from debiasproxy.search.stats import RequestStats
from debiasproxy.server.telemetry.stderr import STDERR

_log = logging.getLogger("debiasproxy.requests")
_MAX_TEXT = 400
_LOGGED = [each.name for each in fields(RequestStats)]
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
