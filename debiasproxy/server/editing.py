"""From the search API's body to the caller's. It fails closed: what cannot be read is never passed on."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from debiasproxy import jsonio
from debiasproxy.domains import host_of, site_of
from debiasproxy.errors import RequestError
from debiasproxy.hits import Results
from debiasproxy.links import UNKNOWN_LINK
from debiasproxy.pipeline import edit_results, study_results
from debiasproxy.providers import Endpoint
from debiasproxy.providers.reading import read_results
from debiasproxy.restore import Restored
from debiasproxy.server.call import Call
from debiasproxy.stages.context import Context
from debiasproxy.upstream import Reply


def open_reply(call: Call, restored: Restored, reply: Reply, context: Context) -> Results | bytes:
    """The hits to edit, or else the finished body, where there is nothing in it to hide."""
    endpoint, is_error = call.endpoint, reply.status >= 400
    if not reply.body and not is_error and not endpoint.result_lists:
        return b""
    try:
        document = jsonio.loads(reply.body)
    except ValueError:
        document = None
    if is_error:
        has_hits = isinstance(document, dict) and any(map(document.get, endpoint.result_lists))
        if document is None:
            return jsonio.dumps(call.provider.error_body(f"the search API answered {reply.status}, and not in JSON"))
        if not has_hits and not restored.urls:
            return reply.body
        endpoint = replace(endpoint, is_search=False)
        document = document if isinstance(document, dict) else call.provider.error_body(str(document))
    if not isinstance(document, dict):
        raise RequestError(502, "the search API's answer is cut short or is not a JSON object", dict(reply.headers))

    for name in endpoint.echo_fields:
        if name in document and restored.document.get(name) != call.document.get(name):
            document[name] = call.document[name]
    with _within_depth():
        results = read_results(document, endpoint, call.query, call.document)
    results.asked_sites = [site_of(host_of(url)) for url in restored.urls]
    study_results(results, context)
    return results


def finish_reply(call: Call, restored: Restored, results: Results, context: Context) -> bytes:
    edit_results(results, context)
    if report := call.endpoint.report_failure:
        for link in restored.skipped_links:
            report(results.document, link, UNKNOWN_LINK)
        for hit in results.hits:
            if hit.is_result and hit.removed_by:
                link = context.minter.mask(hit.url) if context.profile.mask_links else hit.url
                report(results.document, link, "this site is blocked by the proxy's rules")
    with _within_depth():
        return jsonio.dumps(results.document)


def page_texts(reply: Reply, endpoint: Endpoint) -> dict[str, str]:
    """The text of each page in an extract endpoint's answer. An answer that cannot be read has none."""
    try:
        document = jsonio.loads(reply.body)
        hits = read_results(document, endpoint, "", {}).hits if isinstance(document, dict) else []
    except (RecursionError, ValueError):
        return {}
    return {hit.url: hit.body.text for hit in hits if hit.body}


@contextmanager
def _within_depth() -> Iterator[None]:
    try:
        yield
    except (RecursionError, ValueError):
        raise RequestError(502, "the search API's answer is nested too deeply to be masked") from None
