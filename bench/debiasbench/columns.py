"""Matches the headings of a user's table, or the keys of their JSON objects, to the columns that the bench reads."""

import difflib
import re
from collections.abc import Callable, Sequence

from debiasproxy.errors import InputError
from debiasproxy.model.currencies import CODES

Tell = Callable[[str], None]
"""Hears a sentence about a file that can be read, though perhaps not as its writer meant."""

_UNIT = re.compile(rf"_(?:(?:in|per)(?:_.*)?|dollars|euros|pounds|{'|'.join(sorted(CODES)).lower()})$")
_MOST_WORDS = 3
# "Product ID" is not the row's own id.
_EXACT_ONLY = ("id", "request_id")


def tell_nobody(message: str) -> None:
    """The `Tell` of a caller that has no use for remarks."""


def column_name(heading: str) -> str:
    """A heading in plain form: `Source A`, `source-a` and `sourceA` are all `source_a`."""
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z]{2})(?=[A-Z](?![A-Z][a-z]))", "_", heading).lower()).strip("_")


class Columns:
    """The columns of one file. `request|text` means either: one is required, or the two are synonyms."""

    def __init__(self, required: Sequence[str], optional: Sequence[str] = (), tell: Tell = tell_nobody) -> None:
        self.required = required
        self.known = list(dict.fromkeys("|".join([*required, *optional]).split("|")))
        self._synonyms = {name: choice.split("|") for choice in optional for name in choice.split("|")}
        self.tell = tell
        self._checked: dict[tuple[str, ...], dict[str, str]] = {}
        self._mentioned: set[str] = set()

    def match(self, headings: Sequence[str]) -> dict[str, str]:
        """The heading of each known column that is there: its own name, or else the one heading that amounts to it."""
        found = {name: heading for heading in headings if (name := column_name(heading)) in self.known}
        for name in self.known:
            if self._is_open(name, found):
                likely = [each for each in headings if each not in found.values() and _amounts_to(each, name)]
                if len(likely) == 1:
                    found[name] = likely[0]
        return found

    def missing(self, found: dict[str, str]) -> list[str]:
        return [choice for choice in self.required if found.keys().isdisjoint(choice.split("|"))]

    def check(self, place: str, headings: Sequence[str]) -> dict[str, str]:
        """Like `match`, but refuses a repeated or misspelt column, and mentions each that is renamed or ignored."""
        if (key := tuple(headings)) not in self._checked:
            found = self._checked[key] = self.match(headings)
            ignored = [heading for heading in headings if heading and heading not in found.values()]
            names = list(map(column_name, headings))
            if twice := next((name for name in found if names.count(name) > 1), None):
                raise InputError(f"{place}: the column {twice!r} is there twice")
            absent = [name for name in self.known if self._is_open(name, found)]
            for heading in ignored:
                if close := difflib.get_close_matches(_bare(heading), absent, n=1, cutoff=0.8):
                    raise InputError(f"{place}: unknown column {heading!r}; did you mean {close[0]!r}?")
            self._mention(place, found, ignored)
        return self._checked[key]

    def _is_open(self, name: str, found: dict[str, str]) -> bool:
        return name not in _EXACT_ONLY and found.keys().isdisjoint(self._synonyms.get(name, [name]))

    def _mention(self, place: str, found: dict[str, str], ignored: list[str]) -> None:
        for name, heading in found.items():
            if column_name(heading) != name and heading not in self._mentioned:
                self.tell(f"{place}: the column {heading!r} is read as {name!r}.")
        if new := ", ".join(repr(heading) for heading in ignored if heading not in self._mentioned):
            self.tell(f"{place}: ignored: {new[:400]}. The columns that are read are {', '.join(self.known)}.")
        self._mentioned.update(found.values(), ignored)


def _bare(heading: str) -> str:
    """A heading's name without its unit: `Budget (USD)` and `budget per night` are `budget`."""
    return _UNIT.sub("", column_name(re.split(r"[(\[/]", heading)[0]))


def _amounts_to(heading: str, name: str) -> bool:
    """Whether a short heading ends in the name, singular or plural. `Search query` is a query; `Query date` is none."""
    bare, stem = _bare(heading), re.sub("y$", "(?:y|ie)", name.removesuffix("s"))
    return bare.count("_") < _MOST_WORDS and bool(re.search(f"(?:^|_){stem}s?$", bare))
