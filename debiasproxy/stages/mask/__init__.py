"""Hides where each hit is from, and nothing else: same hits, same order."""

import re
from typing import Final

from debiasproxy.model.hits import Field, Hit, Results, Role
from debiasproxy.model.sites import Site
from debiasproxy.stages.context import Context
from debiasproxy.stages.mask.link_names import link_seller, name_links, offer_seller, seller_fields
from debiasproxy.stages.mask.mentions import mask_domains, mask_names, may_name_a_domain
from debiasproxy.stages.mask.source import OWN_SITE, SOME_SOURCE, SiteInResponse, StandIn, StandIns
from debiasproxy.stages.mask.styles import remove_house_styles
from debiasproxy.stages.mask.urls_in_text import UrlPlaceholders, may_contain_url
from debiasproxy.stages.naming.query import Query
from debiasproxy.stages.naming.searchable_text import SearchableText
from debiasproxy.stages.naming.site_names import identify
from debiasproxy.text.html import has_markup, joined_words, text_near_markup

# Looking a member up on its Enum takes longer than most of the tests made with it.
_LINK: Final = Role.LINK
_TEXT: Final = Role.TEXT
_TITLE: Final = Role.TITLE
_BYLINE: Final = Role.BYLINE
_ITEM: Final = Role.ITEM
_NOBODY: Final[StandIns] = {}
_UUID: Final = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_BYLINE_PARTS: Final = re.compile(r"(?:^|\s)-\s")
_YEAR: Final = re.compile(r"(?<![\w.:])(?:1[5-9]|20)\d\d(?![\w.])")


def mask(results: Results, context: Context) -> None:
    """Masks the links, names and house styles in every field of a response."""
    masker, rules = _FieldMasker(Query(results.query), context), context.rules
    hits = [hit for hit in results.hits if not context.is_kept(hit)] if context.keeps_any else results.hits
    sources: dict[Site, SiteInResponse] = dict(results.earlier or {})
    wrappers = [hit.wrapper for hit in hits if hit.wrapper]
    # Most hits are images, which have only a link to mask. Their sites' names are never needed.
    worded = [hit for hit in hits if hit.is_result or len(hit.fields) != 1 or hit.fields[0].role is not _LINK]
    for site in [hit.site for hit in worded] + results.asked_sites + wrappers:
        if site not in sources:
            sources[site] = SiteInResponse(identify(site, rules))
    # Names are learnt first and for each site, since one hit's title may teach what another's text says.
    if masker.masks_text:
        for hit in worded:
            if hit.wrapper:
                sources[hit.wrapper].learn_from(hit, masker.query)
            sources[hit.site].learn_from(hit, masker.query)
        for source in sources.values():
            if len(source.bare_titles) > 1:
                source.learn_from_agreement(masker.query)
    shared = [item for item in results.shared if not _UUID.fullmatch(item.text)]
    # A top-level image illustrates the whole search, and its caption may name any hit's site.
    loose = {hit for hit in worded if not hit.is_result and not any(part.is_result for part in hit.lineage())}
    is_wanted = shared or loose or results.earlier is not None
    minter, has_links = context.minter, context.profile.mask_links
    everyone = _shared_stand_ins(results, sources, has_links=has_links) if is_wanted else {}

    for hit in hits:
        if hit.is_removed:
            continue
        minter.recent = hit.tokens
        stand_ins: StandIns | None = None
        seller = offer_seller(hit)
        unlinked = seller_fields(hit) if seller and has_links and not hit.url else None
        for item in hit.fields:
            if stand_ins is None and item.role is not _LINK:  # a link needs none
                is_loose = hit in loose
                own = _own_stand_ins(hit, sources, SOME_SOURCE if is_loose else OWN_SITE)
                stand_ins = own | everyone if is_loose else own
            masker.mask(item, hit.url, stand_ins or _NOBODY, seller)
        if unlinked:
            link_seller(hit, unlinked, minter)
    minter.recent = results.tokens
    for item in shared:
        masker.mask(item, "", everyone)
    name_links(worded, sources, minter)


def _own_stand_ins(hit: Hit, sources: dict[Site, SiteInResponse], stand_in: StandIn) -> StandIns:
    """The stand-ins for a hit's own site, and for those of the hits that it is a part of."""
    if not hit.within and not hit.wrapper:
        return {sources[hit.site]: stand_in}
    stand_ins: StandIns = {}
    for part in hit.lineage():
        if source := sources.get(part.site):
            stand_ins[source] = stand_in
        if part.wrapper and (source := sources.get(part.wrapper)):
            stand_ins[source] = stand_in
    return stand_ins


def _shared_stand_ins(results: Results, sources: dict[Site, SiteInResponse], *, has_links: bool) -> StandIns:
    """The stand-ins for text that belongs to no one hit.

    A site is called by the number of its first hit, so that an answer that compares several still makes sense.
    With `has_links`, the words link to that hit, since a number alone means nothing once the text is quoted elsewhere.
    """
    sites = [hit.site for hit in results.hits if hit.is_result] + results.asked_sites
    if results.earlier is not None:  # a stream's text comes before the list that would give the numbers
        results.earlier.update({site: sources[site] for site in sites if site in sources})
        return {source: SOME_SOURCE._replace(url=source.first_url * has_links) for source in results.earlier.values()}
    numbered: dict[str, StandIn] = {}
    for number, hit in enumerate(results.shown() if results.is_numbered else [], 1):
        words = f"source {number}"
        numbered.setdefault(hit.site.domain or hit.site.label, StandIn(words, words, hit.url * has_links))
    return {sources[site]: numbered.get(site.domain or site.label, SOME_SOURCE) for site in sites if site in sources}


