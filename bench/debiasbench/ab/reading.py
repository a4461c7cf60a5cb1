"""Event logs as they are found: rotated, compressed, copied twice, cut short, or written by a later release."""

import gzip
import re
import sys
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import UTC
from io import BufferedIOBase
from itertools import islice
from pathlib import Path
from typing import Annotated, NamedTuple

import orjson
from pydantic import Field, TypeAdapter, ValidationError

from debiasproxy.errors import InputError
from debiasproxy.model.event_log import VERSION, LoggedHit, OutcomeEvent, SearchEvent
from debiasproxy.text.decoding import without_utf8_bom

_MAX_LINE = 4 * 1024 * 1024
_EVENT: TypeAdapter[SearchEvent | OutcomeEvent] = TypeAdapter(
    Annotated[SearchEvent | OutcomeEvent, Field(discriminator="event")]
)
_LOOKS_LIKE_EVENT = re.compile(rb'"event"\s*:\s*"')
_LINE_START = b'{"version":%d,"time":' % VERSION
_BROKEN_ARCHIVE = EOFError, zlib.error, gzip.BadGzipFile
Weights = tuple[tuple[str, float], ...]
"""Shares of 1, by arm in alphabetical order, so that 90/10 and 9/1 are equal."""


class Listed(NamedTuple):
    amount: float
    currency: str | None
    unit: str


class Hit(NamedTuple):
    page: str
    source: str
    rank: int
    price: Listed | None
    """Never one that was looked up, which only some arms could have."""


class Search(NamedTuple):
    """A fraction of its event's size, since a log's searches are all held at once."""

    time: float
    session: str
    split: str | None
    arm: str
    weights: Weights
    rules: str
    failed: bool
    ms: float
    added_ms: float
    hits: tuple[Hit, ...]


class Choice(NamedTuple):
    time: float
    session: str
    pages: tuple[str, ...]
    price: float | None
    currency: str | None
    measures: dict[str, float]


@dataclass
class Log:
    events: list[Search | Choice] = field(default_factory=list)
    """In order of time."""
    files: list[Path] = field(default_factory=list)
    first_arms: dict[str, str] = field(default_factory=dict)
    """The arm that each split lists first."""
    problems: Counter[str] = field(default_factory=Counter)
    places: dict[str, str] = field(default_factory=dict)
    """Where each kind of problem was first met."""

    def note(self, problem: str, place: object) -> None:
        self.problems[problem] += 1
        self.places.setdefault(problem, str(place))


def read_logs(paths: Iterable[Path]) -> Log:
    reader = _Reader()
    log = reader.log
    try:
        log.files = list({file.resolve(): file for path in paths for file in _files(path, log)}.values())
        for file in log.files:
            reader.read(file)
    except OSError as error:
        raise InputError(f"{error.filename or 'a log'}: cannot be read: {error.strerror}") from None
    if not any(isinstance(event, Search) for event in log.events):
        if "newer_lines" in log.problems:
            raise InputError(f"{log.places['newer_lines']}: a later release wrote this log; upgrade debiasproxy")
        cause = f" ({place} is no event)" if (place := log.places.get("damaged_lines")) else ""
        raise InputError(f"the logs hold no search{cause}; give the file that `debiasproxy serve --event-log` writes")
    log.events.sort(key=lambda event: event.time)
    return log


def _files(path: Path, log: Log) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    # Rotation gives logs all kinds of names, so a folder's files are told by what they hold.
    for file in sorted(filter(Path.is_file, path.rglob("*"))):
        if any(_LOOKS_LIKE_EVENT.search(line) for line in islice(_lines(file, Log()), 20)):
            yield file
        elif file.stat().st_size and re.search(r"\.(jsonl|ndjson|gz|bz2|xz|zst|zip)\b", file.name, re.IGNORECASE):
            log.note("other_files", file)


def _lines(path: Path, log: Log) -> Iterator[bytes]:
    with ExitStack() as stack:
        raw = stack.enter_context(path.open("rb"))
        file: BufferedIOBase = (
            stack.enter_context(gzip.GzipFile(fileobj=raw)) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
        )
        try:
            while line := file.readline(_MAX_LINE):
                yield without_utf8_bom(line).strip()
        except _BROKEN_ARCHIVE:
            log.note("broken_archives", path)


class _Reader:
    def __init__(self) -> None:
        self.log = Log()
        self._seen: set[int] = set()
        self._weights: dict[Weights, Weights] = {}

    def read(self, path: Path) -> None:
        for number, line in enumerate(_lines(path, self.log), 1):
            if line and (problem := self._take(line)):
                self.log.note(problem, f"{path}, line {number}")
                # After one worker's half line, another's whole one follows with no break.
                if (start := line.rfind(_LINE_START)) > 0:
                    self._take(line[start:])

    def _take(self, line: bytes) -> str | None:
        try:
            event = _EVENT.validate_json(line)
        except ValidationError:
            return "newer_lines" if _is_newer(line) else "damaged_lines"
        if not {"version", "time"} <= event.model_fields_set:
            return "damaged_lines"
        # Times are to the microsecond, so two events are never the same line.
        if (key := hash(line)) in self._seen:
            return "copied_lines"
        self._seen.add(key)
        time = (event.time if event.time.tzinfo else event.time.replace(tzinfo=UTC)).timestamp()
        self.log.events.append(self._search(event, time) if isinstance(event, SearchEvent) else _choice(event, time))
        return None

    def _search(self, event: SearchEvent, time: float) -> Search:
        weights = {arm: weight for arm, weight in (event.weights or {}).items() if weight}
        if weights:
            self.log.first_arms.setdefault(event.profile, next(iter(weights)))
        shares = tuple((arm, float(f"{weights[arm] / sum(weights.values()):.9g}")) for arm in sorted(weights))
        return Search(
            time,
            event.session,
            sys.intern(event.profile) if weights else None,
            sys.intern(event.arm),
            self._weights.setdefault(shares, shares),
            sys.intern(event.rules),
            event.failed,
            event.ms,
            max(0.0, event.ms - event.upstream_ms),
            tuple(map(_hit, event.hits)),
        )


def _hit(shown: LoggedHit) -> Hit:
    price = shown.price
    listed = Listed(float(price.amount), price.currency, price.unit) if price and not price.looked_up else None
    return Hit(sys.intern(shown.page), sys.intern(shown.source), shown.rank, listed)


def _choice(event: OutcomeEvent, time: float) -> Choice:
    pages = tuple(dict.fromkeys(pick.page for pick in event.picks))
    price = None if event.price is None else float(event.price)
    return Choice(time, event.session, pages, price, event.currency, event.measures)


def _is_newer(line: bytes) -> bool:
    try:
        return bool(orjson.loads(line)["version"] > VERSION)
    except (ValueError, TypeError, KeyError):
        return False
