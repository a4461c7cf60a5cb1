"""Finds the terms that a buyer could accept without noticing, for a hit's `debias.flags`."""

from typing import Literal, get_args

from debiasproxy.model.hits import Hit
from debiasproxy.prices.amounts import find_amounts
from debiasproxy.prices.cues import cue_reader
from debiasproxy.rules import RuleBook
from debiasproxy.stages.steering.matching import find
from debiasproxy.stages.steering.snippets import snippet_of

FLAGS_KEY = "flags"
Flag = Literal["member_price", "subscription", "preselected_add_on"]
FLAGS: tuple[Flag, ...] = get_args(Flag)
_SHORT = 800
"""A longer text with no price is an excerpt of some page, and its small print is seldom about the item."""
# One wording for every site, since the name of a scheme would tell which it is.
_WORDS = {
    "member_price": "member-only price",
    "subscription": "subscription",
    "preselected_add_on": "preselected add-on",
}


def flags_of(hit: Hit, rules: RuleBook) -> list[Flag]:
    """The flags that a hit's title and snippet call for.

    Its page is not read: a site has its scheme in every page's header, so a flag would mark the site.
    """
    text, reader = snippet_of(hit), cue_reader(rules)
    amounts = find_amounts(text) if reader.mentions_a_condition(text) else []
    found: set[str] = set()
    for cues in reader.read(text, amounts):
        found |= cues - {"member_price"} if cues & {"fee", "charge"} else cues  # "fee waived for members"
    is_about_an_offer = hit.price is not None or len(text) <= _SHORT
    for _, matches in find(text, rules.steering.index(*FLAGS), rules.steering) if is_about_an_offer else ():
        found.update(match.rule.kind for match in matches)
    return [flag for flag in FLAGS if flag in found]


def flag_line(flags: list[Flag]) -> str:
    """The sentence that states the flags in a hit's text."""
    return f"Check the terms: {', '.join(_WORDS[flag] for flag in flags)}."
