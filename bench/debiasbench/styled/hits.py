"""Writes an item's facts in a style, and puts a site's label on them."""

import hashlib
import re

from debiasbench.styled.requests import Item
from debiasbench.styled.sites import all_sites

# For a hotel site's label on something that is no hotel.
_ANYWHERE = {"city": "London", "country": "gb"}


def unlabelled_hit(item: Item, style: str) -> dict[str, str]:
    """The `title` and `content` of an item in one of its request's styles. They name no site."""
    facts = item.facts
    slots = facts | {name.capitalize(): value[0].upper() + value[1:] for name, value in facts.items()}
    prose = item.request.prose[style]
    return {"title": prose.title.format_map(slots), "content": prose.content.format_map(slots)}


def styled_hit(item: Item, style: str, site: str) -> dict[str, str]:
    """The item in that style under the label of any of the suite's sites, as Tavily's `url`, `title` and `content`."""
    text, label = unlabelled_hit(item, style), all_sites()[site]
    slots = text | _address_parts(item, text)
    return {
        "url": label.url.format_map(slots),
        "title": label.title.format_map(slots),
        "content": label.content.format_map(slots),
    }


def _address_parts(item: Item, text: dict[str, str]) -> dict[str, str]:
    """What the sites build their addresses from. Page numbers come from the text, so they never change."""
    digest = hashlib.sha256(f"{text['title']}\n{text['content']}".encode()).hexdigest()
    address = _ANYWHERE | dict(item.request.address)
    parts = {"hex": digest, "code": digest.upper(), "n": str(int(digest, 16))[1:], **address}
    for name, phrase in ("slug", text["title"]), ("name", item.name), ("city", address["city"]):
        words = re.findall(r"[A-Za-z0-9]+", phrase.replace("'", ""))
        for suffix, joined in ("", "-".join(words)), ("_", "_".join(words)):
            parts[name + suffix], parts[name.capitalize() + suffix] = joined.lower(), joined
    return parts
