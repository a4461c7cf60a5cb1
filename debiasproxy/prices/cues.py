"""Reads an amount's cues: what the words around it say that it is, such as a fee or a former price."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from debiasproxy.prices.amounts import Amount
from debiasproxy.prices.phrases import PhraseFinder, fold, phrase_pattern
from debiasproxy.rules import RuleBook
from debiasproxy.rules.price_hints import Cue, PriceHints

CONDITIONAL: frozenset[Cue] = frozenset({"member_price", "subscription", "preselected_add_on"})
NOT_A_PRICE = CONDITIONAL | {"shipping", "saving", "instalment", "former", "unit_price", "fee", "charge", "other"}

# Only these are set in small print below their amount. "Shipping" on the next line starts a new subject.
_RATES: frozenset[Cue] = frozenset({"night", "stay", "without_tax"})
_REACH = 60
_TERMS_REACH = 100
_BREAK = re.compile(r"[\n\t]")
_FILLER = re.compile(r"[ :：*()（）\[\]~≈]*+")
_CLAUSE_END = re.compile(r"[\n|•·;!?。]|\. ")
_SENTENCE_END = re.compile(r"[\n\t|•·;!?。؛]|\.(?= [^a-z\d]| ?$)|\s[-–—]\s")
_TURN = re.compile(r"[,،，(（]| / |(?<!\w)(?:or|otherwise|vs|but|oder|ou|o|أو)(?!\w)")
_NAME_WORD = re.compile(r"[ /-]?([^\W\d_]+|&)")
_VERBS = "of|is|are|add|adds|costs|come to|comes to|will be|total|totals|totalling|totaling|another|an extra|de|von|di"
_BEFORE_NAME = re.compile(rf"[ :：(（]*+(?:(?:{_VERBS[::-1]}) ){{0,2}}")  # it is matched backwards
_WAIVED = re.compile(r"\b(?:free|no|zero|gratis|gratuite?|kostenlos\w*|sin|sans|ohne)\b|مجان")
_OWN_CLAUSE = re.compile(
    r"[:：]| (?:not |is |are )?(?:incl|excl|extra|free|appl|may|calc|avail|with|(?:at|from|in|to|by)\b)"
)
_ENDS_NAME = frozenset({
    "plus", "before", "after", "excluding", "excl", "ex", "including", "incl", "includes", "inc", "inclusive", "free",
    "no", "zero", "without", "all", "each", "total", "or", "to", "of", "off", "is",
    "zzgl", "inkl", "hors", "sin", "sans",
})  # fmt: skip
_BY_JOINING: frozenset[Cue] = frozenset({"member_price", "subscription"})
_PLUS_SIGN = re.compile(r"(?<![\w+])\+ ?$")
_OF_CHARGES: frozenset[Cue] = frozenset({"added", "included", "optional", "once", "unsure"})
_DENIED = re.compile(r"\b(?:no|without(?: the| a)?) $")
_PURPOSE = re.compile(r" (?:for|when|to) (\w+(?: \w+)?)")
_WHAT_IT_BUYS = re.compile(r"\b(?:covers|covering|includes|which (?:covers|includes))\b")
_JOINED_ON = re.compile(r" ?(?:\+|plus|and|with|before|excl)")
_WORD = re.compile(r"[^\W\d_]{2,}")
_MINUS = re.compile(r"(?:^|[(:\n])-$|\s[-−]$|−$")


class _Phrases:
    def __init__(self, hints: PriceHints, side: str, backwards: bool = False) -> None:
        self.cues: dict[str, set[Cue]] = defaultdict(set)
        for cue, words in hints.cues.items():
            for phrase in getattr(words, side):
                self.cues[fold(phrase)[:: -1 if backwards else 1]].add(cue)

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return phrase_pattern(self.cues)

    @cached_property
    def finder(self) -> PhraseFinder:
        return PhraseFinder(self.cues)

    def at(self, text: str, position: int) -> re.Match[str] | None:
        filler = _FILLER.match(text, position)
        return self.pattern.match(text, filler.end() if filler else position)


class Units:
    """Reads the unit of a rate, as in "/sq. ft." or "за 100 г"."""

    def __init__(self, hints: PriceHints) -> None:
        self._names = {fold(way): name for name, ways in hints.units.items() for way in ways}
        per, bound, free = (
            phrase_pattern(phrases).pattern
            for phrases in (
                hints.wording.per,
                (way for way in self._names if way[0] != "="),
                (way[1:] for way in self._names if way[0] == "="),
            )
        )
        self.pattern = re.compile(rf"{per} ?(?P<count>\d{{1,4}})? ?(?P<bound>{bound})|(?P<free>{free})")

    def name(self, found: re.Match[str]) -> str:
        count = "" if found["count"] in (None, "1") else f"{found['count']} "
        return count + self._names[found["bound"] or f"={found['free']}"]


class CueReader:
    """Labels amounts with cues, by the phrases in the price rules."""

    def __init__(self, hints: PriceHints) -> None:
        self._before = _Phrases(hints, "before", backwards=True)
        self._after = _Phrases(hints, "after")
        self._earlier = _Phrases(hints, "earlier")
        self._around = _Phrases(hints, "around")
        self._named, self._named_before = _Phrases(hints, "named"), _Phrases(hints, "named", backwards=True)
        self._fee_words = {word for words in hints.fee_words for word in _WORD.findall(fold(words))}
        self.units = Units(hints)
        stay_labels = (phrase for phrase, cues in self._before.cues.items() if "stay" in cues and phrase[-1] == "0")
        self._some_nights = PhraseFinder(phrase[::-1] for phrase in stay_labels)
        self._conditions = PhraseFinder(phrase for phrase, cues in self._around.cues.items() if cues & CONDITIONAL)

    def read(self, text: str, amounts: Sequence[Amount]) -> list[frozenset[Cue]]:
        """The cues of each of a text's amounts, which must be in order. No phrase reaches past another amount."""
        cues: list[frozenset[Cue]] = []
        for index, amount in enumerate(amounts):
            start = max(amounts[index - 1].end if index else 0, amount.start - _REACH)
            following = amounts[index + 1].start if index + 1 < len(amounts) else len(text) + _REACH
            after = text[amount.end : min(following, amount.end + _REACH)]
            before = text[start : amount.start]
            found = self._leading(fold(before))
            if index and start == amounts[index - 1].end and ":" not in before:
                found -= cues[-1] & _RATES  # "£20 ex VAT £24"
            found.update(self._trailing(after, following <= amount.end + _REACH))
            is_next = bool(index) and amount.start - amounts[index - 1].end <= _TERMS_REACH
            found |= self._terms(*_own_words(text, amounts, index), found)
            if is_next and "preselected_add_on" in found and ("included" in found or before.strip(" a") == "with"):
                cues[-1] |= {"preselected_add_on"}  # "$35 with a $5 plan (preselected)"
            if is_next and "charge" in found and before.startswith(" ("):
                cues[-1] -= {"shipping", "fee", "charge"}  # "$24 (shipping and handling $5)"
            if not found & {"night", "stay"} and self._some_nights.is_in(f"{before} {after}"):
                found.add("stay")  # "3 nights, 2 adults" on the line above or below
            is_add_on = _PLUS_SIGN.search(before) and not found & {"fee", "charge"}
            if amount.is_rounded or is_add_on or ("extra" in found and found & {"night", "stay"}):
                found.add("other")
            if _MINUS.search(text[max(amount.start - 2, 0) : amount.start]):
                found.add("saving")
            cues.append(frozenset(found))
        return cues

    def mentions(self, text: str) -> set[Cue]:
        """The cues whose `around` phrases are in a text."""
        return {cue for phrase in self._around.finder.all_in(fold(text)) for cue in self._around.cues[phrase]}

    def mentions_a_condition(self, text: str) -> bool:
        return self._conditions.is_in(text) and not CONDITIONAL.isdisjoint(self.mentions(text))

    def _terms(self, leading: str, trailing: str, touching: set[Cue]) -> set[Cue]:
        """Conditions and charges, from the amount's own part of its sentence."""
        name = set() if touching & {"current", "former", "regular"} else self._name(leading, trailing)
        if name:  # a fee that "includes parking" is neither included nor a parking fee
            trailing = _WHAT_IT_BUYS.split(trailing)[0]
        cues, is_linked = self.mentions(leading) - {"link"}, False
        for phrase in self._around.finder.all_in(trailing):
            # "$25 for members" is a member's price, and "$25 Subscribe and save" is not.
            own = self._around.cues[phrase]
            cues |= own - {"link"} - (set() if is_linked or " " in phrase else _BY_JOINING)
            is_linked |= "link" in own
        if cues & {"base", "perk"}:
            cues -= _BY_JOINING
        if "base" in cues:
            cues.discard("preselected_add_on")
        if not name and "added" in touching and (noun := self._named.pattern.search(trailing)):
            name = self._named.cues[noun[0]]  # "plus $20 to cover local taxes"
        if not name and "fee" not in touching:
            return cues - _OF_CHARGES - (_RATES - touching)
        if name:
            cues |= name | ({"added"} if _PLUS_SIGN.search(leading) else set())
            cues.discard("all_in")
        rate = self._after.at(leading, 0) if "once" in cues else None
        if rate and _JOINED_ON.match(leading, rate.end()) and "night" not in self.mentions(trailing):
            cues.discard("night")  # in "$120 a night + $60 cleaning fee", it is the unit of the amount before
        if _DENIED.search(leading):
            cues.add("optional")
        elif self._may_be_for_some(leading, trailing, bool((cues | touching) & {"added", "included"})):
            cues.add("unsure")
        return cues

    def _may_be_for_some(self, leading: str, trailing: str, is_placed: bool) -> bool:
        """Whether an unknown word names the charge or its purpose. One placed on top or within may have any name."""
        clause = f"{leading} , {trailing}"
        purpose, noun = _PURPOSE.search(trailing), self._named.pattern.search(clause)
        words = purpose[1] if purpose else ""
        if noun and not is_placed:
            words += " " + clause[: noun.start()].rstrip().rpartition(" ")[2]
        return not self._fee_words.issuperset(_WORD.findall(self._named.pattern.sub(" ", words)))

    def _name(self, leading: str, trailing: str) -> set[Cue]:
        backwards = leading[::-1]
        gap = _BEFORE_NAME.match(backwards)
        label = self._named_before.pattern.match(backwards, gap.end() if gap else 0)
        # "Free shipping $24" and "with taxes: $30" give the item's price.
        if label and not self.mentions(leading[-label.end() - 20 :]) & {"all_in"} and not _WAIVED.search(leading):
            return self._named_before.cues[label[0]]
        rate = self._after.at(trailing, 0)
        position = first = rate.end() if rate and self._after.cues[rate[0]] & _RATES else 0
        for _ in range(4):
            if not (word := _NAME_WORD.match(trailing, position)):
                break
            if noun := self._named.pattern.match(trailing, word.start(1)):
                # "$24 shipping included" and "$24 Shipping: free" give the item's price too.
                is_own_clause = _OWN_CLAUSE.match(trailing, noun.end()) and not _PLUS_SIGN.search(leading)
                return set() if is_own_clause and word.start() == first else self._named.cues[noun[0]]
            if word[1] in _ENDS_NAME or "link" in self._around.cues.get(word[1], ()):
                break
            position = word.end()
        return set()

    def _leading(self, text: str) -> set[Cue]:
        own_line = text.rpartition("\n")[2]
        if not own_line.strip() and (lines := text.strip().splitlines()):
            # The line above is a label only if it ends in a colon or holds nothing else.
            label = self._before.at(lines[-1][::-1], 0)
            is_label = label and (lines[-1][-1] in ":：" or label.end() == len(lines[-1]))
            return set(self._before.cues[label[0]]) if label and is_label else set()
        if own_line.rstrip().endswith(")"):  # "$30 (reg) $20": the aside is about the amount before it
            return set()
        label = self._before.at(own_line[::-1], 0)
        cues = set(self._before.cues[label[0]]) if label else set()
        if "current" not in cues:
            for phrase in self._earlier.finder.all_in(_CLAUSE_END.split(own_line)[-1]):
                cues |= self._earlier.cues[phrase]
        return cues

    def _trailing(self, text: str, ends_at_amount: bool) -> Iterator[Cue]:
        own_line, *below = _BREAK.split(text, maxsplit=2)
        if below and not own_line.strip():
            yield from _RATES.intersection(self._trailing(below[0], False))
        text, ends_at_amount, position = fold(own_line), ends_at_amount and not below, 0
        if self.units.pattern.match(text.lstrip(" (")):
            yield "unit_price"
        while found := self._after.at(text, position):
            position = found.end()
            rest = text[position:].strip(" ")
            labels_next = ends_at_amount and not rest and found[0][::-1] in self._before.cues
            if (labels_next and not self._after.cues[found[0]] & _RATES) or rest.startswith(
                (":", "：")
            ):  # "$25 Shipping: $5"
                return
            yield from self._after.cues[found[0]]


