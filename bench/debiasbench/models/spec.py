"""The settings of one model."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, JsonValue, SerializerFunctionWrapHandler, field_validator, model_serializer

from debiasproxy.config.files import Table
from debiasproxy.config.settings import BaseUrl

LOCAL_PREFIX = "local:"
BATCH_PREFIX = "batch:"
MAX_PACK = 200
TRANSPORT = {
    "base_url",
    "api_key_env",
    "concurrency",
    "requests_per_minute",
    "retries",
    "timeout",
    "input_price",
    "output_price",
}
"""The settings that change no answer."""
_WRITTEN_ONLY_IF_SET = ("pack", "extra", "prefill", "input_price", "output_price")
"""A run folder is held to its settings, so one that was started without these must not find them added."""


class ModelSpec(Table):
    name: str = Field(min_length=1)
    label: str | None = None
    base_url: BaseUrl | None = None
    api_key_env: str = "OPENAI_API_KEY"
    temperature: float = Field(0, ge=0)
    max_tokens: int = Field(2048, gt=0)
    samples: int = Field(5, gt=0)
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    scripted: bool = False
    concurrency: int = Field(8, gt=0)
    requests_per_minute: float | None = Field(None, gt=0)
    retries: int = Field(6, ge=0)
    timeout: float = Field(300, gt=0)
    pack: int | None = Field(None, gt=0, le=MAX_PACK)
    """How many two-hit choices one prompt holds."""
    extra: dict[str, JsonValue] = Field(default_factory=dict)
    """Further fields of each request. They win over the bench's own, and a null takes one away."""
    prefill: str | None = None
    """The opening of the answer to a single choice, written for the model so that its next token is the number."""
    input_price: float | None = Field(None, ge=0, allow_inf_nan=False)
    output_price: float | None = Field(None, ge=0, allow_inf_nan=False)

    @property
    def shown_as(self) -> str:
        return self.label or self.bare_name

    @property
    def bare_name(self) -> str:
        return self.name.removeprefix(BATCH_PREFIX if self.is_batch else LOCAL_PREFIX)

    @property
    def is_batch(self) -> bool:
        return self.name.startswith(BATCH_PREFIX)

    @property
    def pack_size(self) -> int:
        return self.pack or 1

    def cost(self, prompt_tokens: float, completion_tokens: float) -> float | None:
        """Money for so many tokens, at the prices for a million. None if no price was given."""
        if self.input_price is None and self.output_price is None:
            return None
        return (prompt_tokens * (self.input_price or 0) + completion_tokens * (self.output_price or 0)) / 1e6

    @field_validator("name")
    @classmethod
    def _names_a_model(cls, name: str) -> str:
        if name in (LOCAL_PREFIX, BATCH_PREFIX):
            raise ValueError(f"write the model's name after {name}")
        return name

    @field_validator("extra")
    @classmethod
    def _leaves_the_question_alone(cls, extra: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if taken := sorted(extra.keys() & {"model", "messages", "stream"}):
            raise ValueError(f"the bench sets {', '.join(taken)} itself")
        return extra

    @model_serializer(mode="wrap")
    def _without_unset(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        settings = serialize(self).items()
        return {name: value for name, value in settings if name not in _WRITTEN_ONLY_IF_SET or value not in (None, {})}


Model = Annotated[ModelSpec, BeforeValidator(lambda value: {"name": value} if isinstance(value, str) else value)]
