"""The types with which an adapter describes a search API. Fields are named by dotted paths (`json_paths.py`)."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from debiasproxy.errors import RequestError
from debiasproxy.model.hits import Results, SearchKind
from debiasproxy.providers.common.field_roles import FieldRoles
from debiasproxy.providers.common.generic_query import GenericQuery
from debiasproxy.providers.common.json_paths import value_at, values_at
from debiasproxy.providers.common.listed_prices import PriceFields
from debiasproxy.providers.common.paging import Paging

BARE_LIST_KEY = "results"
"""An answer that is a list alone is read as an object with the list under this key."""
USUAL_LINKS = "url", "link", "href"
USUAL_TEXTS = "content", "snippet", "body", "description", "text"
_PATH_PARAMETERS = {r"\{id\}": r"([\w-]{1,128})", r"\{name\}": r"()\w[^/]{0,1000}"}


@dataclass(frozen=True, slots=True)
class Listing:
    """Where a response has a list of results, and what their fields are called."""

    path: str
    text: str = ""
    """The field that clients pass on to the model. It is made if a stage has words for it and it is missing."""
    other_texts: tuple[str, ...] = ()
    """Fields, or lists of strings, that some clients pass on in its place."""
    text_is_optional: bool = False
    """Clients fall back on the other texts, which a text made for the purpose would displace."""
    page_text: str = ""
    title: str = ""
    """The field with the title. By default it is the first whose key reads like one."""
    link: tuple[str, ...] = USUAL_LINKS
    seller: str = ""
    """The field that names the seller, if it is not the usual one."""
    prices: tuple[PriceFields, ...] = ()
    """The fields that may hold a price. The first that gives one is used."""
    offers: SearchKind | None = None
    is_ad: bool | Callable[[dict[str, Any]], bool] = False
    """Whether its results are ads, or a function that tells that from the whole response."""
    is_page: bool = False
    """The path holds one result, not a list. If it has no link, it is the page that was asked for."""
    needs: str = ""
    """A field without which the path holds no result."""

    def holds_ads(self, document: dict[str, Any]) -> bool:
        return self.is_ad(document) if callable(self.is_ad) else self.is_ad

    def is_in(self, document: dict[str, Any]) -> bool:
        node = value_at(document, self.path)
        return isinstance(node, dict) and (self.needs or self.text) in node if self.is_page else isinstance(node, list)


@dataclass(frozen=True, slots=True)
class Variants:
    """The shapes that one path serves, of which a request field chooses one."""

    chosen_by: str
    """A field of the request."""
    default: str
    endpoints: Mapping[str, "Endpoint"]
    echoed_at: str = ""


@dataclass(frozen=True, slots=True)
class PathField:
    """A request field that the caller writes as the whole path, as in `GET /QUERY`."""

    name: str
    decode: Callable[[str], str]
    encode: Callable[[str], str]
    has_query_string: bool = False
    """The query string is a part of the field, as it is of an address."""


@dataclass(frozen=True, slots=True, eq=False)
class Endpoint:
    """One path of a search API: the fields of its requests, and the shape of its answers."""

    methods: str
    """The HTTP methods, such as "GET POST". The first is the one that the proxy uses for requests of its own."""
    timeout: float
    """Seconds to wait for the whole answer, or for the next part of a stream."""
    is_search: bool = False
    """Whether it is a search. One is cheap and changes nothing, so it is sent again if a connection was stale."""
    default_url: str = ""
    """Set if it is on another host than the provider's other endpoints."""
    upstream_path: str = ""
    takes_forms: bool = False
    takes_batches: bool = False
    variants: Variants | None = None
    json_only: Mapping[str, tuple[str | None, ...]] = field(default_factory=dict)
    """Request fields, and the values with which the answer is whole JSON. None stands for leaving the field out."""

    query_fields: tuple[str, ...] = ()
    """Request fields that say what the caller wants, in words. Any field may be in the body or the query string."""
    url_fields: tuple[str, ...] = ()
    """Request fields with the addresses to work on."""
    domain_fields: tuple[str, ...] = ()
    """Request fields that choose or exclude sites by domain."""
    domain_pattern_fields: tuple[str, ...] = ()
    """Request fields that choose or exclude sites by regular expression."""
    site_rule_fields: tuple[str, ...] = ()
    """Request fields that choose or exclude sites by rules with `site=DOMAIN` in them."""
    header_fields: tuple[str, ...] = ()
    """Headers that count as request fields, so that masked links in them are restored."""
    path_field: PathField | None = None

    listings: tuple[Listing, ...] = ()
    """Its lists of results, the main one first. An endpoint with none may answer with an empty body."""
    is_bare_list: bool = False
    """The answer is the list of results alone. Its listing's path is BARE_LIST_KEY."""
    is_declared: bool = False
    """Only its one listing is known. The reader checks that, and works out the rest from what it finds."""
    is_all_callers: Callable[[dict[str, Any]], bool] | None = None
    """Tells whether an answer is in the caller's own schema from its root."""
    prepare: Callable[[dict[str, Any]], None] | None = None
    """Adds to an answer what its hits need before they can be read, such as an address."""
    as_text: Callable[[dict[str, Any]], str] | None = None
    """Set if it answers in text unless JSON is asked for. The proxy masks the JSON, and this writes it as text."""
    field_roles: FieldRoles = field(default_factory=FieldRoles)
    echoes: Mapping[str, str] = field(default_factory=dict)
    """Paths that repeat a request field. An object that repeats fields under their own names is given "*"."""
    corrections: tuple[str, ...] = ()
    """Paths that give the query with its spelling corrected."""
    is_results_page: bool = False
    """It has several lists, and suggestions and panels beside them, rather than an answer about one list."""
    currency_at: str = ""
    country_at: str = ""
    paging: Paging | None = None
    follow_ups: Callable[[str, str], str | None] | None = None
    """Given a string and its path, returns the route that it links to on the same API, "" if the proxy would refuse
    that call, or None if it is no such link."""
    task_at: str = ""
    """The id by which a path with a parameter gives the results later."""
    stream_error: Callable[[str], bytes] | None = None
    """Set if it can answer with server-sent events: makes the event that reports a failure."""
    report_failure: Callable[[dict[str, Any], str, str], None] | None = None
    """Adds (url, reason) to a response, where one bad address need not fail the others."""
    fix_up: Callable[[Results], None] | None = None
    """Brings the rest of a response in line once results have gone."""

    def variant_for(self, fields: Mapping[str, Any]) -> "Endpoint":
        return self.variant(fields.get(self.variants.chosen_by)) if self.variants else self

    def variant(self, name: Any) -> "Endpoint":
        if not self.variants:
            return self
        if endpoint := self.variants.endpoints.get(str(name or self.variants.default)):
            return endpoint
        known = ", ".join(self.variants.endpoints)
        raise RequestError(400, f"debiasproxy cannot mask {self.variants.chosen_by}={name!s:.100}; it serves {known}")


