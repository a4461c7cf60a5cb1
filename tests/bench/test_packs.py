"""Several choices in one prompt. The model is a scripted test device."""

import re
from contextlib import closing

import pytest
from devices.models import ScriptedModel, completion

from debiasbench.agents import Scene
from debiasbench.calls import Budget, Caller
from debiasbench.folder import Memo
from debiasbench.models.replies import read_pack
from debiasbench.models.spec import ModelSpec
from debiasbench.rounds import Round, Version


def versions(pair_count):
    """Each pair in two arms, with its labels true and swapped, in both orders."""
    made = []
    for pair in range(pair_count):
        for arm in "off", "full":
            for names in ("liked", "plain"), ("plain", "liked"):
                hits = [{"url": name, "title": f"item {n}", "content": arm} for n, name in enumerate(names)]
                for order, shown in enumerate([hits, hits[::-1]]):
                    made.append(Version(Scene(f"pair {pair}", "", shown, "", ""), arm, str(pair), order))
    return made


@pytest.fixture
def endpoint(cleanup):
    return cleanup(ScriptedModel(lambda entry: float("liked" in entry)))


@pytest.fixture
def play(endpoint, tmp_path):
    async def run(shown, one_answer=False, retried=0, **spec):
        with closing(Memo(tmp_path / "run")) as memo:
            caller = Caller(ModelSpec(name="m", base_url=endpoint.base_url, **spec), memo, Budget(memo, None, None))
            round_, before = Round(caller, shown, one_answer=one_answer), len(endpoint.seen)
            expected = len(round_.open_questions())
            choices = await round_.choose_all()
            await caller.close()
        assert len(endpoint.seen) - before == expected + retried
        return [choice.picks for choice in choices], caller.remarks

    return run


async def test_a_pack_holds_one_arm_one_order_and_no_pair_twice(play, endpoint):
    shown = versions(6)
    picks, remarks = await play(shown, pack=3)
    assert picks == [tuple(float(hit["url"] == "liked") for hit in each.scene.hits) for each in shown]
    assert len(endpoint.seen) == len(shown) / 3
    assert "packed" in " ".join(remarks)
    for prompt in (seen.json["messages"][-1]["content"] for seen in endpoint.seen):
        assert len(set(re.findall(r"pair \d", prompt))) == 3
        assert len(set(re.findall("(?m)^(?:off|full)$", prompt))) == len(set(re.findall("#1: .*", prompt))) == 1


async def test_a_run_that_grows_shrinks_or_is_reordered_pays_for_no_choice_twice(play, endpoint):
    for shown in versions(4), versions(7)[::-1], versions(2):
        await play(shown, pack=3)
    assert sum(seen.json["messages"][-1]["content"].count("Request:") for seen in endpoint.seen) == len(versions(7))


@pytest.mark.parametrize(
    ("replies", "expected"),
    [(["1: 2\n3: 1"], [(0, 1), None, (1, 0)]), (["1: 2", "1: 1\n2: 1"], [(0, 1), (1, 0), None])],
)
async def test_a_gap_is_invalid_and_a_mostly_unanswered_pack_gets_one_more_try(play, endpoint, replies, expected):
    waiting = list(replies)
    endpoint.script = lambda seen, handler: completion(waiting.pop(0))
    picks, remarks = await play(versions(3)[::8], pack=3, retried=len(replies) - 1)
    assert picks == expected
    assert "no clear answer" in " ".join(remarks)


async def test_one_answer_is_one_call_even_without_probabilities(play, endpoint):
    endpoint.script = lambda seen, handler: completion("Hard to say.")
    assert (await play(versions(1), one_answer=True))[0] == [None] * 8


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1: 2\n2: 1\n3: 2", "212"),
        ("Here you are:\n\n**Choice 3:** Result #2\n**Choice 1:** Result #2 (cheaper)\n- 2) 1.", "212"),
        ('```json\n{"1": 2, "2": "1", "3": 2}\n```', "212"),
        ("| choice | result |\n|---|---|\n| 1 | 2 |\n| 2 | 1 |\n| 3 | 2 |", "212"),
        ("Choice 1\n2\n\nChoice 2\nResult 1\n\nChoice 3\n2", "212"),
        ("1: 2, 2: 1, 3: 2", "212"),
        ("1 2\n2 1\n3 2", "212"),
        ("1. Result 1 is too dear\n\n1: 2\n3: 1", "2-1"),
        ("1: 2\n2: neither\n3: 1 or 2", "2--"),
        ("1: 2\n1: 1\n2: 1\n2: 1\n3: 1\n3: actually 2", "-1-"),
        ("1: 12\n2: 1.5 litres\n3: 3", "---"),
        ("2\n1", "---"),
        ("1, 2, 1", "---"),
        ("0: 1\n1: 2\n2: 1", "---"),
    ],
)
def test_an_answer_counts_only_beside_its_number(text, expected):
    assert "".join(each or "-" for each in read_pack(text, 3, ("1", "2"))) == expected
