"""Reading a search API's answer into hits, and writing it again. What cannot be read is never passed on."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from debiasproxy.errors import RequestError
from debiasproxy.links.tokens import UNKNOWN_LINK
from debiasproxy.model.hits import Results
from debiasproxy.model.sites import host_of, site_of
from debiasproxy.model.wrapped_urls import real_site
from debiasproxy.net.search_api import NO_RETRY, Reply
from debiasproxy.pipeline import analyse, run_pipeline
from debiasproxy.providers import Endpoint
from debiasproxy.providers.common.adapter import BARE_LIST_KEY
from debiasproxy.providers.common.echoes import RequestFields
from debiasproxy.providers.common.json_paths import text_at, value_at, values_at
from debiasproxy.providers.common.reader import read_results
from debiasproxy.search.blocked import BLOCKED
from debiasproxy.search.request import Original, ProviderRequest, RestoredSearch
from debiasproxy.search.threads import executor_for_size
from debiasproxy.stages.context import Context
from debiasproxy.text import jsonio


def parse_answer(reply: Reply, endpoint: Endpoint, batch_size: int = 0) -> Any:
    """Parses a body as an object, or for a batch as a list of as many objects as there were searches."""
    answer = json_or_none(reply.body)
    if endpoint.is_bare_list:
        if isinstance(answer, list):
            return {BARE_LIST_KEY: answer}
        raise RequestError(502, "the search API's answer is cut short or is not a JSON list", passed_back(reply))
    if batch_size and isinstance(answer, list):
        if len(answer) == batch_size and all(isinstance(each, dict) for each in answer):
            return answer
    elif isinstance(answer, dict) and batch_size <= 1:
        return answer
    expected = "one JSON object for each search" if batch_size else "a JSON object"
    raise RequestError(502, f"the search API's answer is cut short or is not {expected}", passed_back(reply))


def read_answer(search: RestoredSearch, document: dict[str, Any], context: Context) -> Results:
    """Reads the hits of the document that answers a search."""
    request, endpoint = search.request, search.request.endpoint
    report_failure = endpoint.report_failure
    echoed = text_at(document, endpoint.variants.echoed_at) if endpoint.variants and request.task else ""
    endpoint = endpoint.variant(echoed) if echoed else endpoint.variant_for(request.fields)
    body = b""
    if request.originals is not None:
        with suppress(ValueError):  # keeping a copy must fail no search
            body = jsonio.dumps(document)
    with _within_depth():
        fields = RequestFields(request.fields, search.restored.fields, request.base_url, search.schema_words)
        results = read_results(document, endpoint, search.query, fields, context.rules)
    if body and request.originals is not None:
        if request.originals and not request.originals[-1].results.is_search:  # one of a stream's many events of text
            request.originals.pop()
        request.originals.append(Original(body, {item: item.text for item in results.fields()}, results))
    results.asked_sites += [site for url in search.restored.urls for site in (site_of(host_of(url)), real_site(url))]

    def report_pages_left_out() -> None:
        assert report_failure
        for link in search.restored.skipped_links:
            report_failure(document, link, UNKNOWN_LINK)
        for hit in results.hits:
            if hit.is_result and hit.removed_by:
                link = context.minter.mask(hit.url) if context.profile.mask_links else hit.url
                report_failure(document, link, BLOCKED)

    if report_failure:
        results.finishers.append(report_pages_left_out)
    return results


async def read_unedited(searches: list[RestoredSearch], reply: Reply, context: Context) -> list[Results]:
    """Reads the hits of a response that is passed on as it is, so that they can be recorded.

    A body that does not parse has none.
    """

    def read() -> list[Results]:
        answer = parse_answer(reply, searches[0].request.endpoint, searches[0].request.batch_size)
        documents = zip(searches, answer if isinstance(answer, list) else [answer], strict=True)
        found = [read_answer(search, document, context) for search, document in documents]
        for results in found:
            analyse(results, context)
        return found

    with suppress(RequestError):
        return await executor_for_size(len(reply.body))(read)
    return []


def mask_error(searches: list[RestoredSearch], reply: Reply, context: Context) -> bytes:
    """Masks an error's body, which may quote a restored address, or come with some results all the same."""
    request, document = searches[0].request, json_or_none(reply.body)
    if document is None:
        message = f"the search API answered {reply.status}, and not in JSON"
        return jsonio.dumps(request.provider.error_body(message, reply.status))
    urls = [url for search in searches for url in search.restored.urls]
    if not urls and not request.endpoint.is_declared and not _may_have_hits(document, request.endpoint):
        return reply.body
    if isinstance(document, list) and (request.endpoint.is_bare_list or request.endpoint.is_declared):
        document = {BARE_LIST_KEY: document}
    if not isinstance(document, dict):
        document = request.provider.error_body(str(document), reply.status)
    # As a page, the error's own words would be taken for the page's.
    listings = tuple(listing for listing in request.endpoint.listings if listing.path)
    endpoint = replace(request.endpoint, is_search=False, variants=None, listings=listings)
    search = RestoredSearch(
        replace(request, endpoint=endpoint), replace(searches[0].restored, urls=urls), searches[0].query
    )
    run_pipeline(read_answer(search, document, context), context)
    return encode(document)


def write_answer(answer: Any, request: ProviderRequest) -> tuple[bytes, str]:
    """Returns a masked answer's body and content type, in the form that the provider would have sent."""
    if request.endpoint.as_text and request.wants_text:
        return request.endpoint.as_text(answer).encode(), "text/plain; charset=utf-8"
    return encode(answer[BARE_LIST_KEY] if request.endpoint.is_bare_list else answer), "application/json"


def encode(answer: Any) -> bytes:
    with _within_depth():
        return jsonio.dumps(answer)


def passed_back(reply: Reply) -> dict[str, str]:
    """Returns those of a reply's headers that also fit a body of the proxy's own."""
    return {name: value for name, value in reply.headers.items() if name != "Content-Type"}


def page_texts(reply: Reply, endpoint: Endpoint) -> dict[str, str]:
    """Returns the text of each page in an extract endpoint's answer, by URL. An unreadable answer has none."""
    try:
        hits = read_results(parse_answer(reply, endpoint), endpoint, "", {}).hits
    except (RecursionError, RequestError, ValueError):
        return {}
    return {hit.url: hit.body.text for hit in hits if hit.body}


@contextmanager
def _within_depth() -> Iterator[None]:
    try:
        yield
    except (RecursionError, ValueError):
        raise RequestError(502, "the search API's answer is nested too deeply to be masked", NO_RETRY) from None


def json_or_none(body: bytes) -> Any:
    try:
        return jsonio.loads(body)
    except ValueError:
        return None


def _may_have_hits(document: Any, endpoint: Endpoint) -> bool:
    shapes = endpoint.variants.endpoints.values() if endpoint.variants else [endpoint]
    paths = {listing.path for shape in shapes for listing in shape.listings if listing.path}
    if endpoint.is_bare_list:
        return isinstance(document, list)
    with _within_depth():
        return any(value_at(part, path) for part in values_at(document, "") for path in paths)
