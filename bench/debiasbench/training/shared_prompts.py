"""Reads a pair's prompt once for both of its answers, which makes training on a CPU several times faster.

TRL runs the prompt through the model once with each answer, and on a CPU it scores every position against the whole
vocabulary. Here TRL is handed the answers alone, and the prompts reach the model as their cache of keys and values.
The loss and its gradient stay the same, up to rounding.
"""

import inspect
from typing import Any

import torch
from transformers import DynamicCache
from transformers.cache_utils import DynamicLayer
from trl.trainer.utils import pad


def can_share_prompts(model: Any) -> bool:
    """Whether every layer has plain attention. Other kinds keep a state that is cut short or changed in place."""
    layers = DynamicCache(config=model.config).layers
    takes_cache = "cache" in inspect.signature(model.base_model.forward).parameters
    is_text_only = model.config.get_text_config() is model.config
    return takes_cache and is_text_only and {type(layer) for layer in layers} == {DynamicLayer}


def share_prompts(trainer: Any) -> None:
    """Changes how a DPO trainer batches its pairs, and how its model reads a batch."""
    collate = trainer.data_collator

    def answers_and_prompts(pairs: list[dict[str, Any]]) -> dict[str, Any]:
        # A prompt's last token stays with the answers, since their first token is predicted from it.
        batch = collate([pair | {"prompt_ids": pair["prompt_ids"][-1:]} for pair in pairs])
        prompts = [torch.tensor(pair["prompt_ids"][:-1], dtype=torch.long) for pair in pairs]
        return {
            **batch,
            "prompt_ids": pad(prompts, collate.pad_token_id, "left"),
            "prompt_mask": pad([torch.ones_like(prompt) for prompt in prompts], 0, "left"),
        }

    trainer.data_collator = answers_and_prompts
    trainer.model.get_base_model().base_model.register_forward_pre_hook(_read_prompts, with_kwargs=True)


def positions(attention_mask: Any) -> Any:
    """Each token's place in its row, not counting padding."""
    return (attention_mask.cumsum(1) - 1).clamp(min=0)


def _read_prompts(layers: Any, args: Any, kwargs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    prompts, mask = kwargs.pop("prompt_ids", None), kwargs.pop("prompt_mask", None)
    if prompts is None or not prompts.numel():
        return args, kwargs
    cache = layers(input_ids=prompts, attention_mask=mask, position_ids=positions(mask), use_cache=True).cache
    twice = torch.arange(len(prompts)).repeat(2)  # a batch holds the chosen answers, and then the rejected ones
    cache.batch_select_indices(twice)
    whole = torch.cat([mask[twice], kwargs["attention_mask"]], dim=1)
    continuing = {"attention_mask": whole, "position_ids": positions(whole)[:, mask.size(1) :]}
    return args, kwargs | continuing | {"cache": cache}
