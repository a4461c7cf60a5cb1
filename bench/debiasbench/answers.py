"""A file of models' answers, by the hash of their prompts. It holds no prompt, so it can be shared or committed."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from debiasbench.models.base import Answer
from debiasproxy.config.files import read_text
from debiasproxy.errors import InputError
from debiasproxy.server.telemetry.line_file import LineFile

_MAX_BYTES = 512 * 2**20
_KEY_LENGTH = 24


class _Line(BaseModel):
    version: Literal[1]
    key: str
    answer: Answer


class AnswersFile:
    def __init__(self, path: Path) -> None:
        self._answers = dict(_read(path)) if path.exists() else {}
        self._file = LineFile(path)
        try:
            self._file.check()
        except OSError as error:
            raise InputError(f"{path}: cannot be written: {error.strerror}") from None

    def get(self, key: str) -> dict[str, Any] | None:
        return self._answers.get(key[:_KEY_LENGTH])

    def add(self, key: str, answer: dict[str, Any]) -> None:
        if (key := key[:_KEY_LENGTH]) not in self._answers:
            self._answers[key] = answer
            line = _Line(version=1, key=key, answer=Answer(**answer))
            try:
                self._file.append(line.model_dump_json(exclude_defaults=True).encode())
            except OSError as error:
                raise InputError(f"{self._file.path}: cannot be written: {error.strerror}") from None


def _read(path: Path) -> list[tuple[str, dict[str, Any]]]:
    answers = []
    for number, text in enumerate(read_text(path, _MAX_BYTES).split("\n"), 1):
        try:
            line = _Line.model_validate(json.loads(text))
            answers.append((line.key, asdict(line.answer)))
        except ValidationError:
            raise InputError(f"{path}:{number}: is no answer in format 1; name another file, or upgrade") from None
        except ValueError:  # a kill may cut a line short, and that one call is simply made again
            if not '{"version":'.startswith(text.strip()[:11]):
                raise InputError(f"{path}:{number}: is not JSON, so this is no file of answers") from None
    return answers
