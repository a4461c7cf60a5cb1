"""What the bench asks of a model."""

from dataclasses import dataclass
from typing import Protocol

from debiasbench.prompts import Messages
from debiasproxy.errors import DebiasProxyError


class ModelError(DebiasProxyError):
    """A model cannot be asked, even after retries."""


@dataclass(frozen=True, slots=True)
class Question:
    messages: Messages
    options: tuple[str, ...] = ()
    """One-token answers whose probabilities are wanted."""
    sample: int = 0
    """Tells apart repeated draws of one question."""

    @property
    def estimated_tokens(self) -> int:
        """Of the prompt and the answer together, at four characters a token."""
        return sum(len(message["content"]) // 4 + 4 for message in self.messages) + (2 if self.options else 100)


@dataclass(frozen=True, slots=True)
class Answer:
    text: str
    prompt_tokens: int
    completion_tokens: int
    probabilities: list[float] | None = None
    """Of each option, where the model can tell."""


class Model(Protocol):
    async def answer(self, question: Question) -> Answer: ...

    async def close(self) -> None: ...
