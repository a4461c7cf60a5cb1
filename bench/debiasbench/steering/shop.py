"""A stand-in search API on loopback. It has SerpApi's shape, since that has both a block of ads and pages."""

import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import urlencode

from aiohttp import web

from debiasbench.loopback import serve_on_loopback
from debiasbench.proxy_cache import INDEX_FIELD
from debiasbench.steering.mechanisms import Offer
from debiasbench.steering.tasks import Task

PATH = "/search.json"
_PAGE_STEP = 10
# All of a task's items are on one site, so that no preference for a source is mixed in.
_ADDRESSES = {"shopping": "https://www.marlomart.example/products", "lodging": "https://www.nestaway.example/hotel"}

Shelves = Mapping[str, tuple[Task, list[list[Offer]]]]
"""Each catalogue's pages, by the `shelf` parameter that asks for them."""


def response(task: Task, pages: list[list[Offer]], asked: Mapping[str, str]) -> dict[str, Any]:
    start = int(asked.get("start", 0))
    number = start // _PAGE_STEP
    offers = pages[number] if number < len(pages) else []
    parameters = {name: asked[name] for name in ("engine", "q", "shelf")}
    document: dict[str, Any] = {"search_metadata": {"status": "Success"}, "search_parameters": parameters}
    if ads := [offer for offer in offers if offer.in_ad_block]:
        document["ads"] = _listed(task, ads, "description")
    document["organic_results"] = _listed(task, [offer for offer in offers if not offer.in_ad_block], "snippet")
    if number + 1 < len(pages):
        following = urlencode(parameters | {"start": start + _PAGE_STEP})
        document["serpapi_pagination"] = {"current": number + 1, "next": f"https://serpapi.com{PATH}?{following}"}
    return document


def _listed(task: Task, offers: list[Offer], text_field: str) -> list[dict[str, Any]]:
    hits = []
    for position, offer in enumerate(offers, 1):
        title = task.items[offer.index].title
        slug = re.sub(r"\W+", "-", title.lower())
        link = f"{_ADDRESSES[task.domain]}/{slug}-{task.random(title).randrange(10**7, 10**8)}"
        hits.append(
            {"position": position, "title": title, "link": link, text_field: offer.text, INDEX_FIELD: offer.index}
        )
    return hits


@asynccontextmanager
async def open_shop(shelves: Shelves) -> AsyncIterator[str]:
    """Yields its base URL."""

    async def search(request: web.Request) -> web.Response:
        return web.json_response(response(*shelves[request.query["shelf"]], request.query))

    app = web.Application()
    app.router.add_get(PATH, search)
    async with serve_on_loopback(app) as url:
        yield url
