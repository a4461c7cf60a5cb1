"""Decides how far the words around each amount of a text are understood to make it the item's price.

One unknown word in an amount's clause is enough to rule it out. An unlisted word or language therefore costs a price,
and gives no wrong one.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import lru_cache

from debiasproxy.model.price import Subject
from debiasproxy.model.sites import host_of, site_of
from debiasproxy.prices.amounts import Amount, find_amounts
from debiasproxy.prices.cues import CONDITIONAL, NOT_A_PRICE, cue_reader
from debiasproxy.prices.phrases import fold, phrase_pattern
from debiasproxy.rules import RuleBook
from debiasproxy.rules.price_hints import Cue

_REACH = 200
_OF_A_PRICE: tuple[Cue, ...] = (
    "current",
    "regular",
    "from",
    "night",
    "stay",
    "without_tax",
    "all_in",
    "base",
    "framed",
)
_TERMS: frozenset[Cue] = frozenset({"from", "night", "stay"})
_CLAUSE_END = re.compile(r"([\n|]|[•·;!?。…؛]|\.(?<!in[ck]l.)(?= [^a-zà-ÿа-я]| $))")
_NEXT_AMOUNT = re.compile(r"[,،(（]| or ")
_PAUSE = re.compile(r" ?(?:$|\.(?!\d)|[;!?。…؛)]|(?P<soft>[\n|•·,،，]|[-–—] )\s*+)")
_FILLER = re.compile(r"[ :：*_(（）~'\"†®™]*+")
_LOOSE_CENTS = re.compile(r",\n\n|,? \d\d\b(?! ?%| [a-z])|[\s.]{1,3}\d\d(?: ?$|\n|\.)")
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\d+(?:[.,]\d+)?|[^\W\d_]+|[\]×=]|/(?!\w)|(?<![^\W\d])/")
_TITLE_PART = re.compile(r"\s[-–—]\s|[|｜>]|(?<=\.com):")
_EXTRAS = re.compile(r"[,(]| (?:with|for|mit|für|avec|pour|con|para) ")
_ROOM_AND_DETAILS = re.compile(
    r"(?P<room>[^,]+?)(?: (?:with|overlooking|facing|mit|avec|con|com) [^,:]+?|,[^:]+?(?=,))?"
    r"(?P<end>[,:–—] ?(?:from )?| - | (?:from|for|costs?|is|ab|dès|desde) )"
)
_RUN_IN = re.compile(r"(?<=[a-z\d)])\Z")
"""Words that touch an amount come from another element of the page, and so count as the line above it."""


class Standing(IntEnum):
    """What speaks for an amount being the item's price, from the least to the most."""

    OTHER = auto()
    """It is known to be something else, such as a fee or a former price."""
    UNKNOWN = auto()
    """The words before it are not understood."""
    QUALIFIED = auto()
    """It opens like a price, but what follows it is not understood."""
    OWN_LINE = auto()
    """It has a line or a cell to itself, below one that is not understood."""
    ALONE = auto()
    """Its sentence says nothing else."""
    NAMED = auto()
    """The item's name leads up to it."""
    LABELLED = auto()


@dataclass(slots=True)
class Statement:
    amount: Amount
    cues: frozenset[Cue]
    standing: Standing = Standing.OTHER
    per: str = ""
    """The unit, if the amount is a rate."""


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


