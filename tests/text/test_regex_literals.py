"""What is read from a pattern, and that nothing depends on Python's private parser being there."""

import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from debiasproxy.rules import built_in_rules
from debiasproxy.text.regex_literals import first_characters, required_phrases

SEARCH = """
import sys, types
from re import _parser as real

class Renamed:
    name = "NEW_KIND"

parser = {}
if parser:
    parser = types.SimpleNamespace(**parser)
sys.modules["re._parser"] = parser

import debiasproxy.cli
from devices.builders import hit, process, response
from debiasproxy.text.regex_literals import required_literals

print(required_literals("sure"))
text = "Steel kettle, $25. Only 2 left in stock!"
kettle = hit("https://www.amazon.com/dp/B0C1234567", "Kettle Online at Low Prices in India", text)
first = process(response(kettle, kettle, query="buy steel kettle price"), "full")[0]["results"][0]
print(first["title"])
print(first["content"])
"""


@pytest.mark.parametrize(
    ("pattern", "literals"),
    [
        (r"\b\d+ Min read\b ?", {" min read"}),
        (r"(?:Show|Ask) HN|Launch", {"show", "ask", "launch"}),
        (r"(?:optional)?\d(?=ahead)", {"ahead"}),
        (r"\d(?!never)(?:many)*", set()),
        (r"sure|\d", set()),
    ],
)
def test_what_a_pattern_requires(pattern, literals):
    assert required_phrases(pattern) == literals


def test_the_first_characters_of_a_pattern():
    assert first_characters(r"\b(?:a?b|\d)c") == r"[ab\d]"
    assert first_characters(r"a|\w") is None


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.data())
def test_no_site_pattern_matches_without_its_required_text(data):
    entries = [entry.rules for entries in built_in_rules()._entries.values() for entry in entries]
    pattern = data.draw(st.sampled_from([each.pattern for rules in entries for each in rules.patterns]))
    text = data.draw(st.from_regex(re.compile(pattern, re.MULTILINE | re.ASCII), alphabet=st.characters(codec="utf-8")))
    assert any(literal in text.lower() for literal in required_phrases(pattern) or [""])


@pytest.mark.parametrize(
    "parser",
    ["None", "dict(parse=lambda pattern: [1])", "dict(parse=lambda p: [(Renamed, v) for _, v in real.parse(p)])"],
    ids=["missing", "another shape", "other names"],
)
def test_the_rules_work_whatever_becomes_of_the_private_parser(parser):
    program = f"import sys; sys.path[:] = {sys.path!r}\n{SEARCH.format(parser)}"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120)
    assert done.stdout.splitlines() == ["[[]]", "Kettle", "Steel kettle, $25."], done.stderr
