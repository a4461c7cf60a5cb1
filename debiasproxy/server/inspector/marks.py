"""Works out which words of a text each rule removed or added.

A change says what was replaced and not where, since keeping places would slow every search. So the changes are played
again here, and where their words stand more than once, the final text tells which were meant.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, groupby, islice

from debiasproxy.model.hits import Change

Piece = tuple[str, str]
"""Some text, and the rule that removed or added it. The rule is empty for text that stayed."""

UNSURE = "one of the other rules"
"""For what is left over when a change was played at the wrong place."""
_TOKEN = re.compile(r"https?://\S*[^\s.,;:!?)\]]|\w+|\s+|.", re.DOTALL)
_CONTEXT = 12
_PLACES_TRIED = 200
_TOKENS_COMPARED = 1000
_LEAST_LIKENESS = 0.5


def marked(before: str, after: str, changes: Sequence[Change]) -> tuple[list[Piece], list[Piece]]:
    """Cuts both texts into pieces. Joined, the pieces always give the texts."""
    replay, unplaced = _Replay(before), {}
    for rule, old, new in changes:
        if (start := _place(old, new, replay.text, after)) is None:
            unplaced[rule] = True
        else:
            replay.replace(start, old, new, rule)
    if replay.text != after:
        replay.replace(0, replay.text, after, " or ".join(unplaced) or UNSURE)
    added_by = [origin if isinstance(origin, str) else "" for origin in replay.origins]
    return _pieces(before, replay.removed_by), _pieces(after, added_by)


class _Replay:
    """A text being edited, which knows where each of its characters came from."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.origins: list[int | str] = list(range(len(text)))
        """For each character, its place in the first text, or the rule that added it."""
        self.removed_by = [""] * len(text)

    def replace(self, start: int, old: str, new: str, rule: str) -> None:
        for first, last, added in reversed(list(_differences(old, new))):
            for origin in self.origins[start + first : start + last]:
                if isinstance(origin, int):
                    self.removed_by[origin] = rule
            self.origins[start + first : start + last] = [rule] * added
        self.text = self.text[:start] + new + self.text[start + len(old) :]


def _place(old: str, new: str, text: str, final: str) -> int | None:
    """Returns where in `text` the change was most likely made, or None if its words are not there."""
    if old:
        places = [found.start() for found in islice(re.finditer(re.escape(old), text), _PLACES_TRIED)]
    else:  # most additions stand at either end
        lead = final[: max(final.find(new), 0)][-_CONTEXT:]
        places = [0, len(text), *([text.find(lead) + len(lead)] if lead in text else [])]

    def fit(start: int) -> int:
        left, right = text[max(start - _CONTEXT, 0) : start], text[start + len(old) :][:_CONTEXT]

        def stands(words: str) -> int:
            from_left = left + words in final if left else final.startswith(words)
            return (
                from_left
                + (words + right in final if right else final.endswith(words))
                + (left + words + right in final)
            )

        is_in_word = (left[-1:] + old[:1]).isalnum() and bool(left and old)
        return stands(new) - stands(old) - is_in_word

    return max(places, key=fit) if len(places) > 1 else next(iter(places), None)


def _differences(old: str, new: str) -> Iterator[tuple[int, int, int]]:
    """Yields each stretch of `old` that differs, with the length of what stands for it. A rule may set a whole text."""
    was, now = _TOKEN.findall(old), _TOKEN.findall(new)
    head = _shared(was, now)
    tail = _shared(was[head:][::-1], now[head:][::-1])
    start = len("".join(was[:head]))
    was, now = was[head : len(was) - tail], now[head : len(now) - tail]
    old_ends, new_ends = [*accumulate(map(len, was), initial=start)], [*accumulate(map(len, now), initial=0)]
    matcher = SequenceMatcher(str.isspace, was, now) if len(was) + len(now) <= _TOKENS_COMPARED else None
    # Marking the odd word that two different texts share would only make them hard to read.
    if not matcher or sum(block.size for block in matcher.get_matching_blocks()) <= _LEAST_LIKENESS * min(
        len(was), len(now)
    ):
        yield start, old_ends[-1], new_ends[-1]
        return
    for action, old_first, old_last, new_first, new_last in matcher.get_opcodes():
        if action != "equal":
            yield old_ends[old_first], old_ends[old_last], new_ends[new_last] - new_ends[new_first]


def _shared(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (left, right) in pairs if left != right), min(len(one), len(other)))


def _pieces(text: str, rules: list[str]) -> list[Piece]:
    runs = groupby(zip(text, rules, strict=True), key=lambda pair: pair[1])
    return [("".join(character for character, _ in run), rule) for rule, run in runs]
