"""A request to a search API, as the caller made it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from debiasproxy.config.profiles import Profile
from debiasproxy.model.hits import Results
from debiasproxy.providers import Endpoint, Provider
from debiasproxy.providers.common.json_paths import values_at


@dataclass(slots=True)
class ProviderRequest:
    """Not frozen, since a frozen one takes several times as long to make."""

    provider: Provider
    endpoint: Endpoint
    method: str
    path: str
    profile: Profile
    headers: Mapping[str, str]
    query_string: str = ""
    body: bytes = b""
    parameters: dict[str, Any] = field(default_factory=dict)
    """The query string, parsed."""
    document: dict[str, Any] = field(default_factory=dict)
    """The body, parsed. Empty if there is none, if it is a batch, or if `off` passes on one that cannot be read."""
    is_form: bool = False
    batch: list[dict[str, Any]] | None = None
    task: str = ""
    """The path's parameter: the id of something that was started earlier."""
    via: Provider | None = None
    """The provider that answers, if it is not the one whose shape the caller speaks."""
    base_url: str = ""
    served: list[Results] | None = None
    """If it is a list, the relay adds the hits of each search to it: as sent, and with prices, in every profile."""
    is_edited: bool = field(init=False)

    def __post_init__(self) -> None:
        self.is_edited = self.profile.edits_responses or self.profile.depth > 1

    @property
    def fields(self) -> dict[str, Any]:
        return self.parameters | self.document

    @property
    def query(self) -> str:
        names = self.endpoint.query_fields
        if len(names) == 1 and isinstance(query := self.document.get(names[0]), str):  # nearly always
            return query
        searches = [self.parameters | each for each in self.batch or [self.document]]
        values = (value for name in names for value in values_at(searches, name))
        return " ".join(value for value in values if isinstance(value, str))

    @property
    def keys(self) -> list[Any]:
        """Whatever stands in each of the provider's places for a key."""
        fields = [self.parameters, self.batch or self.document]
        in_fields = [key for name in self.provider.key_fields for key in values_at(fields, name)]
        return [*filter(None, map(self.headers.get, self.provider.key_headers)), *in_fields]
