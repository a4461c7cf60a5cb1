"""Takes steering out of a page's text with the steering stage's own rules, and finds the labels of ads."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import accumulate, groupby

from debiasproxy.browser.offers import as_hit
from debiasproxy.browser.outline import Outline
from debiasproxy.browser.page_text import PageText, Run
from debiasproxy.browser.snapshot import Gap, Snapshot
from debiasproxy.model.hits import Field, Results, Role
from debiasproxy.model.price import PriceRecord
from debiasproxy.prices.amounts import find_amounts
from debiasproxy.prices.cues import NOT_A_PRICE, cue_reader
from debiasproxy.prices.statements import vocabulary
from debiasproxy.rules import RuleBook
from debiasproxy.rules.steering import Kind
from debiasproxy.stages.naming.query import Query
from debiasproxy.stages.steering.ads import labelled_hits, remove_labels
from debiasproxy.stages.steering.matching import find
from debiasproxy.stages.steering.phrases import PhraseRemover

_NEAR = 8
"""How many pieces away a new price may stand from the old one, or a badge from the heading."""
_LONGEST_LABEL = 30
_PROSE = 100
_CLAUSE = re.compile(r"[^\s.,;:!?|·•()][^.,;:!?|·•()]*")
_WORD = re.compile(r"\w")


class PageCleaner:
    """Edits the text of one page. `removed` counts what went."""

    def __init__(self, page: Snapshot, text: PageText, outline: Outline, rules: RuleBook) -> None:
        self._page, self._text, self._rules = page, text, rules
        self.removed = Counter[Kind]()
        self._cells = text.runs(range(len(page.pieces)), Gap.CELL)
        self._cells += ([number] for number, piece in enumerate(page.pieces) if piece.is_attribute)
        self._cards, self._in_card, heading = outline.cards, outline.in_cards, outline.heading
        self._by_heading = range(heading[0] - _NEAR, heading[-1] + _NEAR) if heading else range(0)

    def remove_struck_prices(self) -> None:
        """Removes each struck-out amount that has a lower one near it, along with a label such as "Was"."""
        text, pieces = self._text, self._page.pieces
        struck = [number for number, piece in enumerate(pieces) if piece.is_struck]
        for run in text.runs(struck, Gap.LINE):
            if len(old := text.of(run)) > 60 or not (amounts := find_amounts(old)):
                continue
            near = range(max(run[0] - _NEAR, 0), min(run[-1] + _NEAR + 1, len(pieces)))
            around = text.as_lines(number for number in near if not pieces[number].is_struck)
            others = find_amounts(around)
            # A label such as "Was" now stands before the new price, and must not count against it.
            read = zip(others, cue_reader(self._rules).read(around, others), strict=True)
            if any(each.value < amounts[0].value and not cues & NOT_A_PRICE - {"former"} for each, cues in read):
                text.rewrite(run, "")
                self._remove_label_before(run[0])
                self.removed["promotions"] += 1

    def remove_phrases(
        self, kinds: tuple[Kind, ...], prices: Mapping[int, PriceRecord | None], *, keeps_amounts: bool
    ) -> None:
        """Cleans each line, then each of its cells. `prices` has the price of the item that a piece is about."""
        text, page = self._text, self._page
        names = {number for card in self._cards for number in range(card.name_start, card.name_end)}
        buttons = {number for each in page.controls if each.is_button for number in range(each.start, each.end)}
        before = list(text.texts)
        rows = [line for line in text.runs(range(len(page.pieces)), Gap.LINE) if len(line) > 1]
        # A row of links is a menu, and no sentence.
        links = Counter(each.start for each in page.controls)
        rows = [row for row in rows if sum(links[number] for number in row) < 2]
        counts: dict[int, Counter[Kind]] = {}
        for run in self._with_matches(rows + self._cells, kinds):
            item = Field(Role.TEXT, text.of(run))
            if not buttons.isdisjoint(run) or (keeps_amounts and find_amounts(item.text)):
                continue
            hit = as_hit(page.url, "", "", prices.get(run[0]))
            if run[0] not in self._in_card:
                hit.page_text = None if run[0] in self._by_heading else item  # where praise may be a reviewer's
                hit.is_result = len(item.text) <= _PROSE  # in prose, a lone word such as "featured" is no badge
            removed = PhraseRemover(kinds, hit, Query(""), self._rules, is_shopping=True).clean(item)
            has_name = any(number in names or page.pieces[number].heading == 1 for number in run)
            # A name loses only a badge that has its own box. A banner's prose is left rather than garbled.
            is_safe = not item.text or (not has_name and (hit.price or _keeps_clauses(text.of(run), item.text)))
            if removed and is_safe:
                text.rewrite(run, item.text)
                counts[run[0]] = counts.get(run[0], Counter()) + removed
        for start, end in self._needing_names():
            if not any(map(_WORD.search, text.texts[start:end])):
                text.texts[start:end] = before[start:end]
        for number in (number for number in counts if self._changed_near(number, before)):
            self.removed += counts[number]

    def ad_labels(self) -> list[Run]:
        """The cells of cards that mark them as ads."""
        cells = [cell for cell in self._cells if cell[0] in self._in_card]
        return [cell for cell in self._with_matches(cells, ("ads", "ad_slots")) if self._is_label(self._text.of(cell))]

    def remove_ad_label(self, cell: Run) -> None:
        hit = as_hit("", "", self._text.of(cell))
        remove_labels(hit, self._rules, is_market=True)
        self._text.rewrite(cell, hit.bodies[0].text)

    def heads_ads(self, start: int) -> bool:
        """Whether the heading just above a piece opens with an ad's label, as "Sponsored products" does."""
        above = [number for number in range(max(start - 4, 0), start) if number not in self._in_card]
        heading = self._text.of([number for number in above if self._page.pieces[number].heading > 1])
        opening = heading.partition(" ")[0]
        return len(opening) > 2 and self._is_label(opening)

    def _is_label(self, text: str) -> bool:
        results = Results("", {}, True, [as_hit("", "", text)])
        return any(labelled_hits(results, self._rules, is_market=True))

    def _with_matches(self, runs: list[Run], kinds: tuple[Kind, ...]) -> list[Run]:
        """The runs in which some rule matches. One scan of them all is far quicker than a scan of each."""
        texts = [self._text.of(run) for run in runs]
        distinct = list(dict.fromkeys(texts))
        starts = list(accumulate((len(each) + 1 for each in distinct), initial=0))
        found = find("\n".join(distinct), self._rules.steering.index(*kinds), self._rules.steering)
        matched = {distinct[bisect_right(starts, sentence.offset) - 1] for sentence, _ in found}
        return [run for run, each in zip(runs, texts, strict=True) if each in matched]

    def _needing_names(self) -> Iterator[tuple[int, int]]:
        """What is never emptied: cards' names, and the page's links and headings, such as "Sale" in its menu."""
        page = self._page
        yield from ((card.name_start, card.name_end) for card in self._cards)
        yield from ((each.start, each.end) for each in page.controls if each.start not in self._in_card)
        for level, group in groupby(range(len(page.pieces)), key=lambda number: page.pieces[number].heading):
            if level and (numbers := list(group))[0] not in self._in_card:
                yield numbers[0], numbers[-1] + 1

    def _changed_near(self, number: int, before: list[str]) -> bool:
        return self._text.texts[number : number + 2] != before[number : number + 2]

    def _remove_label_before(self, number: int) -> None:
        if not number or self._page.pieces[number - 1].heading:
            return
        words, label = vocabulary(self._rules), self._text.texts[number - 1].lower()
        if any(map(str.isdigit, label)) or len(label) > _LONGEST_LABEL:
            return
        bare = label.strip(" :：(")
        is_former = bare in words.cues["regular"] or words.former.fullmatch(bare)
        if is_former or (label.endswith((":", "：")) and bare not in words.labels):
            self._text.texts[number - 1] = ""


def _keeps_clauses(old: str, new: str) -> bool:
    """Whether no cut joined two parts of a clause."""
    return all(clause.strip() in old.lower() for clause in _CLAUSE.findall(new.lower()))
