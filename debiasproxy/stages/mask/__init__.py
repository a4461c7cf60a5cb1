"""Hides where each hit is from, and nothing else: same hits, same order."""

from debiasproxy.domains import Site
from debiasproxy.hits import Field, Hit, Results, Role
from debiasproxy.stages.context import Context
from debiasproxy.stages.mask.addresses import AddressShelf
from debiasproxy.stages.mask.mentions import OWN_SITE, SOME_SOURCE, Wording, mask_domains, mask_names
from debiasproxy.stages.mask.styles import remove_house_styles
from debiasproxy.stages.naming.furniture import strip_furniture
from debiasproxy.stages.naming.identity import Identity, identify
from debiasproxy.stages.naming.query import Query
from debiasproxy.stages.naming.resemblance import long_names_in

_TEXT_SEARCHED_FOR_NAMES = 20_000


def mask(results: Results, context: Context) -> None:
    query = Query(results.query)
    hits = [hit for hit in results.hits if not context.is_kept(hit)]
    # Names are learnt first and for each site, since one hit's title may teach what another's text says.
    identities = {site: identify(site, context.rules) for site in (*(hit.site for hit in hits), *results.asked_sites)}
    if context.profile.mask_text:
        for hit in hits:
            identities[hit.site] = _learn_names(hit, identities[hit.site], query)
    everyone = _distinct([*(hit.site for hit in hits if hit.is_result), *results.asked_sites], identities)

    for hit in hits:
        if hit.is_removed:
            continue
        own = _distinct([part.site for part in hit.lineage()], identities)
        # A top-level image illustrates the whole search, and its caption may name any hit's site.
        is_loose = not any(part.is_result for part in hit.lineage())
        for item in hit.fields:
            if is_loose:
                _mask_field(item, hit.url, [*own, *everyone], SOME_SOURCE, query, context)
            else:
                _mask_field(item, hit.url, own, OWN_SITE, query, context)
    for item in results.shared:
        _mask_field(item, "", everyone, SOME_SOURCE, query, context)


def _distinct(sites: list[Site], identities: dict[Site, Identity]) -> list[Identity]:
    return [identities[site] for site in dict.fromkeys(sites) if site in identities]


def _learn_names(hit: Hit, identity: Identity, query: Query) -> Identity:
    """Also strips the furniture, from which most is learnt."""
    for item in hit.fields:
        if item.role is Role.TITLE:
            identity = identity.knowing(strip_furniture(item, identity, query))
        if item.role in (Role.TITLE, Role.TEXT) and identity.infers and not identity.rules.entries:
            phrases = long_names_in(item.text[:_TEXT_SEARCHED_FOR_NAMES], identity)
            identity = identity.knowing([identity.name_from(text, "name that the domain shortens") for text in phrases])
    return identity


def _mask_field(
    item: Field, page_url: str, identities: list[Identity], wording: Wording, query: Query, context: Context
) -> None:
    profile = context.profile
    if not item.text:
        return
    if item.role is Role.SOURCE:
        item.set("", "a field that only names the source")
    elif item.role is Role.LINK:
        if profile.mask_links:
            item.set(context.minter.mask(item.text), "link")
    else:
        shelf = AddressShelf(item, page_url, context.minter if profile.mask_links else None)
        shelf.take_addresses()
        if profile.mask_text:
            remove_house_styles(item, identities if wording is OWN_SITE else [], context.rules, query)
        mask_domains(item, identities, wording, query, shelf)
        if profile.mask_text:
            mask_names(item, identities, wording, query)
        shelf.put_back()
