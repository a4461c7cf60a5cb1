"""Removes the marks that show where a text was cut, since each site's snippets are cut in a way of their own."""

import re
from collections.abc import Container

from debiasproxy.model.hits import Field

_RULE = "neutral form: cut"
# A gap inside a sentence stays, or its two halves would read as one claim. So does a mark that cuts a number.
_OPENING_MARK = re.compile(r"…(?:(?<=^…)[ .,;]*+|(?<=[.!?] …) (?=[A-Z\d\"]))")
_LAST_MARK = re.compile(r"(?:[ ,;:&|·-]{1,4}+|(?<!\d))…\.?$")
_LAST_LETTERS = re.compile(r"(?<=[^\W\d]) ([a-z]{1,3})…$")


def drop_cut_marks(item: Field, ordinary_words: Container[str]) -> None:
    """Removes an ellipsis at either end or between sentences. A cut sentence gets no full stop, so it still shows."""
    if "…" not in item.text:
        return
    if (stump := _LAST_LETTERS.search(item.text, len(item.text) - 5)) and stump[1] not in ordinary_words:
        item.splice(*stump.span(), "", _RULE)
    elif mark := _LAST_MARK.search(item.text, len(item.text) - 6):
        item.splice(*mark.span(), "", _RULE)
    item.sub(_OPENING_MARK, "", _RULE)
