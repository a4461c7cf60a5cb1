"""Turns a site's own domain and names, in running text, into plain words."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Final

from debiasproxy.model.hits import Field
from debiasproxy.stages.mask.is_site_mention import brand_spans, is_within_span, means_the_site
from debiasproxy.stages.mask.scan_near import matches_near, places_of
from debiasproxy.stages.mask.source import OWN_SITE, SiteInResponse, StandIn, StandIns
from debiasproxy.stages.mask.urls_in_text import UrlPlaceholders
from debiasproxy.stages.naming.case_endings import inflected_spans
from debiasproxy.stages.naming.languages import is_english
from debiasproxy.stages.naming.name import SiteName, spans_of
from debiasproxy.stages.naming.query import Query
from debiasproxy.stages.naming.searchable_text import SearchableText
from debiasproxy.stages.naming.words import AFTER_ESCAPE, NOT_AN_ESCAPE, key_of, starts_sentence
from debiasproxy.text.case import lowered

_ARTICLE: Final = re.compile(r"(?<![\w-])(?:[Tt]he|THE|(?P<a>[Aa])n?|(?P<own>[Tt]his|[Oo]ur|[Mm]y|[Yy]our)) $|[@#]$")
_AFTER_NAME: Final = re.compile(
    r"(?P<ticker>: ?(?=[A-Z]{1,5}[)\]]))"
    r"|[®™]?(?:!(?= [A-Z][a-z]))?"
    r"(?>,? (?:Inc|LLC|LLP|Ltd|Limited|GmbH|AG|PLC|plc|Corp|Corporation|Group|Media|Global|International|Online"
    r"|Magazine|News|B\.V|S\.A|L\.P)(?!\w)(?:\.(?=,| [a-z]))?)*+"
    r"(?: ?\( ?[A-Z]{2,8} ?\))?"
)
"""What goes with a name: the colon before a ticker symbol, or a company's ending and its initials."""
_SEPARATOR_BEFORE: Final = re.compile(r"(?<=\S) [-–—―|·•‹›] $")
_TITLE_END: Final = re.compile(r"[ \t]*(?:\n|\Z|\. )")
_REST_OF_LINK_TEXT: Final = re.compile(r"[^\[\]\n]{0,300}+\]\(")
_EMAIL: Final = re.compile(
    rf"(?:(?<![A-Za-z0-9_.+-]){NOT_AN_ESCAPE}|{AFTER_ESCAPE})"
    r"[A-Za-z0-9_.+-]{1,64}+@(?:[A-Za-z0-9-]{1,63}+\.){1,5}[A-Za-z]{2,24}+"
)
_CONTEXT: Final = 24
_OPENING: Final = 300


def may_name_a_domain(lower: str, stand_ins: StandIns) -> bool:
    """Whether `mask_domains` could find anything in a text, given in lower case."""
    if "@" in lower or "\\" in lower:
        return True
    for source in stand_ins:
        for stem in source.site_names.domain_stems:
            if stem in lower:
                return True
    return False


def mask_domains(item: Field, text: SearchableText, stand_ins: StandIns, query: Query, urls: UrlPlaceholders) -> None:
    """Rewords the sites' domains, and holds their e-mail addresses as links."""
    lower = text.lower.replace("\\", "")  # Markdown and regular expressions escape dots
    for source, stand_in in stand_ins.items():
        text.pause()
        if not (domains := [domain for domain in source.site_names.domains if domain.rstrip("*") in lower]):
            continue
        edits = []
        for found in _written_domains(item.text, domains):
            if found["mailbox"]:  # as a link, it can still be revealed to the person
                edits.append((*found.span(), urls.hold(found[0], found[0]), "the site's e-mail address"))
            elif not query.spells_out(found[0]):
                edits.append((*_reworded(item.text, *found.span(), stand_in, urls), "the site's domain"))
        item.splice_all(edits)
    if "@" in lower:
        _hold_named_mailboxes(item, stand_ins, urls)


def _hold_named_mailboxes(item: Field, stand_ins: StandIns, urls: UrlPlaceholders) -> None:
    """Holds the e-mail addresses on other domains that have a site's name: help@acmesupport.com, acme@gmail.com."""
    names = [name for each in stand_ins for name in each.site_names.names if len(name.key) > 4 and not name.is_common]

    mailboxes = matches_near(_EMAIL, item.text, places_of(item.text, "@"))
    named = [found for found in mailboxes if any(name.key in key_of(found[0]) for name in names)]
    item.splice_all([(*found.span(), urls.hold(found[0], found[0]), "the site's e-mail address") for found in named])


