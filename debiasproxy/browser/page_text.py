"""A snapshot's pieces as lines and cells of text, which can be edited as wholes."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import pairwise

from debiasproxy.browser.snapshot import Gap, Piece
from debiasproxy.prices.amounts import find_amounts

Run = list[int]
"""The numbers of some pieces that are read as one text."""
_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d]+|.", re.DOTALL)
_WHOLE_UNITS = re.compile(r"(?:[^\w\s]|[A-Z]{1,3}\$?)? ?\d{1,3}(?:[., ]?\d{3})*")
_CENTS = re.compile(r"\d\d(?: ?[^\w\s%])?")
_FRACTION = re.compile(r"[.,](?:\d\d\W{0,2})?")
_GOES_ON = re.compile(r"[a-zß-ÿа-я/+]")


class PageText:
    """The text of a page. `texts` has each piece as it stands after the edits so far."""

    def __init__(self, pieces: list[Piece]) -> None:
        self.pieces = pieces
        self.texts = [piece.text for piece in pieces]
        self._gaps = [piece.gap for piece in pieces]
        self._joints = [" " if gap else "" for gap in self._gaps]
        self._previous = [-1] * len(pieces)
        """For each piece that is shown, the one shown before it."""
        shown = [number for number, piece in enumerate(pieces) if not piece.is_attribute]
        for last, number in pairwise(shown):
            self._previous[number] = last
            if Gap.NONE < self._gaps[number] < Gap.LINE and self._splits_amount(last, number):
                has_point = not (self.texts[last][-1].isdigit() and self.texts[number][0].isdigit())
                self._gaps[number], self._joints[number] = Gap.NONE, "" if has_point else "."

    def runs(self, numbers: Iterable[int], gap: Gap) -> list[Run]:
        """Groups the pieces that are shown, and that no gap of this size parts."""
        runs: list[Run] = []
        for number in numbers:
            if self.pieces[number].is_attribute:
                continue
            if runs and self._gaps[number] < gap and self._previous[number] == runs[-1][-1]:
                runs[-1].append(number)
            else:
                runs.append([number])
        return runs

    def of(self, run: Run) -> str:
        if len(run) == 1:
            return self.texts[run[0]]
        return "".join([joint + self.texts[number] for number, joint in self._joined(run)])

    def name(self, start: int, end: int) -> str:
        """What an element is called: its text, or else its label."""
        shown = self.of([number for number in range(start, end) if not self.pieces[number].is_attribute])
        return shown or next(filter(None, self.texts[start:end]), "")

    def as_lines(self, numbers: Iterable[int], *, keeps_rows: bool = True) -> str:
        """The text as the price readers want it: a line for each statement.

        Cells that carry on a sentence stay together. With `keeps_rows`, so do a label and the amount beside it.
        """
        lines: list[str] = []
        for line in self.runs(numbers, Gap.LINE):
            cells = [text for cell in self.runs(line, Gap.CELL) if (text := self.of(cell))]
            lines += cells[:1]
            for before, cell in pairwise(cells):
                is_row = keeps_rows and cell is cells[-1] and find_amounts(cell) and not find_amounts(lines[-1])
                if is_row or _GOES_ON.match(cell) or before.endswith((":", "+")) or before.lower() == "from":
                    lines[-1] += " " + cell
                else:
                    lines.append(cell)
        return "\n".join(lines)

    def rewrite(self, run: Run, text: str) -> None:
        """Gives a run a new text. Each word that remains stays in its own piece, and so keeps its style."""
        owners: list[int | None] = []
        for number, joint in self._joined(run):
            owners += [None] * len(joint) + [number] * len(self.texts[number])
        old, new = list(_TOKEN.finditer(self.of(run))), _TOKEN.findall(text)
        kept = dict.fromkeys(run, "")
        matcher = SequenceMatcher(None, [token[0].lower() for token in old], [token.lower() for token in new])
        for action, start, end, new_start, new_end in matcher.get_opcodes():
            at = old[min(start, len(old) - 1)].start()
            written = "".join(new[new_start:new_end])
            if action == "equal" and len(written) == old[end - 1].end() - at:
                for owner, character in zip(owners[at:], written, strict=False):
                    if owner is not None:
                        kept[owner] += character
            elif written:
                kept[next(owner for owner in owners[at:] if owner is not None)] += written
        for number, each in kept.items():
            self.texts[number] = each

    def edited(self) -> dict[int, str]:
        return {number: text for number, text in enumerate(self.texts) if text != self.pieces[number].text}

    def _joined(self, run: Iterable[int]) -> Iterator[tuple[int, str]]:
        """Each piece that has text, with what goes before it."""
        last = None
        for number in run:
            if self.texts[number]:
                yield number, "" if last is None else self._joints[number] if last == self._previous[number] else " "
                last = number

    def _splits_amount(self, last: int, number: int) -> bool:
        """Whether two cells are parts of one amount, as a shop writes it to raise the mark or the cents."""
        before, text = self.texts[last], self.texts[number]
        if not (0 < len(before) <= 12 and text):
            return False
        if text[:1].isdigit() and (before in ".," or _is_mark(before)):
            return True
        if not _WHOLE_UNITS.fullmatch(before.rstrip(".,")):
            return False
        follows_mark = not before[0].isdigit() or _is_mark(self.pieces[last - 1].text) or _is_mark(text[-1:])
        return bool(_FRACTION.fullmatch(text) or _is_mark(text) or (follows_mark and _CENTS.fullmatch(text)))


@lru_cache(maxsize=1024)
def _is_mark(text: str) -> bool:
    return 0 < len(text) <= 3 and not any(map(str.isdigit, text)) and bool(find_amounts(f"{text} 10"))
