"""The choices in a base URL, and the host and site of a result's address."""

import re
from dataclasses import replace
from urllib.parse import quote

from debiasproxy.model.base_url import options_in, parse_base_url, proxy_root
from debiasproxy.model.sites import host_of, is_loopback, is_within, site_of, unicode_host

from .inputs import fields

SEEDS = ["/k/a%2Fb/s/one/p/mask/tavily/via/brave//search\x1fone", "https://me@m.shop.xn--bcher-kva.co.uk:80/a\x1f"]
WORDS = ["/k/", "/s/", "/p/", "/tavily", "/via/", "/exa", "%2F", "%ff", "//", "[::1]", "xn--", ".github.io", "http://"]


def check(data: bytes) -> None:
    text, session = fields(data, 2)
    options = parse_base_url(text)
    assert options.path.startswith("/") and "//" not in options.path, "the path is not plain"
    again = parse_base_url(options.choices + "/search")
    assert again == replace(options, path="/search", key=None, via=None), "the choices change when written out"
    assert text.startswith(proxy_root(text)), "the root is not the path's start"
    if session:
        assert options_in(f"/base/s/{quote(session, safe='')}/p/mask/tavily/").session == session, "the session is lost"

    host = host_of(text)
    site = site_of(host)
    assert site.host == host and not re.search(r"[/?#@\s]", host), "not a host"
    assert is_within(host, site.domain), "the host is outside its own domain"
    unicode_host(host).encode()
    is_loopback(host)
