"""Tells the minter each link's name: its offer's seller, or else its site's. Reveal gives them back to the person."""

from typing import Final

from debiasproxy.links.tokens import LinkMinter
from debiasproxy.model.hits import Field, Hit, Role
from debiasproxy.model.sites import Site, host_of, site_of
from debiasproxy.model.wrapped_urls import ENGINE_LINKS
from debiasproxy.stages.mask.source import SiteInResponse
from debiasproxy.stages.naming.words import key_of

_SELLER_RULE: Final = "the seller of an offer that has no link of its own"


def offer_seller(hit: Hit) -> str:
    """The seller behind a hit's link, if it is an offer's and its address does not say who sells.

    A search engine's link in an offer, such as a room's, is the same seller's.
    """
    if not hit.offers and not hit.within:
        return ""
    seller = ""
    for part in hit.lineage():
        if not seller and (part is hit or ENGINE_LINKS.match(hit.url)):
            seller = part.source_name.removeprefix("www.")
        if part.offers:
            label = key_of(site_of(host_of(hit.url)).label) if seller else ""
            is_sellers_own = bool(label) and key_of(seller).startswith(label) and not ENGINE_LINKS.match(hit.url)
            return "" if is_sellers_own else seller
    return ""


def link_seller(hit: Hit, names: list[Field], minter: LinkMinter) -> None:
    """Keeps the seller of an offer that has no link, as a link to its listing, or else to the seller's own site.

    `names` are the offer's fields that named the seller, and that masking has emptied.
    """
    home = f"https://{hit.site.host}/" if hit.site.host else ""
    url = next((part.url for part in hit.lineage() if part.offers and part.url), home)
    is_priced = isinstance(hit.node, dict) and any("price" in key or "rate" in key for key in hit.node)
    if names and url and is_priced:
        link = minter.mask(url, hit.source_name.removeprefix("www."))
        names[0].set(f"[this seller]({link})", _SELLER_RULE)


def seller_fields(hit: Hit) -> list[Field]:
    return [item for item in hit.fields if item.role is Role.SOURCE and item.text.startswith(hit.source_name)]


def name_links(hits: list[Hit], sources: dict[Site, SiteInResponse], minter: LinkMinter) -> None:
    """Names each link that has no name yet: a hit's own after the hit's site, and any other after its host.

    Those others are many, and are passed over where reveal can take their name from the rules.
    """
    by_url: dict[str, str] = {}
    by_host: dict[str, str] = {}
    for hit in hits:
        if not hit.url or not (source := sources.get(hit.site)):
            continue
        name = source.display_name() or (hit.source_name.removeprefix("www.") if hit.offers else "")
        if hit.site.host not in hit.url:  # a redirect, whose host says nothing
            by_url.setdefault(hit.url, name or hit.source_name or hit.site.domain)
        elif name and not ENGINE_LINKS.match(hit.url):
            by_url.setdefault(hit.url, name)
            if not source.listed_name:
                by_host.setdefault(hit.site.host, name)
    names = minter.names
    for token, url in minter.minted.items() if by_url else ():
        if name := by_url.get(url) or by_host.get(url.partition("//")[2].partition("/")[0], ""):
            names.setdefault(token, name)
