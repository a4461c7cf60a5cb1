"""The providers' own paths: reading a request in any of their styles, and sending the answer whole or as a stream."""

import re
from collections.abc import Mapping
from contextlib import closing, nullcontext, suppress
from typing import Any

from aiohttp import web

from debiasproxy.errors import RequestError, StoreError, drop_tracebacks
from debiasproxy.model.base_url import BaseUrlOptions, path_as_sent
from debiasproxy.net.search_api import Reply
from debiasproxy.providers import Endpoint, Provider, no_adapter
from debiasproxy.providers.common.json_paths import text_at
from debiasproxy.providers.tavily import TAVILY
from debiasproxy.search.profile_choice import profile_headers
from debiasproxy.search.request import ProviderRequest
from debiasproxy.search.service import search
from debiasproxy.search.services import Services
from debiasproxy.search.via import TAVILY_KEY_PREFIX
from debiasproxy.server.auth import has_key, require_key
from debiasproxy.server.bodies import callers_base_url, parse_object, read_body, require_method
from debiasproxy.server.incoming import Incoming, Server
from debiasproxy.text import jsonio
from debiasproxy.text.decoding import without_utf8_bom
from debiasproxy.text.forms import parse_form

MAX_BATCH = 100
_STARTS_AS_JSON = re.compile(rb"\s*[{\[]")
_UNBUFFERED = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}


async def answer_search(incoming: Incoming, server: Server) -> web.StreamResponse:
    services, stats = server.services, incoming.stats
    request = await _read_request(incoming, services)
    if request.endpoint.is_search:
        server.prepare_to_record(incoming, request)
    stats.query = request.query if services.settings.log_queries else ""
    try:
        outcome = await search(request, services, stats)
    except BaseException as error:
        await server.record_search(incoming, request, [], error)
        raise
    reply, stats.status = outcome.reply, outcome.reply.status
    if not reply.chunks:
        await server.record_search(incoming, request, outcome.results)
        return web.Response(status=reply.status, headers=reply.headers, body=reply.body)
    with closing(reply):
        response = await _stream(incoming, reply)
    try:
        await server.record_search(incoming, request, outcome.results)
    except StoreError as error:  # too late to tell the caller
        stats.note_store_error(error)
    return response


async def _read_request(incoming: Incoming, services: Services) -> ProviderRequest:
    """Admits the caller, and reads what it asks of which provider. Raises RequestError."""
    http, options, stats, settings = incoming.http, incoming.options, incoming.stats, services.settings
    name = options.provider or settings.default_provider
    if not (provider := TAVILY if options.via else services.providers.get(name)):
        require_key(settings, http.headers, options.key)
        raise RequestError(404, no_adapter(name, services.providers))
    stats.provider = provider.name
    parameters = parse_form(query_string := http.rel_url.raw_query_string)
    endpoint, task = _route(incoming, provider, parameters)
    is_admitted = not settings.key or has_key(
        settings, http.headers, options.key, *map(http.headers.get, provider.key_headers), *provider.keys_in(parameters)
    )
    if is_admitted:
        incoming.slot.take_slot()
    with nullcontext() if is_admitted or http.content.is_eof() else incoming.slot.unauthenticated_read():
        body = await read_body(http, settings)
    is_form = bool(body and endpoint and endpoint.takes_forms and not _STARTS_AS_JSON.match(without_utf8_bom(body)))
    try:
        sent, unreadable = parse_form(body.decode(errors="replace")) if is_form else _parse(body, endpoint), None
    except RequestError as error:
        drop_tracebacks(error)
        sent, unreadable = {}, error
    if not is_admitted:
        require_key(settings, {}, *provider.keys_in(sent))
        incoming.slot.take_slot()

    if provider.choose_route and isinstance(sent, dict):
        endpoint, task = _route(incoming, provider, parameters | sent)
    if not endpoint:
        raise _unknown_path(incoming, provider, services.providers)
    require_method(http, *endpoint.methods.split())
    if endpoint.path_field or endpoint.header_fields:
        parameters = _with_path_and_headers(parameters, incoming, endpoint)
    request = ProviderRequest(
        provider,
        endpoint,
        "GET" if http.method == "HEAD" else http.method,
        options.path,
        services.profiles.choose(options.profile, stats),
        http.headers,
        query_string,
        body,
        parameters,
        document={} if isinstance(sent, list) else sent,
        is_form=is_form,
        batch=sent if isinstance(sent, list) else None,
        task=task,
        via=_via(options, provider, services),
        base_url=callers_base_url(http, options),
        slot=incoming.slot,
    )
    if unreadable and (request.is_edited or request.via or request.profile.strip_site_filters):
        raise unreadable
    if request.is_edited:
        _refuse_what_cannot_be_masked(request)
    if request.via and request.via.needs_key and request.via.name not in settings.provider_keys:
        _refuse_tavily_key(request.keys, request.via)
    return request


