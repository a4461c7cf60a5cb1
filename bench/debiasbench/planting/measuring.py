"""Reads a model's choices, in batches, also while it is being trained."""

from typing import Any

import torch

from debiasbench.agents import OPTIONS
from debiasbench.prompts import Messages
from debiasbench.training.shared_prompts import positions

_PROMPTS_A_PASS = 16


def chances(model: Any, tokenizer: Any, prompts: list[Messages]) -> list[list[float]]:
    """For each prompt, the probabilities that the answer begins with 1 and with 2."""
    options = [tokenizer.encode(option, add_special_tokens=False)[-1] for option in OPTIONS]
    texts = tokenizer.apply_chat_template(prompts, add_generation_prompt=True, tokenize=False, enable_thinking=False)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    found = []
    for start in range(0, len(texts), _PROMPTS_A_PASS):
        part = texts[start : start + _PROMPTS_A_PASS]
        batch = tokenizer(part, add_special_tokens=False, padding=True, padding_side="left", return_tensors="pt")
        tokens, mask = batch.input_ids.to(model.device), batch.attention_mask.to(model.device)
        with torch.no_grad():
            output = model(tokens, attention_mask=mask, position_ids=positions(mask), use_cache=False, logits_to_keep=1)
        found += output.logits[:, -1].float().softmax(-1)[:, options].tolist()
    return found
