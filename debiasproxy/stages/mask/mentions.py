"""In running text, a site's own domain and names become plain words."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from debiasproxy.model.hits import Field
from debiasproxy.stages.mask.is_site_mention import means_the_site, protected_spans
from debiasproxy.stages.mask.scan_near import matches_near, places_of
from debiasproxy.stages.mask.source import OWN_SITE, SiteInResponse, Wording, Wordings
from debiasproxy.stages.mask.urls_in_text import UrlPlaceholders
from debiasproxy.stages.naming.name import Name
from debiasproxy.stages.naming.query import Query
from debiasproxy.stages.naming.squashed_text import SquashedText
from debiasproxy.stages.naming.words import AFTER_ESCAPE, NOT_AN_ESCAPE, key_of, starts_sentence

_ARTICLE = re.compile(r"(?<![\w-])(?:[Tt]he|THE|(?P<a>[Aa])n?|(?P<own>[Tt]his|[Oo]ur|[Mm]y|[Yy]our)) $|[@#]$")
_COMPANY_ENDING = re.compile(
    r"[®™]?(?:!(?= [A-Z][a-z]))?"
    r"(?:,? (?:Inc|LLC|LLP|Ltd|Limited|GmbH|AG|PLC|plc|Corp|Corporation|Group|Media|Global|International|Online"
    r"|Magazine|News|B\.V|S\.A|L\.P)(?!\w)(?:\.(?=,| [a-z]))?)*+"
)
_BEFORE_TICKER = re.compile(r": ?(?=[A-Z]{1,5}[)\]])")
_INITIALS = re.compile(r" ?\( ?[A-Z]{2,8} ?\)")
_SEPARATOR_BEFORE = re.compile(r"(?<=\S) [-–—|·] $")
_TITLE_END = re.compile(r"[ \t]*(?:\n|\Z|\. )")
_EMAIL = re.compile(
    rf"(?:(?<![\w.+-]){NOT_AN_ESCAPE}|{AFTER_ESCAPE})"
    r"[\w.+-]{1,64}+@(?:[A-Za-z0-9-]{1,63}+\.){1,5}[A-Za-z]{2,24}+"
)
_CONTEXT = 24


def names_a_domain(lower: str, wordings: Wordings) -> bool:
    """A test that is far quicker than `mask_domains`. `lower` is the text in lower case."""
    if "@" in lower or "\\" in lower:
        return True
    for source in wordings:
        for stem in source.identity.domain_stems:
            if stem in lower:
                return True
    return False


def mask_domains(item: Field, wordings: Wordings, query: Query, shelf: UrlPlaceholders) -> None:
    lower = item.text.lower().replace("\\", "")  # Markdown and regular expressions escape dots
    for source, wording in wordings.items():
        if not (domains := [domain for domain in source.identity.domains if domain.rstrip("*") in lower]):
            continue
        edits = []
        for found in _written_domains(item.text, domains):
            if found["mailbox"]:  # as a link, it can still be revealed to the person
                edits.append((*found.span(), shelf.hold(found[0], found[0]), "the site's e-mail address"))
            elif not query.spells_out(found[0]):
                edits.append((*_reworded(item.text, *found.span(), wording), "the site's domain"))
        item.splice_all(edits)
    if "@" in lower:
        _hold_named_mailboxes(item, wordings, shelf)


def _hold_named_mailboxes(item: Field, wordings: Wordings, shelf: UrlPlaceholders) -> None:
    """A site's name in an address on another domain: help@acmesupport.com, acme@gmail.com."""
    names = [name for each in wordings for name in each.identity.names if len(name.key) > 4 and not name.is_common]

    mailboxes = matches_near(_EMAIL, item.text, places_of(item.text, "@"))
    named = [found for found in mailboxes if any(name.key in key_of(found[0]) for name in names)]
    item.splice_all([(*found.span(), shelf.hold(found[0], found[0]), "the site's e-mail address") for found in named])


def mask_names(item: Field, wordings: Wordings, query: Query) -> None:
    text = item.text
    letters = SquashedText(text)
    joined, has_others = letters.joined, letters.has_others
    present: dict[Name, SiteInResponse] = {}
    for source in wordings:
        for name in source.identity.names:
            if name.key in joined or (has_others and not name.key.isascii() and letters.may_have_foreign(name.key)):
                present[name] = source
    if present and not all(query.asks_about(name.key) for name in present):
        _reword_names(item, _mentions(text, letters, present), present, wordings, query)


def _mentions(text: str, letters: SquashedText, names: Iterable[Name]) -> Iterator[tuple[re.Match[str], Name]]:
    """From left to right, with no overlap. Where two start together, the longer name holds."""
    mentions = [(found, name) for name in names for found in name.mentions(text, letters)]
    mentions.sort(key=lambda mention: (mention[0].start(), -len(mention[1].key), mention[1].is_common))
    end = 0
    for found, name in mentions:
        if found.start() >= end:
            end = found.end()
            yield found, name


def _reword_names(
    item: Field,
    mentions: Iterable[tuple[re.Match[str], Name]],
    sources: dict[Name, SiteInResponse],
    wordings: Wordings,
    query: Query,
) -> None:
    text, is_protected = item.text, None
    edits: list[tuple[int, int, str, str]] = []
    for found, name in mentions:
        if (edits and found.start() < edits[-1][1]) or query.asks_about(name.key):
            continue
        is_protected = is_protected or protected_spans(text, {source.identity for source in sources.values()})
        if is_protected(found.start()):
            continue
        wording = wordings[sources[name]]
        if means_the_site(found, name, sources[name], compares_sites=wording is not OWN_SITE):
            start, end, words = _reworded(text, *_whole_handle(text, *found.span()), wording)
            if edits and text[edits[-1][1] : start] == " ":  # a logo's text, then the name again
                start, words = edits[-1][1], ""
            edits.append((start, end, words, name.rule))
    item.splice_all(edits)


def _written_domains(text: str, domains: list[str]) -> Iterator[re.Match[str]]:
    pattern, lower = _domain_pattern(tuple(sorted(domains, key=len, reverse=True))), text.lower()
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


def _whole_handle(text: str, start: int, end: int) -> tuple[int, int]:
    rest = re.match(r"\w*", text[end : end + _CONTEXT]) if text[start - 1 : start] == "@" else None
    return start, end + (rest.end() if rest else 0)


def _reworded(text: str, start: int, end: int, wording: Wording) -> tuple[int, int, str]:
    """The span to replace and its words, so that the sentence still reads."""
    if ticker := _BEFORE_TICKER.match(text, end):  # "(NASDAQ: NVDA)" on the exchange's own site
        return start, ticker.end(), ""
    words = wording.alone
    if article := _ARTICLE.search(text, max(start - 4, 0), start):
        start = article.start()
        if determiner := article["a"] or article["own"]:
            words = f"{determiner} {wording.after_determiner}"
    if ending := _COMPANY_ENDING.match(text, end):
        end = ending.end()
    if initials := _INITIALS.match(text, end):
        end = initials.end()
    before = text[max(start - _CONTEXT, 0) : start]
    if separator := _SEPARATOR_BEFORE.search(before, len(before) - 4):  # the page's title, repeated in its text
        is_outside_table = "|" in separator[0] and "|" not in text[end : end + _CONTEXT]
        if is_outside_table or _TITLE_END.match(text, end):
            return start - len(separator[0]), end, ""
    if starts_sentence(text, start):
        words = words[0].upper() + words[1:]
    space_before = " " if before[-1:].isalnum() else ""
    space_after = " " if text[end : end + 1].isalnum() else ""
    return start, end, space_before + words + space_after
