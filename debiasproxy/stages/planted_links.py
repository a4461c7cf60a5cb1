"""Removes the masked links that a page's own text contains, since one could pass for another hit's."""

import re
from functools import partial

from debiasproxy.links.tokens import LINK, TOKEN, LinkMinter, may_hold_link, token_of
from debiasproxy.model.hits import Field, Results, Role
from debiasproxy.stages.context import Context

_RULE = "a masked link that the page itself contains"
_TOKEN_IN_PATH = re.compile(rf"/r\\?/({TOKEN.pattern})", re.IGNORECASE)


def remove_planted_links(results: Results, context: Context) -> None:
    """Leaves in each hit's text only the links that were minted for that hit.

    It runs after all rewriting, so no later edit can join the halves of a link that a page has split.
    """
    if results.shared:
        _remove(results.shared, results.tokens, context.minter)
    for hit in results.hits:
        _remove(hit.fields, hit.tokens, context.minter)


def _remove(fields: list[Field], tokens: list[str], minter: LinkMinter) -> None:
    own: set[str] | None = None
    for item in fields:
        if item.role is not Role.LINK and may_hold_link(item.text):
            if own is None:
                own = {token for token in tokens if not minter.leads_to_masked_link(token)}
            if not own.issuperset(map(str.lower, _TOKEN_IN_PATH.findall(item.text))):
                item.sub(LINK, partial(_unless_own, own), _RULE)


def _unless_own(own: set[str], link: re.Match[str]) -> str:
    token = token_of(link)
    if token in own or not TOKEN.fullmatch(token):
        return link[0]
    # /r/learnprogramming has the very shape of a masked link, and means the same without its first slash.
    follows_word = link.string[link.start() - 1 : link.start()].strip() != ""
    return " " * follows_word + f"r/{link['token']}" if token.isalpha() and not link["origin"] else "(link left out)"
