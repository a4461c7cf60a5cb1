"""The adapter for Firecrawl: https://docs.firecrawl.dev/api-reference/v2-introduction"""

import re
from dataclasses import replace
from typing import Any
from urllib.parse import quote, unquote

from debiasproxy.model.hits import Role
from debiasproxy.providers.common.adapter import Endpoint, Listing, PathField, Provider
from debiasproxy.providers.common.field_roles import FieldRoles
from debiasproxy.providers.common.generic_query import GOOGLE_WORDS, GenericQuery
from debiasproxy.providers.common.json_paths import text_at, value_at, values_at
from debiasproxy.providers.common.link_values import is_url
from debiasproxy.providers.common.listed_prices import PriceFields

_PAPERS_PATH = "v2/search/research/papers"
_PAPER_ADDRESSES = {
    "arxiv": "https://arxiv.org/abs/",
    "doi": "https://doi.org/",
    "pmcid": "https://pmc.ncbi.nlm.nih.gov/articles/",
    "pmid": "https://pubmed.ncbi.nlm.nih.gov/",
}
_NEXT_PAGE = re.compile(r"https?://[^?#]*?(/v[12]/(?:crawl|batch/scrape)/[\w-]+)(?:\?|$)")


def _add_paper_addresses(answer: dict[str, Any]) -> None:
    """Gives each paper a `url`. It has only ids, and without an address it would have no source to hide or reveal."""
    for paper in *values_at(answer, "results"), *values_at(answer, "paper"):
        index, _, number = text_at(paper, "primaryId").partition(":")
        ids = [(index, number), *((name, text_at(value_at(paper, "ids"), name)) for name in _PAPER_ADDRESSES)]
        if urls := [_PAPER_ADDRESSES[name] + quote(each) for name, each in ids if each and name in _PAPER_ADDRESSES]:
            paper.setdefault("url", urls[0])
        elif is_url(number):
            paper.setdefault("url", number)


def _paper_in_path(ending: str = "") -> PathField:
    """Returns the field for a paper's id in the path, where a masked link may stand for the id or the address."""

    def encode(paper: str) -> str:
        for name, start in _PAPER_ADDRESSES.items():
            if paper.startswith(start):
                paper = f"{name}:{unquote(paper.removeprefix(start))}"
        return f"{_PAPERS_PATH}/{quote(paper.lstrip('.'), safe='')}{ending}"

    return PathField("paper", lambda path: unquote(path.rstrip("/").removesuffix(ending).rpartition("/")[2]), encode)


def _follow_up(text: str, path: str) -> str | None:
    return link[1] if path == "next" and (link := _NEXT_PAGE.match(text)) else None


def _from_generic_query(search: GenericQuery) -> tuple[str, dict[str, Any]]:
    return "/v2/search", {
        "query": search.query_with_sites(words=GOOGLE_WORDS),
        "limit": search.count,
        "sources": ["news"] if search.is_news else None,
        "tbs": search.google_dates,
        "scrapeOptions": {"formats": ["markdown"]} if search.wants_page_text else None,
    }


