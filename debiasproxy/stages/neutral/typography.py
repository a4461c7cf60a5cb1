"""Gives snippets one way to write quotes, gaps, spaces and the breaks between their parts."""

import re
from functools import lru_cache

from debiasproxy.model.hits import Change, Field
from debiasproxy.stages.neutral.markup import sub_in_prose

_PLAIN = {"‘": "'", "’": "'", "“": '"', "”": '"', "–": "-", "—": " - ", "\u00a0": " ", "\u2009": " ", "\u202f": " "}
_ORNATE = f"{''.join(_PLAIN)}®™\u200b\u200e\u200f\ufeff"
_OLD_PICTURES = "☁⚡✨❤"
_PICTURE = f"[\U0001f300-\U0001f64f\U0001f680-\U0001f6aa\U0001f900-\U0001faff{_OLD_PICTURES}]"
_EMOJI_BYTE = 0xF0
"""In UTF-8, all the others start with it."""
# Ratings, weather, thumbs, money, trends, age limits, coloured lights, arrows and clocks can be facts.
_TELLING = "[🌟🌶🌡-🌬👍👎💯💱-💷📈📉📵🔞🔴-🔽🕐-🕧]"
_PICTURES = re.compile(f" ?(?>(?!{_TELLING}){_PICTURE}[\ufe0f\u200d]{{0,2}})++")
_DOTS = re.compile(r"\.\.\.(?:(?<!\S...)\.*+(?!\w)|(?<=\w...)\.*+(?!\S))")
_GAP = re.compile(rf"\[(?:\.\.\.|…)\]|{_DOTS.pattern}")
_SPACES = re.compile(r"  ++")
_SPACES_AND_TABS = re.compile(r"[ \t]{2,}+|\t")
_BREAK = re.compile(r"(\n\s*+)")
_GAPS = re.compile(r"…(?: ?…)+")
_FULL_LINE = 40


def plain_characters(item: Field) -> None:
    """Makes quotes, dashes, ellipses and spaces uniform, and removes decorative emoji."""
    if not item.text.isascii():
        if ornate := "".join(filter(item.text.__contains__, _ORNATE)):
            sub_in_prose(item, _any_of(ornate), lambda found: _PLAIN.get(found[0], ""), "neutral form: typography")
        if _EMOJI_BYTE in item.text.encode(errors="replace") or any(map(item.text.__contains__, _OLD_PICTURES)):
            sub_in_prose(item, _PICTURES, _in_place_of_picture, "neutral form: emoji")
    if "[" in item.text and ("[...]" in item.text or "[…]" in item.text):
        sub_in_prose(item, _GAP, "…", "neutral form: ellipsis")
    elif "..." in item.text:
        sub_in_prose(item, _DOTS, "…", "neutral form: ellipsis")
    _plain_spaces(item)


def join_lines(body: Field) -> None:
    """Joins a snippet's lines into one paragraph."""
    _plain_spaces(body)
    if "\n" in body.text:
        _join(body)
    if "…" in body.text:
        body.sub(_GAPS, "…", "neutral form: ellipsis")


def _plain_spaces(item: Field) -> None:
    if "\t" in item.text:
        sub_in_prose(item, _SPACES_AND_TABS, " ", "neutral form: spacing")
    elif "  " in item.text:
        sub_in_prose(item, _SPACES, " ", "neutral form: spacing")
    if (text := item.text)[:1].isspace() or text[-1:].isspace():
        start = len(text) - len(text.lstrip())
        edges = (0, start), (max(len(text.rstrip()), start), len(text))
        item.splice_all([(*edge, "", "neutral form: spacing") for edge in edges])


@lru_cache(maxsize=256)
def _any_of(characters: str) -> re.Pattern[str]:
    """A pattern for just these characters.

    Most texts have one kind of ornate character, and `re` finds a single one far faster than a class.
    """
    return re.compile(f"[{characters}]")


def _join(body: Field) -> None:
    pieces = _BREAK.split(body.text)  # lines, and between them their breaks
    for index in range(1, len(pieces), 2):
        line, below = pieces[index - 1], pieces[index + 1]
        above, after = line.rstrip(), below[0]
        gap = line[len(above) :] + pieces[index]
        is_wrapped = after.islower() and gap.count("\n") == 1 and _runs_on(above, below)
        joint = " " if is_wrapped or above[-1] in ".!?:;,…。" or after == "…" else "; "
        pieces[index - 1], pieces[index] = above, joint
        body.changes.append(Change("neutral form: one paragraph", gap, joint))
    body.text = "".join(pieces)


def _runs_on(above: str, below: str) -> bool:
    """Whether a sentence goes on over a break. Items of a list do not: "no nuts", "milk"."""
    return len(above) >= _FULL_LINE or (above[0].isupper() and above.count(" ") >= 2 and len(below.split()) > 1)


def _in_place_of_picture(found: re.Match[str]) -> str:
    """Returns a full stop for an emoji that ended a sentence, and otherwise a space."""
    before, after = found.string[max(found.start() - 2, 0) : found.start()], found.string[found.end() : found.end() + 3]
    return ". " if before.rstrip()[-1:].islower() and after[:1] == " " and after[1:].istitle() else " "
