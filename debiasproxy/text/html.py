"""Cleans up HTML in a provider's text: highlights and entities in a snippet, or a whole page."""

import html
import re
from collections.abc import Callable, Iterator

_NEAR = 40
_LONGEST_SNIPPET = 2000
_EMPHASIS = re.compile(r"</?(?:strong|b|em|mark)>", re.IGNORECASE)
# The other tags count only around a few words or inside one, since a text about HTML has them as its subject.
_INLINE_TAG = re.compile(
    rf"{_EMPHASIS.pattern}|<wbr ?/?>|<(span|font|i|u)(?: [^<>]{{0,80}}+)?>([^<>]{{1,40}}+)</\1>", re.IGNORECASE
)
_ESCAPED_TWICE = re.compile(r"&(?<=\w&)amp;(?=#?\w{2,8};\w)")
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]{2,8});")
_PAGE_START = re.compile(r"\s*<(?!strong>|b>|em>|mark>)[!?a-zA-Z]")
# Each alternative ends at the end of the text too, so that an unclosed one is not sought again and again.
_PART = re.compile(
    r"""<!--.*?(?:-->|\Z)
    | <(?P<hidden>script|style|svg|noscript|template|iframe)\b.*?(?:</(?P=hidden)\s*>|\Z)
    | <(?P<slash>/?)(?P<name>[!?a-zA-Z][^\s/<>]*+)
      (?P<attributes>(?>[^<>"']++|"[^"]{0,5000}+"|'[^']{0,5000}+'|["'])*+)(?:>|\Z)
    """,
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_HREF = re.compile(r"""\shref\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))""", re.IGNORECASE)
_WITHIN_A_LINE = frozenset({"b", "strong", "em", "mark", "del", "s", "strike"})
_DECORATION = frozenset({"meta", "link", "base", "img", "source", "input", "picture"})


def has_highlights(snippet: str) -> bool:
    return _EMPHASIS.search(snippet) is not None


def has_markup(text: str) -> bool:
    """Whether a text has an inline tag or an entity."""
    if "&" in text and ";" in text and _ENTITY.search(text):
        return True
    return "<" in text and _INLINE_TAG.search(text) is not None


def text_near_markup(text: str) -> str:
    """Each inline tag and entity with the few words on either side of it."""
    places = [found.start() for pattern in (_ENTITY, _INLINE_TAG) for found in pattern.finditer(text)]
    is_dense = len(places) * 3 * _NEAR > len(text)
    return text if is_dense else " ".join(text[max(at - _NEAR, 0) : at + 2 * _NEAR] for at in places)


def plain_text(snippet: str) -> str:
    """A snippet without its highlight tags, and with its entities decoded."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), _EMPHASIS.sub("", snippet))


def joined_words(snippet: str) -> str:
    """A snippet without the highlights and entities that can split a name. What was text does not become markup."""

    def decoded(entity: re.Match[str]) -> str:
        character = html.unescape(entity[0])
        starts_entity = character == "&" and _ENTITY.match("&" + entity.string[entity.end() : entity.end() + 12])
        return entity[0] if character in "<>" or starts_entity else character

    if "<" in snippet:
        snippet = _EMPHASIS.sub("", snippet)
    if "<" in snippet and len(snippet) <= _LONGEST_SNIPPET:  # a whole page has such tags everywhere
        snippet = _INLINE_TAG.sub(lambda tag: tag[2] or "", snippet)
    return _ENTITY.sub(decoded, _ESCAPED_TWICE.sub("&", snippet)) if "&" in snippet else snippet


def is_page(text: str) -> bool:
    """Whether a text is a whole HTML document, and not a snippet with highlights."""
    return _PAGE_START.match(text) is not None


def text_runs(page: str) -> Iterator[tuple[str, int, int]]:
    """Each run of a page's text: the tag that it follows, such as "h1" or "/a", its start and its end.

    Emphasis and strike-through are part of a run.
    """
    tag, start = "", 0
    for part in _PART.finditer(page):
        if (name := (part["name"] or "").lower()) not in _WITHIN_A_LINE:
            if page[start : part.start()].strip():
                yield tag, start, part.start()
            tag, start = (part["slash"] or "") + name, part.end()
    if page[start:].strip():
        yield tag, start, len(page)


def page_as_text(page: str) -> str:
    """A page's text with one run on each line. The main heading and what is struck out are marked as in Markdown."""

    def mark(part: re.Match[str]) -> str:
        return "~~" * ((part["name"] or "").lower() in ("del", "s", "strike"))

    lines = ("# " * (tag == "h1") + _PART.sub(mark, page[start:end]) for tag, start, end in text_runs(page))
    return "\n".join(" ".join(html.unescape(line).split()) for line in lines)


def bare_page(page: str, link: Callable[[str], str]) -> str:
    """Reduces a page to its text and plain tags, since scripts, styles, classes and ids all tell the site.

    `link` rewrites each link's target.
    """

    def bare(part: re.Match[str]) -> str:
        name = (part["name"] or "").lower()
        if not name.isalnum() or name in _DECORATION:  # a custom element's name has a hyphen, and often the site's
            return ""
        href = _HREF.search(part["attributes"]) if name == "a" else None
        target = link(html.unescape(href[href.lastindex or 1])) if href else ""
        return f'<a href="{target}">' if target else f"<{part['slash']}{name}>"

    return _PART.sub(bare, page)
