"""Removes what a snippet holds besides its facts: menus, notices, citation marks and repeats."""

import re
from collections.abc import Iterable
from functools import partial

from debiasproxy.model.hits import Field
from debiasproxy.rules import RuleBook
from debiasproxy.rules.house_style import StyleSet
from debiasproxy.rules.neutral import letters_of_lines
from debiasproxy.stages.naming.query import Query
from debiasproxy.stages.naming.words import key_of
from debiasproxy.stages.neutral.markup import sub_in_prose

# A dot between symbols or plain words may be a product: "kg · m", "mass · velocity".
_RUN_ON_SEPARATOR = re.compile(
    r" (?:• |· (?:(?:(?<=[a-z]{4} · )|(?<=[.!?)] · ))(?![a-z(])|(?=[A-Z][A-Za-z]{2}|\d{1,2}\. )))"
)
_SENTENCE = re.compile(r"[^\s…][^\n.!?…]*+(?>[.!?](?![ \n])[^\n.!?…]*+)*+[.!?]?")
_AFTER_TITLE = re.compile(r" (?=[A-Z][a-z]* [a-z]|[A-Z][a-z]+ [A-Z])|(?: [-|]|[;.]) (?=[A-Z])")
_VALUE = re.compile(r"(?:(?<!\w)[-−])?\d+|[+#$¢-¥₠-₿%<>=✓✗]")
_STEP_NUMBER = re.compile(r"\d{1,2}\.")
_HAS_CELL = re.compile(r"[:;] \S")
_STOPS = ".", "!", "?"
_LONG_TITLE = 40
_LONG_ENOUGH_TO_BE_A_REPEAT = 60
"""A short line that comes twice, such as a price or a rating, may be two items'."""


def apply_patterns(item: Field, styles: StyleSet, query: Query) -> None:
    """Applies the rules' replacements to a field, except for those whose words the query asks about."""
    for style in styles.worth_trying(item.text.lower()):
        if style.pattern.search(item.text) and not any(query.asks_about(key) for key in map(key_of, style.when) if key):
            sub_in_prose(item, style.pattern, partial(_expanded, style.to), style.rule)


def _expanded(template: str, found: re.Match[str]) -> str:
    """The template filled in. A pattern's group `initial` is the letter after its cut, which now starts a sentence."""
    initial = found["initial"] if "initial" in found.re.groupindex else None
    # `expand` parses its template at every call, and most templates refer to no group.
    return (found.expand(template) if "\\" in template else template) + (initial or "").upper()


def drop_clutter(body: Field, title: str, query: Query, book: RuleBook) -> None:
    if "·" in body.text or "•" in body.text:
        sub_in_prose(body, _RUN_ON_SEPARATOR, _separator, "neutral form: separator")
    apply_patterns(body, book.neutral.text, query)
    # A short title is often the subject of the first sentence.
    if len(title) >= _LONG_TITLE and body.text.startswith(title) and (end := _AFTER_TITLE.match(body.text, len(title))):
        body.splice(0, end.end(), "", "neutral form: repeat")
    if sentences := _SENTENCE.findall(body.text):
        title_key, *keys = letters_of_lines([title.replace("\n", "\r"), *sentences])
        is_plain = len({title_key, *keys}) > len(keys) and book.neutral.navigation.keys().isdisjoint(keys)
        if not is_plain:
            _drop_sentences(body, zip(sentences, keys, strict=True), (title, title_key), query, book)


def _drop_sentences(
    body: Field, sentences: Iterable[tuple[str, str]], title: tuple[str, str], query: Query, book: RuleBook
) -> None:
    """Removes the sentences that are navigation or repeats. Each sentence, and the title, comes with its letters."""
    label_of: dict[str, str] = {}
    (previous, previous_key), label, is_in_list = title, "", False
    edits, end, is_any_left = [], 0, False
    for text, key in sentences:
        is_first, start = not end, body.text.index(text, end)
        end, has_stop = start + len(text), text.endswith(_STOPS)
        rule = book.neutral.navigation.get(key)
        if rule and (
            _HAS_CELL.search(text) or is_in_list or _STEP_NUMBER.fullmatch(previous) or query.asks_about(key_of(text))
        ):
            rule = None
        # Under two different labels, one sentence is two items' fact.
        is_repeat = text in label_of and not (has_stop and label and label_of[text] not in ("", label))
        is_title = key == title[1] and len(text) >= _LONG_TITLE and _has_same_values(text, title[0])
        is_repeat |= is_title and not is_in_list
        if is_repeat or (key == previous_key and _has_same_values(text, previous) and (is_first or _is_heading(text))):
            rule = "neutral form: repeat"
        if rule:
            edits.append((start, end + body.text.startswith(" ", end), "", rule))
        else:
            is_any_left = True
        if len(key) >= _LONG_ENOUGH_TO_BE_A_REPEAT:
            label_of.setdefault(text, label)
        previous, previous_key, label = text, key, "" if rule or has_stop else text
        is_in_list = not has_stop and (is_in_list or text.rstrip().endswith(":"))
    if is_any_left:
        body.splice_all(edits)


def _separator(found: re.Match[str]) -> str:
    """Turns a separating dot into a line break, except in an equation, where it multiplies."""
    line = found.string[: found.start()].rpartition("\n")[2] + found.string[found.start() :].partition("\n")[0]
    return found[0] if " = " in line else "\n"


def _has_same_values(text: str, other: str) -> bool:
    """Whether two texts have the same numbers and signs, which tell "C++" from "C#" and "1.5" from "15"."""
    return _VALUE.findall(text) == _VALUE.findall(other)


def _is_heading(text: str) -> bool:
    """Whether a text is a heading, and not a value such as "Yes" or "20 USD" that a table's next cell may have too."""
    return text.count(" ") >= 2 and not any(map(str.isdigit, text))
