"""One made-up search in each provider's wire format, and how a client of that provider asks for it."""

from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import urlencode

from debiasproxy.config.profiles import BUILT_IN
from debiasproxy.links.tokens import LinkMinter
from debiasproxy.pipeline import run_pipeline
from debiasproxy.providers import PROVIDERS
from debiasproxy.providers.common.echoes import RequestFields
from debiasproxy.providers.common.json_paths import value_at
from debiasproxy.providers.common.reader import read_results
from debiasproxy.stages.context import Context
from devices.builders import PUBLIC_URL, built_in_rules

QUERY = "buy steel kettle"
SHOPS = [
    (
        "https://www.kettlery.example/product/steel-1",
        "Steel kettle | Kettlery",
        "Our price: $24.99. Kettlery ships it today.",
    ),
    ("https://brewhaven.example/product/glass-2", "Glass kettle - Brewhaven", "Sold at Brewhaven, with a lid."),
    ("https://potsworth.example/product/tin-3", "Tin kettle - Potsworth", "Ask Potsworth staff about it."),
]
NAMES = ("kettlery", "brewhaven", "potsworth")


def host(url):
    return url.split("/")[2]


def brave(shops=SHOPS):
    results = [
        {
            "type": "search_result",
            "url": url,
            "title": title,
            "description": text,
            "extra_snippets": [f"More from {host(url)}.", "It whistles."],
            "profile": {"name": title.split()[-1], "url": url, "long_name": host(url), "img": url + ".png"},
            "meta_url": {"scheme": "https", "netloc": host(url), "hostname": host(url), "path": "> product"},
        }
        for url, title, text in shops
    ]
    main = [{"type": "web", "index": index, "all": False} for index in range(len(shops))]
    query = {"original": QUERY, "more_results_available": True}
    return {"type": "search", "query": query, "mixed": {"main": main}, "web": {"results": results}}


def _organic(shops):
    return [
        {"position": n, "title": title, "link": url, "snippet": text} for n, (url, title, text) in enumerate(shops, 1)
    ]


def serper(shops=SHOPS):
    return {"searchParameters": {"q": QUERY, "type": "search", "engine": "google"}, "organic": _organic(shops)}


def serpapi(shops=SHOPS, start=10):
    link = "https://serpapi.com/search.json?" + urlencode({"engine": "google", "q": QUERY, "start": start})
    return {
        "search_metadata": {"id": "abc123", "json_endpoint": "https://serpapi.com/searches/x/abc123.json"},
        "search_parameters": {"engine": "google", "q": QUERY},
        "organic_results": [each | {"displayed_link": host(each["link"])} for each in _organic(shops)],
        "serpapi_pagination": {"next": link} if start else {},
    }


def exa(shops=SHOPS):
    results = [
        {"id": url, "url": url, "title": title, "text": text, "highlights": [text], "summary": text}
        | {"author": f"{title.split()[-1]} Staff", "favicon": url + ".ico"}
        for url, title, text in shops
    ]
    return {"requestId": "r1", "results": results}


def searxng(shops=SHOPS):
    results = [
        {"url": url, "title": title, "content": text, "score": 3.0 - n, "category": "general"}
        | {"engine": title.split()[-1].lower(), "engines": [title.split()[-1].lower()], "parsed_url": url.split("/")}
        for n, (url, title, text) in enumerate(shops)
    ]
    return {"query": QUERY, "results": results, "answers": [], "unresponsive_engines": []}


def perplexity(shops=SHOPS):
    return {"id": "p1", "results": [{"url": url, "title": title, "snippet": text} for url, title, text in shops]}


def firecrawl(shops=SHOPS):
    web = [
        {"url": url, "title": title, "description": text, "markdown": text, "position": n}
        | {"metadata": {"sourceURL": url, "ogSiteName": title.split()[-1], f"{title.split()[-1]}-build": "7"}}
        for n, (url, title, text) in enumerate(shops, 1)
    ]
    return {"success": True, "data": {"web": web}}


def linkup(shops=SHOPS):
    results = [
        {"type": "text", "url": url, "name": title, "content": text, "favicon": url + ".ico"}
        for url, title, text in shops
    ]
    return {"results": results}


