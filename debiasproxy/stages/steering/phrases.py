"""Takes promotional framing, scarcity, social proof and badges out of a text."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from debiasproxy.model.hits import Field, Hit, Role
from debiasproxy.rules import RuleBook
from debiasproxy.rules.steering import WORD, Kind, folded
from debiasproxy.stages.naming.query import Query
from debiasproxy.stages.naming.words import key_of
from debiasproxy.stages.steering.clauses import Clauses
from debiasproxy.stages.steering.cuts import Cut, apply_cuts, is_only_punctuation
from debiasproxy.stages.steering.flags import FLAGS
from debiasproxy.stages.steering.matching import Match, Passage, Sentence, covered, outermost
from debiasproxy.stages.steering.old_prices import OldPrices
from debiasproxy.stages.steering.page_facts import PageFacts
from debiasproxy.stages.steering.page_links import around_links
from debiasproxy.text.html import is_page, joined_words, text_runs
from debiasproxy.text.pattern_prefilter import AMOUNT

MAX_TEXT = 100_000
"""How much of one field is read."""
MAX_FINDS = 2000
"""Reading also stops after so many amounts or phrases, which cost far more than plain text does."""
_SNIPPET = 3000
_CONTROLS = frozenset({"a", "button", "option", "th", "dt", "title"})
_EMPHASIS = re.compile(r"</?(?:b|strong|em|mark)\b[^<>]{0,500}+>")
_STRUCK_IN_HTML = re.compile(r"<(del|s|strike)\b[^<>]{0,200}+>([^<>~]{1,40}+)</\1>")
_STRUCK = re.compile(r"~~([^<>~]{1,40}+)~~")
"""The rules know a struck-out price as Markdown writes it."""
_THREE_WORDS = re.compile(r"(\w+ \w+) \w+")


@dataclass
class PhraseRemover:
    """Removes steering phrases from the fields of one hit, or, with no hit, from the text that the hits share."""

    kinds: tuple[Kind, ...]
    hit: Hit | None
    query: Query
    rules: RuleBook
    is_shopping: bool
    is_whole_page: bool = False
    """Set for a page that was asked for. It has links that a reader may go on to follow, tables and small print."""

    def clean(self, item: Field) -> Counter[Kind]:
        """Removes the phrases from a field, and returns how many of each kind went."""
        if item.role not in (Role.TITLE, Role.TEXT) or len(item.text) < 2:
            return Counter()
        if item.is_html and is_page(item.text):
            return self._clean_html(item) if self.is_whole_page else Counter()
        return self._clean_text(item)

    def _clean_html(self, page: Field) -> Counter[Kind]:
        """Cleans each run of text by itself, so that the markup stays whole. A control keeps its words."""
        counts, edits, read = Counter[Kind](), [], 0
        for tag, start, end in islice(text_runs(page.text), MAX_FINDS):
            if (read := read + end - start) > MAX_TEXT:
                break
            text = _STRUCK_IN_HTML.sub(r"~~\2~~", _EMPHASIS.sub("", page.text[start:end]))
            run = Field(Role.TEXT, text, is_html=True)
            if tag not in _CONTROLS and (removed := self._clean_text(run)):
                counts += removed
                edits.append((start, end, _STRUCK.sub(r"<del>\1</del>", run.text), run.changes[-1].rule))
        page.splice_all(edits)
        return counts

    def _clean_text(self, item: Field) -> Counter[Kind]:
        text = joined_words(item.text) if item.is_html else item.text
        found = sorted(self._found(text[:MAX_TEXT], item), key=lambda each: (each[0].start, -each[0].end))
        if found and self.is_whole_page and "](" in text:
            left = around_links(text[: MAX_TEXT + _SNIPPET], [cut for cut, _ in found])
            found = [(part, kind) for parts, (_, kind) in zip(left, found, strict=True) for part in parts]
        cuts = [cut for cut, _ in found]
        if not cuts or (item.role is Role.TITLE and _leaves_nothing(text, cuts)):
            return Counter()
        item.set(text, "steering: highlights")
        apply_cuts(item, cuts, self.is_whole_page)
        counts, reached = Counter[Kind](), 0
        for cut, kind in found:
            if kind:
                counts[kind] += cut.start >= reached
                reached = max(reached, cut.end)
        return counts

    def _found(self, text: str, item: Field) -> list[tuple[Cut, Kind | None]]:
        """Each cut, with the kind that it counts as, if any."""
        steering, passage = self.rules.steering, Passage(text)
        if len(text) > MAX_FINDS and len(marks := passage.marks()) > MAX_FINDS:
            passage = Passage(text[: marks[MAX_FINDS]])
        old_prices = OldPrices(passage, self.hit.price if self.hit else None, self.rules)
        cuts: list[tuple[Cut, Kind | None]] = []
        if "promotions" in self.kinds:
            cuts += ((cut, "promotions") for cut in old_prices.unlabelled())
        finds = 0
        for sentence, matches in passage.find(steering.index(*self.kinds), steering):
            if finds > MAX_FINDS:
                break
            finds += len(matches)
            matches = [each for each in matches if not each.rule.own_name or self._starts_with_own_name(sentence, each)]
            # The words that a flag rests on say what the condition is, so they stay.
            terms = covered(
                sentence, sentence.matches(sentence.worth_trying(steering.index(*FLAGS), sentence.without_amounts))
            )
            matches = [
                match
                for match in outermost([each for each in matches if not _takes_the_price(sentence, each, old_prices)])
                if not any(terms[max(match.start - 2, 0) : match.end + 2])
                and (self._is_on_a_result or not match.rule.alone)
                and not self._is_the_subject(sentence, match, item)
                and not (
                    sentence.without_amounts[match.start : match.end] in steering.praise and self._has_reviews(item)
                )
            ]
            clauses = Clauses(sentence, matches, steering, self.hit.site.domain.partition(".")[0] if self.hit else "")
            for match in matches:
                cut = clauses.extent(match)
                if cut and self.is_whole_page:
                    cut = self._page_facts.spared(sentence, match, cut)
                if not cut:
                    continue
                placed = Cut(sentence.offset + cut.start, sentence.offset + cut.end, cut.rule.cite)
                cuts.append((placed, None if cut.rule.with_others else cut.rule.kind))
        return cuts if any(kind for _, kind in cuts) else []

    def _starts_with_own_name(self, sentence: Sentence, match: Match) -> bool:
        label = key_of(self.hit.site.label) if self.hit else ""
        return len(label) > 1 and key_of(sentence.text[match.start : match.end]).startswith(label)

    def _is_the_subject(self, sentence: Sentence, match: Match, item: Field) -> bool:
        """Whether the query asks about the matched words, or they are a book's name or part of a product's."""
        words = sentence.without_amounts[match.start : match.end]
        if AMOUNT in words or "%" in words:
            return False
        if self.query.asks_about(key_of(words)) or self._starts_a_name(sentence, match):
            return True
        is_tag = sentence.text[max(match.start - 1, 0) : match.start] in ("[", "(") and item.role is Role.TITLE
        return words in self._name_of_work and not is_tag

    def _starts_a_name(self, sentence: Sentence, match: Match) -> bool:
        """Whether the match starts a product's name that the title has too, as in "Hot Deal Sauce"."""
        name = _THREE_WORDS.match(sentence.text, match.start)
        if not (name and name.end(1) == match.end and match.rule.kind == "promotions" and name[0].istitle()):
            return False
        return bool(self.hit and self.hit.title and name[0] in self.hit.title.text)

    def _has_reviews(self, item: Field) -> bool:
        if self.hit and (item is self.hit.page_text or (self.is_whole_page and item.is_html)):
            return True
        text = folded(item.text[:_SNIPPET])
        return any(mark in text for mark in self.rules.steering.review_marks)

    @cached_property
    def _page_facts(self) -> PageFacts:
        return PageFacts(max((item.text for item in self.hit.fields), key=len) if self.hit else "")

    @cached_property
    def _is_on_a_result(self) -> bool:
        """Whether the text is part of a search result. Elsewhere, "On sale" is a filter or a heading."""
        return self.hit is not None and any(part.is_result for part in self.hit.lineage())

    @cached_property
    def _name_of_work(self) -> str:
        hit = self.hit
        if not (self.is_shopping and hit and hit.title):
            return ""
        text, works = (
            folded(f"{hit.title.text[:300]} {hit.body.text[:1000] if hit.body else ''}"),
            self.rules.steering.works,
        )
        is_work = any(word in text for word in works) and not works.isdisjoint(WORD.findall(text))
        return folded(hit.title.text[:300]) if is_work else ""


def _takes_the_price(sentence: Sentence, match: Match, old_prices: OldPrices) -> bool:
    inside = (amount for amount in sentence.amounts if match.start <= amount.start < match.end)
    return match.rule.above_price and not all(
        old_prices.is_above_price(amount.value, sentence.offset + amount.start) for amount in inside
    )


def _leaves_nothing(text: str, cuts: list[Cut]) -> bool:
    trial = Field(Role.TITLE, text)
    apply_cuts(trial, cuts)
    return is_only_punctuation(trial.text)
