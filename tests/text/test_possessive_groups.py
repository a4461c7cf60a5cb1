"""Before Python 3.11.5, as in Debian 12, `(?:ab?c)*+` keeps what a failed round consumed. `(?>ab?c)*+` does not."""

import json
import re
import subprocess
import sys
from pathlib import Path
from re import _parser

import pytest

ONE_CHARACTER = {"LITERAL", "NOT_LITERAL", "IN", "ANY"}


def is_unsafe(node):
    if not isinstance(node, tuple | list | _parser.SubPattern):
        return False
    if len(node) == 2 and node[0] is _parser.POSSESSIVE_REPEAT:
        repeated = node[1][2]
        if len(repeated) > 1 or repeated[0][0].name not in ONE_CHARACTER | {"ATOMIC_GROUP"}:
            return True
    return any(map(is_unsafe, node))


@pytest.mark.parametrize(
    ("pattern", "expected"), [("(?:ab?c)*+", True), ("x(?=y|(ab)?+)", True), ("(?>ab?c)*+", False), (r"\d++", False)]
)
def test_an_unsafe_repeat_is_recognised(pattern, expected):
    assert is_unsafe(_parser.parse(pattern)) == expected


def test_every_group_that_the_proxy_repeats_possessively_is_atomic():
    command = [sys.executable, "-m", "bench.speed.patterns"]
    found = json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[2]))
    possessive = [each for each in found if re.search(r"[*+?}]\+", each["source"])]
    assert len(possessive) > 100
    assert [each["where"] for each in possessive if is_unsafe(_parser.parse(each["source"], each["flags"]))] == []
