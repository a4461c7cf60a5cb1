"""Puts a model's restatement in place of each hit's title and text, since no rule can remove a voice.

It has two halves. `drafts_of` says what to ask, the search asks the model, and `apply_restatements` takes the answers.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from debiasproxy.links.tokens import LINK, TOKEN, token_of
from debiasproxy.model.hits import Field, Hit, Results
from debiasproxy.stages.context import Context
from debiasproxy.stages.neutral.markup import looks_like_code
from debiasproxy.stages.restate.guard import PLACEHOLDER, Refusal, find_refusal
from debiasproxy.stages.restate.prompt import HitText

MAX_CHARACTERS = 3000
"""A model would not restate a longer text in time, and to restate only its start would lose the rest."""
ACCEPTED = "accepted"
_RULE = "profile: restate"
_LINK_OR_PLACEHOLDER = re.compile(f"{LINK.pattern} | {PLACEHOLDER.pattern}", LINK.flags)

Answers = Mapping[HitText, HitText | str]
"""For each text that was to be restated, the model's version, or the reason why there is none."""


@dataclass(slots=True)
class Draft:
    """One hit as the model is to see it."""

    hit: Hit
    texts: dict[Field, HitText] = field(default_factory=dict)
    """Each text that some client takes for the hit's own, with the title. Most hits have one."""
    links: dict[str, str] = field(default_factory=dict)
    """The placeholder for each masked link. Without the links, the same words have the same answer in the cache."""


class Outcome(NamedTuple):
    hit: Hit
    reason: str
    """ACCEPTED, or why the hit keeps its rule-made form."""
    detail: str = ""
    """What the guard missed or did not expect. It is page text, so it is not for the log."""


def drafts_of(found: list[Results], context: Context) -> list[Draft]:
    """Returns a draft for each search result whose source is hidden."""
    hits = (hit for results in found if results.is_search for hit in results.shown())
    return [_draft(hit) for hit in hits if not context.is_kept(hit)]


def apply_restatements(drafts: list[Draft], answers: Answers, context: Context) -> list[Outcome]:
    """Restates each hit whose answers all pass the guard, and leaves the others as they are."""
    return [_apply(draft, answers, context) for draft in drafts]


def _draft(hit: Hit) -> Draft:
    draft = Draft(hit)

    def placeholder(found: re.Match[str]) -> str:
        if found["token"] and not TOKEN.fullmatch(token_of(found)):
            return found[0]
        # A page's own "[link1]" is set aside too, so that it cannot be taken for a real link.
        return draft.links.setdefault(found[0], f"[link{len(draft.links) + 1}]")

    title = hit.title.text if hit.title else ""
    for body in hit.bodies:
        if body.text.strip() and len(title) + len(body.text) <= MAX_CHARACTERS and not looks_like_code(body.text):
            draft.texts[body] = HitText(*(_LINK_OR_PLACEHOLDER.sub(placeholder, text) for text in (title, body.text)))
    return draft


def _apply(draft: Draft, answers: Answers, context: Context) -> Outcome:
    hit, restated = draft.hit, dict[Field, str]()
    if not draft.texts:
        return Outcome(hit, "skipped")
    for body, text in draft.texts.items():
        if isinstance(answer := answers[text], str):
            return Outcome(hit, answer)
        title = restated.setdefault(hit.title, answer.title) if hit.title and text.title else ""
        restated[body] = answer.content
        if refusal := _refusal(draft, text, HitText(title, answer.content), context):
            return Outcome(hit, *refusal)
    links = {placeholder: link for link, placeholder in draft.links.items()}
    for item, words in restated.items():
        item.set(PLACEHOLDER.sub(lambda found: links[found[0]], words), _RULE)
    return Outcome(hit, ACCEPTED)


def _refusal(draft: Draft, before: HitText, after: HitText, context: Context) -> Refusal | None:
    """Guards one text. Beside a text that is not restated, the new title must also hold all facts of the old one."""
    has_other_text = any(body.text and body not in draft.texts for body in draft.hit.bodies)
    titles = HitText(before.title, ""), HitText(after.title, "")
    return find_refusal(before, after, context.rules) or (
        find_refusal(*titles, context.rules) if has_other_text else None
    )
