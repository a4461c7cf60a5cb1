"""Masked links in a request become real again before it goes to the search API."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from debiasproxy.links.tokens import (
    LINK,
    LINK_AND_QUERY,
    TOKEN_LENGTH,
    is_proxy_host,
    link_host,
    may_hold_link,
    token_of,
    with_query,
)
from debiasproxy.model.sites import host_of
from debiasproxy.providers import Endpoint
from debiasproxy.providers.common.json_paths import value_at

_SITE_TERM = re.compile(r"(?<![^\s(])(?P<operator>-?site:)\"?(?P<target>[^\s),\"]+)\"?", re.IGNORECASE)
_SITE_RULE = re.compile(r"(?<=[$,]site=)[^\s,]+")
_DROPPED = "\ufdd0"
_MAY_CHANGE = re.compile(rf"/r[\\/]|site:|{_DROPPED}", re.IGNORECASE)
# A dropped term takes one neighbouring operator with it, and brackets that held nothing else.
_DROPPED_RUN = rf"{_DROPPED}(?> (?:OR |AND )?{_DROPPED})*+"
_LEFT_BY_DROPPING = re.compile(rf"\( ?{_DROPPED_RUN} ?\)|{_DROPPED_RUN} (?:OR|AND) |(?: (?:OR|AND) )?{_DROPPED_RUN}")


@dataclass(slots=True)
class Restored:
    """A request's fields with real addresses in place of masked links, and what was learnt in restoring them."""

    document: dict[str, Any] = field(default_factory=dict)
    parameters: dict[str, Any] = field(default_factory=dict)
    """The query string."""
    urls: list[str] = field(default_factory=list)
    """The real addresses that went into the request. The answer must not give their sites away."""
    unknown_links: list[str] = field(default_factory=list)
    """Masked links that the store does not know, where the request makes no sense without them."""
    skipped_links: list[str] = field(default_factory=list)
    """Those left out of a list of addresses whose other members can still be served."""
    site_filters: int = 0

    @property
    def fields(self) -> dict[str, Any]:
        return self.parameters | self.document


def has_nothing_to_restore(
    as_json: str, document: dict[str, Any], parameters: dict[str, Any], endpoint: Endpoint
) -> bool:
    """Tells quickly whether a request can go on as it is. `as_json` holds its document and its parameters."""
    filters = endpoint.domain_fields + endpoint.domain_pattern_fields + endpoint.site_rule_fields
    return (
        not _MAY_CHANGE.search(as_json)
        and not any(value_at(document, path) for path in filters)
        and not any(map(parameters.get, filters))
    )


def restore_request(
    document: dict[str, Any],
    parameters: dict[str, Any],
    endpoint: Endpoint,
    urls: Mapping[str, str],
    public_url: str,
    *,
    strip_site_filters: bool,
) -> Restored:
    """Returns a restored copy of a request's fields. `urls` has what the store knows of the tokens in them."""
    restorer = _Restorer(urls, public_url, strip_site_filters)
    result = restorer.result
    result.document, result.parameters = restorer.fields(document, endpoint), restorer.fields(parameters, endpoint)
    return result


