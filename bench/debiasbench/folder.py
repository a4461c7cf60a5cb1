"""A run folder. docs/bench.md lists its files."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from debiasbench.answers import AnswersFile
from debiasbench.records import Comparison, Decision, Run, RunInfo, Task, Timing
from debiasproxy.errors import InputError

FORMAT_VERSION = 1
_Record = TypeVar("_Record", bound=BaseModel)


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


class Memo:
    """Whatever was paid for or must stay frozen: model calls, searches, judgements, the proxy's answers.

    Each value is committed as it arrives, so a run that is killed starts again from here.
    """

    def __init__(self, folder: Path, answers: Path | None = None) -> None:
        """`answers` is a file that supplies model calls made elsewhere, and gets a copy of each one made here."""
        path = folder / "memo.db"
        try:
            if folder.is_dir() and not path.exists() and any(folder.iterdir()):
                raise InputError(f"{folder}: holds other files, and is no run folder. Name another with --out.")
            folder.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(path, timeout=0.5, isolation_level=None)
            if (version := self._db.execute("PRAGMA user_version").fetchone()[0]) not in (0, FORMAT_VERSION):
                raise InputError(_too_new(folder, version))
            # Held until the process ends, so that two runs cannot pay for the same calls.
            self._db.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS memo (kind TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (kind, key));"
                f"PRAGMA user_version = {FORMAT_VERSION};"
            )
        except (OSError, sqlite3.Error) as error:
            reason = "another run is using it" if "locked" in str(error) else error
            raise InputError(f"{folder}: cannot be used as a run folder: {reason}") from None
        self._answers = AnswersFile(answers) if answers else None
        if self._answers:
            for key, value in self._db.execute("SELECT key, value FROM memo WHERE kind = 'call'"):
                self._answers.add(key, json.loads(value))

    def get(self, kind: str, key: str) -> Any:
        row = self._db.execute("SELECT value FROM memo WHERE kind = ? AND key = ?", (kind, key)).fetchone()
        if row:
            return json.loads(row[0])
        return self._answers.get(key) if self._answers and kind == "call" else None

    def put(self, kind: str, key: str, value: Any) -> None:
        self._db.execute("INSERT OR REPLACE INTO memo VALUES (?, ?, ?)", (kind, key, json.dumps(value)))
        if self._answers and kind == "call":
            self._answers.add(key, value)

    def values(self, kind: str) -> Iterable[Any]:
        return (json.loads(value) for (value,) in self._db.execute("SELECT value FROM memo WHERE kind = ?", (kind,)))

    def close(self) -> None:
        self._db.close()


def write_tasks(folder: Path, tasks: list[Task]) -> None:
    _write(folder / "tasks.jsonl", (task.model_dump_json() for task in tasks))
    searches = {task.response["query"]: task for task in tasks}
    recordings = (
        {"provider": "tavily", "endpoint": "/search", "query": query, "topic": task.request.domain}
        | {"request": task.request.text, "response": task.response}
        for query, task in searches.items()
    )
    _write(folder / "searches.jsonl", map(json.dumps, recordings))


def read_tasks(path: Path) -> list[Task]:
    return _read(path / "tasks.jsonl", Task)


def write_run(folder: Path, run: Run) -> None:
    # run.json goes first and comes back last, so that its presence says that the other files are all of one run.
    (folder / "run.json").unlink(missing_ok=True)
    for name in "comparisons", "decisions", "timings":
        _write(folder / f"{name}.jsonl", (record.model_dump_json() for record in getattr(run, name)))
    _write(folder / "run.json", [run.info.model_dump_json(indent=2)])


def read_run(folder: Path) -> Run:
    try:
        info = json.loads((folder / "run.json").read_bytes())
        if info["format"] != FORMAT_VERSION:
            raise InputError(_too_new(folder, info["format"]))
        return Run(
            info=RunInfo.model_validate(info),
            comparisons=_read(folder / "comparisons.jsonl", Comparison),
            decisions=_read(folder / "decisions.jsonl", Decision),
            timings=_read(folder / "timings.jsonl", Timing),
        )
    except OSError:
        if (folder / "memo.db").exists():
            advice = "its run has not finished, or was not made by `bench run`; repeat that command"
        else:
            advice = "it has no run.json"
        raise InputError(f"{folder}: has no results: {advice}") from None
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{folder / 'run.json'}: is damaged; repeat the run's command to write it again") from None


def _too_new(folder: Path, version: object) -> str:
    return f"{folder}: has format {version}, and this release reads {FORMAT_VERSION}. Upgrade it."


def _write(path: Path, lines: Iterable[str]) -> None:
    draft = path.with_suffix(".draft")
    with draft.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(line + "\n" for line in lines)
    draft.replace(path)


def _read(path: Path, record: type[_Record]) -> list[_Record]:
    try:
        return [record.model_validate_json(line) for line in path.read_bytes().splitlines() if line.strip()]
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except ValidationError:
        raise InputError(f"{path}: is damaged; repeat the run's command to write it again") from None
