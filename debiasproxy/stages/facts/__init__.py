"""Says in plain words what only a hit's address or its site's name said about the item.

It has two halves. The first reads the hits while their sources show, and the second writes what their text then lacks.
"""

import re

from debiasproxy.model.hits import Hit, Results
from debiasproxy.prices.search_kind import search_classifier
from debiasproxy.prices.url_patterns import ARTICLE_PATH, MAX_ADDRESS
from debiasproxy.stages.context import Context
from debiasproxy.stages.facts.condition import condition_in_labels, states_a_condition
from debiasproxy.stages.facts.subject import complete_title
from debiasproxy.text.url_path import path_of

_CONDITIONS = {"refurbished": "Condition: refurbished.", "used": "Condition: used.", "open_box": "Condition: open box."}
_VENUES = {"preprint": "Venue: preprint.", "reviewed": "Venue: peer-reviewed."}
_STATES_A_VENUE = re.compile(r"pre-?print|peer.review|\b(?:accepted|to appear) (?:at|in|to|for|by)\b", re.IGNORECASE)
_TEXT_READ = 5000


def read_facts(results: Results, context: Context) -> None:
    """Notes each hit's condition or venue, and completes the titles that are cut or empty.

    It comes before the stages that cut text, so that they see the words which it adds.
    """
    for hit in results.shown() if results.is_search else ():
        if not context.is_kept(hit):
            hit.fact = _fact_of_site(hit, context) or _condition(hit, results, context)
            complete_title(hit, context.rules)


def write_facts(results: Results, context: Context) -> None:
    """Starts each hit's text with its fact, unless the text speaks of that itself."""
    hits = results.shown()
    unfair = _unfair_venues(hits, context)
    for hit in hits:
        for body in hit.bodies if hit.fact else ():
            text = f"{hit.title.text[:_TEXT_READ] if hit.title else ''}. {body.text[:_TEXT_READ]}"
            if hit.fact in _VENUES:
                line = "" if hit.fact in unfair or _STATES_A_VENUE.search(text) else _VENUES[hit.fact]
            else:
                line = "" if states_a_condition(text, context.rules) else _CONDITIONS[hit.fact]
            if line:
                body.splice(0, 0, line + " " * bool(body.text), "profile: facts")


def _unfair_venues(hits: list[Hit], context: Context) -> set[str]:
    """The venues that would not truly tell one of these hits from another."""
    facts = {hit.fact for hit in hits}
    if len(hits) > 1 and len(facts) == 1:
        return facts
    # Most papers of unknown venue were reviewed too, and the line would favour the publishers that the rules know.
    kinds = (context.rules.for_site(hit.site).value("kind") for hit in hits if not hit.fact)
    is_unfair = "reviewed" in facts and any(kind in context.rules.fact_words["paper_kinds"] for kind in kinds)
    return {"reviewed"} if is_unfair else set()


def _fact_of_site(hit: Hit, context: Context) -> str:
    facts: dict[str, str] = context.rules.for_site(hit.site).value("facts")
    if not facts or ARTICLE_PATH.search(path := path_of(hit.url[:MAX_ADDRESS])):
        return ""
    fact = next((fact for fact, pattern in facts.items() if re.search(pattern, path)), "")
    return "" if fact == "reviewed" and hit.wrapper else fact  # any page can put a journal into its address


def _condition(hit: Hit, results: Results, context: Context) -> str:
    """The condition in a hit's address or title, if the hit is an offer. A show, too, may be "renewed"."""
    if not (condition := condition_in_labels(hit, context.rules)):
        return ""
    classifier = search_classifier(context.rules)
    is_offer = classifier.is_item(hit) or (
        classifier.may_have_price(hit) and classifier.kind(results.query, results.shown()) == "shopping"
    )
    return condition if is_offer else ""
