"""POST /v1/views"""

from typing import Any

from pydantic import ValidationError

from debiasproxy.config.files import describe
from debiasproxy.counterfactual.views import ViewsRequest, make_views, page_indexes, sources_of
from debiasproxy.errors import RequestError
from debiasproxy.links.reveal import reveal_text
from debiasproxy.links.tokens import UNKNOWN_LINK, tokens_in
from debiasproxy.search.service import Relay
from debiasproxy.search.threads import executor_for_size

_BYTES_AROUND_RESULT = 64


async def answer_views(body: dict[str, Any], relay: Relay) -> bytes:
    try:
        request = ViewsRequest.model_validate(body)
    except ValidationError as error:
        raise RequestError(400, describe(error.errors()[0])) from None
    links = [result.url for result in request.results]
    urls = await relay.store.lookup(tokens_in("\n".join(links)))
    revealed = [reveal_text(link, urls, relay.public_url) for link in links]
    if lost := [answer.text for answer in revealed if answer.unresolved]:
        raise RequestError(400, f"{lost[0]}: {UNKNOWN_LINK}")
    sources = sources_of(answer.text for answer in revealed)
    if links and not sources:
        raise RequestError(400, "no result's url is a masked link or names a site")

    # Every view repeats every text, so a small request can ask for a vast answer.
    view_bytes = sum(len(result.model_dump_json().encode()) + _BYTES_AROUND_RESULT for result in request.results)
    size = view_bytes * len(page_indexes(request, sources))
    if size > (most := relay.settings.max_response_bytes):
        raise RequestError(413, f"the answer would be over {most} bytes; page it with a limit of {most // view_bytes}")
    return await executor_for_size(size)(lambda: make_views(request, sources).model_dump_json().encode())
