"""Masks a fetched page, by putting it through the same stages as a search's hit."""

import re
from collections.abc import Callable
from html import unescape

from debiasproxy.links.tokens import LinkMinter
from debiasproxy.model.hits import Field, Hit, Results, Role
from debiasproxy.model.price import PriceRecord
from debiasproxy.model.read_page import PageText
from debiasproxy.model.sites import host_of, site_of
from debiasproxy.model.wrapped_urls import site_inside
from debiasproxy.page.main_text import main_text
from debiasproxy.pipeline import analyse, finish, rewrite
from debiasproxy.prices.line import price_line
from debiasproxy.prices.pages import extract_price
from debiasproxy.stages.context import Context
from debiasproxy.text.html_page import HtmlPage

MAX_CHARACTERS = 100_000
MAX_LINKS = 200
_CUT_NOTE = "\n\n(The rest of this page is left out.)"
_NO_LINK = "\ufdd2"  # a code point that Unicode sets aside for a program's internal use
_DEAD_LINK = re.compile(rf"\[([^\[\]]{{0,1000}}+)\]\({_NO_LINK}\)")
_TITLE = re.compile(r"<title[^<>]{0,200}>([^<]{1,500})<", re.IGNORECASE)
_MAX_SITE_NAME_WORDS = 5


class PageMinter(LinkMinter):
    """Masks a page's links, but only so many, and only those that may be visited, since its author chooses them."""

    def __init__(self, secret: bytes, public_url: str, may_visit: Callable[[str], bool]) -> None:
        super().__init__(secret, public_url)
        self._may_visit = may_visit

    def mask(self, url: str, seller: str = "") -> str:
        is_web_page = url.lower().startswith(("http://", "https://")) and len(url) <= 2048
        if is_web_page and self._may_visit(host_of(url)) and len(self.minted) < MAX_LINKS:
            return super().mask(url, seller)
        return _NO_LINK


def masked_page(html: str, url: str, asked_url: str, context: Context) -> tuple[PageText, Hit]:
    """A page's main text, masked, and the hit that stands for the page.

    `url` is where the redirects from `asked_url` ended. Both sites are hidden.
    """
    page = HtmlPage(html, url)
    document = {"title": _title(html, page), "text": _within_limit(main_text(page).replace(_NO_LINK, ""))}
    title = Field(Role.TITLE, document["title"], ("title",), document)
    body = Field(Role.TEXT, document["text"], ("text",), document)
    asked = Hit(asked_url, site_of(host_of(asked_url)), (), document, is_result=False)
    hit = Hit(url, site_of(host_of(url)), (), document, True, asked, [title, body], title, body)
    hit.source_name = _site_name(page)
    hit.wrapper = site_inside(url, hit.site)
    if context.profile.mask_links and not context.is_kept(hit):
        # As paths, the site's own links are masked even on loopback, where a whole address is taken for an example.
        origin = "/".join(url.split("/")[:3])
        body.sub(re.compile(rf"(?<=\]\(){re.escape(origin)}(?=/[^/])"), "", "link in text")
    results = Results("", document, is_search=False, hits=[asked, hit])
    if context.profile.prices and (price := extract_price(html, url, rules=context.rules)):
        hit.price = PriceRecord.of(price, "page")
    analyse(results, context)
    rewrite(results, context)
    finish(results, context)
    heading = _without_dead_links(title.text)
    return PageText(title=heading, text=_laid_out(_without_dead_links(body.text), heading, hit)), hit


def _laid_out(text: str, title: str, hit: Hit) -> str:
    """Makes the price line a paragraph, and drops a first heading that only repeats the title."""
    line = price_line(hit.price) if hit.price and text.startswith(price_line(hit.price)) else ""
    rest = text.removeprefix(line).lstrip().removeprefix(f"# {title}\n\n")
    return f"{line}\n\n{rest}".strip()


def _title(html: str, page: HtmlPage) -> str:
    """The page's title, unescaped twice: shops often escape it twice, and an entity could split the site's name."""
    found = _TITLE.search(html)
    return " ".join(
        (unescape(unescape(found[1])) if found else page.meta_content("og:title")).replace(_NO_LINK, "").split()
    )


def _site_name(page: HtmlPage) -> str:
    """The site's name from the page's meta tags, unless that is long or only repeats the page's heading."""
    name = page.meta_content("og:site_name", "application-name")
    is_heading = page.heading is not None and page.heading.text(strip=True) == name
    return "" if is_heading or len(name.split()) > _MAX_SITE_NAME_WORDS else name


def _within_limit(text: str) -> str:
    """Cuts a long text to the limit, between words, since half an address or name would not be recognised."""
    if len(text) <= MAX_CHARACTERS:
        return text
    end = max(text.rfind(mark, MAX_CHARACTERS // 2, MAX_CHARACTERS) for mark in "\n 。")
    return text[: end if end > 0 else MAX_CHARACTERS] + _CUT_NOTE


def _without_dead_links(text: str) -> str:
    return _DEAD_LINK.sub(r"\1", text).replace(_NO_LINK, "(link left out)")
