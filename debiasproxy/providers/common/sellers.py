"""Finds the seller of a hit whose link leads to the search engine."""

import base64
import re
from contextlib import suppress
from urllib.parse import parse_qsl

from debiasproxy.model.sites import Site, has_public_suffix, host_of, site_of
from debiasproxy.rules import RuleBook

ENGINE_LINKS = re.compile(
    r"/(?!/)|https?://(?:(?:www|maps|shopping)\.)?(?:google(?:adservices)?\.[a-z.]{2,6}|bing\.com|serpapi\.com)/"
    r"(?:aclk|aclick|url|goto|pagead|shopping|travel|search|ck/)"
)
_REDIRECT = re.compile(r"/(?:aclk|aclick|url|ck/a)\?")
_FIRST_PART = re.compile(r"\s[-–—|·]\s")
_DOMAIN = re.compile(r"(?:[a-z0-9-]{1,63}\.){1,4}[a-z]{2,24}")
_MAX_LENGTH = 60


def source_name(text: str) -> str:
    """Returns the site's name in a source label: "eBay" for "eBay - some_seller", and nothing for an address."""
    name = " ".join(_FIRST_PART.split(text[:300], 1)[0].split())
    return name if len(name) <= _MAX_LENGTH and "://" not in name else ""


def host_behind(link: str, shown: str) -> str:
    """Returns the host that a search engine's link leads to, from the address shown beside it or packed into it."""
    if has_public_suffix(host := host_of(shown)):
        return host
    for name, value in parse_qsl(link.partition("?")[2]) if _REDIRECT.search(link) else ():
        if name == "u":  # Bing's, in base64
            with suppress(ValueError):
                value = base64.urlsafe_b64decode(value.removeprefix("a1") + "==").decode()
        if name in ("q", "url", "u") and value.startswith(("http://", "https://")):
            return host_of(value)
    return ""


def site_of_seller(name: str, rules: RuleBook | None) -> Site:
    """Returns a seller's site. It has a host only if the name is a domain, or spells one that the rules know."""
    lower = name.lower()
    if _DOMAIN.fullmatch(lower) and has_public_suffix(lower):
        return site_of(lower)
    words = re.findall(r"[^\W_]+", lower.replace("'", "").replace("’", ""))
    label = "".join(words)
    while rules and words:
        for spelt in words, words[1:] if words[0] == "the" else words:
            if spelt and rules.for_site(site := site_of("".join(spelt) + ".com")).entries:
                return site
        last = words.pop()
        is_filler = len(last) <= 2 or last in rules.places or last in rules.site_words  # "Amazon CA", "Nike Store"
        if not is_filler and len(words) < 3:  # three words are not alike by chance: "B&H Photo-Video-Audio"
            break
    return Site("", "", label, (), "", "")
