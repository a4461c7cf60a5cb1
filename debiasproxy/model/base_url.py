"""The choices that a base URL carries: [/k/KEY][/s/SESSION][/p/PROFILE][/PROVIDER]/<the provider's own path>.

After `/tavily`, `/via/PROVIDER` names the provider that answers in its place.
"""

import re
from collections.abc import Container
from dataclasses import dataclass
from urllib.parse import quote, unquote

RESERVED_NAMES = ("tavily", "brave", "serper", "exa", "serpapi", "searxng", "perplexity", "firecrawl", "linkup")
"""The names that always mean a provider at the end of a base URL.

The list must not grow: a proxy may already be published under any other name, such as https://example.com/you.
"""

PROVIDER_HEADER = "X-Debiasproxy-Provider"
"""On an error, it gives the provider that the base URL names. A client learns from it how to read that URL."""

_OPTIONS = {"k": "key", "s": "session", "p": "profile"}
_SEGMENT = re.compile(r"[^/]+")


@dataclass(slots=True)
class BaseUrlOptions:
    """The choices at the start of a request's path, and the rest of that path."""

    path: str
    """What remains after the choices, with its percent-escapes as they came."""
    key: str | None = None
    session: str | None = None
    profile: str | None = None
    provider: str | None = None
    via: str | None = None

    @property
    def choices(self) -> str:
        """The start of a path that makes the same choices, without the key."""
        options = f"/s/{quote(self.session, safe='')}" if self.session else ""
        options += f"/p/{quote(self.profile, safe='')}" if self.profile else ""
        return f"{options}/{self.provider}" if self.provider else options

    @property
    def has_search_choices(self) -> bool:
        return bool(self.session or self.profile or self.provider)


def parse_base_url(raw_path: str, providers: Container[str] = RESERVED_NAMES) -> BaseUrlOptions:
    """Splits a request's path into the base URL's choices and the rest."""
    # Empty segments are dropped: a base URL with a trailing slash makes some clients send "//search".
    segments = list(filter(None, raw_path.split("/")))
    choices: dict[str, str] = {}
    while len(segments) > 1 and (option := _OPTIONS.get(segments[0])) and option not in choices:
        choices[option] = unquote(segments[1])
        del segments[:2]
    if segments and segments[0] in providers:
        choices["provider"] = segments.pop(0)
        if choices["provider"] == "tavily" and len(segments) > 1 and segments[0] == "via":
            choices["via"] = segments[1].lower()
            del segments[:2]
    return BaseUrlOptions("/" + "/".join(segments), **choices)


def path_as_sent(raw_path: str, options: BaseUrlOptions) -> str:
    """Returns what follows the choices and their slash, with its own doubled and closing slashes kept."""
    chosen = len(_SEGMENT.findall(raw_path)) - len(_SEGMENT.findall(options.path))
    return _SEGMENT.sub("", raw_path, count=chosen).lstrip("/") if chosen else raw_path.lstrip("/")


def proxy_root(base_path: str, provider: str = "") -> str:
    """Returns a search client's base path without its session, profile and provider: where the proxy's own routes are.

    `provider` is a name to recognise besides the reserved ones.
    """
    names = "|".join(map(re.escape, filter(None, (*RESERVED_NAMES, provider))))
    return re.sub(rf"(?:/[sp]/[^/]+)*(?:/tavily/via/[^/]+|/(?:{names}))?/*\Z", "", base_path, count=1)


def options_in(base_path: str, provider: str = "") -> BaseUrlOptions:
    """Returns the session, profile and provider at the end of a search client's base path."""
    return parse_base_url(base_path.removeprefix(proxy_root(base_path, provider)), (*RESERVED_NAMES, provider))


def possible_provider(base_path: str) -> str:
    """Returns the path's last segment if that may be a provider's name as well as a reverse proxy's folder."""
    path = base_path.rstrip("/")
    before, _, last = path.rpartition("/")
    return last if proxy_root(path) == path and not before.endswith("/k") else ""
