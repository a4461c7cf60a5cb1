"""From a restored call to the request that goes upstream, and back to a reply that is safe to look at."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from debiasproxy.config.settings import Settings
from debiasproxy.errors import RequestError
from debiasproxy.net.search_api import MakeRoom, Outgoing, Reply, SearchApiClient
from debiasproxy.search.request import ProviderRequest
from debiasproxy.search.restore import Restored
from debiasproxy.server.auth import KeyAuth
from debiasproxy.text import jsonio
from debiasproxy.text.forms import encode_form

_PASSED_BACK = ("retry-after", "x-ratelimit-", "ratelimit", "x-request-id", "x-should-retry", "content-type")


@dataclass(frozen=True, slots=True)
class Sender:
    settings: Settings
    gate: KeyAuth
    upstream: SearchApiClient

    async def send(
        self, call: ProviderRequest, restored: Sequence[Restored], reserve_large_response: MakeRoom | None
    ) -> Reply:
        """A batch has one `restored` for each of its searches. The reply has only the headers that may go on."""
        reply = await self.upstream.send(self._outgoing(call, restored), reserve_large_response)
        if 300 <= reply.status < 400:
            raise RequestError(502, f"the search API answered with a redirect ({reply.status}); check --upstream")
        headers = {
            name.title(): value
            for name, value in reply.headers.items()
            if name.lower().startswith(_PASSED_BACK) and value.isascii() and value.isprintable()
        }
        body = self.gate.without_held_key(reply.body, call.provider, is_error=reply.status >= 400)
        return Reply(reply.status, headers, body, reply.chunks, reply.close)

    def _outgoing(self, call: ProviderRequest, restored: Sequence[Restored]) -> Outgoing:
        provider, endpoint = call.provider, call.endpoint
        if not (base_url := self.settings.upstream.get(provider.name, provider.default_url)):
            raise RequestError(502, f"{provider.name} has no public address; set --upstream {provider.name}=URL")
        keys = self.gate.key_headers(call.headers, provider)
        headers = {name: call.headers[name] for name in provider.forwarded_headers if name in call.headers} | keys
        if keys:
            headers.pop(provider.keyless_header, None)
        accepted = "application/json, text/event-stream" if _asks_for_stream(call) else "application/json"
        headers |= {"Accept": accepted, "Accept-Encoding": "gzip, deflate, br", "User-Agent": "debiasproxy"}

        body = self._body(call, [self.gate.without_keys(each.document, provider) for each in restored])
        if body:
            headers["Content-Type"] = "application/x-www-form-urlencoded" if call.is_form else "application/json"
        parameters = self.gate.key_parameters(restored[0].parameters, provider)
        query_string = call.query_string if parameters == call.parameters else encode_form(parameters)
        url = base_url + (endpoint.upstream_path or call.path)
        return Outgoing(
            call.method,
            f"{url}?{query_string}" if query_string else url,
            headers,
            body,
            self.settings.upstream_timeout or endpoint.timeout,
            may_repeat=endpoint.is_search,
            may_stream=endpoint.stream_error is not None,
        )

    @staticmethod
    def _body(call: ProviderRequest, documents: list[dict[str, Any]]) -> bytes:
        """The caller's own bytes, unless something in them has to change."""
        if documents == (call.batch or [call.document]):
            return call.body
        if call.is_form:
            return encode_form(documents[0]).encode()
        return jsonio.dumps(documents if call.batch else documents[0])


def _asks_for_stream(call: ProviderRequest) -> bool:
    return call.endpoint.stream_error is not None and call.document.get("stream") is True
