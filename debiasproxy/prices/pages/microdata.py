"""Reads the offers in a page's microdata and RDFa, by way of the same items that JSON-LD gives."""

from selectolax.lexbor import LexborNode

from debiasproxy.prices.pages.element_roles import ElementRole, ElementRoles
from debiasproxy.prices.pages.layout import text_of
from debiasproxy.prices.pages.schema_org import MarkupSummary, SchemaItem, plain_key, summarise_markup
from debiasproxy.text.html_page import HtmlPage, short_text

_MAX_ELEMENTS = 2000
_MAX_PRICES = 200
_PRICES = frozenset({"price", "lowprice", "highprice", "minprice", "maxprice"})
_WANTED = _PRICES | {"name", "url", "sku", "pricecurrency", "pricerange", "pricetype", "availability", "itemcondition",
                     "unitcode", "unittext", "valueaddedtaxincluded"}  # fmt: skip
_ALIASES = {"offerdetails": "offers", "offer": "offers", "currency": "pricecurrency", "hascurrency": "pricecurrency",
            "hascurrencyvalue": "price", "haspricespecification": "pricespecification"}  # fmt: skip


def read_microdata(page: HtmlPage, roles: ElementRoles) -> MarkupSummary:
    places = _ItemFinder(page, roles)
    top: list[SchemaItem] = []
    unscoped: SchemaItem = {"@type": "offer"}
    prices = 0
    for node in page.tree.css(":is([itemprop], [itemscope], [itemtype], [typeof], [property])")[:_MAX_ELEMENTS]:
        attributes = node.attributes
        names = (attributes.get("itemprop") or attributes.get("property") or "")[:200]
        keys = [
            _ALIASES.get(key, key) for key in map(plain_key, names.split()) if not names.startswith(("og:", "product:"))
        ]
        kind = attributes.get("itemtype") or attributes.get("typeof")
        is_scope = bool(kind) or "itemscope" in attributes
        if not is_scope and _WANTED.isdisjoint(keys):
            continue
        owner, is_aside = places.of(node)
        if is_scope:
            item: SchemaItem = {"@type": (kind or "")[:500].split()}
            places.set_scope(node, item)
            if is_aside:
                continue
            if owner is not None and keys:
                _attach(owner, keys[0], item)
            elif owner is not None and "offer" in (kind or "").lower():
                _attach(owner, "offers", item)
            if owner is None or not keys or (keys[0] == "offers" and not _is_product(owner)):
                top.append(item)
            owner = item if not _PRICES.isdisjoint(keys) else None
            if owner is None:
                continue
        holder = unscoped if owner is None or (not is_scope and _is_whole_page(owner)) else owner
        for key in keys:
            if is_aside or key not in _WANTED or key in holder:
                continue
            value = attributes.get("content") or attributes.get("href") or attributes.get("value")
            if key in _PRICES:
                prices += 1
                if prices > _MAX_PRICES or ElementRole.FORMER & roles.of(node.tag or "", attributes):
                    continue
                value = value or (text_of(node, roles) if short_text(node) else "")
            holder[key] = value or short_text(node)
    if _PRICES.isdisjoint(unscoped):
        return summarise_markup(top, page, "microdata")
    return summarise_markup([*top, unscoped], page, "microdata")


def _attach(owner: SchemaItem, key: str, item: SchemaItem) -> None:
    if key != "@type" and isinstance(values := owner.setdefault(key, []), list):
        values.append(item)


def _is_product(item: SchemaItem) -> bool:
    return "product" in str(item["@type"][:5]).lower()


def _is_whole_page(item: SchemaItem) -> bool:
    return "page" in str(item["@type"][:5]).lower()


class _ItemFinder:
    """Finds the item that an element belongs to, and whether the element lies among other products."""

    def __init__(self, page: HtmlPage, roles: ElementRoles) -> None:
        self._page, self._roles = page, roles
        self._inside: dict[int, tuple[SchemaItem | None, bool]] = {}

    def of(self, node: LexborNode) -> tuple[SchemaItem | None, bool]:
        unknown, ancestor = [], node.parent
        while ancestor and ancestor.is_element_node and ancestor.mem_id not in self._inside:
            unknown.append(ancestor)
            ancestor = ancestor.parent
        owner, is_aside = self._inside.get(ancestor.mem_id if ancestor else 0, (None, False))
        for ancestor in reversed(unknown):
            is_aside = is_aside or self._is_aside(ancestor)
            self._inside[ancestor.mem_id] = owner, is_aside
        return owner, is_aside or self._is_aside(node)

    def set_scope(self, node: LexborNode, item: SchemaItem) -> None:
        self._inside[node.mem_id] = item, self.of(node)[1]

    def _is_aside(self, node: LexborNode) -> bool:
        if node.mem_id in self._page.around_heading or node.tag in ("html", "body"):
            return False
        return bool(self._roles.of(node.tag or "", node.attributes) & ElementRole.OTHER_REGION)