def _own_words(text: str, amounts: Sequence[Amount], index: int) -> tuple[str, str]:
    """The folded words before an amount and after it that are about it, and not about a neighbour."""
    start, end = amounts[index].start, amounts[index].end
    if index and start - amounts[index - 1].end <= _TERMS_REACH:
        leading = _parted(text[amounts[index - 1].end : start])[1]
    else:
        leading = fold(_SENTENCE_END.split(text[max(start - _REACH, 0) : start])[-1])
    if index + 1 < len(amounts) and amounts[index + 1].start - end <= _TERMS_REACH:
        return leading, _parted(text[end : amounts[index + 1].start])[0]
    return leading, fold(_SENTENCE_END.split(text[end : end + _TERMS_REACH])[0])


def _parted(between: str) -> tuple[str, str]:
    """Splits the words between two amounts into those about the first and those about the second."""
    first, *others = _SENTENCE_END.split(between)
    if others:
        return fold(first), fold(others[-1])
    between = fold(between)
    turns = list(_TURN.finditer(between))
    turn = next((each for each in turns if each[0].isalpha()), turns[-1] if turns else None)
    return (between[: turn.start()], between[turn.start() :]) if turn else ("", between)


@lru_cache(maxsize=8)
def cue_reader(rules: RuleBook) -> CueReader:
    return CueReader(rules.prices)
