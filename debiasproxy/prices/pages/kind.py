"""Whether a page is about one item. Only such a page has a price of its own."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from debiasproxy.prices.pages.choice import CONVINCING, best_shown
from debiasproxy.prices.pages.schema_org import Subject
from debiasproxy.prices.pages.visible import VisiblePage
from debiasproxy.prices.paths import ARTICLE_PATH, LISTING_PATH, PRODUCT_PATH
from debiasproxy.text.html_page import HtmlPage
from debiasproxy.text.url_path import path_of


class Kind(Enum):
    PRODUCT = auto()
    LISTING = auto()
    ARTICLE = auto()
    PROBABLY_ARTICLE = auto()
    """It calls itself one, as every page of a WordPress shop does."""
    UNKNOWN = auto()


def kind_of(page: HtmlPage, subjects: Sequence[Subject], visible: VisiblePage) -> Kind:
    path = path_of(page.url)
    has_product_path = bool(PRODUCT_PATH.search(path))
    if _lists_items(page, subjects, visible, has_product_path):
        return Kind.LISTING
    is_marked = any(each.is_product and not each.is_doubtful for each in subjects)
    if is_marked or has_product_path or re.search(r"product|item|hotel", page.types):
        return Kind.PRODUCT
    if ARTICLE_PATH.search(path):
        return Kind.ARTICLE
    if LISTING_PATH.search(path) and not (visible.can_buy and _leads_with_price(visible)):
        return Kind.LISTING
    return (
        Kind.PROBABLY_ARTICLE if "article" in page.types or any(each.is_article for each in subjects) else Kind.UNKNOWN
    )


def _lists_items(page: HtmlPage, subjects: Sequence[Subject], visible: VisiblePage, has_product_path: bool) -> bool:
    """A category may carry a Product of its own, with the price range of all that it lists."""
    if any(each.is_lodging and not each.is_doubtful for each in subjects) or _leads_with_price(visible):
        return False
    signs = [
        bool(LISTING_PATH.search(path_of(page.url))) and not has_product_path,
        visible.has_listing_controls,
        any(each.is_listing for each in subjects),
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
