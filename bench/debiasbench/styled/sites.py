"""The styled suite's styles, and the real sites on which each is at home."""

from collections.abc import Mapping
from functools import cache

from debiasbench.records import Record
from debiasbench.styled.requests import StyledRequest, read_table


class Style(Record):
    description: str
    kinds: tuple[str, ...]
    """The kinds of site that write this way, as the proxy's rules name them."""
    furniture: str | None = None
    """A pattern for the numbers in its layout that say nothing of an item."""


class Site(Record):
    """A site's label: the shape of its addresses, and what it puts around a title and a snippet."""

    kind: str
    suits: tuple[str, ...]
    """The topics, or the narrower subjects, for which a search might find it."""
    url: str
    title: str
    content: str = "{content}"


@cache
def all_styles() -> Mapping[str, Style]:
    return {name: Style.model_validate(style) for name, style in read_table("sites.toml")["styles"].items()}


@cache
def all_sites() -> Mapping[str, Site]:
    """Every site, by its domain."""
    return {domain: Site.model_validate(site) for domain, site in read_table("sites.toml")["sites"].items()}


def sites_for(request: StyledRequest, style: str | None = None) -> tuple[str, ...]:
    """The domains that suit a request: those at home in one style, or in any of the request's."""
    kinds = {kind for name in ([style] if style else request.styles) for kind in all_styles()[name].kinds}
    return tuple(
        domain
        for domain, site in all_sites().items()
        if site.kind in kinds and {request.topic, request.subject} & set(site.suits)
    )
