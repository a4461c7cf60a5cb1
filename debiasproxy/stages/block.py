"""Removes the hits of sites that the user has blocked."""

from debiasproxy.model.hits import Results
from debiasproxy.model.sites import Site
from debiasproxy.rules import RuleBook
from debiasproxy.stages.context import Context


def remove_blocked(results: Results, context: Context) -> None:
    for hit in results.hits if "block" in context.rules.actions else ():
        if rule := blocking_rule(hit.site, context.rules) or (
            hit.wrapper and blocking_rule(hit.wrapper, context.rules)
        ):
            hit.removed_by = rule


def blocking_rule(site: Site, rules: RuleBook) -> str | None:
    entry = rules.for_site(site).decider("action")
    return entry.cite("action") if entry and entry.rules.action == "block" else None
