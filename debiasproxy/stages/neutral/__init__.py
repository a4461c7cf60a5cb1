"""Gives every hit of a search one plain form, since layout and boilerplate tell a site as its name does.

A snippet is broken into lines, the lines that say nothing are dropped, and the rest are joined as one paragraph.
"""

import re

from debiasproxy.model.hits import Field, Hit, Results
from debiasproxy.stages.context import Context
from debiasproxy.stages.naming.query import Query
from debiasproxy.stages.neutral.clutter import apply_patterns, drop_clutter
from debiasproxy.stages.neutral.cut_marks import drop_cut_marks
from debiasproxy.stages.neutral.hashtags import plain_hashtags
from debiasproxy.stages.neutral.lengths import even_lengths
from debiasproxy.stages.neutral.markup import flatten_markup, looks_like_code
from debiasproxy.stages.neutral.placeholders import tidy_placeholders
from debiasproxy.stages.neutral.typography import join_lines, plain_characters

MAX_SNIPPET = 5000
"""A longer text is a page, whose layout is worth more to its reader than it gives away."""
_TITLE_SEPARATOR = re.compile(r" (?:[|»] |[·•] (?:(?<!\d . )|(?!\d)))")
_BYLINE = re.compile(r"(?:,| -) by (?=[A-Z][\w.'-]*+ [A-Z])([^:;?!|]{3,80}?)\.?$")


def neutral_form(results: Results, context: Context) -> None:
    """Rewrites each search hit's title and snippets as plain text. Pages and code are left as they are."""
    if not results.is_search:
        return
    query = Query(results.query)
    snippets: dict[Field, Hit] = {}
    for hit in results.shown():
        if hit.title and len(hit.title.text) <= MAX_SNIPPET:
            _plain_title(hit.title, query, context)
        for body in hit.bodies:
            if body is not hit.page_text and 0 < len(body.text) <= MAX_SNIPPET and not looks_like_code(body.text):
                snippets[body] = hit
    for body, hit in snippets.items():
        _plain_snippet(body, hit.title.text if hit.title else "", query, context)
    for hit in dict.fromkeys(snippets.values()):
        if hit.title and " by " in hit.title.text and all(body in snippets for body in hit.bodies):
            _move_byline(hit.title, hit.bodies)
    if context.profile.neutral == "even":
        even_lengths([body for body, hit in snippets.items() if body is hit.body], results.query)


def _plain_title(title: Field, query: Query, context: Context) -> None:
    text, changes = title.text, len(title.changes)
    plain_hashtags(title, context.rules.neutral.hashtags)
    plain_characters(title)
    tidy_placeholders(title, is_title=True)
    apply_patterns(title, context.rules.neutral.titles, query)
    if "|" in title.text or not title.text.isascii():
        title.sub(_TITLE_SEPARATOR, " - ", "neutral form: separator")
    drop_cut_marks(title, context.rules.ordinary_words)
    _undo_if_emptied(title, text, changes)


def _plain_snippet(body: Field, title: str, query: Query, context: Context) -> None:
    text, changes = body.text, len(body.changes)
    flatten_markup(body)
    plain_hashtags(body, context.rules.neutral.hashtags)
    plain_characters(body)
    tidy_placeholders(body)
    drop_clutter(body, title, query, context.rules)
    join_lines(body)
    drop_cut_marks(body, context.rules.ordinary_words)
    _undo_if_emptied(body, text, changes)


def _move_byline(title: Field, bodies: list[Field]) -> None:
    """Moves the author and date that end a title to the start of the text, where other hits have theirs."""
    if (byline := _BYLINE.search(title.text)) and byline.start():
        title.splice(*byline.span(), "", "neutral form: byline")
        for body in bodies:
            if byline[1] not in body.text:
                body.splice(0, 0, f"By {byline[1]}. ", "neutral form: byline")


def _undo_if_emptied(item: Field, text: str, changes: int) -> None:
    """Puts a field's text back if nothing is left of it.

    An empty text would stand out more than boilerplate does, and some clients drop its hit.
    """
    if not item.text.strip():
        item.text = text
        del item.changes[changes:]
