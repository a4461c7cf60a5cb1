"""Finds the amounts that a page shows, and scores each for how likely it is to be the page's own price."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from debiasproxy.prices.amounts import Amount, first_number, iter_amounts
from debiasproxy.prices.cues import NOT_A_PRICE
from debiasproxy.prices.pages.element_roles import ElementRole, ElementRoles
from debiasproxy.prices.pages.layout import Box, Layout
from debiasproxy.prices.phrases import fold
from debiasproxy.rules.price_hints import Cue
from debiasproxy.text.html_page import HtmlPage, short_text

_NOT_THE_PRICE = NOT_A_PRICE | {"added"}
_MAX_AMOUNTS = 300
_READ_BEFORE_HEADING = 4000
_CARD_LENGTH = 700
_PRICE_BLOCK_LENGTH = 120
_PROSE_LENGTH = 100


@dataclass(frozen=True, slots=True)
class VisibleAmount:
    """An amount that a visitor sees, with its score and the evidence for it."""

    amount: Amount
    cues: frozenset[Cue]
    role: int
    """The roles of the elements that it is in."""
    score: float
    in_card: bool
    """Whether it is in one of a run of tiles, each for another item."""
    beside: int
    """How much other text is on its line."""

    @property
    def is_former(self) -> bool:
        return "former" in self.cues or bool(self.role & (ElementRole.STRUCK | ElementRole.FORMER))

    @property
    def is_regular(self) -> bool:
        return "regular" in self.cues or bool(self.role & ElementRole.REGULAR)

    @property
    def is_set_as_price(self) -> bool:
        """Whether it has a price's class, label or line of its own, unlike a figure in a sentence."""
        return (
            bool(self.role & ElementRole.PRICE or self.cues & {"current", "regular", "night", "stay"})
            or self.beside < 10
        )

    @property
    def may_be_price(self) -> bool:
        is_other = (
            self.in_card
            or self.role & (ElementRole.OTHER_AMOUNT | ElementRole.OTHER_REGION)
            or self.cues & _NOT_THE_PRICE
        )
        return self.amount.value > 0 and not is_other and not self.is_former


