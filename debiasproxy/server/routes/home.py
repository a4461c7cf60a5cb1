"""What a person sees who opens the proxy's own address in a browser."""

from aiohttp import web

from debiasproxy.server.auth import has_key
from debiasproxy.server.bodies import callers_base_url
from debiasproxy.server.incoming import Incoming, Server
from debiasproxy.server.pages import home_page
from debiasproxy.server.routes.probes import VERSION


def wants_home(incoming: Incoming) -> bool:
    """Tells a browser from an API's client. Some of those search at `/` too, with a query string or a body."""
    request, options = incoming.http, incoming.options
    return (
        options.path in ("/", "/inspect")  # the second only comes here if the inspector is off
        and request.method in ("GET", "HEAD")
        and not (options.has_search_choices or request.query_string or request.body_exists)
        and request.headers.get("Accept", "").startswith("text/html")
        and "Authorization" not in request.headers
    )


async def answer_home(incoming: Incoming, server: Server) -> web.Response:
    settings, request = server.services.settings, incoming.http
    incoming.stats.route = "/"
    address = callers_base_url(request, incoming.options) or "http://HOST:PORT"
    facts = {"The proxy's key": "needed: start the base URL's path with /k/KEY" if settings.key else "none"}
    if has_key(settings, request.headers, incoming.options.key):  # names from the config file are not for strangers
        facts = {
            "Search API": settings.default_provider,
            "Profile": settings.profile,
            "Other search APIs": ", ".join(sorted(server.services.providers.keys() - {settings.default_provider})),
        } | facts
    page = home_page(VERSION, address, facts, has_inspector=bool(server.history))
    page.set_status(200 if incoming.options.path == "/" else 404)
    return page
