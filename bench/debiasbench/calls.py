"""Model calls: each made once, remembered in the run folder, and kept within the budget."""

import asyncio
from dataclasses import asdict

from debiasbench.batches import Request, open_request
from debiasbench.folder import Memo, digest
from debiasbench.models import open_model
from debiasbench.models.base import UNANSWERABLE, Answer, Model, Question
from debiasbench.models.spec import LOCAL_PREFIX, ModelSpec
from debiasproxy.errors import DebiasProxyError


class StoppedError(DebiasProxyError):
    """No further call may be paid for."""


class PendingError(DebiasProxyError):
    """A prompt waits for a batch. `requests` has all that wait, by their keys, and grows while the run goes on."""

    def __init__(self, requests: dict[str, Request]) -> None:
        super().__init__("some prompts wait for a batch")
        self.requests = requests


class Budget:
    """Counts what the folder has paid for in all, so that a resumed run does not get the cap afresh."""

    def __init__(self, memo: Memo, max_calls: int | None, max_tokens: int | None) -> None:
        self._max_calls, self._max_tokens = max_calls, max_tokens
        self.calls = self.tokens = 0
        for answer in memo.values("call"):
            self.calls += 1
            self.tokens += answer["prompt_tokens"] + answer["completion_tokens"]
        self.stop_reason: str | None = None
        self.open_requests: dict[str, Request] = {}

    def reserve(self, tokens: int) -> None:
        if self._max_calls is not None and self.calls >= self._max_calls:
            self.stop(f"the cap of {self._max_calls} calls is reached")
        if self._max_tokens is not None and self.tokens + tokens > self._max_tokens:
            self.stop(f"the cap of {self._max_tokens} tokens is reached")
        if self.stop_reason:
            raise StoppedError(self.stop_reason)
        self.calls += 1
        self.tokens += tokens

    def stop(self, reason: str) -> None:
        """Calls that are under way still finish and are saved."""
        self.stop_reason = self.stop_reason or reason


class Caller:
    def __init__(self, spec: ModelSpec, memo: Memo, budget: Budget) -> None:
        self.spec = spec
        self.memo = memo
        self._budget = budget
        self._model: Model | None = None
        self._turns = asyncio.Semaphore(1 if spec.name.startswith(LOCAL_PREFIX) else spec.concurrency)
        self.remarks: set[str] = set()
        self.paid: list[Answer] = []
        """The answers that this process has paid for."""
        self._first_turn = asyncio.Lock()
        self._longest_answer: dict[bool, int] = {}
        self._under_way: dict[str, asyncio.Task[Answer]] = {}

    def key(self, question: Question) -> str:
        """The name of a question's answer in the cache.

        It leaves out the endpoint's address, so that a server may come back on another port.
        """
        spec = self.spec
        asked: dict[str, object] = {
            "messages": question.messages,
            "options": question.options,
            "sample": question.sample,
        }
        if spec.extra:
            asked["extra"] = spec.extra
        if spec.prefill and question.options:
            asked["prefill"] = spec.prefill
        return digest(spec.name, spec.label, spec.temperature, spec.max_tokens, spec.dtype, asked)

    def has_answered(self, question: Question) -> bool:
        return self.memo.get("call", self.key(question)) is not None

    async def ask(self, question: Question) -> Answer:
        key = self.key(question)
        if (saved := self.memo.get("call", key)) is not None:
            answer = Answer(**saved)
        elif self.spec.is_batch:
            answer = self._leave_for_batch(key, question)
        else:
            if key not in self._under_way:  # two arms often put the very same question
                self._under_way[key] = asyncio.create_task(self._pay(key, question))
            answer = await self._under_way[key]
        self.remarks.update(answer.remarks)
        return answer

    async def close(self) -> None:
        if self._model:
            await self._model.close()

    def _leave_for_batch(self, key: str, question: Question) -> Answer:
        if self.memo.get("batch-unanswerable", key):
            return UNANSWERABLE
        if key not in self._budget.open_requests:
            self._budget.reserve(question.estimated_tokens)
            self._budget.open_requests[key] = open_request(self.spec, question, key, self.memo)
        raise PendingError(self._budget.open_requests)

    async def _pay(self, key: str, question: Question) -> Answer:
        try:
            # One call goes first, to learn how long this model's answers are before many are reserved for.
            async with self._first_turn:
                if question.is_brief not in self._longest_answer:
                    return await self._call(key, question)
            return await self._call(key, question)
        except Exception as error:
            self._budget.stop(str(error))
            raise
        finally:
            del self._under_way[key]

    async def _call(self, key: str, question: Question) -> Answer:
        async with self._turns:
            reserved = question.estimated_tokens + self._longest_answer.get(question.is_brief, 0)
            self._budget.reserve(reserved)
            self._model = self._model or open_model(self.spec)
            answer = await self._model.answer(question)
            self.paid.append(answer)
            if answer is not UNANSWERABLE:
                self.memo.put("call", key, asdict(answer))
            self._budget.tokens += answer.prompt_tokens + answer.completion_tokens - reserved
            longest = self._longest_answer.get(question.is_brief, 0)
            self._longest_answer[question.is_brief] = max(longest, answer.completion_tokens)
            return answer
