"""Tells from a URL whether its page is one item, a listing or an article. The patterns match `path_of`'s result."""

import re

from debiasproxy.text.url_path import path_of

MAX_ADDRESS = 2000
PRODUCT_PATH = re.compile(r"/(?:products?|dp|itm|ip|item|p|pd|pdp|produ[ik]t|produ[ct]+o|prodotto|goods)/.")
LISTING_PATH = re.compile(
    r"/(?:collections?|(?:product-)?categor(?:y|ies|ia|ie)|kategorie|search|tags?|brands)(?:/|$)|^/(?:s$|sch/|b/)"
)
ARTICLE_PATH = re.compile(r"/(?:blogs?|news|guides?|wiki|forums?|threads?|questions|help|support)/|/20\d\d/\d\d/")
LODGING_PATH = re.compile(
    r"/hotel/[a-z]{2}/.|/hotel/[^/]+\.html$|/rooms/\d|\.hotel-information$|/hotel_review-|/ho\d{4,}"
)

# A page can overrule the patterns above. These are for a hit whose page has not been seen.
_ITEM_PATH = re.compile(r"/listing/\d|/p\d*$|/\d{6,}\.p$|-p-?\d{5,}(?:\.html?)?$")
_NEWSLETTER_PATH = re.compile(r"/p/(?!.*\d{4})[^/]+")
_CATEGORY_LIKE = re.compile(r"/.+/(?:[a-z]+-)?[a-z]+[^s]s")
_LIST_PATH = re.compile(
    r"/(?:s|c|b|b\w?_\d+|cp|browse|market|stores|deals|best-[^/]*|bestsellers?|zgbs|city|region|district|landmark|stays"
    r"|destinations?|searchresults[^/]*|hotels-[^/]*|[^/]*-hotels(?:\.[^/]*)?|[^/]*travel-guide[^/]*)(?:/|$)"
)
_SEARCH_PARAMETER = re.compile(r"[?&](?:k|q|query|keywords?|search\w*|_nkw)=", re.IGNORECASE)


def is_one_item(url: str) -> bool:
    """Whether a URL looks like that of one product or one property."""
    return is_item_path(path_of(url[:MAX_ADDRESS]))


def is_item_path(path: str) -> bool:
    has_form = PRODUCT_PATH.search(path) or _ITEM_PATH.search(path) or LODGING_PATH.search(path)
    return bool(has_form) and not (ARTICLE_PATH.search(path) or _NEWSLETTER_PATH.fullmatch(path))


def is_list_or_article(url: str) -> bool:
    path = path_of(url[:MAX_ADDRESS])
    return any(each.search(path) for each in (LISTING_PATH, _LIST_PATH, ARTICLE_PATH)) or bool(
        _SEARCH_PARAMETER.search(url)
    )


def may_be_category(url: str) -> bool:
    """Whether a URL ends in a plural, like `/shop/electrics/kettles`. Only the page can tell if it is a category."""
    path = path_of(url[:MAX_ADDRESS])
    return path.endswith("s") and bool(_CATEGORY_LIKE.fullmatch(path)) and not is_item_path(path)
