"""The adapter for SerpApi: https://serpapi.com/search-api"""

import re
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl

from debiasproxy.model.hits import Results, Role
from debiasproxy.model.wrapped_urls import ENGINE_LINKS
from debiasproxy.providers.common.adapter import Endpoint, Listing, Provider, Variants
from debiasproxy.providers.common.field_roles import FieldRoles
from debiasproxy.providers.common.generic_query import GOOGLE_WORDS, GenericQuery
from debiasproxy.providers.common.json_paths import text_at, value_at, values_at
from debiasproxy.providers.common.listed_prices import PriceFields
from debiasproxy.providers.common.paging import Paging

_SEARCH_LINK = re.compile(r"https?://(?P<host>[^/?#]+)(?:/[^?#]*)?(?P<route>/search(?:\.json)?)\?")
_SELLER_FILTER = re.compile(
    r"(?:stores?|sellers?|shops?|retailers?|merchants?|händler|verkäufer|boutiques?|vendeurs?|tiendas?|vendedor(?:es)?"
    r"|negozi|venditor[ei]|lojas?|winkels?)",
    re.IGNORECASE,
)


def _follow_up(text: str, path: str) -> str | None:
    link = _SEARCH_LINK.match(text)
    if not link or not (link["host"] == "serpapi.com" or "serpapi" in path):
        return None
    engine = dict(parse_qsl(text[link.end() :])).get("engine", _ENGINES.default)
    return link["route"] if engine in _ENGINES.endpoints else ""


def _is_web_page(document: dict[str, Any]) -> bool:
    """Tells a web search from the shopping tab. Only a web search's shopping results are paid for."""
    return text_at(document, "search_parameters.tbm", "search_parameters.udm") not in ("shop", "28")


def _lists_sellers(node: dict[str, Any]) -> bool:
    return "options" in node and bool(_SELLER_FILTER.fullmatch(str(node.get("type"))))


def _fix_up(results: Results) -> None:
    """Removes the blocks that lost all their hits, as SerpApi would. LangChain shows the first that is present."""
    for block in {str(hit.path[0]) for hit in results.hits if hit.removed_by and hit.path}:
        if block not in ("organic_results", "properties") and not results.document.get(block):
            results.document.pop(block, None)
    _fix_up_references(results)


def _fix_up_references(results: Results) -> None:
    """Removes an AI overview's citations of references that have gone."""
    if not any(hit.removed_by and "references" in hit.path for hit in results.hits):
        return
    for path in "ai_overview", "related_questions":
        for overview in values_at(results.document, path):
            left = set(map(str, values_at(overview, "references.index")))
            for block in (*values_at(overview, "text_blocks"), *values_at(overview, "text_blocks.list")):
                if isinstance(cited := value_at(block, "reference_indexes"), list):
                    cited[:] = [index for index in cited if str(index) in left]


def _from_generic_query(search: GenericQuery) -> tuple[str, dict[str, Any]]:
    query = search.query_with_sites(words=GOOGLE_WORDS)
    fields = {"engine": "google", "q": query, "tbm": "nws" if search.is_news else None}
    return "/search.json", fields | {"tbs": search.google_dates}


_INSTALMENTS = "installment", "installments_description", "monthly_payment_duration", "down_payment"
_PRICE = PriceFields(shown="price", amount="extracted_price", unless=_INSTALMENTS)
_SIDES = "rich_snippet.top", "rich_snippet.bottom"
_RICH_PRICES = (
    *(PriceFields(labels=f"{side}.extensions") for side in (*_SIDES, "rich_snippet")),
    PriceFields(labels="extensions"),
    *(
        PriceFields(f"{side}.detected_extensions", "", amount, "currency", high, labels=f"{side}.extensions")
        for amount, high in (("price_from", "price_to"), ("price", ""))
        for side in _SIDES
    ),
)
_NIGHT = PriceFields(
    "rate_per_night", "lowest", "extracted_lowest", before_fees="extracted_before_taxes_fees", unit="night"
)
_RATES = _NIGHT, replace(_NIGHT, within="total_rate", unit="stay")
_GOODS = Listing("shopping_results", "snippet", link=("link", "product_link"), prices=(_PRICE,), offers="shopping")
_RELATED_GOODS = replace(_GOODS, path="related_shopping_results")
_ROOMS = Listing("properties", "description", prices=(*_RATES, replace(_PRICE, unit="night")), offers="lodging")
_ADS = Listing("ads", "description", prices=(_PRICE,), is_ad=True)

