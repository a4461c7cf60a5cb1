"""The providers' own paths: reading a request in any of their styles, and sending the answer whole or as a stream."""

import re
import time
from collections.abc import Sequence
from contextlib import closing, nullcontext, suppress
from dataclasses import replace
from typing import Any

from aiohttp import web

from debiasproxy.errors import RequestError, StoreError
from debiasproxy.model.base_url import BaseUrlOptions
from debiasproxy.net.search_api import Reply
from debiasproxy.providers import PROVIDERS, Endpoint, Provider, no_adapter
from debiasproxy.providers.common.json_paths import values_at
from debiasproxy.search.profile_choice import ProfileChooser, profile_headers
from debiasproxy.search.request import ProviderRequest
from debiasproxy.search.service import Relay
from debiasproxy.search.stats import RequestStats
from debiasproxy.server.bodies import parse_object, read_body, require_method
from debiasproxy.server.process.garbage import drop_tracebacks
from debiasproxy.server.process.limits import RequestSlot
from debiasproxy.server.witness import Witness
from debiasproxy.text import jsonio
from debiasproxy.text.forms import parse_form

MAX_BATCH = 100
_HOST = re.compile(r"[A-Za-z0-9._:\[\]-]{1,260}")
_STARTS_AS_JSON = re.compile(rb"(?:\xef\xbb\xbf)?\s*[{\[]")
_UNBUFFERED = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}


class Searches:
    def __init__(self, relay: Relay, witnesses: Sequence[Witness]) -> None:
        self._relay = relay
        self._settings = relay.settings
        self._witnesses = witnesses
        self._profiles = ProfileChooser(relay.settings)

    async def answer(
        self, request: web.BaseRequest, address: BaseUrlOptions, stats: RequestStats
    ) -> web.StreamResponse:
        call = await self._read(request, address, stats)
        stats.query = call.query if self._settings.log_queries else ""
        witnesses = [each for each in self._witnesses if each.watches(stats)] if call.endpoint.is_search else []
        call.served, started = [] if witnesses else None, time.perf_counter()
        try:
            reply = await self._relay.relay(call, stats)
        except BaseException:
            await _tell(witnesses, call, stats, started)
            raise
        stats.status = reply.status
        if not reply.chunks:
            await _tell(witnesses, call, stats, started)
            return web.Response(status=reply.status, headers=reply.headers, body=reply.body)
        with closing(reply):
            response = await _stream(request, reply, stats)
        try:
            await _tell(witnesses, call, stats, started)
        except StoreError as error:  # too late to tell the caller
            stats.note_store_error(error)
        return response

    async def _read(self, request: web.BaseRequest, address: BaseUrlOptions, stats: RequestStats) -> ProviderRequest:
        name = address.provider or self._settings.default_provider
        if not (provider := PROVIDERS.get(name)):
            self._relay.gate.admit(request.headers, address.key)
            raise RequestError(404, no_adapter(name))
        stats.provider = provider.name
        route, task = provider.route(address.path) or ("", "")
        endpoint = provider.endpoints.get(route)
        stats.route = route or stats.route
        parameters = parse_form(query_string := request.rel_url.raw_query_string)
        is_admitted = not self._settings.key or self._relay.gate.admits(
            request.headers,
            address.key,
            *map(request.headers.get, provider.key_headers),
            *_keys_in(parameters, provider),
        )
        body = await self._body(request, stats.slot, is_admitted)
        is_form = bool(body and endpoint and endpoint.takes_forms and not _STARTS_AS_JSON.match(body))
        try:
            sent, unreadable = parse_form(body.decode(errors="replace")) if is_form else _parse(body, endpoint), None
        except RequestError as error:
            drop_tracebacks(error)
            sent, unreadable = {}, error
        if not is_admitted:
            self._relay.gate.admit({}, *_keys_in(sent, provider))
            if stats.slot:
                stats.slot.take_slot()

        if not endpoint:
            raise _unknown_path(address, provider, stats)
        require_method(request, *endpoint.methods.split())
        call = ProviderRequest(
            provider,
            endpoint,
            "GET" if request.method == "HEAD" else request.method,
            address.path,
            self._profiles.choose(address.profile, stats),
            request.headers,
            query_string,
            body,
            parameters,
            document={} if isinstance(sent, list) else sent,
            is_form=is_form,
            batch=sent if isinstance(sent, list) else None,
            task=task,
            via=self._via(address, provider),
            base_url=_base_url(request, address),
        )
        if unreadable and (call.is_edited or call.via or call.profile.strip_site_filters):
            raise unreadable
        if call.is_edited:
            _refuse_what_cannot_be_masked(call)
        if call.via and call.via.needs_key and call.via.name not in self._settings.provider_keys:
            _refuse_tavily_key(call.keys, call.via)
        return call

    async def _body(self, request: web.BaseRequest, slot: RequestSlot | None, is_admitted: bool) -> bytes:
        if slot and is_admitted:
            slot.take_slot()
        with slot.unauthenticated_read() if slot and not (is_admitted or request.content.is_eof()) else nullcontext():
            return await read_body(request, self._settings)

    def _via(self, address: BaseUrlOptions, provider: Provider) -> Provider | None:
        name = address.via or self._settings.tavily_via
        if provider.name != "tavily" or name in (None, "tavily"):
            return None
        if not (via := PROVIDERS.get(name or "")):
            raise RequestError(404, no_adapter(str(name)[:100]))
        if address.path == "/search":
            return via
        # The other paths are Tavily's alone, and it must not be sent a key that was meant for another.
        held = self._settings.provider_keys
        if "tavily" not in held and (address.via or (via.needs_key and via.name not in held)):
            raise RequestError(404, f"only /search is served via {via.name}; Tavily itself is at /tavily/via/tavily")
        return None


