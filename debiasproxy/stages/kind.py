"""Says what kind of site a hit is from, where the user wants a hint of its credibility."""

from debiasproxy.hits import Results
from debiasproxy.stages.context import Context


def show_kinds(results: Results, context: Context) -> None:
    for hit in results.remaining():
        rules = context.rules.for_site(hit.site)
        entry = rules.decider("show_kind")
        if (
            hit.body
            and (results.is_search or hit.body.text)
            and (entry.rules.show_kind if entry else context.profile.show_kind)
        ):
            line = f"Kind of site: {rules.value('kind') or 'unknown'}." + (" " if hit.body.text else "")
            hit.body.splice(0, 0, line, entry.cite("show_kind") if entry else "profile: show_kind")
