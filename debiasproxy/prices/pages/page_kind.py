"""Tells a product's page from a listing or an article. Only a page about one item has a price of its own."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from debiasproxy.prices.pages.choice import CONVINCING, best_shown
from debiasproxy.prices.pages.schema_org import MarkupSummary
from debiasproxy.prices.pages.visible import VisiblePage
from debiasproxy.prices.url_patterns import ARTICLE_PATH, LISTING_PATH, PRODUCT_PATH
from debiasproxy.text.html_page import HtmlPage
from debiasproxy.text.url_path import path_of


class PageKind(Enum):
    PRODUCT = auto()
    LISTING = auto()
    ARTICLE = auto()
    PROBABLY_ARTICLE = auto()
    """It calls itself one, as every page of a WordPress shop does."""
    UNKNOWN = auto()


def kind_of(page: HtmlPage, markups: Sequence[MarkupSummary], visible: VisiblePage) -> PageKind:
    path = path_of(page.url)
    has_product_path = bool(PRODUCT_PATH.search(path))
    if _lists_items(page, markups, visible, has_product_path):
        return PageKind.LISTING
    is_marked = any(each.is_product and not each.is_doubtful for each in markups)
    if is_marked or has_product_path or re.search(r"product|item|hotel", page.types):
        return PageKind.PRODUCT
    if ARTICLE_PATH.search(path):
        return PageKind.ARTICLE
    if LISTING_PATH.search(path) and not (visible.can_buy and _leads_with_price(visible)):
        return PageKind.LISTING
    return (
        PageKind.PROBABLY_ARTICLE
        if "article" in page.types or any(each.is_article for each in markups)
        else PageKind.UNKNOWN
    )


def _lists_items(
    page: HtmlPage, markups: Sequence[MarkupSummary], visible: VisiblePage, has_product_path: bool
) -> bool:
    """Whether a page is a listing, even if its markup names a product.

    A category may carry a Product of its own, with the price range of all that it lists.
    """
    if any(each.is_lodging and not each.is_doubtful for each in markups) or _leads_with_price(visible):
        return False
    signs = [
        bool(LISTING_PATH.search(path_of(page.url))) and not has_product_path,
        visible.has_listing_controls,
        any(each.is_listing for each in markups),
        sum(each.in_card for each in visible.shown) >= 4,
    ]
    return sum(signs) - has_product_path >= 2 or ("product.group" in page.types and any(signs))


def _leads_with_price(visible: VisiblePage) -> bool:
    """Whether a convincing price comes before any tile below the heading."""
    best = best_shown(visible.shown)
    if not best or best.score < CONVINCING:
        return False
    return not any(
        each.in_card and visible.heading_end <= each.amount.start < best.amount.start for each in visible.shown
    )