def you(shops=SHOPS):
    web = [
        {"url": url, "title": title, "description": text, "snippets": [text, f"More from {host(url)}."]}
        | {"favicon_url": f"https://you.com/favicon?domain={host(url)}", "contents": {"markdown": text}}
        for url, title, text in shops
    ]
    return {"results": {"web": web}, "metadata": {"search_uuid": "y1", "query": QUERY, "latency": 0.4}}


def parallel(shops=SHOPS):
    results = [
        {"url": url, "title": title, "excerpts": [text, f"More from {host(url)}."]} for url, title, text in shops
    ]
    return {"search_id": "search_1", "session_id": "session_1", "results": results}


def jina(shops=SHOPS):
    data = [
        {"url": url, "title": title, "description": text, "content": text, "usage": {"tokens": 9}}
        for url, title, text in shops
    ]
    return {"code": 200, "status": 20000, "data": data}


def tavily(shops=SHOPS):
    return {"query": QUERY, "results": [{"url": url, "title": title, "content": text} for url, title, text in shops]}


@dataclass
class Wire:
    name: str
    answer: Callable
    method: str
    path: str
    query_field: str
    results_at: str
    link: str
    texts: tuple
    error_at: str

    def ask(self, proxy, profile="mask", query=QUERY, headers=None, prefix="", **fields):
        path = f"{prefix}/p/{profile}/{self.name}{self.path}"
        fields = {self.query_field: query} | ({"format": "json"} if self.name == "searxng" else {}) | fields
        headers = {"Accept": "application/json"} | (headers or {})
        if self.method == "GET":
            return proxy.call(f"{path}?{urlencode(fields)}", headers=headers)
        return proxy.call(path, fields, headers)

    def results(self, answer):
        assert answer.status == 200, answer.body
        return value_at(answer.json, self.results_at)


_BRAVE_TEXTS, _EXA_TEXTS = ("description", "extra_snippets"), ("text", "highlights", "summary")
_YOU_TEXTS = "description", "snippets", "contents.markdown"
WIRES = {
    wire.name: wire
    for wire in (
        Wire("tavily", tavily, "POST", "/search", "query", "results", "url", ("content",), "detail.error"),
        Wire("brave", brave, "GET", "/res/v1/web/search", "q", "web.results", "url", _BRAVE_TEXTS, "error.detail"),
        Wire("serper", serper, "POST", "/search", "q", "organic", "link", ("snippet",), "message"),
        Wire("exa", exa, "POST", "/search", "query", "results", "url", _EXA_TEXTS, "error"),
        Wire("serpapi", serpapi, "GET", "/search.json", "q", "organic_results", "link", ("snippet",), "error"),
        Wire("searxng", searxng, "GET", "/search", "q", "results", "url", ("content",), "error"),
        Wire("perplexity", perplexity, "POST", "/search", "query", "results", "url", ("snippet",), "error.message"),
        Wire(
            "firecrawl",
            firecrawl,
            "POST",
            "/v2/search",
            "query",
            "data.web",
            "url",
            ("description", "markdown"),
            "error",
        ),
        Wire("linkup", linkup, "POST", "/v1/search", "q", "results", "url", ("content",), "error.message"),
        Wire("you", you, "POST", "/v1/search", "query", "results.web", "url", _YOU_TEXTS, "detail"),
        Wire("parallel", parallel, "POST", "/v1/search", "objective", "results", "url", ("excerpts",), "error.message"),
        Wire("jina", jina, "POST", "/", "q", "data", "url", ("description", "content"), "message"),
    )
}


def names_in(text):
    text = (text.decode() if isinstance(text, bytes) else str(text)).lower()
    return [name for name in NAMES if name in text]


def run(provider, path, document, profile="mask", rules=None, sent=None, before_writing=None):
    """The pipeline without a server. It edits `document`, and returns it."""
    sent, rules = {"q": QUERY, "query": QUERY} | (sent or {}), rules or built_in_rules()
    endpoint = PROVIDERS[provider].endpoints[path].variant_for(sent)
    results = read_results(document, endpoint, sent["q"], RequestFields(sent, base_url="PROXY"), rules)
    if before_writing:
        before_writing(results)
    profile = BUILT_IN[profile] if isinstance(profile, str) else profile
    run_pipeline(results, Context(profile, rules, LinkMinter(b"test", PUBLIC_URL)))
    return document