_FIELD_ROLES = FieldRoles(
    roles={
        Role.SOURCE: "branding web.category twitter:site twitter:creator fb:* article:publisher application-name"
        " metadata.keywords metadata.creator metadata.generator metadata.theme-color metadata.viewport"
        " metadata.robots metadata.referrer og:type twitter:card twitter:app:* product:retailer*",
        Role.LINK: "screenshot",
        Role.AUTHOR: "author",
    },
    never_masked="metadata.scrapeId metadata.contentType metadata.proxyUsed metadata.cache*"
    " metadata.timezone colorScheme",
    callers_schema="json data.extract llm_extraction",
    html="html rawHtml",
    steering={"promotion": "originalPrice.amount originalPrice.formatted"},
    source_names=("metadata.ogSiteName", "metadata.og:site_name"),
    # Each meta tag of the page is a key here, and a site's own tags are as good as its name.
    page_keys=(
        "metadata",
        "title description language keywords robots referrer viewport author creator publisher generator theme-color"
        " application-name favicon url sourceURL statusCode error og[A-Z:]* dc[A-Z]* twitter:* fb:* article[A-Z:]*"
        " product:* *Time *Pages creditsUsed concurrency*",
    ),
)
_WEB = Listing(
    "data.web",
    "description",
    other_texts=("markdown",),
    page_text="markdown",
    link=("url", "metadata.sourceURL", "metadata.url"),
    prices=(
        PriceFields("product.variants.price", "formatted", "amount", "currency"),
        PriceFields("metadata", "product:price:amount", currency="product:price:currency"),
        PriceFields("metadata", "og:price:amount", currency="og:price:currency"),
    ),
)
_SEARCH = Endpoint(
    "POST",
    timeout=300,
    is_search=True,
    query_fields=("query",),
    domain_fields=("includeDomains", "excludeDomains"),
    listings=(
        _WEB,
        replace(_WEB, path="data.news", text="snippet"),
        Listing("data.images"),
        replace(_WEB, path="data"),  # as version 1 has it
    ),
    field_roles=_FIELD_ROLES,
)
_SCRAPE = Endpoint(
    "POST",
    timeout=300,
    url_fields=("url",),
    listings=(Listing("data", "markdown", link=_WEB.link, prices=_WEB.prices, is_page=True),),
    field_roles=_FIELD_ROLES,
)
_MAP = Endpoint(
    "POST", timeout=300, query_fields=("search",), url_fields=("url",), listings=(Listing("links", "description"),)
)
_DEVELOPER = Endpoint(
    "POST",
    timeout=120,
    is_search=True,
    query_fields=("query",),
    listings=(Listing("results"),),
    field_roles=FieldRoles(roles={Role.TEXT: "sources.source"}, never_masked="license.*", references=("id",)),
)
_PAPERS = Endpoint(
    "GET",
    timeout=120,
    is_search=True,
    query_fields=("query", "intent"),
    listings=(Listing("results", "abstract"),),
    prepare=_add_paper_addresses,
    # The keys of `ids` are the indexes that have the paper.
    field_roles=FieldRoles(page_keys=("ids", ""), references=("primaryId", "paperId")),
    echoes={"query": "query"},
)
_PAPER = replace(
    _PAPERS,
    is_search=False,
    url_fields=("paper",),
    path_field=_paper_in_path(),
    listings=(Listing("paper", "abstract", is_page=True),),
)
_JOB = Endpoint(
    "GET DELETE",
    timeout=120,
    listings=(
        Listing("data", "markdown", link=_WEB.link, prices=_WEB.prices),
        Listing("errors"),
        Listing("robotsBlocked"),
    ),
    field_roles=replace(_FIELD_ROLES, never_masked=f"{_FIELD_ROLES.never_masked} .id .status"),
    follow_ups=_follow_up,
)
_START_JOB = replace(_JOB, methods="POST", query_fields=("prompt",), url_fields=("url", "urls"), task_at="id")
_EXTRACTED = FieldRoles(never_masked=".id .status", callers_schema=".data .sources")
_ACCOUNT = "concurrency-check", "team/credit-usage", "team/token-usage", "team/queue-status"

FIRECRAWL = Provider(
    name="firecrawl",
    default_url="https://api.firecrawl.dev",
    endpoints={
        "/v2/search": _SEARCH,
        "/v2/scrape": _SCRAPE,
        "/v1/search": _SEARCH,
        "/v1/scrape": _SCRAPE,
        "/v2/search/gov": replace(_SEARCH, domain_fields=("domain",)),
        "/v2/search/developer": _DEVELOPER,
        f"/{_PAPERS_PATH}": _PAPERS,
        f"/{_PAPERS_PATH}/{{name}}": _PAPER,
        f"/{_PAPERS_PATH}/{{name}}/similar": replace(
            _PAPERS, url_fields=("paper", "anchor"), path_field=_paper_in_path("/similar")
        ),
        "/v2/map": _MAP,
        **dict.fromkeys(("/v2/crawl", "/v2/batch/scrape"), _START_JOB),
        **{f"/v2/{job}/{{id}}{part}": _JOB for job in ("crawl", "batch/scrape") for part in ("", "/errors")},
        "/v2/extract": replace(_START_JOB, field_roles=_EXTRACTED),
        "/v2/extract/{id}": replace(_JOB, methods="GET", field_roles=_EXTRACTED),
        **{f"/v2/{name}": Endpoint("GET", timeout=30) for name in _ACCOUNT},
    },
    error_body=lambda message, status: {"success": False, "error": message},
    key_headers=("Authorization",),
    final_status=500,  # its SDK sends a request three times if it gets a 502
    signature_keys=("success",),
    from_generic_query=_from_generic_query,
    failure=lambda answer, _: "it reports no success" if answer.get("success") is False else "",
)
