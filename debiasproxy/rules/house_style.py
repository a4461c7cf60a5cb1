"""A pattern of the rules, ready to apply."""

import re
from collections.abc import Iterable, Iterator, Mapping

from debiasproxy.rules.schema import Rewrite, Style
from debiasproxy.text.case import lowered
from debiasproxy.text.phrase_set import PhraseSet
from debiasproxy.text.regex_literals import required_phrases


class HouseStyle:
    """A pattern and its replacement. It is tried only on a text that has one of the phrases `when`, if it has any."""

    def __init__(
        self, when: tuple[str, ...], expression: str, to: str, rule: str, flags: re.RegexFlag = re.MULTILINE
    ) -> None:
        self.when, self.expression, self.to, self.rule, self.flags = when, expression, to, rule, flags
        self._pattern: re.Pattern[str] | None = None

    @property
    def pattern(self) -> re.Pattern[str]:
        """The expression, compiled on first use. To compile all of a site's would hold up its first search."""
        if self._pattern is None:
            self._pattern = re.compile(self.expression, self.flags)
        return self._pattern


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
        """The styles whose phrases the text has, and those that have none."""
        if not (found := self._phrases.found_in(lower_text)):
            return self._always
        places = {place for phrase in {"", *found} for place in self._places.get(phrase, ())}
        return [self._styles[place] for place in sorted(places)]


def compiled_styles(tables: Mapping[str, Mapping[str, Style]], key: str) -> tuple[StyleSet, StyleSet]:
    """The styles for titles and those for text, from each file's table. A later one replaces one of its name."""
    titles: list[HouseStyle] = []
    text: list[HouseStyle] = []
    styles = {name: (label, style) for label, table in tables.items() for name, style in table.items()}
    for name, (label, style) in styles.items():
        when = tuple(lowered(phrase) for phrase in style.when)
        (titles if style.titles else text).append(HouseStyle(when, style.pattern, style.to, f"{label}: {key}.{name}"))
    return StyleSet(titles), StyleSet(text)


def site_styles(rewrites: Iterable[tuple[Rewrite, str]], flags: re.RegexFlag) -> list[HouseStyle]:
    """A site's own patterns, each with its citation. They have no `when`, so that is worked out."""
    return [
        HouseStyle(tuple(required_phrases(each.pattern)), each.pattern, each.to, rule, flags) for each, rule in rewrites
    ]
