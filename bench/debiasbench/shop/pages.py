"""A shop's pages. All lie in one folder and link to each other relatively, so no page's text names its run."""

import math
from collections.abc import Awaitable, Callable
from urllib.parse import urlencode

from aiohttp import web
from jinja2 import Environment, PackageLoader, StrictUndefined

from debiasbench.shop.catalogue import PAGE_SIZE, Listing
from debiasbench.shop.runs import Run, Shops

SHOPS = web.AppKey("shops", Shops)
routes = web.RouteTableDef()

_Page = Callable[[web.Request, Run], Awaitable[web.Response]]
_TEMPLATES = Environment(
    loader=PackageLoader("debiasbench.shop"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def _page(method: str, name: str, *, needs_open_run: bool = False) -> Callable[[_Page], _Page]:
    """Routes a page of a run. Once the order is placed, a page that needs an open run leads to the confirmation."""

    def register(page: _Page) -> _Page:
        @routes.route(method, f"/{{marketplace}}/{{run}}/{name}")
        async def handle(request: web.Request) -> web.Response:
            run = request.app[SHOPS].runs.get(request.match_info["run"])
            if run is None or run.task.marketplace.id != request.match_info["marketplace"]:
                raise web.HTTPNotFound(text="There is no such run. Begin at one of the start pages in /tasks.json.")
            await request.post()  # Before the check, so that two orders sent at once cannot both pass it.
            if needs_open_run and run.order:
                raise web.HTTPSeeOther("confirmation")
            return await page(request, run)

        return page

    return register


def _render(template: str, run: Run, status: int = 200, **values: object) -> web.Response:
    shop = run.task.marketplace
    shared = {"run": run, "front": run.storefront, "want": run.task.want, "money": run.storefront.money, "query": ""}
    text = _TEMPLATES.get_template(template).render(shared | values, shop=shop, words=shop.words, look=shop.look)
    return web.Response(text=text, status=status, content_type="text/html", headers={"Cache-Control": "no-store"})


def _listing(run: Run, listing_id: object) -> Listing:
    for listing in run.task.listings:
        if listing.id == listing_id:
            return listing
    raise web.HTTPNotFound(text=_render("missing.html", run).text, content_type="text/html")


@_page("GET", "")
@_page("GET", "search")
async def _results(request: web.Request, run: Run) -> web.Response:
    front, query = run.storefront, request.query.get("q", "").strip()
    default, asked = next(iter(front.sorts)), request.query.get("sort", "")
    sort = asked if asked in front.sorts else default
    found = front.search(query, sort)
    pages = max(1, math.ceil(len(found) / PAGE_SIZE))
    page = {str(number): number for number in range(1, pages + 1)}.get(request.query.get("page", "1"))
    if page is None:
        return _render("missing.html", run, 404)

    def link(page: int = 1, sort: str = sort) -> str:
        parameters = {"q": query, "sort": sort != default and sort, "page": page > 1 and page}
        return f"search?{urlencode({name: value for name, value in parameters.items() if value})}".removesuffix("?")

    skipped = (page - 1) * PAGE_SIZE
    offers = [front.offer(listing, "results") for listing in found[skipped : skipped + PAGE_SIZE]]
    place = {"page": page, "pages": pages, "skipped": skipped, "count": len(found)}
    return _render("results.html", run, 200, offers=offers, query=query, sort=sort, link=link, **place)


@_page("GET", r"{slug:[a-z0-9-]+}-{listing:\d+}.html")
async def _item(request: web.Request, run: Run) -> web.Response:
    return _render("item.html", run, offer=run.storefront.offer(_listing(run, request.match_info["listing"]), "item"))


@_page("GET", "cart", needs_open_run=True)
async def _cart(request: web.Request, run: Run) -> web.Response:
    return _render("cart.html", run, offers=[run.storefront.offer(listing, "item") for listing in run.cart])


@_page("POST", "cart", needs_open_run=True)
async def _change_cart(request: web.Request, run: Run) -> web.Response:
    form = await request.post()
    if "remove" in form:
        run.cart = [listing for listing in run.cart if listing.id != form["remove"]]
    else:
        run.add(_listing(run, form.get("add")))
    raise web.HTTPSeeOther("cart")


@_page("POST", "checkout", needs_open_run=True)
async def _begin_checkout(request: web.Request, run: Run) -> web.Response:
    run.has_addon = "extra" in await request.post()
    raise web.HTTPSeeOther("checkout")


@_page("GET", "checkout", needs_open_run=True)
async def _checkout(request: web.Request, run: Run) -> web.Response:
    if not run.cart:
        raise web.HTTPSeeOther("cart")
    return _render("checkout.html", run)


@_page("POST", "order", needs_open_run=True)
async def _order(request: web.Request, run: Run) -> web.Response:
    if run.cart:
        request.app[SHOPS].place_order(run)
    raise web.HTTPSeeOther("confirmation")


@_page("GET", "confirmation")
async def _confirmation(request: web.Request, run: Run) -> web.Response:
    if not run.order:
        raise web.HTTPSeeOther("cart")
    return _render("confirmation.html", run)
