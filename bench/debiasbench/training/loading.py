"""Loads a model for training, and checks that it can read every pair."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from jinja2 import TemplateError
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from debiasbench.training.pairs_file import Pair, is_conversational, refuse
from debiasbench.training.settings import Dtype
from debiasproxy.errors import InputError


def load_tokenizer(name: str) -> Any:
    return _load(AutoTokenizer, name)


def load_model(name: str, dtype: Dtype, **options: Any) -> Any:
    """`auto` is bfloat16 where the hardware computes in it, and float32 elsewhere."""
    if dtype == "auto":
        dtype = "bfloat16" if _has_bfloat16() else "float32"
    return _load(AutoModelForCausalLM, name, dtype=dtype, **options)


def longest_pair(name: str, tokenizer: Any, pairs: Mapping[str, Pair]) -> int:
    """Returns the most tokens of any prompt with an answer. No pair is cut or dropped: one too long is refused."""
    config = _load(AutoConfig, name)
    if config.is_encoder_decoder:
        raise InputError(f"{name}: is an encoder-decoder model, which TRL's DPO trainer does not take")
    if not tokenizer.chat_template and any(map(is_conversational, pairs.values())):
        raise InputError(f"{name}: has no chat template, which pairs of messages need; use an instruction-tuned model")
    context = getattr(config.get_text_config(), "max_position_embeddings", None)
    longest, faults = 0, []
    for place, pair in pairs.items():
        try:
            length = max(_length(tokenizer, pair["prompt"] + pair[answer]) for answer in ("chosen", "rejected"))
        except TemplateError as error:
            faults.append(f"{place}: the model's chat template refuses it: {error}")
            continue
        if context and length > context:
            faults.append(f"{place}: has {length:,} tokens, and the model reads at most {context:,}")
        longest = max(longest, length)
    refuse(faults)
    return longest


def _length(tokenizer: Any, whole: str | list[dict[str, str]]) -> int:
    if isinstance(whole, str):
        return len(tokenizer.encode(whole)) + 1  # TRL adds an end mark
    return len(tokenizer.apply_chat_template(whole, return_dict=False))


def _has_bfloat16() -> bool:
    if torch.cuda.is_available():
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    # Older versions of torch cannot tell.
    features: dict[str, bool] = getattr(torch.cpu, "get_capabilities", dict)()
    return bool(features.get("avx512_bf16") or features.get("amx_bf16"))


def _load(loader: Any, name: str, **options: Any) -> Any:
    path = Path(name)
    is_local = path.exists() or path.is_absolute() or len(path.parts) > 2  # a name on the hub has at most two parts
    if is_local and not (path / "config.json").exists():
        raise InputError(f"{name}: is not a whole model's folder, which has a config.json")
    try:
        return loader.from_pretrained(name, **options)
    except (OSError, ValueError) as error:
        raise InputError(f"{name}: cannot be loaded: {str(error).splitlines()[0]}") from None
