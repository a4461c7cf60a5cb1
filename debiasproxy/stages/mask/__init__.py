"""Hides where each hit is from, and nothing else: same hits, same order."""

from dataclasses import replace

from debiasproxy.domains import Site
from debiasproxy.hits import Field, Hit, Results, Role
from debiasproxy.stages.context import Context
from debiasproxy.stages.mask.addresses import AddressShelf
from debiasproxy.stages.mask.mentions import OWN_SITE, SOME_SOURCE, Wording, Wordings, mask_domains, mask_names
from debiasproxy.stages.mask.styles import remove_house_styles
from debiasproxy.stages.naming.furniture import MAX_TITLE_LENGTH, strip_furniture
from debiasproxy.stages.naming.identity import Identity, identify
from debiasproxy.stages.naming.query import Query
from debiasproxy.stages.naming.resemblance import long_names_in
from debiasproxy.stages.naming.words import words_of

_TEXT_SEARCHED_FOR_NAMES = 20_000


def mask(results: Results, context: Context) -> None:
    query = Query(results.query)
    hits = [hit for hit in results.hits if not context.is_kept(hit)]
    # Names are learnt first and for each site, since one hit's title may teach what another's text says.
    identities = {site: identify(site, context.rules) for site in (*(hit.site for hit in hits), *results.asked_sites)}
    if context.profile.mask_text:
        for hit in hits:
            identities[hit.site] = _learn_names(hit, identities[hit.site], query)
    everyone = _shared_wordings(results, identities)

    for hit in hits:
        if hit.is_removed:
            continue
        own = [identities[part.site] for part in hit.lineage() if part.site in identities]
        # A top-level image illustrates the whole search, and its caption may name any hit's site.
        is_loose = not any(part.is_result for part in hit.lineage())
        wordings = dict.fromkeys(own, SOME_SOURCE) | everyone if is_loose else dict.fromkeys(own, OWN_SITE)
        for item in hit.fields:
            _mask_field(item, hit.url, wordings, query, context)
    for item in results.shared:
        _mask_field(item, "", everyone, query, context)


def _shared_wordings(results: Results, identities: dict[Site, Identity]) -> dict[Identity, Wording]:
    """A site is called by the number of its first hit, so that an answer that compares several still makes sense."""
    sites = [*(hit.site for hit in results.hits if hit.is_result), *results.asked_sites]
    numbered: dict[str, Wording] = {}
    for number, hit in enumerate((hit for hit in results.remaining() if hit.is_result), 1):
        numbered.setdefault(hit.site.domain, Wording(f"source {number}", f"source {number}"))
    return {identities[site]: numbered.get(site.domain, SOME_SOURCE) for site in sites if site in identities}


def _learn_names(hit: Hit, identity: Identity, query: Query) -> Identity:
    """Also strips the furniture, from which most is learnt."""
    for item in hit.fields:
        if item.role is Role.TITLE:
            identity = identity.knowing(strip_furniture(item, identity, query))
            identity = replace(identity, title_words=identity.title_words.union(words_of(item.text[:MAX_TITLE_LENGTH])))
        if item.role in (Role.TITLE, Role.TEXT) and identity.infers and not identity.rules.entries:
            phrases = long_names_in(item.text[:_TEXT_SEARCHED_FOR_NAMES], identity)
            identity = identity.knowing([identity.name_from(text, "name that the domain shortens") for text in phrases])
    return identity


def _mask_field(item: Field, page_url: str, wordings: Wordings, query: Query, context: Context) -> None:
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
        shelf.take_addresses([domain for identity in wordings for domain in identity.domains])
        if profile.mask_text:
            # A title or an answer has no boilerplate, and there a rule for it could only cut real words.
            is_page_text = item.role is Role.TEXT and OWN_SITE in wordings.values()
            remove_house_styles(item, list(wordings), context.rules, query, is_page_text=is_page_text)
        mask_domains(item, wordings, query, shelf)
        if profile.mask_text:
            mask_names(item, wordings, query)
        shelf.put_back()
