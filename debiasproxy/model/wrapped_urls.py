"""Finds the address inside a redirect's, an archive's or an AMP cache's address."""

import base64
import re
from contextlib import suppress
from typing import Final
from urllib.parse import unquote

from debiasproxy.model.sites import Site, has_public_suffix, host_of, site_of

ENGINE_LINKS: Final = re.compile(
    r"/(?!/)|https?://(?:(?:www|maps|news|shopping|vertexaisearch\.cloud)\.)?(?:google(?:adservices)?\.[a-z.]{2,6}|bing\.com|serpapi\.com)/"
    r"(?:aclk|aclick|url|goto|pagead|shopping|travel|search|ck/|rss/|articles/|read/|grounding)"
    r"|https?://(?:www\.baidu\.com/link|t\.co/|lnkd\.in/)"
)
"""The redirects and product pages of search engines, whose host says nothing of who sells."""
_MAX_LENGTH: Final = 4096
_MAX_LAYERS: Final = 4
_HOST: Final = r"(?:[a-z0-9-]{1,63}+\.){1,8}[a-z]{2,24}+(?![\w.-])"
_HOST_END: Final = re.compile(r"\.(?!html?\b|pdf\b|php\b|aspx?\b)[a-z]{2}")
_INNER: Final = re.compile(
    rf"""
      (?<=[/=?*_:])(?P<whole>https?(?::|%(?>25)*+3A|-3A__))
    | (?:/(?:amp|[cv])/s/|/amp/(?=www\.|[^/]*+/\w)
        |/(?:web|wayback|newest|\d{{4}})/(?:\d{{1,14}}+[a-z_*]{{0,3}}+/)?(?=[^/]*+/)
        |/(?:(?<=\.[a-z]{{2}}/)|(?<=\.[a-z]{{3}}/))(?=www\.[^/]*+/\w)  # a page's address as the whole path
        |/\d{{14}}/|=cache(?::|%3A)(?:[\w-]{{12}}(?::|%3A))?|[?&](?:url|u|to|goto|target|dest|link)=)(?P<bare>{_HOST})
    | (?P<base64>(?-i:aHR0c)[\w+/%-]++)
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Such a parameter says where the visitor came from or will go afterwards, and the page is the outer site's own.
_ASIDE: Final = re.compile(
    r"[?&;](?:utm_\w*|\w*(?:ref|referr?er|source|src|origin|from|return|back|next|continue|image|img)(?:_?(?:ur[il]|to))?)=$",
    re.IGNORECASE,
)
_OWN_PAGE: Final = re.compile(r"/(?:[a-z]++-){3}|/(?:products?|dp|itm|ip|p|questions|wiki)/")
# A proxy may put the page's host before its own, with dots or with hyphens: www-shop-com.translate.goog.
_PROXY_HOST: Final = re.compile(
    r"(.+?)\.(?:translate\.goog|cdn\.ampproject\.org|(?:[\w-]*proxy[\w-]*|[\w-]+\.idm)\.[\w-]+\.[\w.-]+)"
)
_OPAQUE: Final = re.compile(
    r"""(?:/(?!/)|$) | [^/]*+//[^/]*+/(?:
        10\.\d{4,5}/ | \d++(?>\.\d++)*+/\w++$                                       # a DOI or a handle
      | (?=[a-z_-]*+[A-Z0-9])[A-Za-z0-9_-]{5,24}+(?:$|\?)                           # a short link
      | (?:[\w~-]++/){0,2}?(?:(?:[\w-]*redirect|goto|go|out|link|url|click|r|l)(?:\.\w{3,4})?(?:/?\?|/\w++$)
                             |(?=[a-z0-9_-]*+[A-Z])(?:\w{16}|CBM)[\w=-]*+(?:$|\?))  # a long token
    )""",
    re.VERBOSE,
)


def site_inside(url: str, outer: Site) -> Site | None:
    """Returns the other site whose address is packed into `url`, an address on `outer`. Wrappers may be nested."""
    site, rest = outer, url[len(outer.host) + len("http://") if outer.host else 0 :]
    # Most addresses have no second scheme or host, which is far quicker to see than where it would be.
    if "http" in rest or "aHR0c" in rest or ("." in rest and _HOST_END.search(rest)):
        for _ in range(_MAX_LAYERS):
            url = _inner_address(url)
            if not url or not has_public_suffix(host := host_of(url)):
                break
            site = site_of(host)
    if "proxy" in site.host or ".idm." in site.host or site.host.endswith((".goog", ".ampproject.org")):
        site = _site_in_host(site) or site
    return site if site is not outer and site.domain != outer.domain else None


def real_site(url: str) -> Site:
    """Returns the site of the page that an address leads to, as far as the address tells."""
    site = site_of(host_of(url))
    return site_inside(url, site) or site


def is_opaque(url: str) -> bool:
    """Whether an address has the shape of a redirect that tells nothing of its target: a DOI, a short link, a token."""
    if url[-1:] == "/" or (len(url) > 50 and "?" not in url and "/10." not in url and url.islower()):
        return False
    return _OPAQUE.match(url, 0, _MAX_LENGTH) is not None


def _inner_address(url: str) -> str:
    found = _INNER.search(url, 1, _MAX_LENGTH)
    while found and _ASIDE.search(url, max(found.start() - 40, 0), found.start()):
        following = url.find("&", found.end())
        found = _INNER.search(url, following, _MAX_LENGTH) if following > 0 else None
    if not found or _OWN_PAGE.search(url, 0, found.start()):
        return ""
    if found["bare"]:
        return "https://" + unquote(url[found.start("bare") :])
    if found["base64"]:
        with suppress(ValueError):
            packed = unquote(found["base64"]).rstrip("=")
            return base64.urlsafe_b64decode(packed[: len(packed) - (len(packed) % 4 == 1)] + "==").decode("latin-1")
        return ""
    inner = url[found.start() : _MAX_LENGTH]
    if "-3A__" in inner[:10]:  # a mail filter's own escapes
        inner = inner.replace("-3A", ":").replace("_", "/").replace("-2D", "-")
    for _ in range(_MAX_LAYERS):
        inner = unquote(inner) if "%" in inner[:8] or "%" in inner.partition("//")[2].partition("/")[0] else inner
    return inner


def _site_in_host(site: Site) -> Site | None:
    if not (found := _PROXY_HOST.fullmatch(site.host)):
        return None
    host = found[1] if "." in found[1] else "-".join(part.replace("-", ".") for part in found[1].split("--"))
    return site_of(host) if "." in host and has_public_suffix(host) else None
