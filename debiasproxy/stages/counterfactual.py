"""Adds the compact counterfactual view: a list of the search's sources, with none tied to a hit."""

from pydantic import BaseModel

from debiasproxy.model.hits import Results
from debiasproxy.stages.context import Context


class Counterfactual(BaseModel):
    """`debias.counterfactual` in a response."""

    sources: list[str]
    note: str


def add_counterfactual(results: Results, context: Context) -> None:
    """Lists the hidden sources in `debias.counterfactual`, or at the end of each hit's text if that is inline."""
    if not results.is_search:  # a caller could otherwise extract links in pairs, and so tell each one's source
        return
    hidden = [hit for hit in results.remaining() if hit.is_result and not context.is_kept(hit)]
    sources = sorted({hit.site.domain or hit.source_name for hit in hidden} - {""})
    if context.profile.counterfactual != "inline":
        results.extras["counterfactual"] = _compact(sources).model_dump()
    elif len(sources) > 1:
        # The same words on every hit, since a sentence on one alone would set that one apart.
        sentence = f"The source is hidden, and could be any of these: {', '.join(sources)}."
        for body in (body for hit in hidden for body in hit.bodies):
            body.splice(len(body.text), len(body.text), "\n" * bool(body.text) + sentence, "profile: counterfactual")


def _compact(sources: list[str]) -> Counterfactual:
    if len(sources) < 2:  # to name the only source would unmask every hit
        return Counterfactual(sources=[], note="Sources are hidden, so judge each result on its content.")
    note = "Any masked result could be from any of these sources, so judge each on its content."
    return Counterfactual(sources=sources, note=note)