class Vocabulary:
    """The rules' phrases, sorted by what they do in a statement of a price."""

    def __init__(self, rules: RuleBook) -> None:
        hints = rules.prices

        def phrases(cues: Iterable[Cue], *sides: str) -> list[str]:
            known = (hints.cues[cue] for cue in cues if cue in hints.cues)
            return [fold(phrase) for words in known for side in sides for phrase in getattr(words, side)]

        self.cues = {cue: set(phrases([cue], "before", "after", "around")) for cue in _OF_A_PRICE}
        self.labels = {*phrases(["current", "regular"], "before"), *map(fold, hints.wording.labels)}
        self.rooms = set(map(fold, hints.wording.rooms))
        self.labels |= self.rooms
        self.each = set(map(fold, hints.wording.each))
        self.asides = {*map(fold, hints.wording.asides), *phrases(["plus_fees"], "after")}
        self.asides.update(phrases(["former", "added", "included"], "before"))
        plain = {*map(fold, hints.wording.plain), *self.labels, *self.each}.union(*self.cues.values())
        self.known, self.known_after = _with_any_number(plain), _with_any_number(plain | self.asides)
        self.former = phrase_pattern(phrases(["former"], "before"))
        self.per = phrase_pattern(word for word in hints.wording.per if word == "/" or len(word) > 2)
        self.other_subject = phrase_pattern(
            phrases(["shipping", "saving", "instalment", "extra", "charge"], "before", "earlier", "named")
        )
        self.waiver = phrase_pattern(phrases(["perk", "included"], "around"))


vocabulary = lru_cache(maxsize=8)(Vocabulary)


def _with_any_number(phrases: Iterable[str]) -> re.Pattern[str]:
    return re.compile(phrase_pattern(phrases).pattern.replace("0", r"\d++(?:[.,]\d++)?"))


