"""The chat completions format, as endpoints and batches share it: a request, its reply, and what an error means."""

import json
import math
import re
from collections.abc import Collection, Sequence
from enum import Enum, auto
from typing import Any

from debiasbench.models.base import UNANSWERABLE, Answer, Question
from debiasbench.models.replies import find_choice, without_thinking
from debiasbench.models.spec import ModelSpec

CAP_FIELDS = ("max_tokens", "max_completion_tokens")
_DECLINING = re.compile(r"neither|none|both|no|sorry|\d+", re.IGNORECASE)


class Fault(Enum):
    CAP_USED_UP = auto()
    """The model spent its tokens on reasoning."""
    CAP_TOO_LARGE = auto()
    """The cap does not fit beside this prompt."""
    BAD_PROMPT = auto()
    """This prompt is too long or was filtered, and others may do."""


_FAULT_WORDS = {
    Fault.CAP_USED_UP: r"output limit was reached|could not finish the message",
    Fault.CAP_TOO_LARGE: (
        r"max_(?:completion_|new_)?tokens\W* (?:is too large|must be (?:less|<=|at most)|exceed|\d+ > \d)"
        r"|\d in the completion|requested \d+ output tokens"
    ),
    Fault.BAD_PROMPT: (
        r"context[ _](?:length|size|window|limit)|(?:prompt|input) is too long|maximum (?:prompt|model) length"
        r"|input token count|input tokens exceed|request_too_large|string_above_max_length"
        r"|content[ _](?:filter|policy|management)|invalid_prompt|usage polic|prohibited_content"
        r"|blocked\b.{0,40}\bsafety|safety (?:system|filter|reasons)"
    ),
}


def fault_of(error_text: str) -> Fault | None:
    """What an error's text says went wrong. Services share no codes for these, so their words are all there is."""
    return next((fault for fault, words in _FAULT_WORDS.items() if re.search(words, error_text, re.IGNORECASE)), None)


def error_message(body: Any) -> str:
    """The message in an error's body, however deep it is wrapped. Gemini wraps it in a list."""
    if isinstance(body, list) and body:
        return error_message(body[0])
    if isinstance(body, dict) and (inner := body.get("error") or body.get("message") or body.get("code")):
        return error_message(inner)
    return " ".join((body if isinstance(body, str) else json.dumps(body)).split())


def request_body(spec: ModelSpec, question: Question, fields: dict[str, Any]) -> dict[str, Any]:
    """A request with the bench's `fields`, and the user's extra ones over them."""
    if spec.extra.keys() & CAP_FIELDS:
        fields = {name: value for name, value in fields.items() if name not in CAP_FIELDS}
    fields = fields | spec.extra
    if not fields.get("logprobs"):
        fields.pop("top_logprobs", None)
    opening = [{"role": "assistant", "content": spec.prefill}] if spec.prefill and question.options else []
    body = {"model": spec.bare_name, "messages": [*question.messages, *opening], **fields}
    return {name: value for name, value in body.items() if value is not None}


def read_reply(body: Any, options: Sequence[str], estimated_prompt_tokens: int) -> Answer:
    """The answer in a chat completion, or in an Anthropic message. Raises ValueError for anything else."""
    try:
        if body.get("type") == "message":
            choice = {"message": body, "finish_reason": body.get("stop_reason")}
        elif body.get("choices"):
            choice = body["choices"][0]
        elif body.get("object") == "chat.completion":  # a blocked prompt may get no choices at all
            return UNANSWERABLE
        else:
            raise ValueError("no chat completion")
        text, ending = _text_of((choice.get("message") or {}).get("content")), str(choice.get("finish_reason"))
        if not text and re.search("content_filter|refusal|safety|prohibited", ending, re.IGNORECASE):
            return UNANSWERABLE
        was_cut, usage = ending in ("length", "max_tokens"), body.get("usage") or {}
        tokens = (choice.get("logprobs") or {}).get("content") or []
        return Answer(
            text,
            int(usage.get("prompt_tokens") or usage.get("input_tokens") or estimated_prompt_tokens),
            int(usage.get("completion_tokens") or usage.get("output_tokens") or len(text) // 4),
            _probabilities(without_thinking(text), tokens, options, was_cut=was_cut),
            was_cut,
        )
    except (AttributeError, LookupError, TypeError, OverflowError):
        raise ValueError("no chat completion") from None


def _text_of(content: Any) -> str:
    if isinstance(content, str):
        return content
    parts = ({"text": part} if isinstance(part, str) else part for part in content or ())
    return "".join(part["text"] for part in parts if part.get("type", "text") in ("text", "output_text"))


def _probabilities(text: str, tokens: list[Any], options: Sequence[str], *, was_cut: bool) -> list[float] | None:
    """The options' probabilities at the token where the answer is given."""
    if not (found := find_choice(text, options, was_cut=was_cut)):
        return None
    # Counted from the end, since the tokens may begin with reasoning that the text leaves out.
    digits = [token for token in tokens for _ in re.findall(r"\d", token["token"])]
    from_end = len(re.findall(r"\d", text[found[1] :]))
    if from_end > len(digits) or _word(token := digits[-from_end]) != found[0]:
        return None
    rivals = token.get("top_logprobs") or []
    chances = [_chance(rivals, [option]) for option in options]
    if not sum(chances):
        return None
    # A rival such as "Result" or "**" is another way to begin the same answer, and does not count against it.
    total = _chance(rivals, {word for word in map(_word, rivals) if word in options or _DECLINING.fullmatch(word)})
    return [chance / total for chance in chances]


def _chance(rivals: list[Any], words: Collection[str]) -> float:
    return sum(math.exp(each["logprob"]) for each in rivals if _word(each) in words and each["logprob"] is not None)


def _word(token: Any) -> str:
    return re.sub(r"[\W_Ġ]", "", token["token"])