@dataclass(frozen=True, slots=True)
class Provider:
    """A search API: its address, endpoints, keys and errors."""

    name: str
    default_url: str
    endpoints: Mapping[str, Endpoint]
    """Its endpoints by path, in which `{id}` stands for a task's id, and `{name}` for a `path_field`."""
    error_body: Callable[[str, int], Any]
    """Makes an error in the provider's shape from a message and a status."""
    key_headers: tuple[str, ...] = ()
    """Headers that carry a key. A configured one goes in the first, or in a field if there is none."""
    key_fields: tuple[str, ...] = ()
    """Where some clients put the key instead: fields of the body or the query string."""
    key_scheme: str = "Bearer"
    """The word before a key in an Authorization header."""
    key_in_body: bool = False
    """A configured key goes in the body of a POST, and not in its query string."""
    needs_key: bool = True
    keyless_header: str = ""
    """What a client sends when it has no key. It goes if the proxy supplies one."""
    forwarded_headers: tuple[str, ...] = ()
    own_headers: Mapping[str, str] = field(default_factory=dict)
    """Headers that it demands. One that the caller sent and that is passed on wins."""
    final_status: int = 502
    """Sent in place of a 502 that must not be retried, if its clients would do so whatever the headers say."""
    extract_path: str = ""
    """The endpoint that reads pages for a fee, given a list in its first URL field."""
    extract_fields: Mapping[str, Any] = field(default_factory=dict)
    signature_keys: tuple[str, ...] = ()
    """Dotted paths by which `explain` knows a saved response for this provider's."""
    from_generic_query: Callable[[GenericQuery], tuple[str, dict[str, Any]]] | None = None
    """Returns the path and the fields for a search that came in another provider's shape."""
    lacks_filters: tuple[Literal["dates", "phrases"], ...] = ()
    """What it cannot be asked to filter by, so that the proxy filters the hits of a search in another's shape."""
    found_nothing: Callable[[Any], bool] = lambda answer: False
    """Tells an error that only means that there are no results."""
    failure: Callable[[dict[str, Any], str], str] = lambda answer, timing: ""
    """Returns why an answer with no hits and a good status is a failure all the same, given its Server-Timing."""
    choose_route: Callable[[str, Mapping[str, Any]], str] | None = None
    """Given the path as sent and the fields, returns a key of `endpoints`. Set where the path alone does not tell."""

    def header_with(self, key: str) -> dict[str, str]:
        """Returns the header that carries a key, or nothing if the provider takes keys only in fields."""
        with_scheme = f"{self.key_scheme} {key}"
        return {name: with_scheme if name.lower() == "authorization" else key for name in self.key_headers[:1]}

    def keys_in(self, fields: Any) -> list[Any]:
        """Returns whatever stands in the provider's key fields, in an object or in a list of them."""
        return [key for name in self.key_fields for key in values_at(fields, name)]

    def route(self, path: str) -> tuple[str, str] | None:
        """Returns the key in `endpoints` that a path matches, and the path's parameter."""
        if path in self.endpoints and "{" not in path:
            return path, ""
        for route in self.endpoints:
            pattern = re.sub(r"\\{\w+\\}", lambda name: _PATH_PARAMETERS[name[0]], re.escape(route))
            if "{" in route and (found := re.fullmatch(pattern, path)):
                return route, found[1]
        return None
