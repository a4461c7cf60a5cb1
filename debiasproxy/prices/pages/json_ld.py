"""Reads the offers in a page's JSON-LD."""

import re
from html import unescape

from debiasproxy.prices.pages.loose_json import parse_loose_json
from debiasproxy.prices.pages.schema_org import MAX_ITEMS, MarkupSummary, SchemaItem, plain_key, summarise_markup
from debiasproxy.text.html_page import HtmlPage

_MAX_CHARACTERS = 2 * 2**20
_START = re.compile(r"\{|(?<!<!)(?<!CDATA)\[")
# Blocks that a template printed one after another, into one script.
_NEXT_BLOCK = re.compile(r"""\}\s*+[,;]?\s*+(?=\{\s*+"@context")""")
_WRAPPERS = ("@graph", "object", "itemoffered")


def read_json_ld(page: HtmlPage) -> MarkupSummary:
    pending: list[object] = []
    room = _MAX_CHARACTERS
    for script in page.scripts:
        if "ld+json" in script.attributes and room > 0:
            pending += _blocks(script.text[:room])
            room -= len(script.text)
    items: list[SchemaItem] = []
    for value in pending:  # grows as lists and graphs are opened
        if len(pending) > 20 * MAX_ITEMS:
            break
        if isinstance(value, list):
            pending += value[:MAX_ITEMS]
        elif isinstance(value, dict):
            items.append(value)
            pending += [value[key] for key in _WRAPPERS if key in value]
            if isinstance(offered := value.get("itemoffered"), dict):
                offered.setdefault("offers", {key: each for key, each in value.items() if key != "itemoffered"})
    by_id = {item["@id"]: item for item in items if isinstance(item.get("@id"), str) and len(item) > 2}
    return summarise_markup(items, page, "json-ld", by_id)


def _blocks(text: str) -> list[object]:
    if "&quot;" in text[:200] and '"' not in text[:200]:
        text = unescape(re.sub(r"&#\d{8,}", "", text))
    if not (start := _START.search(text)):
        return []
    text = text[start.start() :]
    in_a_row = text[0] == "{" and '"@graph"' not in text
    starts = [0, *(found.end() for found in _NEXT_BLOCK.finditer(text))][:5] if in_a_row else [0]
    return [parse_loose_json(text[start:], plain_key) for start in starts]