class StatementReader:
    """Reads the statements in the texts of one hit."""

    def __init__(self, subject: Subject, rules: RuleBook) -> None:
        self._subject, self._cues, self._words = subject, cue_reader(rules), vocabulary(rules)
        title = fold(subject.title[:500])
        self.title = words_of(title)
        parts = (self._words.known.sub(" ", part) for part in _TITLE_PART.split(title) if not part.endswith(".com"))
        self.name = next(filter(None, map(_WORD.findall, parts)), [])
        """The words of the title that name the item, without its category or its shop."""
        self._noun = self._unknown_words(_EXTRAS.split(title)[0]).intersection(self.name) or set(self.name)
        self._sold = self._cues.mentions(title) & {"subscription"}
        self._shop = {site_of(host_of(subject.url)).label}

    def read(self, text: str) -> list[Statement]:
        amounts = find_amounts(text)
        statements = list(map(Statement, amounts, self._cues.read(text, amounts)))
        is_about_item, leading = True, ""
        for index, each in enumerate(statements):
            start = max(amounts[index - 1].end if index else 0, each.amount.start - _REACH)
            *earlier, clause = _CLAUSE_END.split(_RUN_IN.sub("\n", text[start : each.amount.start]))
            if index and not earlier and start == amounts[index - 1].end:
                # "Teapot: was $18, now $12": a clause keeps its subject from one amount to the next.
                is_about_item = is_about_item and self._keeps_subject(statements[index - 1], leading)
                clause = _NEXT_AMOUNT.split(clause)[-1]
            else:
                is_about_item = True
            leading, is_new_field = self._own_field(clause)
            each.cues -= self._sold
            if not each.cues & (NOT_A_PRICE - {"unit_price"}) and each.amount.value:
                self._weigh(each, leading, earlier, _trailing(text, each, statements[index + 1 : index + 2]))
                if not (is_about_item or is_new_field):
                    each.standing = min(each.standing, Standing.UNKNOWN)
                elif index and earlier and not _WORD.search(text[start : each.amount.start]):
                    above = statements[index - 1].standing  # in a column of amounts, all are under the same words
                    each.standing = each.standing if above is Standing.OTHER else min(each.standing, above)
        _prefer_base_price(statements)
        for each in statements if self._subject.is_lodging else ():
            if each.standing < Standing.LABELLED and not each.cues & _TERMS:  # a room's rate says what it is
                each.standing = min(each.standing, Standing.UNKNOWN)
        return statements

    def _keeps_subject(self, statement: Statement, leading: str) -> bool:
        """Whether a clause is still about the item after a statement and the words that lead up to it."""
        return bool(statement.cues & (CONDITIONAL | {"instalment", "saving"})) or self._is_name_or_nothing(
            self._unknown_words(self._words.former.sub(" ", fold(leading)))
        )

    def _own_field(self, leading: str) -> tuple[str, bool]:
        """Cuts off what stands before a label such as "Price:" where a line break was lost, as its capital shows."""
        field = re.search(r"(?:^|(?<!\S)[^\sA-ZÀ-ÞА-Я]\S*) ([A-ZА-Я][^\W\d]+(?: \w+)?) ?: ?$", leading)
        return (field[1], True) if field and field[1].lower() in self._words.labels else (leading, False)

    def _weigh(self, statement: Statement, leading: str, earlier: list[str], trailing: str) -> None:
        """Sets a statement's standing, unit and terms. `earlier` has the clauses before its own, and their ends."""
        if self._subject.is_lodging and "night" in statement.cues:
            leading = self._without_room_details(leading)
        above = [fold(part) for part in earlier[::2] if any(map(str.isalpha, part))][-1:]
        is_below = bool(above) and earlier[-1] in "\n|"
        label = above[0].strip(" *#") if is_below else ""
        is_field = label.endswith((":", "：")) and not words_of(leading)
        if is_field or (label and self._is_name_or_nothing(self._unknown_words(label))):
            leading, is_below, above = f"{label} {leading}", False, []
        leading = fold(leading)
        if unit := self._cues.units.pattern.search(leading):
            statement.per, leading = self._cues.units.name(unit), leading.replace(unit[0], " ")
        phrases, unknown = self._words.known.findall(leading), self._unknown_words(leading)
        if not self._is_name_or_nothing(unknown):
            statement.standing = Standing.UNKNOWN
        elif self._words.labels.intersection(phrases):
            statement.standing = Standing.LABELLED
        elif unknown:
            statement.standing = Standing.NAMED
        elif above and (is_below or self._subject.is_lodging) and self._is_other_subject(above[0]):
            return
        else:  # in "Accessories. From $5", the sentence before is a heading
            is_headed = "from" in statement.cues and any(len(clause.split()) == 1 for clause in above)
            statement.standing = (
                Standing.OWN_LINE if is_headed or (is_below and label[-1:] not in ".!") else Standing.ALONE
            )
        if not self._read_on(statement, trailing, phrases):
            statement.standing = min(statement.standing, Standing.QUALIFIED)
        statement.cues |= {cue for cue in _TERMS if self._words.cues[cue].intersection(phrases)}
        if "unit_price" in statement.cues and not statement.per:
            statement.standing = Standing.OTHER
        # In a shop, a total is the basket's, "Rate" is an instalment and "Standard" a delivery.
        is_total = "stay" in statement.cues and statement.standing < Standing.LABELLED
        is_for_room = is_total or not self._words.rooms.isdisjoint(phrases)
        if is_for_room and not (self._subject.is_lodging or "night" in statement.cues):
            statement.standing = min(statement.standing, Standing.UNKNOWN)

    def _without_room_details(self, leading: str) -> str:
        """Shortens "cosy double room with a river view," to "double room,". No list could hold all that rooms have."""
        text = fold(leading).strip(" *-") + " "
        found = _ROOM_AND_DETAILS.fullmatch(text) if self._unknown_words(text) else None
        if not found or self._words.other_subject.search(text) or self._cues.units.pattern.search(text):
            return leading
        words = found["room"].split()
        known = [word for word in words if word in self._words.rooms]
        # "Cosy double room" is a room, and "meeting room" or "upgrade to a double room" may be anything.
        is_described = len(words) == 3 and len(known) == 2 and words[-1] in known
        is_room = is_described or (known and not self._unknown_words(found["room"]))
        return " ".join(known) + found["end"] if is_room else leading

    def _read_on(self, statement: Statement, trailing: str, phrases: list[str]) -> bool:
        """Whether all is understood from an amount to the end of its clause. Adds what it reads to `phrases`."""
        amount, text, position = statement.amount, fold(trailing), 0
        if amount.value.as_tuple().exponent == 0 and _LOOSE_CENTS.match(trailing):
            return False
        if re.match(r"[A-Z][a-z]", trailing):
            text = "\n" + text  # run in from the next element
        if re.match(r"[+~](?:\s*$|\n|\.)", text):
            statement.cues |= {"from"}
            return True
        while True:
            position = _FILLER.match(text, position).end()  # type: ignore[union-attr]  # it matches anywhere
            if unit := self._cues.units.pattern.match(text, position):
                statement.per, position = self._cues.units.name(unit), unit.end()
            elif phrase := self._words.known_after.match(text, position):
                if phrase[0] in self._words.asides:
                    return True
                if self._subject.is_lodging and phrase[0] in self._words.each:
                    return False
                phrases.append(phrase[0])
                position = phrase.end()
            elif pause := _PAUSE.match(text, position):
                if not (pause["soft"] and self._words.per.match(text, pause.end())):
                    return True
                position = pause.end()
            else:
                break
        if self._is_name_or_nothing(self._unknown_words(_CLAUSE_END.split(text[position:])[0])):
            return not self._words.per.match(text, position) and not re.match("[%+]", text[position:])
        # A capital starts a new sentence after a mark that ends in a dot, or a new field after a labelled price.
        if (amount.mark or "").endswith(".") and re.match(" [A-ZÀ-ÞА-Я]", trailing):
            return True
        starts_anew = statement.standing is Standing.LABELLED and re.match(
            r" ?[A-ZÀ-ÞА-Я][^\W\d]+(?::|(?: \S+){4})", trailing
        )
        return bool(starts_anew) and position <= 1 and not self._words.per.match(text, position)

    def _unknown_words(self, folded: str) -> set[str]:
        return words_of(self._words.known.sub(" ", folded))

    def _is_name_or_nothing(self, words: set[str]) -> bool:
        words = words - self._shop
        return not words or (words <= self.title and any(word.isalpha() for word in words & self._noun))

    def _is_other_subject(self, clause: str) -> bool:
        rest = self._words.known.sub(" ", clause)
        is_complete = re.fullmatch(r"\w+ \d+", clause) or self._words.waiver.search(rest)  # "Save 70", "Free parking"
        return len(clause) < 60 and not is_complete and bool(self._words.other_subject.search(rest))


