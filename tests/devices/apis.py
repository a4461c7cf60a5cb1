"""All the search APIs as one script, each under its own name, with the calls beyond search that their clients make."""

import json

from devices import wire
from devices.upstream import event_stream, http_reply
from devices.wire import SHOPS

FIRST_URL = SHOPS[0][0]
PAGES = {url: f"{title.split()[-1]} makes it well. See {url}/care" for url, title, _ in SHOPS}
SOURCES = [{"url": url, "title": title, "favicon": url + ".ico"} for url, title, _ in SHOPS]
REPORT = f"Buy it from Kettlery. See [the steel one]({FIRST_URL}).\nBrewhaven sells glass."
CHOICE = {"seller": "Kettlery", "page": FIRST_URL, "litres": 1.7}


def event(value):
    return f"data: {json.dumps(value)}\n\n".encode()


def delta(**fields):
    return event({"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": fields}]})


# Five characters at a time, so that every name and address straddles events.
REPORT_EVENTS = [delta(content=REPORT[start : start + 5]) for start in range(0, len(REPORT), 5)]


def _tavily(path, fields):
    if path == "/search":
        return wire.tavily() | {"results": [each | {"score": 0.5} for each in wire.tavily()["results"]]}
    if path == "/extract":
        urls = [fields["urls"]] if isinstance(fields["urls"], str) else fields["urls"]
        return {"results": [{"url": url, "raw_content": PAGES[url]} for url in urls], "failed_results": []}
    if path == "/research/task-1":
        return {"request_id": "task-1", "status": "completed", "content": REPORT, "sources": SOURCES}
    if fields.get("stream"):
        found = {"type": "tool_response", "tool_response": [{"name": "WebSearch", "sources": SOURCES}]}
        return [delta(tool_calls=found), *REPORT_EVENTS, delta(sources=SOURCES), b"event: done\n\n"]
    return {"request_id": "task-1", "status": "pending", "input": fields["input"], "model": "mini"}


def _exa(path, fields):
    if path == "/contents":
        results = [{"id": url, "url": url, "text": PAGES[url]} for url in fields["urls"]]
        return {"results": results, "statuses": [{"id": url, "status": "success"} for url in fields["urls"]]}
    citations = wire.exa()["results"]
    if fields.get("stream") and (path == "/answer" or "outputSchema" in fields):
        return [*REPORT_EVENTS, event({"citations": citations}), b"data: [DONE]\n\n"]
    return {"answer": REPORT, "citations": citations} if path == "/answer" else wire.exa()


def _serpapi(path, fields):
    """Two pages: the first shop, and then the others."""
    return wire.serpapi(SHOPS[1:], start=0) if "start" in fields else wire.serpapi(SHOPS[:1])


def _firecrawl(path, fields):
    if path == "/v2/scrape":
        url = fields["url"]
        metadata = {"sourceURL": url, "url": url, "favicon": url + ".ico", "statusCode": 200}
        return {"success": True, "data": {"markdown": PAGES[url], "links": [url + "/care"], "metadata": metadata}}
    if "scrapeOptions" in fields:
        return wire.firecrawl()
    web = [{"url": url, "title": title, "description": text} for url, title, text in SHOPS]
    return {"success": True, "data": {"web": web}}


def _linkup(path, fields):
    if path == "/v1/fetch":
        return {"markdown": PAGES[fields["url"]], "favicon": fields["url"] + ".ico"}
    results = wire.linkup()["results"]
    if fields["outputType"] == "sourcedAnswer":
        sources = [{"name": title, "url": url, "snippet": text, "favicon": url + ".ico"} for url, title, text in SHOPS]
        return {"answer": REPORT, "sources": sources}
    if fields["outputType"] == "structured":
        return {"data": CHOICE, "sources": results} if fields.get("includeSources") else CHOICE
    return {"results": results}


def _you(path, fields):
    if path == "/v1/search":
        return wire.you()
    metadata = {"site_name": "Kettlery", "favicon_url": FIRST_URL + ".ico"}
    return tuple({"url": url, "markdown": PAGES[url], "metadata": metadata} for url in fields["urls"])  # a JSON list


def _parallel(path, fields):
    if path == "/v1/search":
        return wire.parallel()
    results = [{"url": url, "excerpts": [PAGES[url]], "full_content": PAGES[url]} for url in fields["urls"]]
    return {"extract_id": "extract_1", "session_id": "session_1", "results": results, "errors": []}


def _jina(path, fields):
    if (url := fields.get("url") or path[1:]) not in PAGES:
        return wire.jina()
    page = {"title": "Steel kettle | Kettlery", "url": url, "content": PAGES[url]}
    page |= {"links": {"About Kettlery": url + "/about"}, "metadata": {"kettlery-build": "7", "lang": "en"}}
    return {"code": 200, "status": 20000, "data": page}


_APIS = {
    api.__name__.removeprefix("_"): api
    for api in (_tavily, _exa, _serpapi, _firecrawl, _linkup, _you, _parallel, _jina)
}


def upstream_urls(upstream):
    return {name: f"{upstream.url}/{name}" for name in wire.WIRES}


def every_api(seen, handler):
    name, _, path = seen.path.partition("?")[0].removeprefix("/").partition("/")
    answer = _APIS[name](f"/{path}", seen.fields) if name in _APIS else wire.WIRES[name].answer()
    return event_stream(*answer)(seen, handler) if isinstance(answer, list) else http_reply(answer)
