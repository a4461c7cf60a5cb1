"""The proxy's two web pages. Each is one response, which may run its own style and script and load nothing."""

import base64
import hashlib
from collections.abc import Mapping
from functools import cache
from html import escape
from importlib.resources import files
from string import Template

from aiohttp import web

from debiasproxy.server.bodies import BROWSER_HEADERS


def inspector_page(status: int) -> web.Response:
    page = _page("inspector.html", _read("base.css") + _read("inspector.css"), _read("inspector.js"))
    page.set_status(status)
    page.headers.update({"WWW-Authenticate": "Bearer"} if status == 401 else {})
    return page


def home_page(version: str, address: str, facts: Mapping[str, str], *, has_inspector: bool) -> web.Response:
    return _page(
        "home.html",
        _read("base.css"),
        version=escape(version),
        address=escape(address),
        facts="".join(f"<dt>{escape(name)}</dt><dd>{escape(value)}</dd>" for name, value in facts.items()),
        inspector_on="" if has_inspector else "hidden",
        inspector_off="hidden" if has_inspector else "",
    )


def _page(template: str, style: str, script: str = "", **markup: str) -> web.Response:
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; connect-src 'self'; img-src data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    )
    # With no referrer at all, some browsers call the page's own origin "null".
    headers = BROWSER_HEADERS | {"Content-Security-Policy": policy, "Referrer-Policy": "same-origin"}
    text = Template(_read(template)).substitute(markup, style=style, script=script)
    return web.Response(text=text, content_type="text/html", headers=headers)


@cache
def _read(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
