"""Finds the site of a hit whose link does not show it, from the name of its seller or from its title."""

import re

from debiasproxy.model.sites import Site, has_public_suffix, site_of
from debiasproxy.rules import RuleBook

_TITLE_PARTS = re.compile(r"\s[-–—|·:]\s|:\s|[|｜_]")
_FIRST_PART = re.compile(r"\s[-–—|·]\s")
_DOMAIN = re.compile(r"(?:[a-z0-9-]{1,63}\.){1,4}[a-z]{2,24}")
_MAX_LENGTH = 60


def source_name(text: str) -> str:
    """Returns the site's name in a source label: "eBay" for "eBay - some_seller", and nothing for an address."""
    name = " ".join(_FIRST_PART.split(text[:300], 1)[0].split())
    return name if len(name) <= _MAX_LENGTH and "://" not in name else ""


def site_in_title(title: str, rules: RuleBook) -> Site | None:
    """Returns the site that ends a title, by its domain or a name in the rules. A domain may also start it."""
    parts = _TITLE_PARTS.split(title[-300:])
    if len(parts) < 2:
        return None
    if domain := rules.domain_named(parts[-1]):
        return site_of(domain)
    site = site_of_seller(parts[-1], rules)
    if not site.host and "." in parts[0]:
        site = site_of_seller(parts[0], None)
    # "Node.js" and "setup.py" are domains too.
    return site if site.suffix in ("com", "org", "net") or (site.host and rules.for_site(site).entries) else None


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
