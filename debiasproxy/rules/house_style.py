"""A pattern of the rules, ready to apply."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from debiasproxy.rules.schema import Rewrite, Style
from debiasproxy.text.phrase_set import PhraseSet
from debiasproxy.text.required_text import required_phrases


@dataclass(frozen=True, eq=False)
class HouseStyle:
    when: tuple[str, ...]
    expression: str
    to: str
    rule: str
    flags: re.RegexFlag = re.MULTILINE

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Most are never needed, and compiling all of a site's would hold up its first search."""
        return re.compile(self.expression, self.flags)


class StyleSet:
    """Styles in their order, with all their `when` phrases sought in one scan."""

    __slots__ = ("_always", "_phrases", "_places", "_styles")

    def __init__(self, styles: Iterable[HouseStyle]) -> None:
        self._styles = list(styles)
        self._always = [style for style in self._styles if not style.when]
        self._places: dict[str, list[int]] = {}
        for place, style in enumerate(self._styles):
            for phrase in style.when or ("",):
                self._places.setdefault(phrase, []).append(place)
        self._phrases = PhraseSet(self._places)

    def __iter__(self) -> Iterator[HouseStyle]:
        return iter(self._styles)

    def worth_trying(self, lower_text: str) -> list[HouseStyle]:
        if not (found := self._phrases.found_in(lower_text)):
            return self._always
        places = {place for phrase in {"", *found} for place in self._places.get(phrase, ())}
        return [self._styles[place] for place in sorted(places)]


def compiled_styles(tables: Mapping[str, Mapping[str, Style]], key: str) -> tuple[StyleSet, StyleSet]:
    """Those for titles and those for text, from each file's table. A later file's style replaces one of its name."""
    titles: list[HouseStyle] = []
    text: list[HouseStyle] = []
    styles = {name: (label, style) for label, table in tables.items() for name, style in table.items()}
    for name, (label, style) in styles.items():
        when = tuple(phrase.lower() for phrase in style.when)
        (titles if style.titles else text).append(HouseStyle(when, style.pattern, style.to, f"{label}: {key}.{name}"))
    return StyleSet(titles), StyleSet(text)


def site_styles(rewrites: Iterable[tuple[Rewrite, str]], flags: re.RegexFlag) -> list[HouseStyle]:
    """A site's own patterns, each with its citation. They have no `when`, so that is worked out."""
    return [HouseStyle(required_phrases(each.pattern), each.pattern, each.to, rule, flags) for each, rule in rewrites]
