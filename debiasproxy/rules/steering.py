"""The `steering` table of a rules file, and the rules of all files arranged for a quick look-up."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from typing import Annotated, Literal, get_args

from pydantic import Field, StringConstraints

from debiasproxy.config.files import Table, unknown
from debiasproxy.errors import InputError
from debiasproxy.rules.fields import LowerCasePattern, Names, Phrases
from debiasproxy.text.pattern_prefilter import AMOUNT, PatternPrefilter
from debiasproxy.text.regex_literals import RequiredLiterals, first_characters, required_literals

Kind = Literal[
    "ads", "ad_slots", "fees", "promotions", "scarcity", "badges",
    "member_price", "subscription", "preselected_add_on", "keep",
]  # fmt: skip
WORD = re.compile(rf"[^\W\d_]+|[%{AMOUNT}]")

# In these scripts a phrase may touch its neighbours: they have no spaces, or join small words on.
_JOINING = "\u0590-\u06ff\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_JOINS_ON = re.compile(f"[{_JOINING}]")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_START = r"(?!(?<=[^\W_])[^\W_])(?<!\w[-'])(?<!\d[.,])"
_END = r"(?!(?<=[^\W_])[^\W_]|[-'][^\W_])"
_TERM = re.compile(r"\{([a-z_]+)\}")
_PLAIN = list(zip("’‘İ\u00a0\u202f\u2009\u200e\u200f‑٪％−", "''i     -%%-", strict=True))
_PASTED = re.compile("[’‘\u00a0\u202f\u2009]")


class Wording(Table):
    """A pattern for one way in which sites word a kind of steering."""

    pattern: LowerCasePattern
    when: Phrases = ()
    """The pattern is tried only on a sentence that has one of these words. It saves time."""
    alone: bool = False
    """Whether it counts only as a label does."""
    above_price: bool = False
    """Whether it counts only if its amount is higher than the price to pay."""
    with_others: bool = False
    """Whether it counts only in a text that loses some other phrase too."""
    own_name: bool = False
    """Whether it counts only if it starts with the name that the hit's domain spells."""
    opening: bool = False
    """Whether an ad's label counts only at the start of a text."""


class Wordings(Table):
    """All the ways in which sites word one kind of steering."""

    labels: Names = ()
    """Each counts where its clause holds nothing else but filler."""
    phrases: Names = ()
    """Each counts among other words too."""
    patterns: dict[str, Wording] = Field(default_factory=dict)


class SteeringTable(Table):
    ads: Wordings = Wordings()
    ad_slots: Wordings = Wordings()
    fees: Wordings = Wordings()
    promotions: Wordings = Wordings()
    scarcity: Wordings = Wordings()
    badges: Wordings = Wordings()
    member_price: Wordings = Wordings()
    subscription: Wordings = Wordings()
    preselected_add_on: Wordings = Wordings()
    keep: Wordings = Wordings()
    terms: dict[Annotated[str, StringConstraints(pattern="^[a-z_]+$")], LowerCasePattern] = Field(default_factory=dict)
    """Parts that patterns share, written there as `{name}`."""
    filler: Phrases = ()
    """Words that state no fact about an item."""
    joins: Phrases = ()
    """Words that tie a phrase to the rest of its sentence, and go with it."""
    works: Phrases = ()
    """Words that show an item to be a book or the like, whose title may be anything."""
    praise: Phrases = ()
    """Labels that reviewers write too. They stay in a whole page, and in a text that has one of `review_marks`."""
    review_marks: Phrases = ()


@dataclass(frozen=True, eq=False)
class Rule:
    """A label, phrase or pattern of the rules, ready to match."""

    kind: Kind
    source: str
    cite: str
    when: frozenset[str]
    """A sentence must have one of these words, unless one is empty."""
    alone: bool = False
    above_price: bool = False
    with_others: bool = False
    own_name: bool = False
    opening: bool = False

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self._whole_source)

    @cached_property
    def required(self) -> list[list[RequiredLiterals]]:
        """For each of the pattern's alternatives, what a text needs for this rule to match."""
        words = frozenset(f" {word} " if word.isascii() else word for word in self.when)
        return [[words, *required] for required in required_literals(self.source)]

    def spans_in(self, text: str) -> Iterator[tuple[int, int]]:
        """The spans of the pattern's matches, but for empty ones."""
        if not self._scanner:
            yield from (found.span() for found in self.pattern.finditer(text) if found[0])
            return
        end = 0
        while found := self._scanner.search(text, end):
            yield found.start(), (end := found.end("_end"))

    def is_called_for(self, folded: str) -> bool:
        """Whether a folded text has one of the `when` words."""
        return any(word in folded and _as_word(word).search(folded) for word in self.when)

    @cached_property
    def _scanner(self) -> re.Pattern[str] | None:
        """The pattern in a quicker form, which skips to a character that can start a match and tries it only there."""
        first = first_characters(self.source)
        try:
            return re.compile(f"{first}(?<=(?={self._whole_source}(?P<_end>))(?s:.))") if first else None
        except re.error:  # within a look-behind, a pattern may not refer to its own groups
            return None

    @property
    def _whole_source(self) -> str:
        start, end = (r"(?<![\d.,])", "") if _UNSPACED.search(self.source) else (_START, _END)
        return f"{start}(?:{self.source}){end}"


