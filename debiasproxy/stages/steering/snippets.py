"""Collects the text in which a hit describes its own offer."""

from debiasproxy.model.hits import Field, Hit
from debiasproxy.text.html import plain_text

_MAX_SNIPPET = 3000


def own_texts(hit: Hit) -> list[Field]:
    """The fields with a hit's title and snippets, without the whole page."""
    return [item for item in (hit.title, *hit.bodies) if item and item.text and item is not hit.page_text]


def snippet_of(hit: Hit) -> str:
    """A hit's title and snippets as one plain text."""
    texts = (plain_text(item.text[:_MAX_SNIPPET]) if item.is_html else item.text for item in own_texts(hit))
    return "\n\n".join(dict.fromkeys(text[:_MAX_SNIPPET] for text in texts))
