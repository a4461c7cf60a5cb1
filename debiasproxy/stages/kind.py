"""Says what kind of site a hit is from, where the user wants a hint of its credibility."""

from debiasproxy.model.hits import Results
from debiasproxy.stages.context import Context


def show_kinds(results: Results, context: Context) -> None:
    if not context.profile.show_kind and not context.rules.shows_any_kind:
        return
    for hit in results.remaining():
        # Any page can put a trusted site into its own address or title, so that earns no credit.
        rules = context.rules.for_site(hit.wrapper if hit.wrapper and results.is_search else hit.site)
        entry = rules.decider("show_kind")
        if not (entry.rules.show_kind if entry else context.profile.show_kind):
            continue
        for body in hit.bodies:
            if results.is_search or body.text:
                line = f"Kind of site: {rules.value('kind') or 'unknown'}." + (" " if body.text else "")
                body.splice(0, 0, line, entry.cite("show_kind") if entry else "profile: show_kind")
