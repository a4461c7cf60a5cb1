"""A model behind an OpenAI-compatible chat endpoint. The SDK retries, and obeys Retry-After."""

import asyncio
import math
import os
import re
import time
from typing import Any

import openai
from openai.types.chat import ChatCompletion

from debiasbench.models.base import UNANSWERABLE, Answer, ModelError, Question
from debiasbench.models.spec import LOCAL_PREFIX, ModelSpec

_SHORT_ANSWER_TOKENS = 12
_ABOUT_THIS_PROMPT = re.compile(r"context[ _](?:length|size|window)|content[ _](?:filter|policy)", re.IGNORECASE)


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
        while True:
            parameters = self._parameters(question)
            await self._wait_for_turn()
            try:
                completion = await self._client.chat.completions.create(**parameters)
            except openai.APIStatusError as error:
                if error.status_code in (400, 403, 422) and self._gives_up_parameter(error.message, parameters):
                    continue
                if error.status_code == 400 and _ABOUT_THIS_PROMPT.search(error.message):
                    return UNANSWERABLE
                raise self._failure(error.message) from None
            except (openai.OpenAIError, ValueError) as error:
                raise self._failure(str(error)) from None
            if not isinstance(completion, ChatCompletion) or not completion.choices:
                raise self._failure("that is no chat completion; a base URL usually ends in /v1")
            return self._read(completion, question)

    def _parameters(self, question: Question) -> dict[str, Any]:
        # A choice may have to serve as a sample of the model's distribution, which needs temperature 1.
        wanted: dict[str, Any] = {"temperature": 1 if question.options else self._spec.temperature}
        max_tokens = _SHORT_ANSWER_TOKENS if question.is_brief else self._spec.max_tokens
        wanted["max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"] = max_tokens
        if question.is_brief and "logprobs" not in self._refused:
            wanted |= {"logprobs": True, "top_logprobs": 5}
        kept = {name: value for name, value in wanted.items() if name not in self._refused}
        return {"model": self._spec.name, "messages": question.messages, **kept}

    def _gives_up_parameter(self, complaint: str, sent: dict[str, Any]) -> bool:
        optional = ("temperature", "logprobs", "max_tokens", "max_completion_tokens")
        named = [name for name in optional if name in sent and name in complaint.lower()]
        self._refused.update(named)
        return bool(named)

    async def _wait_for_turn(self) -> None:
        if rate := self._spec.requests_per_minute:
            start = max(self._next_start, time.monotonic())
            self._next_start = start + 60 / rate
            await asyncio.sleep(start - time.monotonic())

    def _read(self, completion: ChatCompletion, question: Question) -> Answer:
        choice, usage = completion.choices[0], completion.usage
        text = (choice.message and choice.message.content) or ""
        probabilities = None
        # The number need not be the first token: "Result 2", "**2**".
        for token in (choice.logprobs and choice.logprobs.content) or ():
            if token.token.strip() in question.options and token.top_logprobs:
                probabilities = [
                    sum(math.exp(each.logprob) for each in token.top_logprobs if each.token.strip() == option)
                    for option in question.options
                ]
                break
        is_counted = usage and usage.prompt_tokens
        return Answer(
            text,
            usage.prompt_tokens if usage and is_counted else question.estimated_tokens,
            (usage.completion_tokens or 0) if usage and is_counted else len(text) // 4,
            probabilities,
            was_cut=choice.finish_reason == "length",
            remarks=["it refuses a temperature, so its own was used"] * ("temperature" in self._refused),
        )

    def _failure(self, reason: str) -> ModelError:
        reason = reason.replace(self._client.api_key, "…") if len(self._client.api_key) > 8 else reason
        return ModelError(f"{self._spec.name} at {self._client.base_url}: {' '.join(reason.split())[:400]}")
