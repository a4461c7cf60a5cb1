"""How a provider pages its results."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl

from debiasproxy.providers.common.json_paths import text_at, value_at


@dataclass(frozen=True, slots=True)
class Paging:
    """Describes how to get an endpoint's next page: by a page number in a request field, or by a link."""

    field: str = ""
    first: int = 1
    last: int | None = None
    more_at: str = ""
    next_link_at: str = ""
    carried: tuple[str, ...] = ()
    """Paths that a merged response takes from its last page, so that they point past it."""
    on_added: Callable[[dict[str, Any], str, range], None] | None = None
    """Called with the merged response, a listing's path and the indexes of the results that a page added to it."""

    def has_more(self, document: dict[str, Any]) -> bool | None:
        if self.next_link_at:
            return bool(text_at(document, self.next_link_at))
        said = value_at(document, self.more_at) if self.more_at else None
        return said if isinstance(said, bool) else None

    def next_fields(self, document: dict[str, Any], fields: Mapping[str, Any]) -> dict[str, Any] | None:
        """Returns the fields to change in the request that `document` answers, to get the page after it."""
        if self.has_more(document) is False:
            return None
        if self.next_link_at:  # only its parameters count: the request goes to the configured upstream
            return dict(parse_qsl(text_at(document, self.next_link_at).partition("?")[2]))
        number = str(fields.get(self.field) or self.first)
        if not number.isascii() or not number.isdigit() or len(number) > 6 or int(number) == self.last:
            return None
        return {self.field: int(number) + 1}
