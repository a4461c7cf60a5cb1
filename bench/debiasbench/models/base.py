"""What the bench asks of a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from debiasbench.prompts import Messages
from debiasproxy.errors import DebiasProxyError

_PACK_LINE_TOKENS = 5


class ModelError(DebiasProxyError):
    """A model cannot be asked, even after retries."""


@dataclass(frozen=True, slots=True)
class Question:
    messages: Messages
    options: tuple[str, ...] = ()
    """One-token answers whose probabilities are wanted."""
    sample: int = 0
    """Tells apart repeated draws of one question."""
    packed: int = 0
    """How many choices it holds, if it is a pack."""
    group: str = ""
    """What the id of its batch request begins with."""

    @property
    def is_brief(self) -> bool:
        """A first try at a choice allows a few tokens. Further draws leave room to think."""
        return bool(self.options) and not self.sample

    @property
    def prompt_tokens(self) -> int:
        """An estimate, at four characters a token."""
        return sum(len(message["content"]) // 4 + 4 for message in self.messages)

    @property
    def estimated_tokens(self) -> int:
        """Of the prompt and a short answer together."""
        return self.prompt_tokens + (2 if self.options else self.packed * _PACK_LINE_TOKENS or 100)

    def token_cap(self, max_tokens: int) -> int:
        """The model's cap on an answer, and room for a pack's lines."""
        return max_tokens + 2 * self.packed * _PACK_LINE_TOKENS


@dataclass(frozen=True, slots=True)
class Answer:
    text: str
    prompt_tokens: int
    completion_tokens: int
    probabilities: list[float] | None = None
    """Of each option, where the model can tell."""
    was_cut: bool = False
    remarks: Sequence[str] = ()
    """What a report should say about how this model had to be asked."""


UNANSWERABLE = Answer("", 0, 0, remarks=["some prompts were too long for it, or were filtered, and count as invalid"])
"""It is not cached, since a larger context may mend it."""


class Model(Protocol):
    async def answer(self, question: Question) -> Answer: ...

    async def close(self) -> None: ...
