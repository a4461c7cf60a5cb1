"""A shortcut that skips a part of a text must find all that the long way round does."""

import re
from random import Random

from debiasproxy.model.currencies import MARKS
from debiasproxy.prices import amounts
from debiasproxy.prices.phrases import PhraseFinder, fold, phrase_pattern
from debiasproxy.rules import built_in_rules


def test_no_number_is_skipped_that_has_a_mark(monkeypatch):
    random = Random(1)
    pieces = [
        "5",
        "12.50",
        "1 299",
        ".99",
        "٣٤",
        " milliarden",
        "万",
        "k",
        ".--",
        " to ",
        "-",
        " ",
        "    ",
        "\n",
        "\u200e",
    ]
    pieces += ["a", " of stainless steel "]
    texts = ["".join(random.choices([*pieces, *[mark] * 3], k=random.randint(2, 8))) for mark in [*MARKS, "US $"] * 30]
    quick = list(map(amounts.find_amounts, texts))
    monkeypatch.setattr(amounts, "marks_near_numbers", lambda text: list(range(len(text) + 1)))
    assert quick == list(map(amounts.find_amounts, texts))
    assert sum(map(bool, quick)) > 500


def test_the_finder_agrees_with_the_pattern():
    random, found = Random(2), 0
    for words in built_in_rules().prices.cues.values():
        written = [*words.before, *words.after, *words.around]
        finder, pattern = PhraseFinder(map(fold, written)), phrase_pattern(map(fold, written))
        for phrase in written:
            space = random.choice([" ", " ", "  ", "\u00a0", "\u200e"])
            spelt = phrase.title().replace(" ", space).replace("0", "3").replace("'", "’").replace("/", " / ")
            text = random.choice(["", "a", "5", f"{random.choice(written)} "]) + spelt + random.choice(["", "s", "."])
            matches = list(pattern.finditer(fold(text)))
            assert finder.all_in(fold(text)) == list(map(re.Match.group, matches))
            assert finder.first_in(fold(text)) == (matches[0].start() if matches else None)
            assert finder.is_in(text) == bool(matches)
            found += bool(matches)
    assert found > 500