def _route(incoming: Incoming, provider: Provider, fields: Mapping[str, Any]) -> tuple[Endpoint | None, str]:
    """Returns the endpoint that a request is for, and its path's parameter. Notes the route for the log."""
    if provider.choose_route:
        route, task = provider.choose_route(path_as_sent(incoming.http.rel_url.raw_path, incoming.options), fields), ""
    else:
        route, task = provider.route(incoming.options.path) or ("", "")
    incoming.stats.route = route or incoming.stats.route
    return provider.endpoints.get(route), task


def _with_path_and_headers(parameters: dict[str, Any], incoming: Incoming, endpoint: Endpoint) -> dict[str, Any]:
    """Adds the fields that an endpoint takes from the path or from headers to those of the query string."""
    http = incoming.http
    if field := endpoint.path_field:
        value = field.decode(path_as_sent(http.rel_url.raw_path, incoming.options))
        if field.has_query_string and parameters:
            value, parameters = f"{value}?{http.rel_url.raw_query_string}", {}
        parameters = parameters | {field.name: text_at(parameters, field.name) or value}
    return parameters | {name: http.headers[name] for name in endpoint.header_fields if name in http.headers}


def _via(options: BaseUrlOptions, provider: Provider, services: Services) -> Provider | None:
    """Returns the provider that answers in Tavily's place, if the base URL or the settings name one."""
    name = options.via or services.settings.tavily_via
    if provider is not TAVILY or not name or services.providers.get(name) is TAVILY:
        return None
    if not (via := services.providers.get(name)):
        raise RequestError(404, no_adapter(name[:100], services.providers))
    if options.path == "/search":
        return via
    # The other paths are Tavily's alone, and it must not be sent a key that was meant for another.
    configured = services.settings.provider_keys
    has_tavily_key = "tavily" in configured and services.providers["tavily"] is TAVILY
    if not has_tavily_key and (options.via or (via.needs_key and via.name not in configured)):
        raise RequestError(404, f"only /search is served via {via.name}; Tavily itself is at /tavily/via/tavily")
    return None


async def _stream(incoming: Incoming, reply: Reply) -> web.StreamResponse:
    assert reply.chunks
    headers = {**reply.headers, **_UNBUFFERED, **profile_headers(incoming.stats)}
    response = web.StreamResponse(status=reply.status, headers=headers)
    incoming.slot.give_up = reply.close
    with suppress(ConnectionError):  # the caller has left
        await response.prepare(incoming.http)
        async for chunk in reply.chunks:
            await response.write(chunk)
        return response
    incoming.stats.error = "the caller left before the stream's end"
    return response


def _unknown_path(incoming: Incoming, provider: Provider, providers: Mapping[str, Provider]) -> RequestError:
    path = incoming.options.path
    message = f"debiasproxy cannot mask {provider.name}'s {path[:100]}; it serves {', '.join(provider.endpoints)}"
    owners = [] if incoming.options.provider else [name for name, each in providers.items() if each.route(path)]
    if owners and path != "/":  # some clients drop the base URL's path
        if len(owners) == 1:
            incoming.stats.provider = owners[0]  # so that the error has a shape that such a client can show
        message += f". For {' or '.join(owners)}, end the base URL with its name or set --default-provider"
    return RequestError(404, message)


def _parse(body: bytes, endpoint: Endpoint | None) -> Any:
    if endpoint and endpoint.takes_batches and body.lstrip().startswith(b"["):
        with suppress(ValueError):
            batch = jsonio.loads(body)
            if not 0 < len(batch) <= MAX_BATCH or not all(isinstance(each, dict) for each in batch):
                raise RequestError(400, f"a batch must be a list of 1 to {MAX_BATCH} JSON objects")
            return batch
    return parse_object(body) if body else {}


def _refuse_what_cannot_be_masked(request: ProviderRequest) -> None:
    """Raises RequestError for a format or an engine that cannot be masked, before anyone pays for the search."""
    endpoint = request.endpoint
    for name, allowed in endpoint.json_only.items():
        given = [fields[name] for fields in (request.parameters, request.document) if fields.get(name)]
        if any(value not in allowed for value in given or [None]):
            remedy = f"send {name}={allowed[0]}" if allowed[0] else f"leave out {name}"
            raise RequestError(400, f"debiasproxy can only mask a whole answer in JSON; {remedy}")
    endpoint.variant_for(request.fields)


def _refuse_tavily_key(keys: list[Any], via: Provider) -> None:
    """Raises RequestError rather than send another provider a Tavily key, which Tavily's clients add unasked."""
    if any(str(key).rpartition(" ")[2].startswith(TAVILY_KEY_PREFIX) for key in keys):
        raise RequestError(401, f"this search goes to {via.name}, which must not be sent a Tavily key; use its own")
