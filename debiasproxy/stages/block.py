"""Removes the hits of sites that the user has blocked."""

from debiasproxy.hits import Results
from debiasproxy.stages.context import Context


def remove_blocked(results: Results, context: Context) -> None:
    for hit in results.hits:
        entry = context.rules.for_site(hit.site).decider("action")
        if entry and entry.rules.action == "block":
            hit.removed_by = entry.cite("action")
