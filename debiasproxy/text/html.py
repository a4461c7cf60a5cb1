"""Cleans up HTML in a provider's text: highlights and entities in a snippet, or a whole page."""

import html
import re
from collections.abc import Callable

_EMPHASIS = re.compile(r"</?(?:strong|b|em|mark)>", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]{2,8});")
_PAGE_START = re.compile(r"\s*<(?!strong>|b>|em>|mark>)[!?a-zA-Z]")
# Each alternative ends at the end of the text too, so that an unclosed one is not sought again and again.
_PART = re.compile(
    r"""<!--.*?(?:-->|\Z)
    | <(?P<hidden>script|style|svg|noscript|template|iframe)\b.*?(?:</(?P=hidden)\s*>|\Z)
    | <(?P<slash>/?)(?P<name>[!?a-zA-Z][^\s/<>]*+)
      (?P<attributes>(?:[^<>"']++|"[^"]{0,5000}+"|'[^']{0,5000}+'|["'])*+)(?:>|\Z)
    """,
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_HREF = re.compile(r"""\shref\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))""", re.IGNORECASE)
_DECORATION = frozenset({"meta", "link", "base", "img", "source", "input", "picture"})


def has_highlights(snippet: str) -> bool:
    return _EMPHASIS.search(snippet) is not None


def plain_text(snippet: str) -> str:
    """A snippet without its highlight tags, and with its entities decoded."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), _EMPHASIS.sub("", snippet))


def joined_words(snippet: str) -> str:
    """A snippet without the highlights and entities that can split a name. What was text does not become markup."""

    def decoded(entity: re.Match[str]) -> str:
        character = html.unescape(entity[0])
        starts_entity = character == "&" and _ENTITY.match("&" + entity.string[entity.end() : entity.end() + 12])
        return entity[0] if character in "<>" or starts_entity else character

    return _ENTITY.sub(decoded, _EMPHASIS.sub("", snippet))


def is_page(text: str) -> bool:
    """Whether a text is a whole HTML document, and not a snippet with highlights."""
    return _PAGE_START.match(text) is not None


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
