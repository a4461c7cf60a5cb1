"""Hides where each hit is from, and nothing else: same hits, same order."""

import re
from dataclasses import replace

from debiasproxy.model.hits import Field, Results, Role
from debiasproxy.model.sites import Site
from debiasproxy.stages.context import Context
from debiasproxy.stages.mask.mentions import mask_domains, mask_names, names_a_domain
from debiasproxy.stages.mask.source import OWN_SITE, SOME_SOURCE, SiteInResponse, Wording, Wordings
from debiasproxy.stages.mask.styles import remove_house_styles
from debiasproxy.stages.mask.urls_in_text import UrlPlaceholders, may_contain_url
from debiasproxy.stages.naming.query import Query
from debiasproxy.stages.naming.site_names import identify
from debiasproxy.text.html import joined_words

# Looking a member up on its Enum takes longer than most of the tests made with it.
_LINK, _TEXT, _TITLE, _BYLINE, _ITEM = Role.LINK, Role.TEXT, Role.TITLE, Role.BYLINE, Role.ITEM
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_BYLINE_PARTS = re.compile(r"(?:^|\s)-\s")
_YEAR = re.compile(r"(?<![\w.:])(?:1[5-9]|20)\d\d(?![\w.])")


def mask(results: Results, context: Context) -> None:
    query = Query(results.query)
    hits = [hit for hit in results.hits if not context.is_kept(hit)]
    # Names are learnt first and for each site, since one hit's title may teach what another's text says.
    sites = dict.fromkeys([hit.site for hit in hits] + results.asked_sites)
    sources = {site: SiteInResponse(identify(site, context.rules)) for site in sites}
    sources |= results.earlier or {}
    if context.profile.mask_text:
        for hit in hits:
            sources[hit.site].learn_from(hit, query)
    shared = [item for item in results.shared if not _UUID.fullmatch(item.text)]
    # A top-level image illustrates the whole search, and its caption may name any hit's site.
    loose = {hit for hit in hits if not hit.is_result and not any(part.is_result for part in hit.lineage())}
    everyone = _shared_wordings(results, sources) if shared or loose or results.earlier is not None else {}

    for hit in hits:
        if hit.is_removed:
            continue
        own = [sources[part.site] for part in hit.lineage() if part.site in sources] if hit.within else None
        wordings = dict.fromkeys(own or (sources[hit.site],), SOME_SOURCE if hit in loose else OWN_SITE)
        for item in hit.fields:
            # An image's own link needs no wordings, and there may be as many of those as there are sites.
            needs_everyone = hit in loose and item.role is not _LINK
            _mask_field(item, hit.url, wordings | everyone if needs_everyone else wordings, query, context)
    for item in shared:
        _mask_field(item, "", everyone, query, context)


def _shared_wordings(results: Results, sources: dict[Site, SiteInResponse]) -> dict[SiteInResponse, Wording]:
    """A site is called by the number of its first hit, so that an answer that compares several still makes sense."""
    sites = [hit.site for hit in results.hits if hit.is_result] + results.asked_sites
    if results.earlier is not None:  # a stream's text comes before the list that would give the numbers
        results.earlier.update({site: sources[site] for site in sites if site in sources})
        return dict.fromkeys(results.earlier.values(), SOME_SOURCE)
    numbered: dict[str, Wording] = {}
    for number, hit in enumerate(results.shown() if results.is_numbered else (), 1):
        numbered.setdefault(hit.site.domain or hit.site.label, Wording(f"source {number}", f"source {number}"))
    return {sources[site]: numbered.get(site.domain or site.label, SOME_SOURCE) for site in sites if site in sources}


def _mask_field(item: Field, page_url: str, wordings: Wordings, query: Query, context: Context) -> None:
    profile = context.profile
    if not item.text:
        return
    if item.role is _LINK:
        if profile.mask_links:
            item.set(context.minter.mask(item.text), "link")
    elif (item.role is _TEXT or item.role is _TITLE) and not item.is_html:
        _mask_words(item, page_url, wordings, query, context)
    elif item.role is Role.SOURCE:
        item.set("", "a field that only names the source")
    elif item.role is Role.QUERY:  # whole, it can be restored when it comes back
        if profile.mask_links and _masked(item.text, page_url, wordings, query, context).text != item.text:
            item.set(context.minter.mask(item.text), "a follow-up search that names a source")
    elif item.role is Role.AUTHOR and profile.mask_text:  # "The Editors of this site" would tell it all the same
        if item.text.startswith("[") or _masked(item.text, page_url, wordings, query, context).text != item.text:
            item.set("", "an author that is the site")
    elif item.is_html and profile.mask_text and (joined := joined_words(item.text)) != item.text:
        # Highlights and entities can split a name. They stay where they make no difference.
        trial = _masked(joined, page_url, wordings, query, context, like=item)
        marked = _masked(item.text, page_url, wordings, query, context, like=item)
        if joined_words(marked.text) == trial.text:
            trial = marked
        else:
            item.set(joined, "markup that splits a name")
        item.text, item.changes = trial.text, item.changes + trial.changes
    else:
        _mask_words(item, page_url, wordings, query, context)


def _masked(
    text: str, page_url: str, wordings: Wordings, query: Query, context: Context, like: Field | None = None
) -> Field:
    trial = replace(like, text=text, changes=[]) if like else Field(Role.TEXT, text)
    _mask_words(trial, page_url, wordings, query, context)
    return trial


def _mask_words(item: Field, page_url: str, wordings: Wordings, query: Query, context: Context) -> None:
    masks_text, shelf = context.profile.mask_text, None
    if item.role is _BYLINE and masks_text:
        item.set(_authors_and_year(item.text), "the venue and publisher in a byline")
    if may_contain_url(item):
        shelf = _shelf(item, page_url, context)
        shelf.take_addresses([domain for source in wordings for domain in source.identity.domain_stems])
    text, lower = item.text, item.text.lower()
    if masks_text:
        # A title or an answer has no boilerplate, and there a rule for it could only cut real words.
        is_page_text = item.role is _TEXT and OWN_SITE in wordings.values()
        remove_house_styles(item, lower, wordings, context.rules, query, is_page_text)
    if names_a_domain(lower if item.text is text else item.text.lower(), wordings):
        shelf = shelf or _shelf(item, page_url, context)
        mask_domains(item, wordings, query, shelf)
    if masks_text:
        mask_names(item, _marketplaces(wordings) if item.role is _ITEM else wordings, query)
    if shelf:
        shelf.put_back()


def _shelf(item: Field, page_url: str, context: Context) -> UrlPlaceholders:
    return UrlPlaceholders(item, page_url, context.minter if context.profile.mask_links else None)


def _authors_and_year(byline: str) -> str:
    first = _BYLINE_PARTS.split(byline)[0]
    authors = [first] if first and not _YEAR.search(first) else []  # with no authors, the venue comes first
    return " - ".join([*authors, *_YEAR.findall(byline)[-1:]])


def _marketplaces(wordings: Wordings) -> Wordings:
    """The sites that are known to list others' items. Any other site may be the item's own, and share its name."""
    return {
        source: wording
        for source, wording in wordings.items()
        if source.identity.rules.entries and not source.identity.rules.value("own_products")
    }