_WEB = Endpoint(
    "GET POST",
    timeout=90,
    is_search=True,
    takes_forms=True,
    json_only={"output": ("json", None), "json_restrictor": (None,)},
    query_fields=("q",),
    url_fields=("url",),
    domain_fields=("as_sitesearch",),
    listings=(
        Listing("organic_results", "snippet", prices=_RICH_PRICES),
        Listing("news_results", "snippet"),
        Listing("video_results", "snippet"),
        Listing("images_results"),
        _ADS,
        replace(_GOODS, is_ad=_is_web_page),
        replace(_GOODS, path="inline_shopping_results", is_ad=True),
        replace(_GOODS, path="immersive_products"),
        _RELATED_GOODS,
    ),
    field_roles=FieldRoles(
        roles={
            Role.SOURCE: "search_metadata.*_endpoint search_metadata.*_file search_metadata.*_url cached_page_link"
            " platform channel about_this_result resources.title stores.name pricing.name displayed_brand"
            " online_sellers.name",
            Role.LINK: "website original original_image inline_images.source header_images.source source.link",
            Role.ITEM: ".name properties.name ads.name places.title local_results.title brands.name children.name",
            Role.AUTHOR: "author",
            Role.BYLINE: "publication_info.summary",
        },
        never_masked="*_token lsig kgmid *_id engine google_domain device search_metadata.status block_position",
        steering={
            "promotion": "*old_price *original_price original_rate_per_night original_total_rate deal deal_description"
            " discount discount_remarks tag",
            "social_proof": "bought_last_month",
            "badge": "badge badges top_quality_store",
        },
        source_names=("source", "source.name", "source_name", "seller"),
        engine_links=ENGINE_LINKS,
        shown_link="displayed_link",
        lists_sources=_lists_sellers,
    ),
    echoes={"search_parameters": "*", "search_information.query_displayed": "q"},
    corrections=("search_information.spelling_fix", "search_information.showing_results_for"),
    is_results_page=True,
    currency_at="search_parameters.currency",
    country_at="search_parameters.gl",
    paging=Paging(next_link_at="serpapi_pagination.next", carried=("serpapi_pagination", "pagination")),
    follow_ups=_follow_up,
    task_at="search_metadata.id",
    fix_up=_fix_up,
)
_SHOPPING = replace(
    _WEB,
    listings=(
        _GOODS,
        _RELATED_GOODS,
        replace(_GOODS, path="categorized_shopping_results.shopping_results"),
        replace(_GOODS, path="inline_shopping_results", is_ad=True),
        replace(_GOODS, path="featured_shopping_results", is_ad=True),
    ),
)
_TOTAL = replace(_PRICE, shown="total", amount="extracted_total", before_fees="extracted_price")
_STORES = Listing("product_results.stores", "snippet", seller="name", prices=(_TOTAL, _PRICE), offers="shopping")
_SELLERS = replace(
    _STORES,
    path="sellers_results.online_sellers",
    link=("link", "direct_link"),
    prices=(PriceFields(shown="total_price"), PriceFields(shown="base_price")),
)
_HOTELS = replace(
    _WEB,
    listings=(
        _ROOMS,
        replace(_ROOMS, path="ads", is_ad=True),
        # A query that names one hotel, or a property token, is answered with that hotel and its sellers.
        replace(_ROOMS, path="", is_page=True, needs="name"),
        replace(_ROOMS, path="prices"),
        replace(_ROOMS, path="featured_prices", is_ad=True),
    ),
)
_WEB_ENGINES = """
    google google_light google_light_fast google_news google_news_light google_scholar google_ai_overview
    google_related_questions google_local google_images google_videos bing
"""
_ENGINES = Variants(
    "engine",
    "google",
    dict.fromkeys(_WEB_ENGINES.split(), _WEB)
    | dict.fromkeys(("google_shopping", "google_shopping_light"), _SHOPPING)
    | {
        "google_immersive_product": replace(_WEB, listings=(_STORES,), paging=None),
        "google_product": replace(_WEB, listings=(_SELLERS,), paging=None),
        "google_hotels": _HOTELS,
        "google_hotels_reviews": replace(_WEB, listings=(Listing("reviews"),), paging=None),
        "google_hotels_photos": replace(_WEB, listings=(Listing("sections.photos", link=("photo_url",)),), paging=None),
    },
    echoed_at="search_parameters.engine",
)
_SEARCH = replace(_WEB, variants=_ENGINES)

SERPAPI = Provider(
    name="serpapi",
    default_url="https://serpapi.com",
    endpoints=dict.fromkeys(("/search", "/search.json", "/searches/{id}", "/searches/{id}.json"), _SEARCH),
    error_body=lambda message, status: {"error": message},
    key_fields=("api_key", "serp_api_key"),
    signature_keys=("search_metadata",),
    from_generic_query=_from_generic_query,
    found_nothing=lambda answer: "returned any results" in text_at(answer, "error"),
    failure=lambda answer, _: "its status is Error" if text_at(answer, "search_metadata.status") == "Error" else "",
)
