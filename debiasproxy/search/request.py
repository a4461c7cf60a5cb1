"""A request to a search API: as the caller made it, and with its masked links restored."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from debiasproxy.config.profiles import Profile
from debiasproxy.model.hits import Field, Results
from debiasproxy.providers import Endpoint, Provider
from debiasproxy.providers.common.json_paths import values_at
from debiasproxy.search.restore import Restored


class Slot(Protocol):
    """A request's share of the server that took it."""

    give_up: Callable[[], object] | None
    """Set while the request waits for the search API. The server calls it if the caller has left."""

    async def reserve_large_response(self) -> None: ...


@dataclass(frozen=True, slots=True)
class Original:
    """A response as it was before the stages, beside the hits that they go on to edit."""

    body: bytes
    """As JSON in the caller's shape, with any further pages merged in."""
    texts: dict[Field, str]
    results: Results


@dataclass(slots=True)  # not frozen, since a frozen one takes several times as long to make
class ProviderRequest:
    """A request in a provider's own shape, as the caller made it."""

    provider: Provider
    endpoint: Endpoint
    method: str
    path: str
    profile: Profile
    headers: Mapping[str, str]
    query_string: str = ""
    body: bytes = b""
    parameters: dict[str, Any] = field(default_factory=dict)
    """The query string, parsed, with the fields that the endpoint takes from the path or from headers."""
    document: dict[str, Any] = field(default_factory=dict)
    """The body, parsed. Empty if there is none, or if `off` passes on one that cannot be read."""
    is_form: bool = False
    batch: list[dict[str, Any]] | None = None
    """The body, if it is a list of searches. Each is then handled as a copy of the request with its own `document`."""
    task: str = ""
    """The path's parameter: the id of something that was started earlier."""
    via: Provider | None = None
    """The provider that answers, if it is not the one whose shape the caller speaks."""
    base_url: str = ""
    is_recorded: bool = False
    """Whether its hits are wanted for the event log or a session's record, and so must be read even under `off`."""
    originals: list[Original] | None = None
    """If it is a list, each response that is read is added to it, for the recording and the inspector."""
    slot: Slot | None = None
    is_edited: bool = field(init=False)

    def __post_init__(self) -> None:
        self.is_edited = self.profile.edits_responses or self.profile.depth > 1

    @property
    def batch_size(self) -> int:
        return len(self.batch or ())

    @property
    def wants_text(self) -> bool:
        """Whether the provider would answer it in text, and not in JSON."""
        if not self.endpoint.as_text:
            return False
        accepted = self.headers.get("Accept", "").lower()
        return "json" not in accepted or "text/plain" in accepted

    @property
    def fields(self) -> dict[str, Any]:
        return self.parameters | self.document

    @property
    def query(self) -> str:
        """The words of all its query fields. For a whole batch, those of every search."""
        names = self.endpoint.query_fields
        if len(names) == 1 and isinstance(query := self.document.get(names[0]), str):  # nearly always
            return query
        searches = [self.parameters | each for each in self.batch or [self.document]]
        values = (value for name in names for value in values_at(searches, name))
        return " ".join(value for value in values if isinstance(value, str))

    @property
    def keys(self) -> list[Any]:
        """Lists whatever stands in each of the provider's places for a key."""
        in_fields = self.provider.keys_in([self.parameters, self.batch or self.document])
        return [*filter(None, map(self.headers.get, self.provider.key_headers)), *in_fields]


@dataclass(slots=True)
class RestoredSearch:
    """One search of a request, with the fields that go to the search API."""

    request: ProviderRequest
    restored: Restored
    query: str
    """What the caller asked, in the caller's own words."""
    schema_words: frozenset[str] = frozenset()
    """For a task's results: the keys and fixed values of the schema that the task was started with."""
