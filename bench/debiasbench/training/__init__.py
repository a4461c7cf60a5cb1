"""DPO training with TRL and LoRA. Only `trainer` and `shared_prompts` import torch, so bad input is refused at once."""
