"""Finds the words of a text that are names, by their capitals, their place and a list of ordinary words."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from debiasproxy.stages.restate.quantities import unit_of
from debiasproxy.stages.restate.tokens import Token, Tokens, is_ordinary

_SENTENCE_BREAKS = frozenset('\n.!?:;…|•·✓"(【】[]*#—')
_VOICE = """
    aloha bonjour ciao hallo hola konnichiwa namaste ama diy faq howto newsroom pdf pics podcast recap tldr tutorial
    unboxing vlog walkthrough webinar
"""
_NEVER_NAMES = frozenset(_VOICE.split())
"""Greetings and kinds of page. The dictionary lacks most, and they are the very words that should go."""
_LONGEST_NAME = 4
_INFLECTED = "s", "ed", "ing"


def names_in(tokens: Tokens) -> list[Token]:
    """Returns the words that are, or may well be, parts of names. In a script with no capitals it finds none.

    A capital says nothing at the start of a sentence or in a heading, so an ordinary word there needs another sign.
    """
    small = [token for token in tokens if token.text.islower()]
    small_stems = {token.stem for token in small}
    # In another language every word is unknown, so that is no sign of a name.
    is_english = sum(is_ordinary(token.lower) or len(token.text) < 2 for token in small) >= len(small) / 2
    capitalised = Counter(token.stem for token in tokens if token.text.istitle())
    names: dict[int, Token] = {}
    for sentence in _sentences(tokens):
        headings = _headings(tokens, sentence)
        for index in sentence:
            token = tokens[index]
            if not token.is_word or token.lower == token.text or token.lower in _NEVER_NAMES or _is_unit(tokens, index):
                continue
            is_first, is_heading = index == sentence[0], index in headings
            is_plain = is_ordinary(token.lower) or not token.is_content_word
            is_repeated = len(token.text) > 3 and capitalised[token.stem] > 1 and token.stem not in small_stems
            if len(token.text) == 1:  # "Vitamin C", but not "I", "A kettle", "Q:" or "C'est"
                is_name = token.text != "I" and tokens.at(index + 1).text not in "]:)'"
                is_name &= token.text != "A" or not (is_first or is_heading)
            elif token.text.isupper():  # "RAM" and "US", but not shouting
                is_name = not is_plain or (len(token.text) <= 3 and not _is_beside_capitals(tokens, index))
            elif not token.text.istitle():  # "iPhone"
                is_name = True
            elif not is_plain:
                is_name = is_english or not is_first or is_repeated
            elif not token.is_content_word:
                is_name = token.text == "May" and not is_first
            elif is_first or is_heading:
                is_name = (is_repeated and not is_heading) or _is_part_of_name(tokens, index, names)
            else:
                is_name = True
            if is_name:
                names[index] = token
    return list(names.values())


def _headings(tokens: Tokens, sentence: range) -> set[int]:
    """Returns the indexes at which every word has a capital: a whole sentence, or a heading run into one."""
    words = [index for index in sentence if tokens[index].is_content_word and not unit_of(tokens[index])]
    if sum(tokens[index].text.islower() for index in words) <= len(words) / 5:
        return set(sentence)
    runs = (list(run) for is_small, run in groupby(words, lambda index: tokens[index].text.islower()) if not is_small)
    return {index for run in runs if len(run) > _LONGEST_NAME for index in range(run[0], run[-1] + 1)}


def _sentences(tokens: Tokens) -> Iterator[range]:
    start = 0
    for index in range(len(tokens) + 1):
        token = tokens.at(index)
        is_symbol = len(token.text) == 1 and token.text >= "\u2190" and not token.is_word  # an arrow, a star, an emoji
        if token.text in _SENTENCE_BREAKS or is_symbol or (token.text == "-" and not token.is_attached):
            yield range(start, index)
            start = index + 1


def _is_unit(tokens: Tokens, index: int) -> bool:
    return bool(unit_of(tokens[index])) and tokens.at(index - 1 - (tokens.at(index - 1).text in "-°")).is_number


def _is_beside_capitals(tokens: Tokens, index: int) -> bool:
    return any(len(word.text) > 1 and word.text.isupper() for word in (tokens.at(index - 1), tokens.at(index + 1)))


def _is_part_of_name(tokens: Tokens, index: int, names: dict[int, Token]) -> bool:
    """Tells whether a word is such as the first in "Apple's", or an ordinary one in "Apple iPhone 15 Pro Max"."""
    following, then = tokens.at(index + 1), tokens.at(index + 2)
    if (following.text, then.text) == ("'", "s"):
        return tokens[index].lower not in ("let", "today")
    if tokens[index].lower.endswith(_INFLECTED) and tokens[index].lower != "plus":
        return False
    is_code = following.text != following.lower and (following.text[0].islower() or then.is_attached & then.is_number)
    return is_code or index - 1 in names or (tokens.at(index - 1).is_number and index - 2 in names)
