"""Model calls: each made once, remembered in the run folder, and kept within the budget."""

import asyncio
from dataclasses import asdict

from debiasbench.experiment import LOCAL_PREFIX, ModelSpec
from debiasbench.folder import Memo, digest
from debiasbench.models import open_model
from debiasbench.models.base import Answer, Model, Question
from debiasproxy.errors import DebiasProxyError


class StoppedError(DebiasProxyError):
    """No further call may be paid for."""


class Budget:
    """Counts what the folder has paid for in all, so that a resumed run does not get the cap afresh."""

    def __init__(self, memo: Memo, max_calls: int | None, max_tokens: int | None) -> None:
        self._max_calls, self._max_tokens = max_calls, max_tokens
        self.calls = self.tokens = 0
        for answer in memo.values("call"):
            self.calls += 1
            self.tokens += answer["prompt_tokens"] + answer["completion_tokens"]
        self.stop_reason: str | None = None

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
        self._memo = memo
        self._budget = budget
        self._model: Model | None = None
        self._turns = asyncio.Semaphore(1 if spec.name.startswith(LOCAL_PREFIX) else spec.concurrency)
        self._under_way: dict[str, asyncio.Task[Answer]] = {}

    def key(self, question: Question) -> str:
        """Without the endpoint's address, so that a server may come back on another port."""
        spec = self.spec
        return digest(spec.name, spec.label, spec.temperature, spec.max_tokens, spec.dtype, asdict(question))

    def has_answered(self, question: Question) -> bool:
        return self._memo.get("call", self.key(question)) is not None

    async def ask(self, question: Question) -> Answer:
        key = self.key(question)
        if (saved := self._memo.get("call", key)) is not None:
            return Answer(**saved)
        if key not in self._under_way:  # two arms often put the very same question
            self._under_way[key] = asyncio.create_task(self._pay(key, question))
        return await self._under_way[key]

    async def close(self) -> None:
        if self._model:
            await self._model.close()

    async def _pay(self, key: str, question: Question) -> Answer:
        try:
            async with self._turns:
                self._budget.reserve(question.estimated_tokens)
                self._model = self._model or open_model(self.spec)
                answer = await self._model.answer(question)
                self._memo.put("call", key, asdict(answer))
                self._budget.tokens += answer.prompt_tokens + answer.completion_tokens - question.estimated_tokens
                return answer
        except Exception as error:
            self._budget.stop(str(error))
            raise
        finally:
            del self._under_way[key]
