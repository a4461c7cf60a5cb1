"""Extracts a page's own content as Markdown, without the site's menus, banners and footers."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote, urldefrag, urljoin

from selectolax.lexbor import LexborNode

from debiasproxy.text.html_page import HtmlPage

_NEVER_TEXT = frozenset(
    {"head", "svg", "img", "template", "object", "canvas", "video", "audio", "input", "dialog", "nav"}
)
_FRAME_TAGS = frozenset({"footer", "aside", "menu"})
_FRAME_ROLES = frozenset({"banner", "navigation", "contentinfo", "complementary", "search", "dialog", "alertdialog"})
_FRAME_NAME = re.compile(
    r"(?<![a-z])(?:nav|navbar|navigation|menu|megamenu|footer|masthead|breadcrumbs?|cookies?|consent|gdpr|newsletter"
    r"|modal|popup|popover|tooltip|share|sharing|social|skip|minicart|login|signin|signup|sidebar|logo|advert|ads"
    r"|related|recommendations?|upsell|crosssell|editsection)(?![a-z])"
)
_HEADER_NAME = re.compile(r"(?<![a-z])(?:header|topbar|top-bar)(?![a-z])")
_STATE_NAME = re.compile(r"(?<!\S)(?:has|with|no|without|is)[-_]\S*")
_HIDING_CLASSES = frozenset({"hidden", "hide", "d-none", "is-hidden", "aok-hidden", "a-hidden", "ng-hide"})
_PANEL_NAME = re.compile(r"(?<![a-z])(?:tabs?[-_]{0,2}(?:pane|content|body)|accordion|collaps)")
_OFF_NAME = re.compile(r"(?<![a-z])(?:disabled(?!:)|sold-?out)")
_BUYING = "form[action*=cart], form[action*=basket], [itemprop=offers], [name*=add-to-cart], [class*=add-to-cart]"
_SHOWN_WHEN_WIDE = re.compile(r"(?:sm|md|lg|xl)[:-](?:block|flex|inline|grid|table)")
_PARAGRAPHS = frozenset({"p", "ul", "ol", "dl", "table", "blockquote", "section", "article", "figure", "hr"})
_LINES = frozenset(
    {"div", "br", "li", "tr", "dt", "dd", "main", "header", "form", "fieldset", "figcaption", "caption", "summary"}
)
_HEADINGS = {f"h{level}": "#" * level + " " for level in range(1, 7)}
_INVISIBLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u00ad\u200b\u202a-\u202e\u2066-\u2069\ufeff]")
_LINK = re.compile(r"\[[^\[\]]*+\]\([^\s()]*+\)")
_WORD = re.compile(r"\w")
_MAX_ADDRESS = 2000
_MAX_OPTIONS = 30
_MAX_WRAPPED = 500


def main_text(page: HtmlPage) -> str:
    if not (body := page.tree.body):
        return ""
    mains = [node for node in page.tree.css("main, [role=main]")[:10] if node.mem_id in page.around_heading]
    return _Writer(page, mains[0] if mains else body).write()


@dataclass(frozen=True, slots=True)
class _Closing:
    """The marker on the stack for the end of an element."""

    tag: str
    address: str
    first_piece: int


class _Writer:
    def __init__(self, page: HtmlPage, root: LexborNode) -> None:
        self._page = page
        self._root = root
        self._base = _address(
            page.url, (base.attributes.get("href") or "") if (base := page.tree.css_first("base")) else ""
        )
        self._heading_id = page.heading.mem_id if page.heading else None
        self._is_past_heading = page.heading is None
        self._size = len(root.text())
        self._content: set[int] = set(page.around_heading)
        self._lines: list[str] = []
        self._pieces: list[str] = []
        self._prefix = ""

    def write(self) -> str:
        stack: list[LexborNode | _Closing] = [self._root]  # not recursion, since a page chooses its own depth
        while stack:
            node = stack.pop()
            if isinstance(node, _Closing):
                self._close(node)
            elif node.is_text_node:
                self._pieces.append(node.text_content or "")
            elif node.is_element_node and not self._is_left_out(node):
                stack += self._open(node)
        self._end_line()
        return re.sub(r"\n{3,}", "\n\n", _INVISIBLE.sub("", "\n".join(self._lines))).strip()

    def _is_left_out(self, node: LexborNode) -> bool:
        if node.mem_id in self._content or node.mem_id == self._root.mem_id:
            return False
        attributes = node.attributes
        classes = (attributes.get("class") or "")[:500]
        if node.tag in _NEVER_TEXT or attributes.get("role") in _FRAME_ROLES:
            return True
        if node.tag == "button" and not self._is_telling(node):
            return True
        if _is_hidden(attributes, classes) and not (self._is_past_heading and self._is_panel(attributes, classes)):
            return True
        names = _STATE_NAME.sub(
            "", re.sub(r"(?<=[a-z])(?=[A-Z])", "-", f"{classes} {attributes.get('id') or ''}").lower()
        )
        # Further down, a header is a section's own.
        is_top = not self._is_past_heading and (node.tag == "header" or _HEADER_NAME.search(names))
        if not (is_top or node.tag in _FRAME_TAGS or _FRAME_NAME.search(names)):
            return False
        is_beside = node.tag == "aside" or "sidebar" in names
        return not (self._holds_most(node) or (is_beside and node.css_first(_BUYING)))

    def _is_telling(self, button: LexborNode) -> bool:
        """Whether a button's text is content: one that is off says "Sold out", and one in a heading names a panel."""
        attributes = button.attributes
        is_off = "disabled" in attributes or attributes.get("aria-disabled") == "true"
        is_off |= _OFF_NAME.search((attributes.get("class") or "")[:500]) is not None
        is_heading = button.parent is not None and button.parent.tag in _HEADINGS
        return self._is_past_heading and (is_off or is_heading)

    @staticmethod
    def _is_panel(attributes: Mapping[str, str | None], classes: str) -> bool:
        """Whether an element is a tab or an accordion, which is where shops keep the specifications."""
        return attributes.get("role") == "tabpanel" or _PANEL_NAME.search(classes.lower()) is not None

    def _holds_most(self, node: LexborNode) -> bool:
        """Whether an element has most of the page's text and few links, as a `sidebar-layout` around it all does."""
        if (size := len(node.text())) <= self._size / 2:
            return False
        return sum(len(link.text()) for link in node.css("a")) < size / 10

    def _open(self, node: LexborNode) -> list[LexborNode | _Closing]:
        tag = node.tag or ""
        if node.mem_id == self._heading_id:
            self._end_line()
            self._is_past_heading = True
        if tag == "pre":
            self._end_line()
            self._lines += "", "```", node.text().strip("\n").replace("```", "'''"), "```", ""
            return []
        if tag == "select":
            options = [text for option in node.css("option") if (text := option.text(strip=True))]
            self._pieces.append(f" ({'; '.join(options)}) " if 0 < len(options) <= _MAX_OPTIONS else " ")
            return []
        self._break(tag)
        self._prefix = _HEADINGS.get(tag) or ("- " if tag == "li" else self._prefix)
        if tag in ("td", "th") and "".join(self._pieces[-20:]).strip():
            self._pieces.append(" | ")
        address = _address(self._base or self._page.url, node.attributes.get("href") or "#") if tag == "a" else ""
        address = "" if address == urldefrag(self._page.url).url else address
        return [_Closing(tag, address, len(self._pieces)), *reversed(list(node.iter(include_text=True)))]

    def _close(self, element: _Closing) -> None:
        if element.tag in ("del", "s", "strike"):  # or an old price would read like the current one
            self._wrap(element.first_piece, "~~", "~~")
        elif element.tag == "sup":
            self._wrap(element.first_piece, "^", "")
        elif element.address:
            self._wrap(element.first_piece, "[", f"]({element.address})")
        elif element.tag in ("label", "a", "button"):
            self._pieces.append(" ")
        self._break(element.tag)
        if element.tag in _HEADINGS or element.tag == "li":
            self._prefix = ""

    def _wrap(self, start: int, before: str, after: str) -> None:
        """Puts marks around an element's text. Where the element held whole lines, its last words stand for it."""
        if len(self._pieces) - start > _MAX_WRAPPED or sum(map(len, self._pieces[start:])) > _MAX_WRAPPED:
            return  # or elements within elements would each copy a long text
        text = "".join(self._pieces[start:])
        if words := " ".join(text.replace("[", "(").replace("]", ")").split()):
            self._pieces[start:] = [" " * text[0].isspace() + before + words + after + " " * text[-1].isspace()]

    def _break(self, tag: str) -> None:
        if tag in _LINES or tag in _PARAGRAPHS or tag in _HEADINGS:
            self._end_line()
            if tag not in _LINES and self._lines and self._lines[-1]:
                self._lines.append("")

    def _end_line(self) -> None:
        line = " ".join("".join(self._pieces).split()).strip("| ")
        self._pieces = []
        # Above the heading, lines of nothing but links are a menu, whatever their classes say.
        if line and (self._is_past_heading or _WORD.search(_LINK.sub("", line))):
            # Many pages hold a second copy of a line, for another size of screen.
            if self._prefix + line not in self._lines[-1:]:
                self._lines.append(self._prefix + line)
            self._prefix = ""


def _is_hidden(attributes: Mapping[str, str | None], classes: str) -> bool:
    if "hidden" in attributes or "display:none" in (attributes.get("style") or "").replace(" ", "").lower():
        return True
    return not _HIDING_CLASSES.isdisjoint(classes.split()) and not _SHOWN_WHEN_WIDE.search(classes)


def _address(base: str, target: str) -> str:
    """The page that a link leads to, fit to stand in Markdown; empty if it leads to none."""
    try:
        url = urldefrag(urljoin(base, target.strip())).url
    except ValueError:
        return ""
    if target.startswith("#") or len(url) > _MAX_ADDRESS or not url.lower().startswith(("http://", "https://")):
        return ""
    return re.sub(r"[\s()<>\[\]\\\"`]", lambda found: quote(found[0]), url)
