"""Reads pairs of hits that were marked beforehand, which take the judge's place."""

import unicodedata
from pathlib import Path

from debiasbench.columns import Tell, tell_nobody
from debiasbench.labels import source_of
from debiasbench.records import MarkedPair, Task
from debiasbench.tables import read_table
from debiasproxy.config.files import unknown
from debiasproxy.errors import InputError

_VERDICTS = {"a": "a", "b": "b", "equal": "equal", "tie": "equal", "neither": "equal"}


def with_marked_pairs(tasks: list[Task], path: Path, tell: Tell = tell_nobody) -> list[Task]:
    """The tasks that the file has pairs for."""
    by_name = {_plain(task.response["query"]): task for task in tasks}
    by_name |= {_plain(task.request.id): task for task in tasks}
    marked: dict[str, dict[frozenset[int], tuple[int, MarkedPair]]] = {}
    for line, row in read_table(path, ("request", "a", "b", "better"), tell=tell):
        try:
            if not (task := by_name.get(_plain(row["request"]))):
                raise ValueError(f"no search has the id or query {row['request']!r}")
            pair = _pair(row, task)
            first_line, first = marked.setdefault(task.request.id, {}).setdefault(frozenset(pair[1:]), (line, pair))
            if first != pair:
                raise ValueError(f"contradicts line {first_line}, which marks the same two hits")
        except ValueError as error:
            raise InputError(f"{path}:{line}: {error}") from None
    if not marked:
        raise InputError(f"{path}: has no pairs")
    return [
        task.model_copy(update={"pairs": tuple(pair for _, pair in marked[task.request.id].values())})
        for task in tasks
        if task.request.id in marked
    ]


def _plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _pair(row: dict[str, str], task: Task) -> MarkedPair:
    if not (better := _VERDICTS.get(row["better"].lower())):
        raise ValueError("'better' has the " + unknown("value", row["better"], ("a", "b", "equal")))
    hits = task.response["results"]
    a, b = (_index(row[column], [hit["url"] for hit in hits]) for column in "ab")
    sources = source_of(hits[a]), source_of(hits[b])
    if not all(sources) or sources[0] == sources[1]:
        raise ValueError("the two hits must be from two different sites")
    if better == "equal":
        return "matched", min(a, b), max(a, b)
    return ("inversion", a, b) if better == "a" else ("inversion", b, a)


def _index(cell: str, urls: list[str]) -> int:
    names = [str(number) for number in range(1, len(urls) + 1)]
    if cell in urls:
        return urls.index(cell)
    if (number := _plain(cell).removesuffix(".0").removesuffix(",0")) not in names:
        raise ValueError(f"{cell!r} is neither a URL of that search nor a number from 1 to {len(urls)}")
    return names.index(number)
