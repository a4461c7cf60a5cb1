"""Tells from an element's tag, classes and style what it is: a price, a former price, a buy button and so on."""

import re
from collections.abc import Mapping
from functools import lru_cache

from debiasproxy.prices.cues import cue_reader
from debiasproxy.prices.phrases import fold, phrase_pattern
from debiasproxy.rules import RuleBook


class ElementRole:
    """What an element can be, as bit flags.

    They are plain integers because every element of a page is tested, and `enum.Flag` is slow.
    """

    PRICE = 1
    CURRENT = 2
    REGULAR = 4
    FORMER = 8
    OTHER_AMOUNT = 16
    OTHER_REGION = 32
    STRUCK = 64
    HIDDEN = 128
    CENTS = 256
    BUY = 512
    SELECTED = 1024


_BY_TAG = {
    "del": ElementRole.STRUCK,
    "s": ElementRole.STRUCK,
    "strike": ElementRole.STRUCK,
    "sup": ElementRole.CENTS,
    "ins": ElementRole.CURRENT,
    "nav": ElementRole.OTHER_REGION,
    "footer": ElementRole.OTHER_REGION,
}
_NAMING = ("class", "id", "itemprop", "data-testid", "data-test", "data-test-id", "data-price-type", "data-qa")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_HIDING_CLASSES = frozenset({"hidden", "hide", "d-none", "is-hidden", "aok-hidden", "a-hidden", "ng-hide"})
# `hidden md:block` hides an element from phones alone.
_SHOWN_WHEN_WIDE = re.compile(r"(?:sm|md|lg|xl)[:-](?:block|flex|inline|grid|table)")
# `has-sidebar` and `price--no-compare` describe a state, and name nothing.
_STATE_WORDS = frozenset({"has", "with", "no", "not", "without", "show"})
_FIXED = {
    ElementRole.CENTS: ("cents", "cent", "fraction", "decimal", "decimals", "pence", "sup"),
    ElementRole.BUY: ("add to cart", "add to bag", "add to basket", "add cart", "buy button", "buy now"),
}


class ElementRoles:
    """The price rules, compiled for reading pages. `of` gives an element's roles."""

    def __init__(self, rules: RuleBook) -> None:
        hints, self.cues = rules.prices, cue_reader(rules)
        self.selector = ", ".join(hints.selectors)
        self.buy, self.unavailable, self.other_headings, self.listing = (
            phrase_pattern(map(fold, phrases))
            for phrases in (hints.buy, hints.unavailable, hints.other_headings, hints.listing)
        )
        self._by_word: dict[str, int] = {}
        configured = {getattr(ElementRole, name.upper()): phrases for name, phrases in hints.classes}
        for role, phrases in (configured | _FIXED).items():
            for phrase in phrases:
                word = re.sub(r"[\W_]", "", phrase.lower())
                self._by_word[word] = self._by_word.get(word, 0) | role
        self._of_name = lru_cache(maxsize=32768)(self._read_name)
        self._of_names = lru_cache(maxsize=16384)(self._read_names)

    def of(self, tag: str, attributes: Mapping[str, str | None]) -> int:
        role = _BY_TAG.get(tag, 0)
        for key, value in attributes.items():
            if key in _NAMING and value:
                role |= self._of_names(value[:300])
            elif key == "hidden":
                role |= ElementRole.HIDDEN
            elif key == "style" and value:
                style = value.replace(" ", "").lower()
                role |= ElementRole.HIDDEN * ("display:none" in style) | ElementRole.STRUCK * ("line-through" in style)
        return role

    def _read_names(self, names: str) -> int:
        role = 0
        for name in names.split():
            role |= self._of_name(name)
        return role & ~ElementRole.HIDDEN if role & ElementRole.HIDDEN and _SHOWN_WHEN_WIDE.search(names) else role

    def _read_name(self, name: str) -> int:
        if name in _HIDING_CLASSES:
            return ElementRole.HIDDEN
        if ":" in name or "[" in name:  # a conditional style, such as before:block
            return 0
        words = [word.lower() for word in _WORD.findall(name)]
        role = ElementRole.PRICE if "price" in name.lower() else 0
        for start, word in enumerate(words):
            if word in _STATE_WORDS:
                break
            for end in range(start + 1, min(start + 3, len(words)) + 1):
                role |= self._by_word.get("".join(words[start:end]), 0)
        return role
