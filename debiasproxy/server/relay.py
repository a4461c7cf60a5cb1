"""One call's way to the search API and back: restore links, send, edit, save links."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from debiasproxy import jsonio
from debiasproxy.errors import RequestError
from debiasproxy.links import LinkMinter, tokens_in
from debiasproxy.pipeline import run_pipeline
from debiasproxy.profiles import Profile
from debiasproxy.providers import Endpoint, Provider
from debiasproxy.providers.reading import read_results
from debiasproxy.restore import Restored, restore_request
from debiasproxy.rules import RuleBook
from debiasproxy.server.access import Credentials, Gate
from debiasproxy.server.record import Record
from debiasproxy.settings import Settings
from debiasproxy.stages.context import Context
from debiasproxy.store import LinkStore
from debiasproxy.upstream import Outgoing, Reply, Upstream

UNKNOWN_LINK = "this link is unknown or has expired; copy it exactly from a search result, or search again"
_EDIT_IN_THREAD_BYTES = 128 * 1024
_PASSED_BACK = ("retry-after", "x-ratelimit-", "ratelimit", "x-request-id")
_JSON = {"Content-Type": "application/json"}


@dataclass(frozen=True, slots=True)
class Call:
    provider: Provider
    path: str
    profile: Profile
    headers: Mapping[str, str]
    query_string: str
    body: bytes
    document: dict[str, Any]
    """The body, parsed. Empty if there is none, or if `off` passes on one that is not a JSON object."""

    @property
    def endpoint(self) -> Endpoint:
        return self.provider.endpoints[self.path]

    @property
    def query(self) -> str:
        values = map(self.document.get, self.endpoint.query_fields)
        return " ".join(value for value in values if isinstance(value, str))


@dataclass(frozen=True, slots=True)
class Relay:
    settings: Settings
    public_url: str
    rules: RuleBook
    store: LinkStore
    upstream: Upstream
    gate: Gate

    async def relay(self, call: Call, record: Record) -> Reply:
        restored = await self._restore(call, record)
        context = await self._context(call) if call.profile.edits_responses else None
        started = time.perf_counter()
        try:
            reply = await self.upstream.send(self._outgoing(call, restored))
        finally:
            record.upstream_seconds = time.perf_counter() - started
        if 300 <= reply.status < 400:
            raise RequestError(502, f"the search API answered with a redirect ({reply.status}); check --upstream")
        headers = {name: value for name, value in reply.headers.items() if name.lower().startswith(_PASSED_BACK)}
        body = self.gate.without_held_key(reply.body, call.provider) if reply.status >= 400 else reply.body
        if context is None:
            content_type = reply.headers.get("Content-Type", _JSON["Content-Type"])
            return Reply(reply.status, headers | {"Content-Type": content_type}, body)

        arguments = call, restored, Reply(reply.status, headers, body), context, record
        body = await asyncio.to_thread(_edit, *arguments) if len(body) > _EDIT_IN_THREAD_BYTES else _edit(*arguments)
        await self.store.save(context.minter.minted)
        record.links = len(context.minter.minted)
        return Reply(reply.status, headers | _JSON, body)

    async def _restore(self, call: Call, record: Record) -> Restored:
        try:
            urls = await self.store.lookup(tokens_in(jsonio.dumps(call.document).decode()))
        except ValueError:
            raise RequestError(400, "the request's JSON is nested too deeply") from None
        restored = restore_request(
            call.document, call.endpoint, urls, self.public_url, strip_site_filters=call.profile.strip_site_filters
        )
        record.site_filters = restored.site_filters
        record.unresolved = len(restored.unknown_links) + len(restored.skipped_links)
        if restored.unknown_links:
            raise RequestError(400, f"{restored.unknown_links[0]}: {UNKNOWN_LINK}")
        return restored

    async def _context(self, call: Call) -> Context:
        """Made before the search is sent, so that a store known to be unusable costs no search."""
        if self.settings.secret:
            secret = self.settings.secret.get_secret_value().encode()
        else:
            secret = await self.store.secret() if call.profile.masks else b""
        return Context(call.profile, self.rules, LinkMinter(secret, self.public_url))

    def _outgoing(self, call: Call, restored: Restored) -> Outgoing:
        provider, document = call.provider, dict(restored.document)
        sent = Credentials(call.headers.get(provider.key_header), document.get(provider.key_field), call.query_string)
        credentials = self.gate.for_upstream(sent, provider)
        if credentials.body != sent.body:
            del document[provider.key_field]
        headers = {name: call.headers[name] for name in provider.forwarded_headers if name in call.headers}
        headers |= {"Accept": "application/json", "Accept-Encoding": "gzip, deflate, br", "User-Agent": "debiasproxy"}
        if call.body:
            headers |= _JSON
        if credentials.header:
            headers[provider.key_header] = credentials.header
        url = self.settings.upstream.get(provider.name, provider.default_url) + call.path
        return Outgoing(
            call.endpoint.method,
            f"{url}?{credentials.query_string}" if credentials.query_string else url,
            headers,
            call.body if document == call.document else jsonio.dumps(document),
            self.settings.upstream_timeout or call.endpoint.timeout,
            may_repeat=call.endpoint.is_search,
        )


def _edit(call: Call, restored: Restored, reply: Reply, context: Context, record: Record) -> bytes:
    """The body for the caller. It fails closed: what cannot be read is never passed on."""
    endpoint, is_error = call.endpoint, reply.status >= 400
    if not reply.body and not is_error and not endpoint.result_lists:
        return b""
    try:
        document = jsonio.loads(reply.body)
    except ValueError:
        document = None
    if is_error and not (isinstance(document, dict) and any(map(document.get, endpoint.result_lists))):
        if document is None:
            return jsonio.dumps(call.provider.error_body(f"the search API answered {reply.status}, and not in JSON"))
        return jsonio.dumps(restored.conceal(document)) if restored.links and call.profile.masks else reply.body
    if not isinstance(document, dict):
        raise RequestError(502, "the search API's answer is cut short or is not a JSON object", dict(reply.headers))

    for name in endpoint.echo_fields:
        if name in document and restored.document.get(name) != call.document.get(name):
            document[name] = call.document[name]
    try:
        results = read_results(document, endpoint, call.query, call.document)
        run_pipeline(results, context)
        for link in restored.skipped_links:
            if endpoint.report_failure:
                endpoint.report_failure(document, link, UNKNOWN_LINK)
        body = jsonio.dumps(document)
    except (RecursionError, ValueError):
        raise RequestError(502, "the search API's answer is nested too deeply to be masked") from None
    record.hits = sum(hit.is_result for hit in results.hits)
    record.blocked = sum(hit.is_result and hit.is_removed for hit in results.hits)
    return body
