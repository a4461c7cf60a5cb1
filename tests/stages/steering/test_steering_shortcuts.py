"""A shortcut that skips a rule or a part of a text must find all that the long way round does."""

import re
from random import Random
from typing import get_args

from devices.builders import built_in_rules
from steered import cleaned
from test_steering_phrases import PHRASES

from debiasproxy.rules.steering import WORD, Kind, Rule, SteeringRules, SteeringTable, folded
from debiasproxy.stages.steering.matching import Sentence, find, sentences_in
from debiasproxy.stages.steering.phrases import MAX_FINDS

KINDS = [kind for kind in get_args(Kind) if kind != "keep"]
NOISE = [*" -\n.,:|(*’\u00a0éİ٣¤%", ". ", "$5", " 9 kr ", "5 USDUSD5", "https://a.example/", "](", "a " * 748]


def every_match(text, rules):
    """The matches with no prefilter or scanner. A rule needs one of its `when`, whole if in Latin letters."""

    def spans(kinds, sentence):
        words = {"", *WORD.findall(plain := folded(sentence.text))}
        return [
            (rule, found.span())
            for kind in kinds
            for rule in rules.of_kind(kind)
            if rule.when & words or any(word > "\u0590" and word in plain for word in rule.when)
            for found in rule.pattern.finditer(sentence.without_amounts)
            if found[0]
        ]

    matches = []
    for start, end in sentences_in(text):
        sentence = Sentence(text[start:end], start)
        kept = [span for _, span in spans(["keep"], sentence)]
        for rule, (first, last) in spans(KINDS, sentence):
            if not any(first < fact_end and fact_start < last for fact_start, fact_end in kept):
                matches.append((rule, start + first, start + last))
    return matches


def count_if_same(text, rules):
    found = find(text, rules.index(*KINDS), rules)
    matches = [(each.rule, at.offset + each.start, at.offset + each.end) for at, own in found for each in own]
    assert matches == every_match(text, rules), text
    return len(matches)


def test_no_built_in_rule_is_skipped_where_it_matches():
    random, phrases = Random(1), [phrase for own in PHRASES.values() for phrase in own]
    matches = 0
    for phrase in phrases * 3:
        text = random.choice(["", f"{random.choice(phrases)}. "]) + random.choice([phrase, phrase.upper()])
        for _ in range(random.randrange(3)):
            place = random.choice([0, len(text), random.randrange(len(text))])
            text = text[:place] + random.choice(NOISE) + text[place:]
        matches += count_if_same(text, built_in_rules().steering)
    assert matches > len(phrases)


def made_up_pattern(random, depth=0):
    """With a text that it is likely to match."""
    parts = [
        *((word, word) for word in ["ab", "deal", " ", " ", "-", "é", "خصم", "중", "%", "0", "x"]),
        *[(r"\d", "7"), ("[1-3]", "2"), ("[ab ]", "b"), (r"\w", "q"), ("[^a]", "z"), (".", "k"), (r"\s", " ")],
        *[
            ("{amount}", "5 USD"),
            ("{amount}", "$5"),
            ("(?!b)", ""),
            ("(?<!q)", ""),
            ("(?i:AB)", "ab"),
            ("(?>ab)", "ab"),
        ],
    ]
    pattern = text = ""
    for _ in range(random.randint(1, 4)):
        part, sample = random.choice(parts)
        if depth < 2 and random.random() < 0.3:
            choices = [made_up_pattern(random, depth + 1) for _ in range(random.randint(1, 4))]
            part, sample = "|".join(each for each, _ in choices), random.choice(choices)[1]
        repeat, times = random.choice([("", 1)] * 5 + [("?", 0), ("?", 1), ("{0,2}", 0), ("{1,2}", 2), ("{2}", 2)])
        pattern, text = f"{pattern}(?:{part}){repeat}", text + sample * times
    return pattern, text


def test_no_rule_of_a_user_is_skipped_where_it_matches():
    random, matches = Random(2), 0
    for _ in range(60):
        made = [made_up_pattern(random) for _ in range(5)]
        patterns = {text: {"pattern": pattern} for pattern, text in made if not re.match(pattern, "")}
        rules = SteeringRules({"own": SteeringTable.model_validate({"badges": {"patterns": patterns}})})
        for _, text in made:
            matches += count_if_same(text, rules)
            matches += count_if_same(random.choice(NOISE[:-1]) + text + random.choice(NOISE[:-1]), rules)
    assert matches > 300


def test_a_pattern_may_refer_to_its_own_groups():
    rule = Rule("badges", r"(go|hot) \1", "own", frozenset({""}))
    assert list(rule.spans_in("go hot hot")) == [(3, 10)]


def test_reading_stops_after_too_many_amounts():
    for count, is_read in (MAX_FINDS, True), (MAX_FINDS + 1, False):
        text = cleaned("Only 2 left\n" + "Lid $5\n" * count + "Only 3 left\nSteel")
        assert text.count("Lid $5") == count
        assert "Only 2" not in text
        assert ("Only 3" not in text) == is_read


def test_reading_stops_after_too_many_phrases():
    text = cleaned("Lid\nHot deal\n" * (MAX_FINDS + 5))
    assert text.count("Lid") == MAX_FINDS + 5
    assert text.startswith("Lid\nLid\n")
    assert text.endswith("Hot deal\n")
