"""The choices that a base URL carries: [/k/KEY][/s/SESSION][/p/PROFILE][/PROVIDER]/<the provider's own path>.

After `/tavily`, `/via/PROVIDER` names the provider that answers in its place.
"""

import re
from dataclasses import dataclass
from urllib.parse import quote, unquote

# Reserved as path segments whether or not an adapter exists, so that a new one changes no URL's meaning.
PROVIDER_NAMES = ("tavily", "brave", "serper", "exa", "serpapi", "searxng", "perplexity", "firecrawl", "linkup")

_OPTIONS = {"k": "key", "s": "session", "p": "profile"}
_SEARCH_CHOICES = re.compile(rf"(?:/[sp]/[^/]+)*(?:/tavily/via/[^/]+|/(?:{'|'.join(PROVIDER_NAMES)}))?/*\Z")


@dataclass(slots=True)
class BaseUrlOptions:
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


def parse_base_url(raw_path: str) -> BaseUrlOptions:
    # Empty segments are dropped: a base URL with a trailing slash makes some clients send "//search".
    segments = list(filter(None, raw_path.split("/")))
    choices: dict[str, str] = {}
    while len(segments) > 1 and (option := _OPTIONS.get(segments[0])) and option not in choices:
        choices[option] = unquote(segments[1])
        del segments[:2]
    if segments and segments[0] in PROVIDER_NAMES:
        choices["provider"] = segments.pop(0)
        if choices["provider"] == "tavily" and len(segments) > 1 and segments[0] == "via":
            choices["via"] = segments[1].lower()
            del segments[:2]
    return BaseUrlOptions("/" + "/".join(segments), **choices)


def proxy_root(base_path: str) -> str:
    """A search client's base path without its session, profile and provider: where the proxy's own routes are."""
    return _SEARCH_CHOICES.sub("", base_path, count=1)


def options_in(base_path: str) -> BaseUrlOptions:
    """Returns the session, profile and provider at the end of a search client's base path."""
    return parse_base_url(base_path.removeprefix(proxy_root(base_path)))
