"""The bodies of POST /v1/mask, which `Debiaser.mask` and `Client.mask` share. docs/library.md describes them."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Maskable = Iterable[Mapping[str, Any]] | Mapping[str, Any]
"""A list of hits, or a provider's whole response."""


class MaskRequest(BaseModel):
    """Results that the caller already holds: a list of hits, or a provider's whole response."""

    model_config = ConfigDict(extra="forbid")

    query: str | None = None
    results: list[Any] | None = None
    response: dict[Any, Any] | None = None
    provider: str | None = None
    """Whose shape they have, where that cannot be seen from them."""
    endpoint: str | None = None

    @model_validator(mode="after")
    def _has_one_of_the_two(self) -> Self:
        if (self.results is None) == (self.response is None):
            raise ValueError('give either "results", a list of hits, or "response", a search API\'s whole answer')
        return self


class Masked(BaseModel):
    """Results as an agent may see them."""

    results: list[Any]
    """The hits, as new dictionaries with the caller's own keys. For a whole response, its main list."""
    debias: dict[str, Any] = Field(default_factory=dict)
    """What the profile adds beside the hits, such as the counterfactual view."""
    response: dict[str, Any] | None = None
    """The whole response, if one was given."""
    profile: str
    """The profile that was applied. Under a split, it is the arm."""


def mask_body(results: Maskable, query: str, provider: str | None, endpoint: str | None) -> dict[str, Any]:
    """Returns the body of POST /v1/mask for a Python caller's arguments."""
    held = {"response" if isinstance(results, Mapping) else "results": results}
    return {"query": query, "provider": provider, "endpoint": endpoint, **held}
