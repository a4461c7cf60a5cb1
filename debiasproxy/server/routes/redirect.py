"""GET /r/TOKEN: a person clicks a masked link."""

import re
from urllib.parse import quote

from aiohttp import web

from debiasproxy.errors import StoreError
from debiasproxy.search.links import url_of_token
from debiasproxy.server.bodies import BROWSER_HEADERS, NO_LOOK_UP, plain_page
from debiasproxy.server.incoming import Incoming, Server

_WEB_ADDRESS = re.compile(r"https?://[^/\s]", re.IGNORECASE)
_UNFIT_FOR_HEADER = re.compile(r"[^!-~]+")


async def answer_link(incoming: Incoming, server: Server) -> web.Response:
    try:
        url = await url_of_token(incoming.options.path.rpartition("/")[2], server.services, incoming.stats)
    except StoreError as error:
        incoming.stats.note_store_error(error)
        return plain_page(503, NO_LOOK_UP)
    if url is None:
        return plain_page(404, "This link is unknown. It may have expired, or have been copied incompletely.")
    if not _WEB_ADDRESS.match(url):
        return plain_page(
            404, "This link stands for something that is not a web page's address, so it cannot be opened."
        )
    # Only what a header cannot carry is encoded. Existing percent-escapes stay as they are.
    location = _UNFIT_FOR_HEADER.sub(lambda found: quote(found[0]), url)
    return web.Response(status=302, headers=BROWSER_HEADERS | {"Location": location})
