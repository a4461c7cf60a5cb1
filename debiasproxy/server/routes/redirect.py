"""GET /r/TOKEN: a person clicks a masked link."""

import re
from urllib.parse import quote

from aiohttp import web

from debiasproxy.errors import StoreError
from debiasproxy.links.tokens import TOKEN
from debiasproxy.search.stats import RequestStats
from debiasproxy.store import LinkStore

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; sandbox",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}
_WEB_ADDRESS = re.compile(r"https?://[^/\s]", re.IGNORECASE)
_UNFIT_FOR_HEADER = re.compile(r"[^!-~]+")


async def redirect(token: str, store: LinkStore, stats: RequestStats) -> web.Response:
    token = token.lower()
    try:
        url = (await store.lookup([token])).get(token) if TOKEN.fullmatch(token) else None
    except StoreError as error:
        stats.note_store_error(error)
        return plain_page(503, "Links cannot be looked up just now. Please try again in a moment.")
    if url is None:
        stats.unresolved = 1
        return plain_page(404, "This link is unknown. It may have expired, or have been copied incompletely.")
    if not _WEB_ADDRESS.match(url := url.strip()):
        return plain_page(
            404, "This link stands for something that is not a web page's address, so it cannot be opened."
        )
    # Only what a header cannot carry is encoded. Existing percent-escapes stay as they are.
    location = _UNFIT_FOR_HEADER.sub(lambda found: quote(found[0]), url)
    return web.Response(status=302, headers=_HEADERS | {"Location": location})


def plain_page(status: int, explanation: str) -> web.Response:
    return web.Response(status=status, headers=_HEADERS, text=explanation + "\n")