class _FieldMasker:
    """Masks one field at a time, as its role asks. `page_url` is what the field's relative links start from."""

    def __init__(self, query: Query, context: Context) -> None:
        self.query = query
        self.masks_text = context.profile.mask_text
        self._minter = context.minter if context.profile.mask_links else None
        self._text_styles = context.rules.text_styles

    def mask(self, item: Field, page_url: str, stand_ins: StandIns, seller: str = "") -> None:
        if not item.text:
            return
        if item.role is _LINK:
            if self._minter:
                item.set(self._minter.mask(item.text, seller), "link")
        elif (item.role is _TEXT or item.role is _TITLE) and not item.is_html:
            if (
                (";" in item.text or "<" in item.text)
                and self.masks_text
                and _has_name_near_markup(item.text, stand_ins)
            ):
                self._mask_marked_up(item, joined_words(item.text), page_url, stand_ins)
            else:
                self._mask_words(item, page_url, stand_ins)
        elif item.role is Role.SOURCE:
            item.set("", "a field that only names the source")
        elif item.role is Role.QUERY:  # whole, it can be restored when it comes back
            if self._minter and self._would_change(item.text, page_url, stand_ins):
                item.set(self._minter.mask(item.text), "a follow-up search that names a source")
        elif item.role is Role.AUTHOR and self.masks_text:  # "The Editors of this site" would tell it all the same
            if item.text.startswith("[") or self._would_change(item.text, page_url, stand_ins):
                item.set("", "an author that is the site")
        elif item.is_html and self.masks_text and (joined := joined_words(item.text)) != item.text:
            self._mask_marked_up(item, joined, page_url, stand_ins)
        else:
            self._mask_words(item, page_url, stand_ins)

    def _mask_marked_up(self, item: Field, joined: str, page_url: str, stand_ins: StandIns) -> None:
        """Masks a text whose highlights and entities may split a name. They stay where they make no difference."""
        plain, marked = (
            Field(item.role, joined, is_html=item.is_html),
            Field(item.role, item.text, is_html=item.is_html),
        )
        self._mask_words(plain, page_url, stand_ins)
        self._mask_words(marked, page_url, stand_ins)
        masked = marked if joined_words(marked.text) == plain.text else plain
        if masked is plain:
            item.set(joined, "markup that splits a name")
        item.text, item.changes = masked.text, item.changes + masked.changes

    def _would_change(self, text: str, page_url: str, stand_ins: StandIns) -> bool:
        trial = Field(_TEXT, text)
        self._mask_words(trial, page_url, stand_ins)
        return trial.text != text

    def _mask_words(self, item: Field, page_url: str, stand_ins: StandIns) -> None:
        urls = None
        if item.role is _BYLINE and self.masks_text:
            item.set(_authors_and_year(item.text), "the venue and publisher in a byline")
        if may_contain_url(item):
            urls = UrlPlaceholders(item, page_url, self._minter)
            urls.take_addresses([domain for source in stand_ins for domain in source.site_names.domain_stems])
        text = SearchableText(item.text)
        if self.masks_text:
            # A title or an answer has no boilerplate, and there a rule for it could only cut real words.
            is_page_text = item.role is _TEXT and OWN_SITE in stand_ins.values()
            remove_house_styles(item, text.lower, stand_ins, self._text_styles if is_page_text else None, self.query)
            text = text if item.text is text.text else text.updated(item.text)
        if not item.is_key and (not page_url or OWN_SITE not in stand_ins.values()):  # its stand-ins may be links
            urls = urls or UrlPlaceholders(item, page_url, self._minter)
        if may_name_a_domain(text.lower, stand_ins):
            urls = urls or UrlPlaceholders(item, page_url, self._minter)
            mask_domains(item, text, stand_ins, self.query, urls)
        if self.masks_text:
            named = _marketplaces(stand_ins) if item.role is _ITEM else stand_ins
            mask_names(item, text if item.text is text.text else text.updated(item.text), named, self.query, urls)
        if urls:
            urls.put_back()


def _has_name_near_markup(text: str, stand_ins: StandIns) -> bool:
    """Whether a tag or an entity splits a name, or may part one that needs a cue from its cue."""
    if not has_markup(text):
        return False
    marked = text_near_markup(text)
    joined = SearchableText(joined_words(marked))
    names = [name for source in stand_ins for name in source.site_names.names if joined.may_spell(name.key)]
    for name in names:
        is_split = joined.squashed().count(name.key) > SearchableText(marked).squashed().count(name.key)
        if is_split or name.is_common or not name.key.isascii():
            return True
    return False


def _authors_and_year(byline: str) -> str:
    first = _BYLINE_PARTS.split(byline)[0]
    authors = [first] if first and not _YEAR.search(first) else []  # with no authors, the venue comes first
    return " - ".join([*authors, *_YEAR.findall(byline)[-1:]])


def _marketplaces(stand_ins: StandIns) -> StandIns:
    """The sites that are known to list others' items. Any other site may be the item's own, and share its name."""
    return {
        source: stand_in
        for source, stand_in in stand_ins.items()
        if source.site_names.has_rules and not source.site_names.has_own_products
    }