class VisiblePage:
    """What a visitor sees of a page: its scored amounts, and whether it has a buy button or a listing's controls."""

    def __init__(self, page: HtmlPage, roles: ElementRoles) -> None:
        self._page = page
        self._layout = layout = Layout(page.tree.body or page.tree.create_node("body"), roles, page)
        self._heading = layout.heading
        amounts = self._amounts()
        chains = [list(self._chain(amount)) for amount in amounts]
        self._values: dict[Box, set[object]] = defaultdict(set)
        for amount, chain in zip(amounts, chains, strict=True):
            for box in chain:
                self._values[box].add(amount.value)
        cards = self._cards()
        self.shown = []
        for amount, chain, cues in zip(amounts, chains, roles.cues.read(layout.text, amounts), strict=True):
            role = self._role(chain)
            beside = self._beside(amount)
            score = self._score(amount, cues, role, beside)
            self.shown.append(VisibleAmount(amount, cues, role, score, not cards.isdisjoint(chain), beside))
        self.heading_end = start = self._heading.end if self._heading else 0
        below_heading = fold(layout.text[start : start + 1200])
        self.can_buy = any(-1500 < position - start < 5000 for position in layout.buy_positions)
        self.says_unavailable = bool(roles.unavailable.search(below_heading))
        self.has_listing_controls = bool(roles.listing.search(below_heading))

    def _amounts(self) -> list[Amount]:
        layout = self._layout
        earliest = self._heading.start - _READ_BEFORE_HEADING if self._heading else 0
        skipped = layout.text.rfind("\n", 0, max(earliest, 0)) + 1
        amounts = list(islice(iter_amounts(" " * skipped + layout.text[skipped:]), _MAX_AMOUNTS))
        # Some shops draw the currency mark with an image or a style sheet.
        for box in [box for box in layout.price_boxes if box.start >= skipped and 0 < box.end - box.start < 20][:50]:
            text = layout.text[box.start : box.end]
            if not (bare := first_number(text)) or text[: bare.start].strip() or text[bare.end :].strip(" ,.-–"):
                continue
            start, end = box.start + bare.start, box.start + bare.end
            if not any(amount.start < end and start < amount.end for amount in amounts):
                amounts.append(Amount(bare.value, None, start, end, bare.high))
        return sorted(amounts, key=lambda amount: amount.start)

    def _chain(self, amount: Amount) -> Iterator[Box]:
        """The elements around an amount's first digit, from the inside out, short of those around the heading."""
        digit = next(at for at in range(amount.start, amount.end) if self._layout.text[at].isdecimal())
        box: Box | None = self._layout.box_at(digit)
        while box and box.parent and box.node.mem_id not in self._page.around_heading:
            yield box
            box = box.parent

    def _role(self, chain: list[Box]) -> int:
        """The roles that an amount takes from the elements around it.

        A class such as `price--compare` on a block of several amounts says nothing of any one of them.
        """
        role = 0
        for box in chain:
            if box.node.tag == "label" and box.node.css_first("input[type=checkbox]"):
                role |= ElementRole.OTHER_AMOUNT  # something to tick as well: gift wrap, a spare filter
            role |= box.role & (ElementRole.STRUCK | ElementRole.OTHER_REGION | ElementRole.SELECTED)
            if box.end - box.start <= _PRICE_BLOCK_LENGTH:
                role |= box.role & ElementRole.PRICE
                if len(self._values[box]) == 1:
                    role |= box.role
        return role

    def _cards(self) -> set[Box]:
        """The elements that are tiles for other items."""
        runs: dict[tuple[object, ...], list[Box]] = defaultdict(list)
        cards = set()
        for box in self._values:
            if box.end - box.start <= _CARD_LENGTH:
                classes = (box.node.attributes.get("class") or "").split(maxsplit=1)
                runs[box.parent, box.node.tag, *classes[:1]].append(box)
                if box.node.tag == "a" and self._target(box) and box.node.css_first("img"):
                    cards.add(box)
        for run in runs.values():
            if len(run) > 1:
                is_linked = len({self._target(box) for box in run} - {""}) >= max(2, len(run) // 2)
                is_pictured = all(box.node.css_first("img") for box in run[:3])
                cards.update(run if is_linked + is_pictured + (len(run) > 3) >= 2 else ())
        return cards

    def _target(self, box: Box) -> str:
        """The first link in an element that could be to another item: a picture, a name or an overlay."""
        for node in islice(box.node.traverse(), 60):
            address = (node.attributes.get("href") or "")[:500] if node.tag == "a" else ""
            if self._page.leads_away(address) and (
                len(short_text(node)) > 8 or node.css_first("img") or not node.child
            ):
                return address
        return ""

    def _beside(self, amount: Amount) -> int:
        text = self._layout.text
        line_start, line_end = text.rfind("\n", 0, amount.start) + 1, text.find("\n", amount.end)
        return (line_end if line_end >= 0 else len(text)) - line_start - (amount.end - amount.start)

    def _score(self, amount: Amount, cues: frozenset[Cue], role: int, beside: int) -> float:
        heading = self._heading
        score = 3.0 * bool(role & ElementRole.SELECTED) + 2.0 * bool(role & ElementRole.PRICE)
        score += 1.0 * bool(role & ElementRole.CURRENT or cues & {"current", "night"})
        score -= 1.5 * ("without_tax" in cues) + 1.5 * (amount.mark is None)
        if heading:
            distance = (
                amount.start - heading.end if amount.start >= heading.start else 100 + 2 * (heading.start - amount.end)
            )
            score += 3.0 - 0.8 * math.log2(1 + max(distance, 0) / 150)
        if any(-100 < position - amount.end < 500 for position in self._layout.buy_positions):
            score += 1.0
        if beside < 25:
            score += 0.5
        elif beside > _PROSE_LENGTH and not role & ElementRole.PRICE:
            score -= 2.0
        return score