RuleIndex = PatternPrefilter[Rule]


class SteeringRules:
    """The steering rules of all files. A later file's pattern or term replaces one of its name. Raises InputError."""

    def __init__(self, tables: Mapping[str, SteeringTable]) -> None:
        self.filler, self.joins, self.works = (
            frozenset(word for table in tables.values() for text in getattr(table, key) for word in words_in(text))
            for key in ("filler", "joins", "works")
        )
        self.praise, self.review_marks = (
            frozenset(folded(text) for table in tables.values() for text in getattr(table, key))
            for key in ("praise", "review_marks")
        )
        self._terms = {"amount": f"{AMOUNT}++"} | {k: v for table in tables.values() for k, v in table.terms.items()}
        self._rules = {kind: list(self._read(kind, tables)) for kind in get_args(Kind)}
        self._indexes: dict[tuple[Kind, ...], RuleIndex] = {}

    def of_kind(self, kind: Kind) -> list[Rule]:
        return self._rules[kind]

    def index(self, *kinds: Kind) -> RuleIndex:
        if kinds not in self._indexes:
            self._indexes[kinds] = PatternPrefilter(
                (rule, rule.required) for kind in kinds for rule in self.of_kind(kind)
            )
        return self._indexes[kinds]

    def compile(self) -> None:
        """Compiles every rule now, to show any mistake. Otherwise each waits until it is needed, for a quick start."""
        for rule in chain.from_iterable(self._rules.values()):
            try:
                _ = rule.pattern
            except (re.error, OverflowError) as error:
                raise InputError(f"{rule.cite}: cannot be used with its terms filled in: {error}") from None

    def _read(self, kind: Kind, tables: Mapping[str, SteeringTable]) -> Iterator[Rule]:
        patterns: dict[str, tuple[str, Wording]] = {}
        for label, table in tables.items():
            wordings, cite = getattr(table, kind), f"{label}: steering.{kind}"
            patterns |= {name: (f"{cite}.patterns.{name}", each) for name, each in wordings.patterns.items()}
            for key in "phrases", "labels":
                for phrase in getattr(wordings, key):
                    parts = re.split(r"[\s-]+", folded(phrase))
                    when = frozenset({_rarest(phrase), _rarest("".join(parts))})
                    yield Rule(kind, "[ -]?".join(map(re.escape, parts)), f"{cite}.{key}", when, alone=key == "labels")
        for cite, each in patterns.values():
            switches = each.model_dump(exclude={"pattern", "when"})
            yield Rule(
                kind, self._filled(each.pattern, cite), cite, frozenset(map(_rarest, each.when or [""])), **switches
            )

    def _filled(self, pattern: str, cite: str, depth: int = 0) -> str:
        def term(found: re.Match[str]) -> str:
            if found[1] not in self._terms:
                raise InputError(f"{cite}: {unknown('term', found[1], self._terms)}")
            if depth == 4:
                raise InputError(f"{cite}: the term {found[1]!r} is nested too deeply, or holds itself")
            return f"(?:{self._filled(self._terms[found[1]], cite, depth + 1)})"

        # The text that a pattern sees has plain spaces and apostrophes, so pasted ones would never match.
        return _TERM.sub(term, _PASTED.sub(lambda found: folded(found[0]), pattern))


def folded(text: str) -> str:
    """The text in lower case, with plain spaces and apostrophes. Every character keeps its place."""
    if not text.isascii():
        for ornate, plain in _PLAIN:
            if ornate in text:
                text = text.replace(ornate, plain)
    return text.lower()


def words_in(text: str) -> list[str]:
    return WORD.findall(folded(text))


@lru_cache(maxsize=4096)
def _as_word(word: str) -> re.Pattern[str]:
    is_whole = word not in ("", "%", AMOUNT) and not _JOINS_ON.match(word)
    return re.compile(rf"{word}(?<![^\W\d_]{word})(?![^\W\d_])" if is_whole else word)


def _rarest(phrase: str) -> str:
    return max(words_in(phrase), key=len, default="")
