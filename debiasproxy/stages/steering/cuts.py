"""Cuts phrases out of a text and closes the gaps, since a stray mark would show which hit had been steered."""

import re
from dataclasses import dataclass, replace

from debiasproxy.model.hits import Field
from debiasproxy.stages.steering.clauses import PICTURES

_WINDOW = 60
_PAIRS = (
    ("(", ")"),
    ("[", "]"),
    ("（", "）"),
    ("【", "】"),
    ("**", "**"),
    ("__", "__"),
    ("~~", "~~"),
    ("*", "*"),
    ("_", "_"),
)
_MARK = rf"[\s,;:|•·!?¡¿–—،؛。，、：！…\u200e\u200f{PICTURES}]|\[\.\.\.\]"
_BEFORE = re.compile(rf"(?>{_MARK}|\.|(?<!\S)[-*#>/+]++(?=\s))++\Z")
_AFTER = re.compile(rf"(?>{_MARK}|\.(?!\w)|(?<=\s)[-/](?=\s))*+")
_ONLY_PUNCTUATION = re.compile(rf"(?>{_MARK}|[.()\[\]（）【】*/-])*+")
_PICTURE = re.compile(f"[{PICTURES}¡¿]+ ?")
_STOP = re.compile(r"[.!?。！…]+|\[\.\.\.\]")
_RANKS = (_STOP, re.compile(r"[|•·;–—*#-]"), re.compile(r"\S"), re.compile(r"\s"))
_PLAIN_WORD = re.compile(r"[^\W\d_]+\b(?!/|\.\w)")


@dataclass(frozen=True, slots=True)
class Cut:
    """A span of text to remove, and the rule that asks for it."""

    start: int
    end: int
    rule: str


def apply_cuts(item: Field, cuts: list[Cut], spares_links: bool = False) -> None:
    """Applies the cuts to a field, and tidies the punctuation around them.

    Each cut is recorded under its own rule, and the last of a run leaves the mark that joins what remains.
    """
    text, edits = item.text, []
    for run in _runs(text, cuts, spares_links):
        start, end, joint = _closed(text, run[0].start, run[-1].end)
        bounds = [start, *(cut.start for cut in run[1:]), end]
        for index, cut in enumerate(run):
            edits.append((bounds[index], bounds[index + 1], joint if cut is run[-1] else "", cut.rule))
    item.splice_all(edits)


def is_only_punctuation(text: str) -> bool:
    """Whether a text has nothing but punctuation, spaces and emoji."""
    return _ONLY_PUNCTUATION.fullmatch(text) is not None


def _runs(text: str, cuts: list[Cut], spares_links: bool) -> list[list[Cut]]:
    runs: list[list[Cut]] = []
    for cut in sorted(cuts, key=lambda cut: (cut.start, -cut.end)):
        last = runs[-1][-1] if runs else None
        if last and cut.start < last.end:
            runs[-1][-1] = replace(last, end=max(last.end, cut.end))
        elif (
            last
            and is_only_punctuation(between := text[last.end : cut.start])
            and not _is_table_row(text, cut, between)
            and not (spares_links and ("[" in between or "](" in between))
        ):
            runs[-1].append(cut)
        else:
            runs.append([cut])
    return runs


def _is_table_row(text: str, cut: Cut, marks: str) -> bool:
    return "|" in marks and text.startswith("|", text.rfind("\n", max(cut.start - 2000, 0), cut.start) + 1)


def _closed(text: str, start: int, end: int) -> tuple[int, int, str]:
    """The span with the marks around it, and what to put there."""
    start, end, unpaired = _with_brackets(text, start, end)
    before = _BEFORE.search(text, max(start - _WINDOW, 0), start)
    after = _AFTER.match(text, end, end + _WINDOW)
    left, right = before[0] if before else "", after[0] if after else ""
    if _is_table_row(text, Cut(start, end, ""), left + right):
        return start, end, ""  # the other cells keep their columns
    if "\n" in right:
        right = right[: right.rindex("\n") + 1]  # the next line keeps its indent and its bullet
    first_letter = text[start:end].lstrip("([*_")[:1]
    start, end = start - len(left), end + len(right)
    is_first = start == 0 or text[start - 1] in "([（"
    is_last = end == len(text) or text[end] in ")]）"
    left, right = (_PICTURE.sub("", marks) for marks in (left, right))
    if unpaired:
        joint = left.rstrip(" ,") + " (" if unpaired == "(" else ")" + right
    elif is_first:
        joint = ""
    elif is_last:
        joint = _ending(left, right)
    elif "\n" in right:
        breaks = max(left.count("\n"), right.count("\n"))
        joint = _ending(left.partition("\n")[0], "" if "\n" in left else right) + "\n" * min(breaks, 2)
    elif "\n" in left or _rank(left) <= _rank(right):
        joint = left
    else:
        joint = re.sub(r"[^\S\n]*!+", ".", right)
    word = _PLAIN_WORD.match(text, end)
    opens_sentence = is_first or "\n" in joint or _rank(joint) < 2
    if word and word[0].islower() and opens_sentence and not first_letter.islower() and "\n" not in right:
        return start, end + 1, joint + text[end].upper()
    return start, end, joint


def _with_brackets(text: str, start: int, end: int) -> tuple[int, int, str]:
    """Takes in the pairs around the span, and names a bracket inside it whose partner lies outside."""
    for _ in range(4):
        before = text[max(start - 8, 0) : start]
        after = text[end : end + 8]
        inner_before, inner_after = _PICTURE.sub("", before).rstrip(" "), _PICTURE.sub("", after).lstrip(" !.:")
        for opener, closer in _PAIRS:
            inside = text[start:end]
            is_open = inner_before.endswith(opener) and (opener != closer or before.endswith(opener))
            is_closed = inner_after.startswith(closer) and not inner_after.startswith("](")
            excess = inside.count(opener) - inside.count(closer) if opener != closer else 0
            is_odd = opener == "**" and inside.count(opener) % 2 == 1
            takes_opener = is_open and (is_closed or excess < 0 or is_odd)
            takes_closer = is_closed and (is_open or excess > 0 or is_odd)
            if takes_opener or takes_closer:
                start -= len(before) - before.rindex(opener) if takes_opener and opener in before else 0
                end += after.index(closer) + len(closer) if takes_closer and closer in after else 0
                break
        else:
            break
    excess = text.count("(", start, end) - text.count(")", start, end)
    return start, end, "(" if excess > 0 else ")" if excess < 0 else ""


def _ending(left: str, right: str) -> str:
    if stop := _STOP.search(left):
        return left[: stop.end()] if "\n" not in left[: stop.end()] else ""
    return "。" if "。" in right else "." if _STOP.match(right) and _rank(left) > 1 else ""


def _rank(marks: str) -> int:
    """How firmly some punctuation parts two pieces of text. The firmest, 0, is the end of a sentence."""
    return next((rank for rank, kind in enumerate(_RANKS) if kind.search(marks)), len(_RANKS))
