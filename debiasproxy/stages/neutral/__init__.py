"""Gives every hit of a search one plain form, since layout and boilerplate tell a site as its name does.

A snippet is broken into lines, the lines that say nothing are dropped, and the rest are joined as one paragraph.
"""

import re

from debiasproxy.model.hits import Field, Results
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
    snippets: list[Field] = []
    for hit in results.shown():
        if hit.title and len(hit.title.text) <= MAX_SNIPPET:
            _plain_title(hit.title, query, context)
        bodies = [body for body in hit.bodies if body is not hit.page_text and _is_prose(body.text)]
        byline = _cut_byline(hit.title) if hit.title and hit.body in bodies else ""
        for body in bodies:
            _plain_snippet(body, hit.title.text if hit.title else "", query, context)
            if byline not in body.text:
                body.splice(0, 0, f"By {byline}. ", "neutral form: byline")
        snippets += [body for body in bodies if body is hit.body]
    if context.profile.neutral == "even":
        even_lengths(snippets, results.query)


def _is_prose(text: str) -> bool:
    return 0 < len(text) <= MAX_SNIPPET and not looks_like_code(text)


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


def _cut_byline(title: Field) -> str:
    """Takes out the author and date that end a title, and returns them. Other hits have theirs in the text."""
    if " by " not in title.text or not (byline := _BYLINE.search(title.text, 1)):
        return ""
    title.splice(*byline.span(), "", "neutral form: byline")
    return byline[1]


def _undo_if_emptied(item: Field, text: str, changes: int) -> None:
    """Puts a field's text back if nothing is left of it.

    An empty text would stand out more than boilerplate does, and some clients drop its hit.
    """
    if not item.text.strip():
        item.text = text
        del item.changes[changes:]
