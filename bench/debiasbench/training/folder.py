"""A training's folder: its record, its checkpoints and, in the end, the model. docs/training.md lists the files."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from debiasbench.records import Record
from debiasbench.training.settings import TrainingSettings
from debiasproxy.errors import InputError

_RECORD, _LOCK, _DRAFT = "training.json", "training.lock", "training.draft"


class Training(Record):
    """What training.json holds."""

    format: Literal[1] = 1
    settings: TrainingSettings
    pairs: int
    pairs_digest: str
    losses: tuple[float, ...] = ()
    """One for each step. They are written last, so a folder that has them has its whole model."""


def is_first_process() -> bool:
    """Of the processes that `accelerate launch` starts, the first alone writes."""
    return os.environ.get("RANK", "0") == "0"


class TrainingFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.checkpoints = path / "checkpoints"

    @contextmanager
    def held_for(self, wanted: Training) -> Iterator[Training]:
        """Keeps other trainings out, and yields the folder's record. Work done for another training is refused."""
        with ExitStack() as stack:
            try:
                names = {file.name for file in self.path.iterdir()} if self.path.exists() else set()
                if _RECORD not in names and names - {_LOCK, _DRAFT}:
                    raise InputError(f"{self.path}: holds other files. Name a new folder with --out.")
                self.path.mkdir(parents=True, exist_ok=True)
                if is_first_process():
                    stack.enter_context(FileLock(self.path / _LOCK, blocking=False))
                record = self._work_done(wanted) or self._write(wanted)
            except Timeout:
                raise InputError(f"{self.path}: another training is using it") from None
            except OSError as error:
                raise InputError(f"{self.path}: cannot be written: {error.strerror}") from None
            yield record

    def last_checkpoint(self) -> Path | None:
        """The newest whole one. The trainer writes its state last, so one that a kill cut short has none."""
        steps = {}
        for state in self.checkpoints.glob("checkpoint-*/trainer_state.json"):
            try:
                steps[json.loads(state.read_bytes())["global_step"]] = state.parent
            except ValueError:
                continue
        return steps[max(steps)] if steps else None

    def finish(self, record: Training) -> None:
        self._write(record)
        shutil.rmtree(self.checkpoints, ignore_errors=True)

    def _work_done(self, wanted: Training) -> Training | None:
        path = self.path / _RECORD
        try:
            found = Training.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return None
        except ValueError:
            raise InputError(f"{path}: is damaged, or from a later release. Name a new folder with --out.") from None
        if not found.losses and not self.last_checkpoint():
            return None
        changed = [
            f"--{name.replace('_', '-')} {value}"
            for name, value in found.settings
            if value != getattr(wanted.settings, name)
        ] + ["other pairs"] * (found.pairs_digest != wanted.pairs_digest)
        if changed:
            raise InputError(
                f"{self.path}: holds a training with {' and '.join(changed)}. Name a new folder with --out."
            )
        return found

    def _write(self, record: Training) -> Training:
        if is_first_process():
            (self.path / _DRAFT).write_text(record.model_dump_json(indent=2) + "\n", "utf-8")
            (self.path / _DRAFT).replace(self.path / _RECORD)
        return record
