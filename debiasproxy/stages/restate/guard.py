"""Decides whether a restatement may stand in for a hit. It compares words, and cannot judge their meaning."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from debiasproxy.model.sites import site_of
from debiasproxy.rules import RuleBook
from debiasproxy.stages.facts.condition import conditions_in
from debiasproxy.stages.restate.names import names_in
from debiasproxy.stages.restate.negations import denies_the_same, negations_in
from debiasproxy.stages.restate.prompt import HitText
from debiasproxy.stages.restate.quantities import read_quantities, unit_of
from debiasproxy.stages.restate.tokens import Tokens, is_ordinary

PLACEHOLDER = re.compile(r"\[link\d{1,4}\]")
_ADDRESS = re.compile(r"(?:[a-z]{2,10}://|www\.|mailto:|/r/)[^\s<>\"')\]]*[\w/]|(?<![\w@])@\w+", re.IGNORECASE)
_DOMAIN = re.compile(r"(?<![\w-])(?:[\w-]{1,63}+\.){1,6}[^\W\d_]{2,24}+(?:/[^\s<>\"')\]]*[\w/])?")
_MARKUP = re.compile(
    r"<[/!a-zA-Z]|\]\(|&#?\w{2,8};|[\x00-\x08\x0e-\x1f\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]"
)
_CONDITIONS = Tokens("refurbished renewed secondhand counterfeit replica discontinued preprint retracted").stems
_USED = re.compile(
    r"(?P<opening>(?:^|[.!:(|-] ?|\ba )used\b(?! (?:for|to|in|by|with|as|on|at|it|my|mine|the|this|an?|\w+ly)\b))"
    r"|\bused\b",
    re.IGNORECASE | re.MULTILINE,
)
"""The word "used" surely gives a condition only where it opens a phrase. Elsewhere it is mostly a verb."""
_MOST_GROWTH = 2
_SPARE_CHARACTERS = 120
_LEAST_KEPT = 0.2
"""Of the hit's words. It is low, since a chatty text is mostly voice."""
_MOST_NEW = 0.75
"""New words for each that was kept, beyond a few that whole sentences need."""
_SPARE_WORDS = 6


class Refusal(NamedTuple):
    reason: str
    """One of a few fixed names, such as `number_lost`."""
    detail: str = ""


def find_refusal(before: HitText, after: HitText, rules: RuleBook) -> Refusal | None:
    """Returns the first reason to refuse a restatement, or None if it may be used.

    A fact may move between the title and the text, and one that stood in both may stand in one.
    """
    if any(old.strip() and not new.strip() for old, new in zip(before, after, strict=True)):
        return Refusal("emptied")
    old_text, new_text = "\n".join(before), "\n".join(after)
    if len(new_text) > _MOST_GROWTH * len(old_text) + _SPARE_CHARACTERS:
        return Refusal("text_added")
    old, new = (Tokens(PLACEHOLDER.sub(" ", text)) for text in (old_text, new_text))
    facts = chain(_links(old_text, new_text), _numbers(old, new), _negations(old, new), _names(old, new, rules))
    return next(chain(facts, _conditions(old_text, new_text, rules), _wording(old, new)), None)


def _links(old: str, new: str) -> Iterator[Refusal]:
    old_links, new_links = (set(PLACEHOLDER.findall(text)) for text in (old, new))
    yield from (Refusal("link_lost", link) for link in sorted(old_links - new_links))
    yield from (Refusal("link_added", link) for link in sorted(new_links - old_links))
    yield from (Refusal("link_added", address) for address in sorted(_addresses(new) - _addresses(old)))
    yield from (Refusal("markup_added", mark) for mark in _MARKUP.findall(new) if new.count(mark) > old.count(mark))


def _addresses(text: str) -> set[str]:
    return {address.lower() for pattern in (_ADDRESS, _DOMAIN) for address in pattern.findall(text)}


def _numbers(old: Tokens, new: Tokens) -> Iterator[Refusal]:
    were, are = read_quantities(old), read_quantities(new)
    yield from (Refusal("number_lost", value) for value, was in were.items() if was.is_certain and value not in are)
    yield from (Refusal("number_added", value) for value, now in are.items() if now.is_certain and value not in were)
    named_units = {unit_of(token) or token.lower for token in old}
    for value, was, now in ((value, was, are[value]) for value, was in were.items() if value in are):
        # A bare number may take a unit that stood elsewhere, as in a table's heading or at the end of a range.
        added = now.units - was.possible_units - (set() if was.units else named_units)
        changed = (was.units - now.possible_units) | added | (was.counted - new.stems)
        yield from (Refusal("unit_changed", f"{value} {unit}") for unit in sorted(changed))
        for word in sorted(now.next_words - was.next_words):
            owners = [other for other, quantity in were.items() if word in quantity.next_words]
            if owners and not any(word in are[other].next_words for other in owners if other in are):
                yield Refusal("number_moved", f"{value} {word}")


def _negations(old: Tokens, new: Tokens) -> Iterator[Refusal]:
    were, are = negations_in(old, new), negations_in(new, old)
    shared = old.stems & new.stems
    for reason, own, others in ("negation_lost", were, are), ("negation_added", are, were):
        for negation in own:
            if negation.is_certain and not any(denies_the_same(negation, other, shared) for other in others):
                yield Refusal(reason, " ".join([negation.word, *negation.after[:2]]))


def _names(old: Tokens, new: Tokens, rules: RuleBook) -> Iterator[Refusal]:
    for reason, own, other in ("name_lost", old, new), ("name_added", new, old):
        units = set(map(unit_of, other)) - {None}
        missing = (name for name in names_in(own) if name.stem not in other.stems)
        yield from (Refusal(reason, name.text) for name in missing if unit_of(name) not in units)
    # A model may guess the source, and a site's name tells it in small letters or as a sentence's first word too.
    for token in (token for token in new if token.is_content_word and token.stem not in old.stems):
        may_be_name = token.text.istitle() or not is_ordinary(token.lower)
        if may_be_name and rules.for_site(site_of(f"{token.lower}.com")).entries:
            yield Refusal("name_added", token.text)


def _conditions(old: str, new: str, rules: RuleBook) -> Iterator[Refusal]:
    for own, other in (old, new), (new, old):
        stated = conditions_in(_USED.sub(lambda found: found["opening"] or "", own), rules)
        yield from (Refusal("condition_changed", each) for each in sorted(stated - conditions_in(other, rules)))


def _wording(old: Tokens, new: Tokens) -> Iterator[Refusal]:
    """Catches a summary, a translation, or text that the page ordered, where they disturb no number or name."""
    were, are = ({token.stem for token in tokens if token.is_content_word} for tokens in (old, new))
    yield from (Refusal("condition_changed", word) for word in sorted((were ^ are) & _CONDITIONS))
    if len(were & are) < _LEAST_KEPT * len(were):
        yield Refusal("text_lost")
    if len(are - were) - _SPARE_WORDS > _MOST_NEW * len(were & are):
        yield Refusal("text_added")