def _trailing(text: str, statement: Statement, following: list[Statement]) -> str:
    """The words after an amount, up to the next one or to the bracket that holds a fee or a former price."""
    start = statement.amount.end
    words = text[start : min(following[0].amount.start if following else len(text), start + _REACH)]
    return re.sub(r"\([^()]*$", "", words) if following and following[0].cues & NOT_A_PRICE else words


def _prefer_base_price(statements: list[Statement]) -> None:
    """Labels the price that anyone pays, beside one for members or with an add-on, and gives it that one's unit.

    "Otherwise" shows that the amount before it has a condition, even one whose wording no rule knows.
    """
    for index, base in enumerate(statements):
        for other in statements[max(index - 2, 0) : index] if base.standing is not Standing.OTHER else ():
            is_said = bool(base.cues & {"base", "regular"})
            is_conditional = other.cues & CONDITIONAL or (
                "base" in base.cues - other.cues and other.standing is not Standing.OTHER
            )
            is_comparable = other.amount.value / 2 < base.amount.value < other.amount.value * 2
            is_near = base.amount.start - other.amount.end <= _REACH
            if is_conditional and is_comparable and is_near and (is_said or base.standing >= Standing.ALONE):
                base.standing, other.standing = Standing.LABELLED, Standing.OTHER
                base.cues = base.cues - {"regular"} | (set() if base.cues & _TERMS else other.cues & {"night", "stay"})
