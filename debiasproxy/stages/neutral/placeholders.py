"""Tidies the words and links that masking put in, where they no longer read as part of a sentence."""

import re

from debiasproxy.links.tokens import TOKEN
from debiasproxy.model.hits import Field
from debiasproxy.stages.mask.source import OWN_SITE
from debiasproxy.stages.naming.words import FUNCTION_WORDS

_RULE = "neutral form: placeholder"
_SITE = f"(?i:{OWN_SITE.alone})"
_PREPOSITION = re.compile(r"\b(?:at|on|from|by|via|for|with|to|of|in|about) $", re.IGNORECASE)
_LINK = rf"(?:https?://[^\s/]{{1,260}}(?:/[\w.~%-]{{1,64}}){{0,6}}?)?/r/{TOKEN.pattern}(?![\w/])"
_LONE_LINK = re.compile(rf"(?=[h/])(?:^|(?<=[.!?] )){_LINK}(?:[.…]?$|(?:\.| [-–—|·]) | (?=[A-Z]))", re.MULTILINE)
_DOUBLED = re.compile(rf" (?<=[Tt]his site ){_SITE}\b")
_ASIDE = re.compile(rf' (?:\("?{_SITE}"?\)|[-–—|·:] {_SITE}(?=[;.]|$| [-–—|·] ))', re.MULTILINE)
_OPENER = re.compile(r"[Tt](?<![^\n].)his site(?: [-–—|·] |; )")
_BEFORE_A_NAME = re.compile(r"[Tt]his site (?=([A-Z][\w-]++))")
_TITLE_END = re.compile(rf"(?<=\w),? (?:at|on|from|by|via) {_SITE}(?=[ .…]*$)")


def tidy_placeholders(item: Field, *, is_title: bool = False) -> None:
    """Removes the masked links and the "this site" that stand alone, and mends "this site" before a name."""
    if "/r/" in item.text:
        item.sub(_LONE_LINK, "", _RULE)
    # A page's own "on this site" may mean a place.
    if "his site" in item.text and any("his site" in change.after for change in item.changes):
        item.sub(_DOUBLED, "", _RULE)
        item.sub(_ASIDE, "", _RULE)
        item.sub(_OPENER, "", _RULE)
        item.sub(_BEFORE_A_NAME, _before_a_name, _RULE)
        if is_title:
            item.sub(_TITLE_END, "", _RULE)


def _before_a_name(found: re.Match[str]) -> str:
    """Gives "for this site's Rewards" after a preposition, and elsewhere only "Rewards"."""
    if not _PREPOSITION.search(found.string, max(found.start() - len("about "), 0), found.start()):
        return ""
    starts_anew = found[1].lower() in FUNCTION_WORDS
    return found[0] if starts_anew else f"{found[0].rstrip()}'s "
