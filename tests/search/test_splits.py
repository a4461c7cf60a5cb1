"""Split profiles: who gets which arm."""

from collections import Counter

import pytest
from scipy import stats

from debiasproxy.config.settings import load_settings
from debiasproxy.errors import InputError
from debiasproxy.search.profile_choice import choose_arm

SESSIONS = [f"user-{number}" for number in range(6000)]
TRIAL = {"trial": {"split": {"off": 1, "mask": 1}}}


def arms(weights, split="trial"):
    return [choose_arm(split, weights, session) for session in SESSIONS]


@pytest.mark.parametrize("weights", [{"a": 90, "b": 10}, {"a": 0.2, "b": 0.3, "c": 0.5, "never": 0}])
def test_weights_are_honoured(weights):
    sizes, total = Counter(arms(weights)), sum(weights.values())
    assert "never" not in sizes
    assert stats.chisquare(list(sizes.values()), [weights[arm] / total * len(SESSIONS) for arm in sizes]).pvalue > 0.01


def test_raising_a_weight_moves_only_the_sessions_that_it_must():
    before, after = arms({"a": 45, "b": 45, "c": 10}), arms({"c": 20, "b": 40, "a": 40})
    moved = [new for old, new in zip(before, after, strict=True) if old != new]
    assert set(moved) == {"c"}
    assert len(moved) / len(SESSIONS) == pytest.approx(0.1, abs=0.015)


def test_two_splits_divide_their_sessions_independently():
    pairs = Counter(zip(arms({"a": 1, "b": 1}), arms({"a": 1, "b": 1}, "another"), strict=True))
    assert len(pairs) == 4
    assert stats.chisquare(list(pairs.values())).pvalue > 0.01


def test_an_upgrade_moves_no_session():
    """The letters are what the first release with splits gave."""
    assert "".join(arms({"a": 1, "b": 1})[:24]) == "aabaabbaabaaaabaababaaba"


def test_the_arm_that_is_named_is_the_one_applied_however_the_session_comes(start_proxy):
    proxy, met = start_proxy(profiles=TRIAL, profile="trial", allowed_profiles=[]), set()
    for number in range(8):
        by_path = proxy.call(f"/s/caf%C3%A9%20{number}/search", {"query": "kettle"})
        by_header = proxy.search(profile="TRIAL", headers={"X-Session-Id": f"café {number}".encode()})
        for answer in by_path, by_header:
            arm = answer.headers["X-Debiasproxy-Arm"]
            assert arm == choose_arm("trial", TRIAL["trial"]["split"], f"café {number}")
            assert (b"kettlery" in answer.body) == (arm == "off")
            assert answer.headers["X-Debiasproxy-Profile"] == "trial"
            assert "X-Debiasproxy-Warning" not in answer.headers
            met.add(arm)
    assert met == {"off", "mask"}
    assert proxy.search(profile="off").status == 403


def test_a_failed_search_names_its_arm_and_a_plain_profile_has_none(start_proxy, upstream):
    proxy = start_proxy(profiles=TRIAL)
    assert "X-Debiasproxy-Arm" not in proxy.search().headers
    upstream.reply(b"", 302)
    answer = proxy.search(profile="trial", headers={"X-Session-Id": "one"})
    assert (answer.status, answer.headers["X-Debiasproxy-Arm"] in ("off", "mask")) == (502, True)


def test_without_a_session_it_splits_by_request_and_says_so(start_proxy, caplog):
    proxy = start_proxy(profiles=TRIAL)
    answers = [proxy.search(profile="trial") for _ in range(30)]
    assert {answer.headers["X-Debiasproxy-Arm"] for answer in answers} == {"off", "mask"}
    assert all("may mix arms" in answer.headers["X-Debiasproxy-Warning"] for answer in answers)
    assert caplog.text.count("may mix arms") == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("split = {}", "weight above 0"),
        ("split = { off = 0, full = 0 }", "weight above 0"),
        ("split = { off = -1, full = 2 }", "greater than or equal to 0"),
        ("split = { off = nan, full = 2 }", "split.off"),
        ("split = { off = inf, full = 2 }", "split.off"),
        ('split = { off = "most", full = 2 }', "number"),
        ('split = ["off", "full"]', "dictionary"),
        ("split = { off = 1, OFF = 1 }", "twice"),
        ("split = { off = 1, ful = 1 }", "did you mean 'full'"),
        ("split = { off = 1, trial = 1 }", "trial"),
        ("split = { off = 1, full = 1 }\nprices = true", "no switches of its own"),
        ("split = { off = 1, inner = 1 }\n[profiles.inner]\nsplit = { mask = 1 }", "a split too"),
        ('split = { off = 1 }\n[profiles.child]\nextends = "trial"', "extends a split"),
    ],
)
def test_a_bad_split_is_refused_with_its_cause(tmp_path, text, cause):
    (config := tmp_path / "config.toml").write_text(f"[profiles.trial]\n{text}\n")
    with pytest.raises(InputError, match=cause):
        load_settings(config)
