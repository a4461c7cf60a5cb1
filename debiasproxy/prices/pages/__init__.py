"""Reads the price of a web page's own item, from its markup and from what it shows."""

from functools import lru_cache

from debiasproxy.model.price import Price
from debiasproxy.prices.pages.choice import CONVINCING, best_shown, has_rival, offer_shown, reconcile
from debiasproxy.prices.pages.element_roles import ElementRole, ElementRoles
from debiasproxy.prices.pages.embedded_state import read_embedded_state
from debiasproxy.prices.pages.json_ld import read_json_ld
from debiasproxy.prices.pages.microdata import read_microdata
from debiasproxy.prices.pages.offer import Offer
from debiasproxy.prices.pages.open_graph import read_open_graph
from debiasproxy.prices.pages.page_kind import PageKind, kind_of
from debiasproxy.prices.pages.terms import price_of
from debiasproxy.prices.pages.visible import VisiblePage
from debiasproxy.prices.site_dollar import site_dollar
from debiasproxy.rules import RuleBook, built_in_rules
from debiasproxy.text.html_page import HtmlPage

_roles = lru_cache(maxsize=8)(ElementRoles)


def extract_price(html: str, url: str, *, rules: RuleBook | None = None) -> Price | None:
    """The current price of the item that a page is about; None for a listing, an article, or a page in doubt.

    Any text is accepted, and takes time in proportion to its length. Without `rules` the built-in ones apply, and the
    first such call reads them from the package.
    """
    rules = built_in_rules() if rules is None else rules
    roles = _roles(rules)
    page = HtmlPage(html, url)
    markups = read_json_ld(page), read_microdata(page, roles)
    visible = VisiblePage(page, roles)
    kind = kind_of(page, markups, visible)
    if kind is PageKind.LISTING:
        return None
    is_sold = kind is PageKind.PRODUCT or (visible.can_buy and kind is not PageKind.ARTICLE)
    marked_up = [each.offers for each in markups if is_sold or not each.is_doubtful]
    sources = [offers for offers in (*marked_up, read_open_graph(page)) if offers]
    offer = reconcile(sources, visible.shown) if sources else _without_markup(page, kind, visible)
    if offer is None or (sources and _is_contradicted(offer, visible)):
        return None
    stated = [each.currency for offers in sources for each in offers[:1] if each.currency]
    stated.append(page.meta_content("product:price:currency", "og:price:currency"))
    is_lodging = "hotel" in page.types or any(each.is_lodging for each in markups)
    price = price_of(offer, page, visible.shown, stated, is_lodging)
    code = None if price.currency else site_dollar(price.symbol, url, rules)
    return price.model_copy(update={"currency": code, "is_site_dollar": True}) if code else price


def _is_contradicted(offer: Offer, visible: VisiblePage) -> bool:
    """Whether the visible page contradicts the markup's price.

    Markup needs some number, so a shop with no price to give puts in a dummy, or the monthly rate.
    """
    same = [each for each in visible.shown if each.amount.value == offer.amount and not each.in_card]
    if same:
        return all("instalment" in each.cues for each in same)
    return visible.says_unavailable


def _without_markup(page: HtmlPage, kind: PageKind, visible: VisiblePage) -> Offer | None:
    best = best_shown(visible.shown)
    is_convincing = best is not None and best.score >= CONVINCING
    if kind is PageKind.ARTICLE or (visible.says_unavailable and not is_convincing):
        return None
    if best and kind is not PageKind.PRODUCT and not best.role & ElementRole.SELECTED:
        signs = (visible.can_buy or "night" in best.cues) + is_convincing
        best = best if signs >= (2 if kind is PageKind.PROBABLY_ARTICLE else 1) else None
    if best and is_convincing:
        return offer_shown(best)
    offers = read_embedded_state(page) if kind is not PageKind.PROBABLY_ARTICLE else []
    offer = reconcile([offers], visible.shown) if offers else None
    if offer and (not offer.may_be_cents or any(each.amount.value == offer.amount for each in visible.shown)):
        return offer
    return offer_shown(best) if best and best.is_set_as_price and not has_rival(best, visible.shown) else None
