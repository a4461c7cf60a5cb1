"""Parses an HTML page, and finds its heading, title and meta tags."""

import re
from functools import cached_property
from html import unescape

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from debiasproxy.text.html_limits import limit_html
from debiasproxy.text.url_path import path_of

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_]+")
_LIKELY_TITLES = "h2, [itemprop=name], [class*=title i], [class*=name i], [id*=title i]"
_MAX_TITLES = 60


class HtmlPage:
    """A parsed page, with what it says of itself. Any text is accepted, and cut to the limits of `html_limits`."""

    def __init__(self, html: str, url: str) -> None:
        limited = limit_html(html)
        self.url = url[:2000]
        self.scripts = limited.scripts
        # With events on, each selected <option> makes lexbor read its whole list again.
        self.tree = LexborHTMLParser(limited.html.encode(errors="replace"), options=LexborDocumentOptions.WO_EVENTS)
        self.meta: dict[str, list[str]] = {}
        for node in self.tree.tags("meta"):
            attributes = node.attributes
            if (key := attributes.get("property") or attributes.get("name")) and (value := attributes.get("content")):
                self.meta.setdefault(key.strip().lower(), []).append(value.strip()[:500])
        self.types = " ".join(self.meta.get("og:type", ())).lower()
        self._titles = [
            words for title in (unescape(limited.title), self.meta_content("og:title")) if (words := _words(title))
        ]
        self._paths = {path_of(self.url), path_of(self.meta_content("og:url"))} - {""}

    def meta_content(self, *keys: str) -> str:
        """The content of the first of these meta tags that the page has."""
        return next((self.meta[key][0] for key in keys if key in self.meta), "")

    @cached_property
    def locale(self) -> str:
        language = (self.tree.root.attributes.get("lang") if self.tree.root else None) or ""
        return language if len(language) > 2 else self.meta_content("og:locale") or language

    @cached_property
    def heading(self) -> LexborNode | None:
        """The element that names the page's subject. On many sites the first h1 is the logo."""
        main = self.tree.tags("h1")[:_MAX_TITLES]
        best = max(main, key=self._fit, default=None)
        if best and self._fit(best) >= 0.6:
            return best
        other = max(self.tree.css(_LIKELY_TITLES)[: 4 * _MAX_TITLES], key=self._fit_outside_links, default=None)
        if other and self._fit_outside_links(other) >= max(0.5, self._fit(best) + 0.2 if best else 0):
            return other
        return best if best and best.text(strip=True) else next((node for node in main if node.text(strip=True)), None)

    @cached_property
    def around_heading(self) -> frozenset[int]:
        """The ids of the heading and its ancestors, which are the page's own part whatever their classes say."""
        chain, node = [], self.heading
        while node:
            chain.append(node.mem_id)
            node = node.parent
        return frozenset(chain)

    @cached_property
    def _names(self) -> list[set[str]]:
        return [*self._titles, _words(self.heading.text(separator=" ") if self.heading else "")]

    def likeness(self, name: str) -> float:
        """How well a name fits the page's subject, from 0 to 1."""
        return _overlap(_words(unescape(name[:500])), self._names)

    def is_own(self, address: str) -> bool:
        """Whether a link leads to this same page."""
        path = path_of(address)
        return not path or any(own.endswith(path) for own in self._paths)

    def leads_away(self, address: str) -> bool:
        """Whether a link leads to another page."""
        return not address.startswith(("#", "javascript")) and ("?" in address or not self.is_own(address))

    def _fit_outside_links(self, node: LexborNode) -> float:
        """How well an element fits the title, or 0 if it links elsewhere, as the tile of a similar item does."""
        if (fit := self._fit(node)) < 0.5:
            return 0.0
        parent = node.parent
        near = (node, node.css_first("a"), parent, parent.parent if parent else None)
        links = (each.attributes.get("href") or "" for each in near if each and each.tag == "a")
        return 0.0 if any(self.leads_away(address[:500]) for address in links) else fit

    def _fit(self, node: LexborNode) -> float:
        return _overlap(_words(short_text(node)), self._titles)


def short_text(node: LexborNode) -> str:
    """An element's text, or nothing if it is a whole region. The cost is the same however large it is."""
    pieces = []
    for count, part in enumerate(node.traverse(include_text=True)):
        if count > 40:
            return ""
        if part.is_text_node and (text := (part.text_content or "").strip()):
            pieces.append(text[:500])
    return " ".join(pieces)[:500]


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text[:500].lower()))


def _overlap(words: set[str], titles: list[set[str]]) -> float:
    return max((2 * len(words & title) / (len(words) + len(title)) for title in titles if title), default=0.0)