def mask_names(
    item: Field, text: SearchableText, stand_ins: StandIns, query: Query, urls: UrlPlaceholders | None
) -> None:
    """Rewords the sites' names where they mean the site, unless the query asks about them."""
    present: dict[SiteName, SiteInResponse] = {}
    inflected: list[tuple[int, int, SiteName]] = []
    squashed, has_other_letters = text.squashed(), text.has_other_letters
    is_foreign = has_other_letters and not is_english(text.text[:_OPENING])
    for source in stand_ins:
        site_names = source.site_names
        for name in site_names.names:
            if name.key in squashed or (has_other_letters and not name.key.isascii() and text.may_spell(name.key)):
                present[name] = source
        stem = site_names.long_stem
        has_stem = bool(stem) and stem in squashed and squashed.count(stem) > squashed.count(site_names.label)
        if has_stem or is_foreign or site_names.languages:
            for name in site_names.names:
                for start, end in inflected_spans(name, text, site_names.languages):
                    present[name] = source
                    inflected.append((start, end, name))
    if not present or all(query.asks_about(name.key) for name in present):
        return
    written = item.text
    brands = brand_spans(written, list(present.values()))
    edits: list[tuple[int, int, str, str]] = []
    for start, end, name in _mentions(text, list(present), inflected):
        text.pause()
        if (edits and start < edits[-1][1]) or query.asks_about(name.key) or is_within_span(start, brands):
            continue
        source = present[name]
        stand_in = stand_ins[source]
        if means_the_site(written, start, end, name, source, compares_sites=stand_in is not OWN_SITE):
            start, end, words = _reworded(written, start, _end_of_handle(written, start, end), stand_in, urls)
            if edits and written[edits[-1][1] : start] == " ":  # a logo's text, then the name again
                start, words = edits[-1][1], ""
            edits.append((start, end, words, name.rule))
    item.splice_all(edits)


def _mentions(
    text: SearchableText, names: list[SiteName], inflected: list[tuple[int, int, SiteName]]
) -> list[tuple[int, int, SiteName]]:
    """Where the names stand, from left to right, with no overlap. Where two start together, the longer name holds."""
    mentions = inflected + [(start, end, name) for name in names for start, end in spans_of(name, text)]
    if len(names) > 1 or inflected:
        mentions.sort(key=lambda mention: (mention[0], -len(mention[2].key), mention[2].is_common))
    apart: list[tuple[int, int, SiteName]] = []
    for mention in mentions:
        if not apart or mention[0] >= apart[-1][1]:
            apart.append(mention)
    return apart


def _written_domains(text: str, domains: list[str]) -> Iterator[re.Match[str]]:
    pattern, lower = _domain_pattern(tuple(sorted(domains, key=len, reverse=True))), lowered(text)
    if len(lower) != len(text):  # so positions do not carry over
        return pattern.finditer(text)
    return matches_near(pattern, text, sorted(places_of(lower, *{domain.partition(".")[0] for domain in domains})))


@lru_cache(maxsize=512)
def _domain_pattern(domains: tuple[str, ...]) -> re.Pattern[str]:
    any_suffix = r"(?-i:(?:com?\.)?[a-z]{2}|com|net|org)"
    options = "|".join(re.escape(domain).replace(r"\.", r"\\{0,2}\.").replace(r"\*", any_suffix) for domain in domains)
    return re.compile(
        rf"(?:(?<![A-Za-z0-9]){NOT_AN_ESCAPE}|{AFTER_ESCAPE})"
        r"(?P<mailbox>[A-Za-z0-9._+-]{1,64}+@)?(?:[a-z0-9-]{1,63}+\.){0,5}?"
        rf"(?i:{options})(?:\.[a-z]{{2}}(?![a-z]))?(?![a-z0-9])/?"
    )


def _end_of_handle(text: str, start: int, end: int) -> int:
    """Where a mention ends, with the rest of the handle that it may open: @AcmeSupport."""
    rest = re.match(r"\w*", text[end : end + _CONTEXT]) if text[start - 1 : start] == "@" else None
    return end + (rest.end() if rest else 0)


def _reworded(text: str, start: int, end: int, stand_in: StandIn, urls: UrlPlaceholders | None) -> tuple[int, int, str]:
    """The span to replace and its words, so that the sentence still reads."""
    after = _AFTER_NAME.match(text, end)
    end = after.end() if after else end
    if after and after.lastindex:  # "(NASDAQ: NVDA)" on the exchange's own site
        return start, end, ""
    words = stand_in.alone
    if article := _ARTICLE.search(text, max(start - len("your "), 0), start):
        start = article.start()
        if determiner := article["a"] or article["own"]:
            words = f"{determiner} {stand_in.after_determiner}"
    before = text[max(start - _CONTEXT, 0) : start]
    # The page's title may be repeated in its text.
    if not before[-2:-1].isalnum() and (separator := _SEPARATOR_BEFORE.search(before, len(before) - 4)):
        is_outside_table = "|" in separator[0] and "|" not in text[end : end + _CONTEXT]
        if is_outside_table or _TITLE_END.match(text, end):
            return start - len(separator[0]), end, ""
    link = _REST_OF_LINK_TEXT.match(text, end) if stand_in.url else None
    if link and urls and not urls.leads_to_site_of(text, link.end(), stand_in.url):
        words = words.replace("source", "result")  # or reveal would give it the name of that other site
    if starts_sentence(text, start):
        words = words[0].upper() + words[1:]
    if stand_in.url and urls and not link:
        words = f"[{words}]({urls.hold('', stand_in.url)})"
    space_before = " " if before[-1:].isalnum() else ""
    space_after = " " if text[end : end + 1].isalnum() else ""
    return start, end, space_before + words + space_after
