"""Keeps a page's Markdown links whole while phrases are cut from it."""

import re
from collections.abc import Iterator

from debiasproxy.stages.steering.cuts import Cut, is_only_punctuation

_BRACKET = re.compile(r"(!?\[)|\](\((?>[^()\n]|\([^()\n]{0,200}+\)){0,2000}+\))?")
_ENTRY = re.compile(r"(?:\A|\n)[ \t]*+(?>(?:[*+:-]|#++|\d++\.) ++)++\Z|\| ++\Z")
_GAP = re.compile(r"[\s|]*+")
_RUN = re.compile(b"\1+")
_LOOK_BACK = 40


def around_links(text: str, cuts: list[Cut]) -> list[list[Cut]]:
    """What is left of each cut once it spares the links' brackets and targets.

    A link whose whole label is cut goes with it, unless it is an entry of a menu, such as "Sale": one in a list,
    a table, a heading or a row of links.
    """
    is_cut = bytearray(len(text))

    def mark(start: int, end: int, value: int) -> None:
        is_cut[start:end] = bytes([value]) * (end - start)

    for cut in cuts:
        mark(cut.start, cut.end, 1)
    links = list(_links(text))
    in_a_row = _in_rows(text, [(start, end) for start, _, _, end in links if "![" not in text[start : start + 3]])
    for start, label_start, label_end, end in links:
        if 1 not in is_cut[start:end]:
            continue
        rest = "".join(text[at] for at in range(label_start, label_end) if not is_cut[at])
        if len(rest) == label_end - label_start or not is_only_punctuation(rest):
            mark(start, label_start, 0)
            mark(label_end, end, 0)
        else:
            is_in_menu = start in in_a_row or _ENTRY.search(text, max(start - _LOOK_BACK, 0), start)
            mark(start, end, int(not is_in_menu or any(map(str.isdigit, text[label_start:label_end]))))
    runs = [run.span() for run in _RUN.finditer(is_cut) if not is_only_punctuation(text[run.start() : run.end()])]
    return [[Cut(start, end, cut.rule) for start, end in runs if start < cut.end and cut.start < end] for cut in cuts]


def _in_rows(text: str, links: list[tuple[int, int]]) -> set[int]:
    """Where each link starts that is one of three or more with nothing between them."""
    return {
        start
        for one, two, three in zip(links, links[1:], links[2:], strict=False)
        if _GAP.fullmatch(text, one[1], two[0]) and _GAP.fullmatch(text, two[1], three[0])
        for start, _ in (one, two, three)
    }


def _links(text: str) -> Iterator[tuple[int, int, int, int]]:
    """Where each link or image starts, its label starts and ends, and it ends. An image comes before its link."""
    opened: list[re.Match[str]] = []
    for found in _BRACKET.finditer(text):
        if found[1]:
            opened.append(found)
        elif opened and (opener := opened.pop()) and found[2] and found.start() - opener.end() <= 2000:
            yield *opener.span(), *found.span()
