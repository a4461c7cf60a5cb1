"""Sends restored searches to the search API, with the right key and only the headers that may go on."""

import asyncio
import time
from typing import Any

from debiasproxy.errors import RequestError
from debiasproxy.net.search_api import Outgoing, Reply
from debiasproxy.search.answers import page_texts
from debiasproxy.search.echoed_keys import without_keys
from debiasproxy.search.keys import callers_keys
from debiasproxy.search.link_limit import has_too_many_links, too_many_links
from debiasproxy.search.price_lookup import Extract
from debiasproxy.search.request import ProviderRequest, RestoredSearch
from debiasproxy.search.restore import Restored
from debiasproxy.search.services import Services
from debiasproxy.search.stats import RequestStats
from debiasproxy.search.threads import executor_for_size
from debiasproxy.text import jsonio
from debiasproxy.text.forms import encode_form

_PASSED_BACK = ("retry-after", "x-ratelimit-", "ratelimit", "x-request-id", "x-should-retry", "content-type")


async def send(searches: list[RestoredSearch], services: Services, stats: RequestStats) -> Reply:
    """Sends one search, or those of a batch together. The reply holds no key, but a caller's own if it goes unread."""
    request, started = searches[0].request, time.perf_counter()
    outgoing, slot = _outgoing(request, [search.restored for search in searches], services), request.slot
    if slot and (task := asyncio.current_task()):
        slot.give_up = task.cancel
    try:
        reply = await services.search_api.send(outgoing, slot.reserve_large_response if slot else None)
    finally:
        stats.upstream_seconds += time.perf_counter() - started
        if slot:
            slot.give_up = None
    if 300 <= reply.status < 400:
        raise RequestError(502, f"the search API answered with a redirect ({reply.status}); check --upstream")
    headers = {
        name: value
        for name, value in reply.headers.items()
        if name.lower().startswith(_PASSED_BACK) and value.isascii() and value.isprintable()
    }
    reply = Reply(reply.status, headers, reply.body, reply.chunks, reply.close, reply.headers.get("Server-Timing", ""))
    limit = services.settings.max_response_links
    if request.is_edited and await has_too_many_links(reply.body, limit):
        raise too_many_links(limit)
    if configured := services.keys.configured_key(request.provider):
        reply = await without_keys(reply, configured, are_secret=True)
    if request.is_edited or request.is_recorded:
        reply = await without_keys(reply, callers_keys(searches), are_secret=False)
    reply.headers = {name.title(): value for name, value in reply.headers.items()}
    return reply


def extractor(search: RestoredSearch, services: Services) -> Extract | None:
    """Returns a function that buys pages' text with the search's own key, if its provider sells that."""
    provider, sent = search.request.provider, search.restored

    async def extract(urls: list[str]) -> dict[str, str]:
        path, endpoint = provider.extract_path, provider.endpoints[provider.extract_path]
        keys = [
            {name: fields[name] for name in provider.key_fields if name in fields}
            for fields in (sent.document, sent.parameters)
        ]
        # It may outlast the search, so it takes none of the search's slot.
        request = ProviderRequest(provider, endpoint, "POST", path, search.request.profile, search.request.headers)
        restored = Restored({endpoint.url_fields[0]: urls, **provider.extract_fields, **keys[0]}, keys[1])
        reply = await send([RestoredSearch(request, restored, "")], services, RequestStats())
        reply.close()
        if reply.status >= 400:
            raise RequestError(reply.status, "the search API refused to extract")
        return await executor_for_size(len(reply.body))(page_texts, reply, endpoint)

    return extract if provider.extract_path else None


def _outgoing(request: ProviderRequest, restored: list[Restored], services: Services) -> Outgoing:
    provider, endpoint, settings = request.provider, request.endpoint, services.settings
    if not (base_url := settings.upstream.get(provider.name, endpoint.default_url or provider.default_url)):
        raise RequestError(502, f"{provider.name} has no public address; set --upstream {provider.name}=URL")
    keys = services.keys.headers(request.headers, provider)
    headers = {"Accept": _accepted(request), **provider.own_headers}
    headers |= services.keys.forwarded(request.headers, provider) | keys
    if keys:
        headers.pop(provider.keyless_header, None)
    headers |= {"Accept-Encoding": "gzip, deflate, br", "User-Agent": "debiasproxy"}

    body = _body(request, [services.keys.document(each.document, provider) for each in restored])
    if body:
        headers["Content-Type"] = "application/x-www-form-urlencoded" if request.is_form else "application/json"
    parameters = services.keys.parameters(restored[0].parameters, provider)
    url, is_as_sent = base_url + (endpoint.upstream_path or request.path), parameters == request.parameters
    for name in parameters.keys() & endpoint.header_fields if endpoint.header_fields else ():
        value, is_as_sent = parameters.pop(name), False
        headers |= {name: value} if isinstance(value, str) and value and value.isprintable() else {}
    if path_field := endpoint.path_field:
        url, is_as_sent = f"{base_url}/{path_field.encode(parameters.pop(path_field.name, ''))}", False
    query_string = request.query_string if is_as_sent else encode_form(parameters)
    return Outgoing(
        request.method,
        f"{url}?{query_string}" if query_string else url,
        headers,
        body,
        settings.upstream_timeout or endpoint.timeout,
        may_repeat=endpoint.is_search,
        may_stream=endpoint.stream_error is not None,
    )


def _accepted(request: ProviderRequest) -> str:
    """Returns the Accept header to send. Only JSON can be masked, so text is asked for only if it is passed on."""
    if request.endpoint.stream_error is not None and request.document.get("stream") is True:
        return "application/json, text/event-stream"
    return "text/plain" if not request.is_edited and request.wants_text else "application/json"


def _body(request: ProviderRequest, documents: list[dict[str, Any]]) -> bytes:
    """Returns the caller's own bytes, unless something in them has to change."""
    if documents == (request.batch or [request.document]):
        return request.body
    if request.is_form:
        return encode_form(documents[0]).encode()
    return jsonio.dumps(documents if request.batch else documents[0])