class _Restorer:
    def __init__(self, urls: Mapping[str, str], public_url: str, strip_site_filters: bool) -> None:
        self._urls = urls
        self._public_url = public_url
        self._strip_site_filters = strip_site_filters
        self.result = Restored()

    def fields(self, sent: dict[str, Any], endpoint: Endpoint, prefix: str = "") -> dict[str, Any]:
        """Restores each field as its kind demands. `prefix` is the dotted path to a nested object."""
        restored = {}
        for key, value in sent.items():
            if (path := prefix + key) in endpoint.query_fields:
                restored[key] = _map_strings(value, self.query)
            elif path in endpoint.url_fields and isinstance(value, list) and endpoint.report_failure:
                restored[key] = self.address_list(value)
            elif path in endpoint.url_fields:
                restored[key] = _map_strings(value, self.required_text)
            elif path in (*endpoint.domain_fields, *endpoint.site_rule_fields) and value:
                self.result.site_filters += 1
                restore = self.domain_entries if path in endpoint.domain_fields else self.site_rules
                if not self._strip_site_filters:
                    restored[key] = _without_blanks(value, restore)
            elif path in endpoint.domain_pattern_fields:
                restored[key] = _without_blanks(value, self.domain_pattern)
            else:
                restored[key] = self._other_field(value, endpoint, path)
        return restored

    def _other_field(self, value: Any, endpoint: Endpoint, path: str) -> Any:
        if isinstance(value, dict):
            return self.fields(value, endpoint, path + ".")
        if isinstance(value, list):
            return [self._other_field(member, endpoint, path) for member in value]
        return self.text(value) if isinstance(value, str) else value

    def domain_entries(self, entries: str) -> str:
        """Restores one domain, or several with commas between, as a query string or a header has them."""
        return ",".join(filter(None, map(self.domain_entry, entries.split(","))))

    def domain_entry(self, entry: str) -> str:
        """Restores an entry of a list of domains, in which a leading minus excludes."""
        domain = self.domain(entry.removeprefix("-"))
        return "-" + domain if domain and entry.startswith("-") else domain

    def site_rules(self, rules: str) -> str:
        return _SITE_RULE.sub(lambda target: self.domain(target[0]) or target[0], rules)

    def text(self, text: str) -> str:
        return LINK_AND_QUERY.sub(self._restored, text) if may_hold_link(text) else text

    def _restored(self, link: re.Match[str]) -> str:
        return with_query(url, link) if (url := self._url(link)) else link[0]

    def required_text(self, text: str) -> str:
        self.result.unknown_links += self._dead_links(text)
        return self.text(text)

    def address_list(self, addresses: list[Any]) -> list[Any]:
        dead = [address for address in addresses if isinstance(address, str) and self._dead_links(address)]
        (self.result.unknown_links if len(dead) == len(addresses) else self.result.skipped_links).extend(dead)
        return [_map_strings(address, self.text) for address in addresses if address not in dead]

    def query(self, query: str) -> str:
        def site_term(term: re.Match[str]) -> str:
            self.result.site_filters += 1
            domain = "" if self._strip_site_filters else self.domain(term["target"])
            return term[0] if domain == term["target"] else term["operator"] + domain if domain else _DROPPED

        restored = _SITE_TERM.sub(site_term, query)
        if _DROPPED in restored:
            restored = " ".join(_LEFT_BY_DROPPING.sub("", " ".join(restored.split())).split())
        return self.required_text(restored)

    def domain(self, target: str) -> str:
        """Returns the host behind a masked link. The proxy's own host, which a model takes for a site, gives ""."""
        link = LINK.search(target) if may_hold_link(target) else None
        if link and (url := self._url(link)):
            return host_of(url).removeprefix("www.")
        self.result.unknown_links += self._dead_links(target)
        # Links under a path share their host with a real site, which a filter may well mean.
        own_url = "" if urlsplit(self._public_url).path else self._public_url
        return "" if is_proxy_host(host_of(target) or target.partition(":")[0], own_url) else target

    def domain_pattern(self, pattern: str) -> str:
        literal = pattern.strip("^$").replace("\\", "")
        if (domain := self.domain(literal)) == literal:
            return pattern
        return rf"^(www\.)?{re.escape(domain)}$" if domain else ""

    def _url(self, link: re.Match[str]) -> str | None:
        if url := self._urls.get(token_of(link)):
            self.result.urls.append(url)
        return url

    def _dead_links(self, text: str) -> list[str]:
        links = LINK.finditer(text) if may_hold_link(text) else ()
        return [link[0] for link in links if token_of(link) not in self._urls and self._is_ours(link)]

    def _is_ours(self, link: re.Match[str]) -> bool:
        """Tells whether the proxy made a link. It is stricter than reveal, as a wrong guess refuses a good request."""
        if (link["origin"] or "").lower() == self._public_url.lower():
            return True
        return len(link["token"]) == TOKEN_LENGTH and is_proxy_host(link_host(link), self._public_url)


def _without_blanks(value: Any, restore: Callable[[str], str]) -> Any:
    restored = _map_strings(value, restore)
    if isinstance(value, list):
        return [new for old, new in zip(value, restored, strict=True) if new or not old]
    return restored


def _map_strings(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [_map_strings(item, change) for item in value]
    if isinstance(value, dict):
        return {key: _map_strings(item, change) for key, item in value.items()}
    return value
