"""Finds the sites that a query names, as in "Walmart or eBay?", so that they can stay visible."""

import re

from debiasproxy.model.hits import Results
from debiasproxy.stages.context import Context
from debiasproxy.stages.naming.query import Query
from debiasproxy.stages.naming.site_names import identify


def mark_named_sites(results: Results, context: Context) -> None:
    """Marks the hits of each site that the query names.

    Only a search counts. Otherwise a caller could extract a masked link along with a list of names, to learn its site.
    """
    query = Query(results.query)
    for hit in results.remaining() if results.is_search else ():
        names = identify(hit.site, context.rules).names
        domain = re.compile(rf"(?<![\w-]){re.escape(hit.site.domain)}(?!\w)")
        hit.is_named = bool(hit.site.domain and query.matches(domain)) or any(
            query.asks_about(name.key) if name.is_listed and not name.is_common else _is_cued(name.key, query)
            for name in names
        )


def _is_cued(key: str, query: Query) -> bool:
    """Whether words that may be ordinary ones are used as a site's name: "at Target", but not "archery target"."""
    if not query.asks_about(key):
        return False
    name = r"\W{0,3}".join(map(re.escape, key))
    return query.matches(re.compile(rf"\b(?:(?:at|on|from|or|vs|versus|than)\.? {name}|{name} (?:or|vs|versus))\b"))
