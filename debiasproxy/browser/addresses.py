"""Tells whether two addresses are of the same site, the same item, or pages of the same list."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from debiasproxy.model.sites import has_public_suffix, site_of

_TRACKING = re.compile(r"utm_\w+|\w*clid|ref_?|referrer|qid|sr|spm|_?pos|position|_sid|_ss|_trk\w+|p[df]_rd_\w+")
_PAGING = re.compile(r"p|pg|_pgn|paged?|page_?(?:no|num|number|index)|seite|offset|start")
_SORTING = re.compile(r"s|_sop|sort\w*|order(?:_?by)?|dir")
_WAY_IN = re.compile(r"/collections/[^/]+(?=/products/)|^/[^/]+(?=/dp/)|/ref=.*")
"""What Shopify and Amazon put in an item's path, and leave out of other links to it."""
_PAGE_IN_PATH = re.compile(r"/page[/-](\d+)$")


class Address(NamedTuple):
    """A URL without the parts that only say how a visitor came to it."""

    site: str
    """The registered domain. A host that has none keeps its port, since each port may be another's server."""
    path: str
    query: frozenset[tuple[str, str]]


class ListPage(NamedTuple):
    """One page of a list of items."""

    items: Address
    order: frozenset[tuple[str, str]]
    number: str
    """Empty for the first."""


@lru_cache(maxsize=1024)
def address_of(url: str) -> Address | None:
    """None for anything but a sound http(s) URL."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not (host := parts.hostname):
        return None
    site = site_of(host).domain if has_public_suffix(host) else parts.netloc.rpartition("@")[2]
    query = frozenset(pair for pair in parse_qsl(parts.query) if not _TRACKING.fullmatch(pair[0].lower()))
    route = parts.fragment if parts.fragment.startswith(("/", "!")) else ""
    return Address(site, host.removeprefix("www.") + _WAY_IN.sub("", parts.path).rstrip("/") + route, query)


def list_page(address: Address) -> ListPage:
    paging = {pair for pair in address.query if _PAGING.fullmatch(pair[0].lower())}
    order = frozenset(pair for pair in address.query if _SORTING.fullmatch(pair[0].lower()))
    in_path = _PAGE_IN_PATH.search(address.path)
    number = in_path[1] if in_path else min((value for _, value in paging), default="")
    items = Address(address.site, _PAGE_IN_PATH.sub("", address.path), address.query - paging - order)
    return ListPage(items, order, "" if number in ("0", "1") else number)
