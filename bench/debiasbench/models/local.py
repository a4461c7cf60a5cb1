"""A chat model, or an encoder-decoder such as Flan-T5, run in this process by transformers. It answers greedily."""

import asyncio
import inspect
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from debiasbench.models.base import UNANSWERABLE, Answer, ModelError, Question
from debiasbench.models.prefixes import Prefixes
from debiasbench.models.spec import ModelSpec

# The answer is begun for the model, as the hits are numbered, so that its very next token is the choice.
# A model that `bench train` taught to answer with the number alone has an empty opening in its config.
_CHOICE_OPENING = "Result #"


class LocalModel:
    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self._thread = ThreadPoolExecutor(1)
        self._tokenizer: Any = None
        self._model: Any = None
        self._prefixes = Prefixes()

    async def answer(self, question: Question) -> Answer:
        return await asyncio.get_running_loop().run_in_executor(self._thread, self._answer, question)

    async def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _load(self) -> None:
        name = self._spec.bare_name
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(name)
            has_encoder = AutoConfig.from_pretrained(name).is_encoder_decoder
            loader = AutoModelForSeq2SeqLM if has_encoder else AutoModelForCausalLM
            model = loader.from_pretrained(name, dtype=self._spec.dtype)
        except (OSError, ValueError) as error:
            raise ModelError(f"{name}: cannot be loaded: {str(error).splitlines()[0]}") from None
        if not has_encoder and not self._tokenizer.chat_template:
            raise ModelError(f"{name}: has no chat template; use an instruction-tuned model")
        self._model = model.to("cuda" if torch.cuda.is_available() else "cpu").eval()

    def _answer(self, question: Question) -> Answer:
        if self._model is None:
            self._load()
        tokens = self._tokens(question)
        if len(tokens) >= getattr(self._model.config, "max_position_embeddings", len(tokens) + 1):
            return UNANSWERABLE
        with torch.inference_mode():
            if question.options:
                chances = self._next_logits(tokens).float().softmax(-1)
                # Some tokenizers put a word-start mark in front of a lone digit, so its own token is the last.
                ids = [self._tokenizer.encode(option, add_special_tokens=False)[-1] for option in question.options]
                return Answer(self._tokenizer.decode(chances.argmax()), len(tokens), 1, chances[ids].tolist())
            prompt, cap = self._batch(tokens), question.token_cap(self._spec.max_tokens)
            output = self._model.generate(
                prompt, attention_mask=torch.ones_like(prompt), max_new_tokens=cap, do_sample=False
            )
        written = output[0, 1 if self._model.config.is_encoder_decoder else len(tokens) :]
        return Answer(self._tokenizer.decode(written, skip_special_tokens=True), len(tokens), len(written))

    def _tokens(self, question: Question) -> list[int]:
        if self._model.config.is_encoder_decoder:
            return list(self._tokenizer.encode("\n\n".join(message["content"] for message in question.messages)))
        # A choice is read at the very next token, so the model must not be about to think.
        switches: dict[str, Any] = {"enable_thinking": False} if question.options else {}
        if isinstance(own := self._spec.extra.get("chat_template_kwargs"), dict):
            switches |= own
        prompt = self._tokenizer.apply_chat_template(
            question.messages, add_generation_prompt=True, tokenize=False, **switches
        )
        if question.options:
            prompt += "\n</think>\n\n" if prompt.rstrip().endswith("<think>") else ""  # a template with no switch
            prompt += self._spec.prefill or getattr(self._model.config, "choice_opening", _CHOICE_OPENING)
        return list(self._tokenizer.encode(prompt, add_special_tokens=False))

    def _next_logits(self, tokens: list[int]) -> Any:
        if self._model.config.is_encoder_decoder:
            start = self._batch([self._model.config.decoder_start_token_id])
            return self._model(self._batch(tokens), decoder_input_ids=start).logits[0, -1]
        known, cache = self._prefixes.longest(tokens)
        # transformers 5 renamed it.
        name = "cache" if "cache" in inspect.signature(self._model.forward).parameters else "past_key_values"
        output = self._model(self._batch(tokens[known:]), use_cache=True, logits_to_keep=1, **{name: cache})
        self._prefixes.keep(tokens, getattr(output, name, None))
        return output.logits[0, -1]

    def _batch(self, tokens: list[int]) -> Any:
        return torch.tensor([tokens], device=self._model.device)