def _keys_in(fields: Any, provider: Provider) -> list[Any]:
    return [key for field in provider.key_fields for key in values_at(fields, field)]


async def _tell(witnesses: list[Witness], call: ProviderRequest, stats: RequestStats, started: float) -> None:
    stats.seconds = time.perf_counter() - started
    for witness in witnesses:
        await witness.saw(call if stats.status == 200 else replace(call, served=[]), stats)


async def _stream(request: web.BaseRequest, reply: Reply, stats: RequestStats) -> web.StreamResponse:
    assert reply.chunks
    response = web.StreamResponse(
        status=reply.status, headers={**reply.headers, **_UNBUFFERED, **profile_headers(stats)}
    )
    if stats.slot:
        stats.slot.give_up = reply.close
    with suppress(ConnectionError):  # the caller has left
        await response.prepare(request)
        async for chunk in reply.chunks:
            await response.write(chunk)
        return response
    stats.error = "the caller left before the stream's end"
    return response


def _unknown_path(address: BaseUrlOptions, provider: Provider, stats: RequestStats) -> RequestError:
    message = (
        f"debiasproxy cannot mask {provider.name}'s {address.path[:100]}; it serves {', '.join(provider.endpoints)}"
    )
    owners = [] if address.provider else [name for name, each in PROVIDERS.items() if each.route(address.path)]
    if owners and address.path != "/":  # some clients drop the base URL's path
        stats.provider = owners[0] if len(owners) == 1 else provider.name  # the shape that such a client can show
        message += f". For {' or '.join(owners)}, end the base URL with its name or set --default-provider"
    return RequestError(404, message)


def _parse(body: bytes, endpoint: Endpoint | None) -> Any:
    if endpoint and endpoint.takes_batches and body.lstrip().startswith(b"["):
        with suppress(ValueError):
            batch = jsonio.loads(body)
            if not 0 < len(batch) <= MAX_BATCH or not all(isinstance(search, dict) for search in batch):
                raise RequestError(400, f"a batch must be a list of 1 to {MAX_BATCH} JSON objects")
            return batch
    return parse_object(body) if body else {}


def _refuse_what_cannot_be_masked(call: ProviderRequest) -> None:
    """Before it is sent, so that nobody pays for it. A field counts in the body and in the query string."""
    endpoint = call.endpoint
    for name, allowed in endpoint.json_only.items():
        given = [fields[name] for fields in (call.parameters, call.document) if fields.get(name)]
        if any(value not in allowed for value in given or [None]):
            remedy = f"send {name}={allowed[0]}" if allowed[0] else f"leave out {name}"
            raise RequestError(400, f"debiasproxy can only mask a whole answer in JSON; {remedy}")
    endpoint.variant_for(call.fields)


def _refuse_tavily_key(keys: list[Any], via: Provider) -> None:
    """Tavily's clients take one from the environment unasked."""
    if any(str(key).rpartition(" ")[2].startswith("tvly-") for key in keys):
        raise RequestError(401, f"this search goes to {via.name}, which must not be sent a Tavily key; use its own")


def _base_url(request: web.BaseRequest, address: BaseUrlOptions) -> str:
    """The caller's own base URL, for links that only this caller gets.

    A key must not stand in what a model reads, so such a caller gets links that are relative to its base URL.
    """
    if address.key is not None or not _HOST.fullmatch(host := request.headers.get("Host", "")):
        return ""
    is_secure = request.secure or request.headers.get("X-Forwarded-Proto", "").lower().startswith("https")
    return f"{'https' if is_secure else 'http'}://{host}{address.choices}"
