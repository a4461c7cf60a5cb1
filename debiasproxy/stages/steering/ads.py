"""Finds and removes the labels that show a hit to be an ad, such as "Sponsored"."""

import re
from collections.abc import Iterator
from itertools import filterfalse

from debiasproxy.model.hits import Field, Hit, Results, Role
from debiasproxy.prices.url_patterns import is_list_or_article
from debiasproxy.rules import RuleBook
from debiasproxy.rules.steering import Kind
from debiasproxy.stages.naming.query import Query
from debiasproxy.stages.naming.words import key_of
from debiasproxy.stages.steering.clauses import Clauses
from debiasproxy.stages.steering.cuts import Cut, apply_cuts, is_only_punctuation
from debiasproxy.stages.steering.matching import Match, Passage, Sentence, find
from debiasproxy.stages.steering.snippets import own_texts

AD_KEY = "ad"
AD_LINE = "Sponsored ad."
_SHORT = 600
"""Further into a longer text, a label is that of an ad on the page."""
_OPENING = 80
_GLUED_WORD = re.compile(r"[A-Z][a-z]{5,}+(?=[A-Z])")
"""A page's elements often run together in a snippet: "SponsoredSteel Kettle"."""
_GLUED_LINE_START = re.compile(rf"\n({_GLUED_WORD.pattern})")


def labelled_hits(results: Results, rules: RuleBook, *, is_market: bool) -> Iterator[Hit]:
    """The hits whose own text has an ad's label. `is_market` says that the search is for shopping or lodging."""
    hits = results.shown()
    if is_market and not _may_have_labels(hits, rules):
        return
    query = Query("" if is_market else results.query)  # outside a market, "Sponsored" may be the subject
    for hit in hits:
        if any(next(_labels(item, hit, query, rules, is_market), None) for item in own_texts(hit)):
            yield hit


def remove_labels(hit: Hit, rules: RuleBook, *, is_market: bool) -> None:
    """Removes an ad's own labels, whose wording would tell the site. `AD_LINE` later takes their place."""
    for item in own_texts(hit):
        trial = Field(item.role, item.text)
        apply_cuts(trial, cuts := list(_labels(item, hit, Query(""), rules, is_market)))
        if trial.text or item.role is not Role.TITLE:
            apply_cuts(item, cuts)


def opens_with_label(item: Field, hit: Hit, rules: RuleBook) -> bool:
    return item is not hit.title and any(cut.start < 3 for cut in _labels(item, hit, Query(""), rules, False))


def _may_have_labels(hits: list[Hit], rules: RuleBook) -> bool:
    """Whether any hit could have a label, from one scan of all that `_labels` would read. Most responses have none."""
    read = [hit.title.text[:_SHORT] for hit in hits if hit.title]
    read += [text if len(text := body.text) <= _SHORT else text[:_OPENING] for hit in hits for body in hit.bodies]
    read += _GLUED_LINE_START.findall("\n".join(["", *read]))
    # Apart, since one character beyond ASCII makes a whole string several times slower to scan.
    groups = filter(str.isascii, read), filterfalse(str.isascii, read)
    return any(Passage("\n".join(group)).possible_rules(rules.steering.index("ads", "ad_slots")) for group in groups)


def _labels(item: Field, hit: Hit, query: Query, rules: RuleBook, is_market: bool) -> Iterator[Cut]:
    is_about_one_offer = is_market and len(item.text) <= _SHORT
    is_read_whole = is_about_one_offer or item is hit.title
    text = item.text[: _SHORT if is_read_whole else _OPENING]
    kinds: tuple[Kind, ...] = ("ads", "ad_slots") if is_market else ("ads",)
    if is_market and (glued := _GLUED_WORD.match(text)):
        yield from _labels(Field(item.role, glued[0]), hit, query, rules, is_market)
    for sentence, found in find(text, rules.steering.index(*kinds), rules.steering):
        matches = [each for each in found if not _is_too_far_in(text, sentence, each)]
        clauses = Clauses(sentence, matches, rules.steering, "")
        for match in matches:
            label = clauses.extent(match) or (match if is_market and _runs_into_name(sentence, match, rules) else None)
            if not label or query.asks_about(key_of(sentence.text[match.start : match.end])):
                continue
            start, end = sentence.offset + label.start, sentence.offset + label.end
            opens = is_only_punctuation(text[:start].lstrip("#"))
            may_be_banner = match.rule.kind == "ad_slots" or not is_market or is_list_or_article(hit.url)
            if may_be_banner and text[end:].lstrip(" *.").startswith("\n"):
                continue  # on a line of its own, it only shows where the page had a banner
            if opens or item is hit.title or (is_about_one_offer and not is_list_or_article(hit.url)):
                yield Cut(start, end, label.rule.cite)


def _is_too_far_in(text: str, sentence: Sentence, match: Match) -> bool:
    """Whether a label that must open the text does not. After other words, "AD" is a date or a model's number."""
    must_open = match.rule.opening or sentence.text[match.start : match.end] == "AD"
    return must_open and not is_only_punctuation(text[: sentence.offset + match.start].lstrip("#"))


def _runs_into_name(sentence: Sentence, match: Match, rules: RuleBook) -> bool:
    """Whether a label runs straight into the item's name: "Sponsored Steel Kettle", but not "Promoted To Grandma"."""
    words, following = sentence.text[match.start : match.end], sentence.text[match.end :].removeprefix(" ")
    if sentence.offset + match.start or not following[:1].isupper():
        return False
    is_label = words[0] == "#" or (len(words) > 2 and words[0].isupper())
    return is_label and following.partition(" ")[0].lower() not in rules.steering.joins
