"""Lays out the text that a visitor sees, and keeps the element that each piece is in."""

import re
from bisect import bisect_right
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from debiasproxy.prices.numerals import plain_digits
from debiasproxy.prices.pages.element_roles import ElementRole, ElementRoles
from debiasproxy.prices.phrases import fold
from debiasproxy.text.html_page import HtmlPage

_READ_PAST_HEADING = 5000
_MENU_LENGTH = 300
_MAX_CHARACTERS = 200_000
_MAX_PIECE = 2000
_MAX_DEPTH = 200
_UNREAD = frozenset({"svg", "select", "template", "head", "dialog", "picture", "img", "meta", "link", "-comment"})
_INLINE = frozenset({"span", "a", "b", "i", "u", "s", "em", "strong", "small", "big", "sup", "sub", "del", "ins",
                     "strike", "font", "bdi", "bdo", "abbr", "label", "mark", "data", "td", "th"})  # fmt: skip
_HEADINGS = frozenset({"h2", "h3", "h4", "h5"})
_CENTS = re.compile(r"\d\d(?![\d%]|[.,]\d)(?: ?\D{1,4})?")
_EURO_CENTS = re.compile(r"€\d\d")
_WHOLE = re.compile(r"(?<![\d.,])(?:\d{1,3}(?:[., \u00a0\u202f]\d{3})+|\d+)( ?€)?$")


@dataclass(slots=True, eq=False)
class Box:
    """An element, which holds `Layout.text[start:end]`."""

    node: LexborNode
    parent: "Box | None"
    role: int
    start: int
    end: int = 0


class Layout:
    """A page's visible text, with one line for each block. Hidden parts, menus and other products are left out."""

    def __init__(self, root: LexborNode, roles: ElementRoles, page: HtmlPage | None = None) -> None:
        self.heading: Box | None = None
        self.price_boxes: list[Box] = []
        self.buy_positions: list[int] = []
        self._roles = roles
        self._own = page.around_heading if page else frozenset()
        self._heading_id = page.heading.mem_id if page and page.heading else None
        self._selected = {node.mem_id for node in page.tree.css(roles.selector)} if page and roles.selector else set()
        self._pieces: list[str] = []
        self._starts: list[int] = []
        self._boxes: list[Box] = []
        self._length, self._limit, self._gap = 0, _MAX_CHARACTERS, ""
        top = Box(root, None, 0 if page else ElementRole.PRICE, 0)
        self._read(top, 0, 0 if page else 2)
        top.end = self._length
        self.text = "".join(self._pieces)

    def box_at(self, position: int) -> Box:
        return self._boxes[max(bisect_right(self._starts, position) - 1, 0)]

    def _read(self, box: Box, depth: int, within_price: int) -> None:
        """Adds the text within an element.

        `within_price` counts the levels for which blocks still run together, as the parts of one price do.
        """
        for node in box.node.iter(include_text=True, skip_empty=True):
            if self._length > self._limit:
                return
            tag = node.tag or ""
            if tag == "-text":
                self._add(node.text_content or "", box, within_price)
                continue
            if tag in _UNREAD:
                continue
            attributes, identity = node.attributes, node.mem_id
            role = self._roles.of(tag, attributes)
            if identity in self._own:
                role = 0
            elif (
                role & (ElementRole.HIDDEN | ElementRole.OTHER_REGION)
                or depth > _MAX_DEPTH
                or (tag == "ul" and self._is_menu(node))
            ):
                continue
            if identity in self._selected:
                role |= ElementRole.SELECTED | ElementRole.PRICE
            child = Box(node, box, role, self._length)
            is_block = tag not in _INLINE
            if is_block:
                self._gap = self._gap if self._gap == "\n" else "\t" if within_price else "\n"
            self._read(child, depth + 1, 2 if role & ElementRole.PRICE else max(within_price - is_block, 0))
            child.end = self._length
            if is_block:
                self._gap = self._gap if self._gap == "\n" else "\t" if within_price else "\n"
            if role & ElementRole.PRICE:
                self.price_boxes.append(child)
            if identity == self._heading_id:
                self.heading, self._limit = child, self._length + _READ_PAST_HEADING
            elif role & ElementRole.BUY or (
                tag in ("button", "input", "a") and self._says_buy(child, attributes.get("value"))
            ):
                self.buy_positions.append(child.start)
            elif tag in _HEADINGS and self._roles.other_headings.search(fold(self._last_piece(child))):
                self._leave_out(child)

    def _is_menu(self, node: LexborNode) -> bool:
        """Whether a list is long and above the heading, as a menu is. On many pages that is most of the elements."""
        return self._heading_id is not None and self.heading is None and len(node.text(strip=True)) > _MENU_LENGTH

    def _last_piece(self, box: Box) -> str:
        return self._pieces[-1] if 0 < box.end - box.start < 80 else ""

    def _says_buy(self, box: Box, value: str | None) -> bool:
        label = self._last_piece(box) or value or ""
        return len(label) < 40 and bool(self._roles.buy.match(label.strip().lower()))

    def _leave_out(self, heading: Box) -> None:
        """Mark the section that a heading such as "Related products" opens."""
        section = heading
        while section.parent and section.parent.start == heading.start and section.parent.node.mem_id not in self._own:
            section = section.parent
        section.role |= ElementRole.OTHER_REGION

    def _add(self, text: str, box: Box, within_price: int) -> None:
        text = plain_digits(text[:_MAX_PIECE] if len(text) <= _MAX_PIECE else text.strip()[:_MAX_PIECE]).strip()
        if "\n" in text or "  " in text or "\t" in text:
            text = " ".join(text.split())
        if not text:
            return
        piece = self._joint(text, box, within_price) + text if self._pieces else text
        self._starts.append(self._length)
        self._boxes.append(box)
        self._pieces.append(piece)
        self._length += len(piece)
        self._gap = ""

    def _joint(self, text: str, box: Box, within_price: int) -> str:
        """What goes between two pieces. A tab keeps two numbers from being read as one with a space in it."""
        if self._gap != "\n" and self._pieces[-1][-1].isdecimal() and _EURO_CENTS.fullmatch(text):
            return "" if within_price or box.role & ElementRole.CENTS else " "
        if self._gap == "\n" or not (text[0].isdecimal() or text[0] in ".,"):
            return self._gap or " "
        tail = "".join(self._pieces[-3:])[-24:]
        if text[0] in ".,":
            return "" if tail[-1].isdecimal() else " "
        if tail[-1] in ".," and tail[-2:-1].isdecimal():
            return ""
        if (within_price or box.role & ElementRole.CENTS) and _CENTS.fullmatch(text) and (whole := _WHOLE.search(tail)):
            if not whole[1]:
                return "."
            if whole[1] == "€" or box.role & ElementRole.CENTS or self._boxes[-1].role & ElementRole.CENTS:
                return self._closed_up()
        return "\t" if tail[-1].isdecimal() else " "

    def _closed_up(self) -> str:
        """Removes the space before a closing `€`, so that `35 €` and `99` become `35€99`."""
        if self._pieces[-1].endswith(" €"):
            self._pieces[-1] = self._pieces[-1][:-2] + "€"
            self._length -= 1
        return ""


def text_of(node: LexborNode, roles: ElementRoles) -> str:
    """The text of a price element, with cents that have their own element joined on."""
    return Layout(node, roles).text
