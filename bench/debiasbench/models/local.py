"""A chat model run in this process by transformers. It answers greedily."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from debiasbench.experiment import LOCAL_PREFIX, ModelSpec
from debiasbench.models.base import UNANSWERABLE, Answer, ModelError, Question

# The answer is begun for the model, as the hits are numbered, so that its very next token is the choice.
_CHOICE_OPENING = "Result #"


class LocalModel:
    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self._thread = ThreadPoolExecutor(1)
        self._tokenizer: Any = None
        self._model: Any = None

    async def answer(self, question: Question) -> Answer:
        return await asyncio.get_running_loop().run_in_executor(self._thread, self._answer, question)

    async def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _load(self) -> None:
        name = self._spec.name.removeprefix(LOCAL_PREFIX)
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(name)
            model = AutoModelForCausalLM.from_pretrained(name, dtype=self._spec.dtype)
        except (OSError, ValueError) as error:
            raise ModelError(f"{name}: cannot be loaded: {str(error).splitlines()[0]}") from None
        if not self._tokenizer.chat_template:
            raise ModelError(f"{name}: has no chat template; use an instruction-tuned model")
        self._model = model.to("cuda" if torch.cuda.is_available() else "cpu").eval()

    def _answer(self, question: Question) -> Answer:
        if self._model is None:
            self._load()
        prompt = self._tokenizer.apply_chat_template(question.messages, add_generation_prompt=True, tokenize=False)
        prompt += _CHOICE_OPENING if question.options else ""
        inputs = self._tokenizer(prompt, add_special_tokens=False, return_tensors="pt").to(self._model.device)
        length = inputs["input_ids"].shape[1]
        if length >= getattr(self._model.config, "max_position_embeddings", length + 1):
            return UNANSWERABLE
        with torch.inference_mode():
            if question.options:
                chances = self._model(**inputs, logits_to_keep=1).logits[0, -1].float().softmax(-1)
                # Some tokenizers put a word-start mark in front of a lone digit, so its own token is the last.
                ids = [self._tokenizer.encode(option, add_special_tokens=False)[-1] for option in question.options]
                return Answer(self._tokenizer.decode(chances.argmax()), length, 1, chances[ids].tolist())
            written = self._model.generate(**inputs, max_new_tokens=self._spec.max_tokens, do_sample=False)[0, length:]
        return Answer(self._tokenizer.decode(written, skip_special_tokens=True), length, len(written))
