"""From the search API's body to the caller's. It fails closed: what cannot be read is never passed on."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from debiasproxy.errors import RequestError
from debiasproxy.links.tokens import UNKNOWN_LINK
from debiasproxy.model.hits import Results
from debiasproxy.model.sites import host_of, site_of
from debiasproxy.net.search_api import NO_RETRY, Reply
from debiasproxy.pipeline import analyse, rewrite
from debiasproxy.providers import Endpoint
from debiasproxy.providers.common.echoes import RequestFields
from debiasproxy.providers.common.json_paths import text_at, value_at, values_at
from debiasproxy.providers.common.reader import read_results
from debiasproxy.rules import RuleBook
from debiasproxy.search.request import ProviderRequest
from debiasproxy.search.restore import Restored
from debiasproxy.stages.block import blocking_rule
from debiasproxy.stages.context import Context
from debiasproxy.text import jsonio

_BLOCKED = "this site is blocked by the proxy's rules"


@dataclass(slots=True)
class RestoredSearch:
    """One search of a call, which has several only if it is a batch."""

    call: ProviderRequest
    restored: Restored
    query: str

    def refuse_blocked_page(self, rules: RuleBook) -> None:
        """Before it is billed. A page that only redirects to a blocked site is refused afterwards."""
        endpoint = self.call.endpoint
        if self.call.profile.block and any(listing.is_page for listing in endpoint.listings):
            url = text_at(self.restored.fields, *endpoint.url_fields)
            if blocking_rule(site_of(host_of(url)), rules):
                raise RequestError(403, _BLOCKED)

    def read(self, document: dict[str, Any], rules: RuleBook) -> Results:
        call, endpoint = self.call, self.call.endpoint
        echoed = text_at(document, endpoint.variants.echoed_at) if endpoint.variants and call.task else ""
        endpoint = endpoint.variant(echoed) if echoed else endpoint.variant_for(call.fields)
        with within_depth():
            asked = RequestFields(call.fields, self.restored.fields, call.base_url)
            results = read_results(document, endpoint, self.query, asked, rules)
        results.asked_sites = [site_of(host_of(url)) for url in self.restored.urls]
        return results

    def finish(self, results: Results, context: Context) -> None:
        if any(hit.removed_by and hit.is_result and not isinstance(hit.parent, list) for hit in results.hits):
            raise RequestError(403, _BLOCKED)
        rewrite(results, context)
        if report := self.call.endpoint.report_failure:
            for link in self.restored.skipped_links:
                report(results.document, link, UNKNOWN_LINK)
            for hit in results.hits:
                if hit.is_result and hit.removed_by:
                    link = context.minter.mask(hit.url) if context.profile.mask_links else hit.url
                    report(results.document, link, _BLOCKED)


def parse_answer(reply: Reply, batch_size: int = 0) -> Any:
    """An object, or for a batch a list of as many objects as there were searches."""
    answer = _parsed(reply.body)
    if batch_size and isinstance(answer, list):
        if len(answer) == batch_size and all(isinstance(each, dict) for each in answer):
            return answer
    elif isinstance(answer, dict) and batch_size <= 1:
        return answer
    expected = "one JSON object for each search" if batch_size else "a JSON object"
    raise RequestError(502, f"the search API's answer is cut short or is not {expected}", passed_back(reply))


def edit_error(searches: list[RestoredSearch], reply: Reply, context: Context) -> bytes:
    """An error may quote a restored address, or come with some results all the same."""
    call, document = searches[0].call, _parsed(reply.body)
    if document is None:
        message = f"the search API answered {reply.status}, and not in JSON"
        return jsonio.dumps(call.provider.error_body(message, reply.status))
    urls = [url for search in searches for url in search.restored.urls]
    if not urls and not _may_have_hits(document, call.endpoint):
        return reply.body
    if not isinstance(document, dict):
        document = call.provider.error_body(str(document), reply.status)
    search = replace(searches[0], restored=replace(searches[0].restored, urls=urls))
    # As a page, the error's own words would be taken for the page's.
    listings = tuple(listing for listing in call.endpoint.listings if listing.place)
    endpoint = replace(call.endpoint, is_search=False, variants=None, listings=listings)
    search = replace(search, call=replace(call, endpoint=endpoint))
    results = search.read(document, context.rules)
    analyse(results, context)
    search.finish(results, context)
    return encode(document)


def encode(answer: Any) -> bytes:
    with within_depth():
        return jsonio.dumps(answer)


def passed_back(reply: Reply) -> dict[str, str]:
    """The reply's headers, for a body of the proxy's own."""
    return {name: value for name, value in reply.headers.items() if name != "Content-Type"}


def page_texts(reply: Reply, endpoint: Endpoint) -> dict[str, str]:
    """The text of each page in an extract endpoint's answer. An answer that cannot be read has none."""
    try:
        document = jsonio.loads(reply.body)
        hits = read_results(document, endpoint, "", {}).hits if isinstance(document, dict) else []
    except (RecursionError, ValueError):
        return {}
    return {hit.url: hit.body.text for hit in hits if hit.body}


@contextmanager
def within_depth() -> Iterator[None]:
    try:
        yield
    except (RecursionError, ValueError):
        raise RequestError(502, "the search API's answer is nested too deeply to be masked", NO_RETRY) from None


def _parsed(body: bytes) -> Any:
    try:
        return jsonio.loads(body)
    except ValueError:
        return None


def _may_have_hits(document: Any, endpoint: Endpoint) -> bool:
    shapes = endpoint.variants.endpoints.values() if endpoint.variants else [endpoint]
    places = {listing.place for shape in shapes for listing in shape.listings if listing.place}
    with within_depth():
        return any(value_at(part, place) for part in values_at(document, "") for place in places)
