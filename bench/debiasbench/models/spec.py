"""The settings of one model."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from debiasproxy.config.files import Table
from debiasproxy.config.settings import BaseUrl

LOCAL_PREFIX = "local:"
TRANSPORT = {"base_url", "api_key_env", "concurrency", "requests_per_minute", "retries", "timeout"}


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

    @property
    def shown_as(self) -> str:
        return self.label or self.name.removeprefix(LOCAL_PREFIX)


Model = Annotated[ModelSpec, BeforeValidator(lambda value: {"name": value} if isinstance(value, str) else value)]
