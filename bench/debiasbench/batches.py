"""Batches: open prompts go out as a file of requests, and a file of results brings their answers in."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from debiasbench.folder import Memo
from debiasbench.models.base import UNANSWERABLE, Answer, Question
from debiasbench.models.chat_api import Fault, error_message, fault_of, read_reply, request_body
from debiasbench.models.spec import ModelSpec
from debiasproxy.config.files import read_text
from debiasproxy.errors import InputError

MAX_REQUESTS, MAX_BYTES = 50_000, 200 * 10**6
"""OpenAI's limits for one file."""
_MAX_RESULT_BYTES = 1024 * 2**20
_ID_KEY_LENGTH, _ID_GROUP_LENGTH = 24, 39
"""With a dash between them they make 64 characters, Anthropic's limit."""
_REASONS_SHOWN = 5

Request = dict[str, Any]


def open_request(spec: ModelSpec, question: Question, key: str, memo: Memo) -> Request:
    """The request line for a question, which the folder notes so that it will know the result.

    A batch cannot find out what a model refuses, so it sends nothing that reasoning models do.
    """
    fields: dict[str, Any] = {"max_completion_tokens": question.token_cap(spec.max_tokens)}
    if "temperature" in spec.model_fields_set and not question.options:
        fields["temperature"] = spec.temperature
    note = {"key": key, "options": question.options, "prompt_tokens": question.prompt_tokens}
    memo.put("batch-request", key[:_ID_KEY_LENGTH], note)
    group = re.sub(r"[^A-Za-z0-9_-]", "_", question.group or "ask")[-_ID_GROUP_LENGTH:]
    return {
        "custom_id": f"{group}-{key[:_ID_KEY_LENGTH]}",
        "method": "POST",
        "url": "/v1/chat/completions",
        "body": request_body(spec, question, fields),
    }


def write_requests(folder: Path, requests: Iterable[Request]) -> list[Path]:
    """Replaces the folder's request files. Each holds one model, and stays within the limits."""
    paths = []
    try:
        for stale in (folder / "batch").glob("requests*.jsonl"):
            if re.fullmatch(r"requests(-\d+)?", stale.stem):
                stale.unlink()
        for number, lines in enumerate(_files(requests), 1):
            paths.append(folder / "batch" / ("requests.jsonl" if number == 1 else f"requests-{number}.jsonl"))
            paths[-1].parent.mkdir(exist_ok=True)
            paths[-1].write_bytes(b"".join(lines))
    except OSError as error:
        raise InputError(f"{folder / 'batch'}: cannot be written: {error.strerror}") from None
    return paths


def _files(requests: Iterable[Request]) -> Iterator[list[bytes]]:
    lines: list[bytes] = []
    size, model = 0, None
    for request in sorted(requests, key=lambda each: (each["body"]["model"], each["custom_id"])):
        line = json.dumps(request).encode() + b"\n"
        if lines and (request["body"]["model"] != model or len(lines) == MAX_REQUESTS or size + len(line) > MAX_BYTES):
            yield lines
            lines, size = [], 0
        lines.append(line)
        size, model = size + len(line), request["body"]["model"]
    if lines:
        yield lines


def take_results(path: Path, memo: Memo) -> list[str]:
    """Saves every answer in a file of results, and returns sentences on what became of its lines."""
    fates: dict[str, list[int]] = {}
    reasons: Counter[str] = Counter()
    for number, line in enumerate(read_text(path, _MAX_RESULT_BYTES).split("\n"), 1):
        # Files that were joined have a byte order mark in the middle.
        if line := line.replace("\ufeff", "").strip().removesuffix(","):
            fates.setdefault(_take_line(line, memo, reasons), []).append(number)
    if fates.keys() == {"request"}:
        raise InputError(f"{path}: holds the requests. Give the file of results that the batch service made from it.")
    if fates.keys() <= {"unreadable"}:
        raise InputError(f"{path}: holds no batch results, which are one JSON object a line, each with a custom_id")
    said = [f"{path}: took in {len(fates.get('new', ())) + len(fates.get('cut', ())):,} new answers."]
    for fate, words in _FATES.items():
        if numbers := fates.get(fate):
            where = f"line {numbers[0]}" if len(numbers) == 1 else f"{len(numbers):,} lines, from line {numbers[0]}"
            said.append(f"  {words} ({where}).")
    return said + [f"  {count:,} failed with: {reason}" for reason, count in reasons.most_common(_REASONS_SHOWN)]


_FATES = {
    "cut": "Cut off at the token cap, and read as far as it goes",
    "repeated": "Repeated, and counted once",
    "conflicting": "In conflict with an earlier answer to the same request, which is kept",
    "failed": "Failed or expired, and still open unless another line answers it",
    "unanswerable": "Too long for the model or filtered, and counted as invalid",
    "foreign": "Ignored, as the custom_id is unknown to this run folder",
    "request": "Ignored, as a request and not a result",
    "unreadable": "Ignored, as cut short or not a result in JSON",
}


def _take_line(line: str, memo: Memo, reasons: Counter[str]) -> str:
    try:
        result = json.loads(line)
        note = memo.get("batch-request", result["custom_id"].rpartition("-")[2])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return "unreadable"
    if "body" in result and "response" not in result:
        return "request"
    if not note:
        return "foreign"
    try:
        answer = read_reply(_reply_of(result), note["options"], note["prompt_tokens"])
    except ValueError:
        error = result.get("error") or _reply_of(result) or result.get("response") or "no reply"
        fault = fault_of(json.dumps(error))
        if fault is Fault.CAP_USED_UP:
            answer = Answer("", note["prompt_tokens"], 0, was_cut=True)
        elif fault is Fault.BAD_PROMPT:
            answer = UNANSWERABLE
        else:
            reasons[error_message(error)[:200]] += 1
            return "failed"
    if answer is UNANSWERABLE:
        memo.put("batch-unanswerable", note["key"], True)
        return "unanswerable"
    saved = memo.get("call", note["key"])
    if saved and (saved["text"] or not answer.text):
        return "repeated" if saved["text"] == answer.text else "conflicting"
    memo.put("call", note["key"], asdict(answer))
    return "cut" if answer.was_cut else "new"


def _reply_of(result: Mapping[str, Any]) -> Any:
    """What a line holds of the reply: OpenAI and vLLM put it in or under `response`, and Anthropic in `result`."""
    outer = result.get("response") or result.get("result")
    if not isinstance(outer, dict):
        return None
    if outer.get("type") in ("expired", "canceled"):
        return outer["type"]
    return outer["message"] if outer.get("type") == "succeeded" and "message" in outer else outer.get("body", outer)
