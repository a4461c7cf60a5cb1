"""Keeps sources visible but uniform: canonical URLs, no tracking parameters, no furniture in titles."""

import re
from functools import lru_cache

from debiasproxy.model.hits import Field, Results, Role
from debiasproxy.model.sites import host_of, site_of
from debiasproxy.rules import RuleBook, SiteRules
from debiasproxy.rules.book import parameter_pattern
from debiasproxy.stages.context import Context
from debiasproxy.stages.naming.furniture import strip_furniture
from debiasproxy.stages.naming.query import Query
from debiasproxy.stages.naming.site_names import identify

_ORIGIN = re.compile(r"^https?://[^/?#@]+(?=[/?#]|$)", re.IGNORECASE)
_DEFAULT_PORT = re.compile(r"(?<=^http:)(//.+):80$|(?<=^https:)(//.+):443$")
_TEXT_FRAGMENT = re.compile(r"#?:~:.*")


def normalise(results: Results, context: Context) -> None:
    query = Query(results.query)
    for hit in results.remaining():
        for item in hit.fields:
            if item.role is Role.TITLE:
                strip_furniture(item, identify(hit.site, context.rules), query)
    # A result's address changes wherever it stands, since other parts refer to the result by it.
    # Images are left alone: their hosts often sign the query string.
    addresses = {hit.url for hit in results.hits if hit.is_result and _ORIGIN.match(hit.url)}
    for item in results.fields():
        if item.role is Role.LINK and item.text in addresses:
            _make_canonical(item, context.rules)


def canonical_url(url: str, book: RuleBook) -> str:
    link = Field(Role.LINK, url)
    _make_canonical(link, book)
    return link.text


def _make_canonical(link: Field, book: RuleBook) -> None:
    rules = book.for_site(site_of(host_of(link.text)))
    link.sub(_ORIGIN, lambda origin: _DEFAULT_PORT.sub(r"\1\2", origin[0].lower()), "canonical URL")
    link.sub(_TEXT_FRAGMENT, "", "canonical URL")
    for rewrite, rule in rules.each("canonical"):
        link.set(re.sub(rewrite.pattern, rewrite.to, link.text), rule)

    # Cut as text, since parsing and rebuilding a query string changes its percent-escapes.
    address, hash_sign, fragment = link.text.partition("#")
    page, _, parameters = address.partition("?")
    trackers = book.tracking, _site_trackers(rules)
    kept = "".join(
        parameter
        for parameter in re.findall(r"[&;][^&;]+", "&" + parameters)
        if not any(pattern.match(parameter[1:].partition("=")[0]) for pattern in trackers)
    )
    link.set(page + ("?" + kept[1:] if kept else "") + hash_sign + fragment, "tracking parameters")


@lru_cache(maxsize=1024)
def _site_trackers(rules: SiteRules) -> re.Pattern[str]:
    return parameter_pattern(name for name, _ in rules.each("tracking"))
