"""Finds a text's negations, each with the words that it is about."""

from collections.abc import Container, Iterator
from itertools import takewhile
from typing import NamedTuple

from debiasproxy.stages.restate.tokens import Tokens, is_ordinary

_WORDS = """
    not no non never none nothing nobody nowhere neither nor without lack lacks lacking excluding excludes excluded
    except dont doesnt isnt cant didnt nicht kein keine keinen keiner ohne nie pas sans aucun aucune jamais sin nunca
    senza não nao sem niet geen zonder inte ikke bez değil tidak tanpa không не нет без ні لا ليس بدون غير नहीं बिना
    不 没 沒 无 無 未 非 않 없 못
"""
_NEGATIONS = frozenset(_WORDS.split())
_IDIOMS = """
    not only, not just, not miss, not forget, not hesitate, not wait, no further, no matter, no doubt, no wonder,
    or not, why not, no of
"""
_DENY_NOTHING = frozenset(tuple(idiom.split()) for idiom in _IDIOMS.split(","))
_CLAUSE_BREAKS = frozenset([*"\n.,;:!?…()|。、", "but", "and", "though", "although", "while", "yet", "so", "because"])
_PREFIXES = "un", "non", "in", "im", "dis"
_REACH = 8


class Negation(NamedTuple):
    word: str
    before: list[str]
    """The stems of its clause's words before it, nearest first."""
    after: list[str]
    is_certain: bool = True
    """False for such as "unavailable", which may stand for a negation but need not have one as its counterpart."""


def negations_in(tokens: Tokens, other: Tokens) -> list[Negation]:
    """Returns a text's negations. "Unopened" is a certain one where the `other` text has "opened" in its place."""
    found = []
    words, other_words = {token.lower for token in tokens}, {token.lower for token in other}
    for index, token in enumerate(tokens):
        last, word, following = tokens.at(index - 1), token.lower, tokens.at(index + 1)
        if {(last.lower, word), (word, following.lower)} & _DENY_NOTHING:
            continue
        if word == "free" and last.text == "-" and last.is_attached:
            found.append(Negation(f"{tokens.at(index - 2).text}-free", [], [tokens.at(index - 2).stem]))
        elif word in _NEGATIONS or (word == "free" and following.lower in ("of", "from")):
            if not (word == "no" and following.text == "." and tokens.at(index + 2).is_number):
                found.append(Negation(token.text, _clause(tokens, index, -1), _clause(tokens, index, 1)))
        elif base := next((base for base in _bases(word) if len(base) > 3 and is_ordinary(base)), None):
            is_replaced = word not in other_words and base in other_words and base not in words
            found.append(Negation(token.text, [], [*Tokens(base).stems], is_replaced))
    return found


def denies_the_same(one: Negation, other: Negation, shared_stems: Container[str]) -> bool:
    """Tells whether two texts' negations are about the same thing."""
    scope, other_scope = {*one.before, *one.after}, {*other.before, *other.after}
    if not scope or not other_scope:
        return one.is_certain and other.is_certain
    # As in "battery not included, charger included" against "charger not included, battery included".
    subjects = {*one.before[:1], *other.before[:1]} - (scope & other_scope)
    if len(subjects) == 2 and all(subject in shared_stems for subject in subjects):
        return False
    if all(each.word.lower() == "not" and each.before and each.after for each in (one, other)):
        return not set(one.after).isdisjoint(other.after)
    # As in "no pets" against "pets are not allowed", the words may change sides.
    return bool(other_scope.intersection(one.after or scope) or scope.intersection(other.after or other_scope))


def _clause(tokens: Tokens, index: int, step: int) -> list[str]:
    nearby = (tokens.at(index + step * distance) for distance in range(1, _REACH + 1))
    clause = takewhile(lambda token: token.lower not in _CLAUSE_BREAKS, nearby)
    return [token.stem for token in clause if token.is_content_word or token.is_number]


def _bases(word: str) -> Iterator[str]:
    yield from (word.removeprefix(prefix) for prefix in _PREFIXES if word.startswith(prefix))
    if word.endswith("less"):
        yield word.removesuffix("less")
