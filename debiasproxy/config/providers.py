"""The config file's `[providers.NAME]` tables, each of which declares a search API."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from debiasproxy.config.files import BaseUrl, Table

# The base URL's options, the proxy's own routes, and the paths that it serves for Tavily with no provider named.
_TAKEN_NAMES = """
    k s p r v1 via page healthz readyz metrics mcp inspect search extract crawl map research feedback usage
"""
_REQUIRED = {
    "url": 'the API\'s address, as in url = "https://search.example.com"',
    "path": 'the path of its search, as in path = "/find"',
    "query_field": 'the request\'s field for the query, as in query_field = "q"',
    "results": 'the dotted path to the list of hits, as in results = "data.hits", or "." if the answer is that list',
}
_HEADER = r"[A-Za-z0-9_-]+"
_PROXYS_HEADERS = re.compile(
    r"host|connection|accept(?:-encoding)?|user-agent|(?:content|transfer|proxy|x-debiasproxy)-.*", re.IGNORECASE
)


def check_provider_name(name: str) -> str:
    if name in _TAKEN_NAMES.split():
        raise ValueError(f"the proxy uses /{name} itself; choose another name, such as my-{name}")
    return name


def _matching(pattern: str, remedy: str) -> BeforeValidator:
    """Returns a validator for a string of one form. Its message says what to write."""

    def check(value: Any) -> str:
        if not isinstance(value, str) or not re.fullmatch(pattern, value.strip()):
            raise ValueError(f"must be {remedy}")
        return value.strip()

    return BeforeValidator(check)


def _not_the_proxys(header: str) -> str:
    if _PROXYS_HEADERS.fullmatch(header):
        raise ValueError(f"the proxy sets {header} itself; leave it out")
    return header


_KEY = r"(?!(?:\$|\d+)(?:\.|$))[^\s./*\[\]]+"
_DOTTED = rf"{_KEY}(?:\.{_KEY})*"
_DottedPath = Annotated[str, _matching(_DOTTED, 'a key, or keys with dots between and no indexes, such as "page.text"')]
_Header = Annotated[str, _matching(_HEADER, 'a header\'s name, such as "X-API-Key"'), AfterValidator(_not_the_proxys)]


class DeclaredProvider(Table):
    """One table. docs/providers.md describes each key."""

    url: BaseUrl
    path: Annotated[
        str,
        _matching(r"/[\w/.~%:@,=+$-]*", 'a path that starts with / and has no query or placeholder, such as "/find"'),
    ]
    method: Annotated[str, _matching("(?i)GET|POST", '"GET" or "POST"'), AfterValidator(str.upper)] = ""
    query_field: _DottedPath
    results: Annotated[
        str,
        _matching(
            rf"{_DOTTED}|\.?", 'keys with dots between and no indexes, such as "data.hits", or "." for a bare list'
        ),
        AfterValidator(lambda path: path.strip(".")),
    ]
    url_field: _DottedPath = ""
    title_field: _DottedPath = ""
    text_field: _DottedPath = ""
    key_header: _Header = ""
    key_scheme: Annotated[str, _matching(_HEADER, 'the one word before the key, such as "Bearer"')] = "Bearer"
    key_field: Annotated[str, _matching(r"[\w-]+", 'the name of a request\'s field, such as "api_key"')] = ""
    headers: tuple[_Header, ...] = ()
    extra_fields: dict[str, JsonValue] = Field(default_factory=dict, repr=False)

    @model_validator(mode="before")
    @classmethod
    def _has_required_keys(cls, table: Any) -> Any:
        table = cls._known_keys(table)  # type: ignore[operator]  # first, since a missing key is often a misspelt one
        if missing := [f"{key} is missing; give {remedy}" for key, remedy in _REQUIRED.items() if key not in table]:
            raise ValueError(". ".join(missing))
        return table

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        named = [field for field in (self.url_field, self.title_field, self.text_field) if field]
        if len(set(named)) < len(named):
            raise ValueError("url_field, title_field and text_field must differ; leave out one that the hits lack")
        if self.key_header and self.key_field:
            raise ValueError("key_header and key_field both say where the key goes; keep one")
        if "key_scheme" in self.model_fields_set and self.key_header.lower() != "authorization":
            raise ValueError('key_scheme is for an Authorization header; add key_header = "Authorization"')
        return self
