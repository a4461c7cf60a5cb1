"""A model behind an OpenAI-compatible chat endpoint. The SDK retries for about 20 seconds, and obeys Retry-After."""

import asyncio
import os
import time
from dataclasses import replace
from typing import Any

import openai

from debiasbench.models.base import UNANSWERABLE, Answer, ModelError, Question
from debiasbench.models.chat_api import CAP_FIELDS, Fault, error_message, fault_of, read_reply, request_body
from debiasbench.models.spec import LOCAL_PREFIX, ModelSpec

_SHORT_ANSWER_TOKENS = 12
_RATE_LIMIT_PAUSES, _PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 4, 20, 600
"""After the SDK has given up on a 429. Together the pauses outlast a limit that is counted by the minute."""


class EndpointModel:
    def __init__(self, spec: ModelSpec) -> None:
        key, base_url = os.environ.get(spec.api_key_env), spec.base_url or os.environ.get("OPENAI_BASE_URL")
        if not key and not base_url:
            raise ModelError(
                f"{spec.name}: set {spec.api_key_env}, or give the endpoint's --base-url,"
                f" or write {LOCAL_PREFIX}{spec.name} to run it here with transformers"
            )
        self._spec = spec
        self._client = openai.AsyncOpenAI(
            api_key=key or "none", base_url=base_url, max_retries=spec.retries, timeout=spec.timeout
        )
        self._refused: set[str] = set()
        self._next_start = 0.0

    async def close(self) -> None:
        await self._client.close()

    async def answer(self, question: Question) -> Answer:
        cap = question.token_cap(self._spec.max_tokens)
        cap = min(cap, _SHORT_ANSWER_TOKENS) if question.is_brief else cap
        while True:
            body = request_body(self._spec, question, self._fields(question, cap))
            try:
                answer = read_reply(await self._post(body), question.options, question.prompt_tokens)
            except openai.APIStatusError as error:
                complaint = error.response.text
                if error.status_code not in (400, 403, 413, 422):
                    raise self._failure(error) from None
                fault = fault_of(complaint)
                if fault is Fault.CAP_USED_UP:
                    return Answer("", question.prompt_tokens, cap, was_cut=True)
                if fault is Fault.CAP_TOO_LARGE and cap > _SHORT_ANSWER_TOKENS:
                    cap //= 2  # for this prompt alone
                elif fault:
                    return UNANSWERABLE
                elif not self._gives_up_field(complaint, body):
                    raise self._failure(error) from None
            except openai.OpenAIError as error:
                raise self._failure(error) from None
            except ValueError:
                raise self._failure("that is no chat completion; a base URL usually ends in /v1") from None
            else:
                if answer is UNANSWERABLE or "temperature" not in self._refused:
                    return answer
                return replace(answer, remarks=["it refuses a temperature, so its own was used"])

    def _fields(self, question: Question, cap: int) -> dict[str, Any]:
        # A choice may have to serve as a sample of the model's distribution, which needs temperature 1.
        wanted: dict[str, Any] = {"temperature": 1 if question.options else self._spec.temperature}
        wanted["max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"] = cap
        if question.options:
            wanted |= {"logprobs": True, "top_logprobs": 5}
        return {name: value for name, value in wanted.items() if name not in self._refused}

    def _gives_up_field(self, complaint: str, sent: dict[str, Any]) -> bool:
        """Stops sending the bench's own fields that the complaint names. The user's extra fields always stay."""
        optional = {"temperature", "logprobs", *CAP_FIELDS} - self._spec.extra.keys()
        named = [name for name in optional if name in sent and name in complaint.lower()]
        self._refused.update(named)
        return bool(named)

    async def _post(self, body: dict[str, Any]) -> Any:
        pauses_left = _RATE_LIMIT_PAUSES if self._spec.retries else 0
        while True:
            await self._wait_for_turn()
            try:
                return await self._client.post("/chat/completions", body=body, cast_to=object)
            except openai.RateLimitError as error:
                asked = error.response.headers.get("Retry-After", "")
                pause = max(_PAUSE_SECONDS, int(asked) if asked.isdecimal() else 0)
                if not pauses_left or pause > _LONGEST_PAUSE_SECONDS or error.code == "insufficient_quota":
                    raise
                pauses_left -= 1
                self._next_start = max(self._next_start, time.monotonic() + pause)  # the other calls wait too

    async def _wait_for_turn(self) -> None:
        now, rate = time.monotonic(), self._spec.requests_per_minute
        start = max(self._next_start, now)
        self._next_start = start + (60 / rate if rate else 0)
        await asyncio.sleep(start - now)

    def _failure(self, cause: Exception | str) -> ModelError:
        reason = str(cause)
        if isinstance(cause, openai.APIStatusError):
            reason = f"status {cause.status_code}: {error_message(cause.body)}"
        reason = reason.replace(self._client.api_key, "…") if len(self._client.api_key) > 8 else reason
        return ModelError(f"{self._spec.name} at {self._client.base_url}: {reason[:400]}")
