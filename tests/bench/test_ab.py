"""`bench ab`. Every log here is made up, or written for scripted agents (test devices)."""

import csv
import gzip
import json
import math
import random
import re
import runpy
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import combinations, count
from pathlib import Path

import numpy as np
import pytest
from selectolax.lexbor import LexborHTMLParser
from typer.testing import CliRunner

from debiasbench.ab import read_logs, shuffling, summarise
from debiasbench.ab.quantities import CONCENTRATION, NEVER_SHOWN, OUTCOME_RATE
from debiasbench.ab.winner import Goal
from debiasbench.cli import app
from debiasproxy.errors import InputError

REPOSITORY = Path(__file__).parents[2]
SAMPLE = REPOSITORY / "tests/formats/events-1.jsonl"
_ticks = count()


def event(kind, session, **fields):
    time = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=next(_ticks))
    return {"version": 1, "time": time.isoformat(), "session": str(session), "event": kind, **fields}


def search(session, arm, sources="ab", prices=None, **fields):
    hits = [
        {"source": source, "page": source, "rank": rank, "price": (prices or {}).get(source)}
        for rank, source in enumerate(sources, 1)
    ]
    usual = {"profile": "trial", "weights": {"off": 1, "full": 1}, "provider": "tavily", "rules": "r1", "ms": 9}
    return event("search", session, arm=arm, upstream_ms=8, hits=hits, **usual | fields)


def outcome(session, pages="a", **fields):
    return event("outcome", session, picks=[{"source": page, "page": page} for page in pages], **fields)


def episodes(arm, picks, sources="ab", **fields):
    names = [f"s{next(_ticks)}" for _ in picks]
    return [
        line
        for name, pick in zip(names, picks, strict=True)
        for line in (search(name, arm, sources, **fields), outcome(name, pick))
    ]


def text_of(lines):
    return "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines).encode()


@pytest.fixture
def write(tmp_path):
    def written(lines):
        (path := tmp_path / "events.jsonl").write_bytes(text_of(lines))
        return path

    return written


@pytest.fixture
def analyse(write):
    return lambda lines, **options: summarise(read_logs([write(lines)]), shuffles=199, **options)


def named(entries, name, kind=None):
    (entry,) = (each for each in entries if each.name == name and kind in (None, each.kind))
    return entry


def warnings(summary):
    return {each.code for each in summary.warnings}


def test_the_first_format_opens_whole():
    log = read_logs([SAMPLE])
    assert (len(log.events), log.problems) == (len(SAMPLE.read_bytes().splitlines()), {})
    split, plain = summarise(log).trials
    assert (split.split, split.weights, plain.split) == ("trial", [{"off": 0.5, "full": 0.5}], None)
    arms = [*split.arms, *plain.arms]
    assert sum(arm.sessions for arm in arms) == 6 and sum(arm.outcomes for arm in arms) == 5
    assert sum(source.picks for arm in arms for source in arm.sources) == 4
    values = {(each.kind, each.name, each.estimate.value) for arm in arms for each in arm.figures}
    assert {("price", "EUR", 24.99), ("listed_price", "EUR", 24.99), ("measure", "rating", 4)} <= values


def test_shares_and_concentration_agree_with_counting(analyse):
    picks = ["a"] * 6 + ["b"] * 2 + ["c", "ab"]
    lines = episodes("off", picks, "abcd") + episodes("off", ["", "z"], "xy")
    summary = analyse(lines)
    arm = summary.trials[0].arms[0]
    first = arm.sources[0]
    assert (first.source, first.picks, first.hits, first.picked_share, first.shown_share) == ("a", 7, 10, 0.65, 0.25)
    assert named(arm.figures, "a", "gap").estimate.value == pytest.approx(0.4)
    agreements = [len(set(one) & set(other)) / len(one) / len(other) for one, other in combinations(picks, 2)]
    assert named(arm.figures, CONCENTRATION).estimate.value == pytest.approx(np.mean(agreements))
    assert named(arm.figures, NEVER_SHOWN).estimate.value == pytest.approx(1 / 12)
    assert {"never_shown", "too_few"} <= warnings(summary) and summary.verdict == "no_data"


def test_a_small_arm_does_not_look_more_concentrated(analyse):
    """With 10 picks among 8 equal sources, the sum of squared shares would be 0.09 too high."""
    chance, sources, gaps = random.Random(0), "abcdefgh", []
    for _ in range(25):
        lines = [
            each
            for arm, n in (("off", 90), ("full", 10))
            for each in episodes(arm, chance.choices(sources, k=n), sources)
        ]
        gaps.append(named(analyse(lines).trials[0].arms[1].differences, CONCENTRATION).difference.value)
    assert abs(np.mean(gaps)) < 0.03


def test_intervals_are_clustered_by_session_as_in_statsmodels(analyse):
    from statsmodels.regression.linear_model import OLS

    chance, rows = random.Random(0), []
    for session in range(200):
        risk = chance.choice([0.05, 0.9])
        rows += [(session, session % 2, chance.random() < risk) for _ in range(chance.randint(2, 8))]
    summary = analyse([search(session, ["off", "full"][arm], failed=failed) for session, arm, failed in rows])
    sessions, arms, failures = np.array(rows).T
    model = OLS(failures, np.column_stack([np.ones(len(rows)), arms]))
    clustered = model.fit(cov_type="cluster", cov_kwds={"groups": sessions}, use_t=True).conf_int()[1]
    ours = named(summary.trials[0].arms[1].differences, "searches that failed").difference
    assert (ours.low, ours.high) == pytest.approx(tuple(clustered), abs=0.003)
    assert ours.high - ours.low > 1.5 * np.ptp(model.fit().conf_int()[1])


def test_a_change_of_weights_does_not_turn_a_trend_into_an_effect(analyse):
    early = {"weights": {"off": 90, "full": 10}}
    lines = episodes("off", "a" * 81 + "b" * 9, **early) + episodes("full", "a" * 9 + "b", **early)
    lines += episodes("off", "a" * 10 + "b" * 90) + episodes("full", "a" * 10 + "b" * 90, weights={"full": 5, "off": 5})
    summary = analyse(lines)
    control, arm = summary.trials[0].arms
    assert named(control.figures, "a", "picked").estimate.value > named(arm.figures, "a", "picked").estimate.value + 0.3
    assert named(arm.differences, "a", "picked").difference.value == pytest.approx(0)
    assert (summary.verdict, warnings(summary), arm.expected_sessions) == ("none_found", {"weights_changed"}, 110)


def test_packing_a_long_log_changes_no_estimate_and_little_else(analyse, monkeypatch):
    lines = episodes("off", "a" * 220 + "b" * 183) + episodes("full", "a" * 200 + "b" * 202)
    single = named(analyse(lines).trials[0].arms[1].differences, "a", "gap")
    monkeypatch.setattr(shuffling, "_MOST_PACKS", 200)
    packed = named(analyse(lines).trials[0].arms[1].differences, "a", "gap")
    assert dict(packed.difference) == pytest.approx(dict(single.difference))
    assert 0.1 < single.p_value < 0.6 and packed.p_value == pytest.approx(single.p_value, abs=0.12)


def test_prices_are_never_mixed_and_looked_up_ones_are_left_out(analyse):
    lines = []
    for number in range(16):
        arm, looked_up = (
            ("full", {"amount": "900", "currency": "USD", "looked_up": True}) if number % 2 else ("off", None)
        )
        prices = {"a": {"amount": "10", "currency": "USD"}, "b": looked_up}
        prices |= {"c": {"amount": "80", "currency": "USD", "unit": "night"}, "d": {"amount": "7", "currency": "$"}}
        paid = {"price": "5", "currency": "EUR"} if number < 4 else {"price": "3000", "currency": "JPY"}
        lines += [search(number, arm, "abcd", prices), outcome(number, "abcd", **paid)]
    for arm in analyse(lines).trials[0].arms:
        assert {(each.kind, each.name): each.estimate.value for each in arm.figures if "price" in each.kind} == {
            ("price", "EUR"): 5,
            ("price", "JPY"): 3000,
            ("listed_price", "USD"): 10,
            ("listed_price", "USD per night"): 80,
            ("listed_price", "$"): 7,
        }


def test_latency_and_constants_are_no_finding_but_a_measure_is(analyse):
    def lines(step):
        for number in range(61):
            is_full = number % 3 == 0
            yield search(number, "full" if is_full else "off", ms=9 + 50 * is_full + number % 2)
            yield outcome(number, measures={"same": 0.1, "huge": 1e9 + number % 2 + step * is_full})

    assert analyse(lines(0)).verdict == "none_found"
    assert [each.name for each in analyse(lines(2)).trials[0].arms[1].differences if each.found] == ["huge"]


def test_a_rounding_error_is_no_difference(analyse):
    lines = [search(number, "full" if number < 7 else "off") for number in range(60)]
    lines += [outcome(number, measures={f"m{n}": 20.99 + n for n in range(9)}) for number in range(60)]
    differences = analyse(lines).trials[0].arms[1].differences
    assert [each.difference.value for each in differences if each.kind == "measure"] == [0] * 9


def test_the_latest_outcome_stands_and_later_searches_were_not_on_offer(analyse):
    lines = [search(1, "off"), outcome(1, "a", price="9", measures={"steps": 3, "rating": 1})]
    lines += [outcome(1, "b", price="5"), outcome(1, "b", measures={"rating": 5}), search(1, "off", "xy")]
    lines += [outcome(2, "b"), search(2, "off")]  # from a replica whose clock is behind
    summary = analyse(reversed(lines))
    arm = summary.trials[0].arms[0]
    assert [(each.source, each.picks) for each in arm.sources] == [("b", 2), ("a", 0)]
    assert [named(arm.figures, name).estimate.value for name in ("no currency given", "steps", "rating")] == [5, 3, 5]
    assert "repeated_outcomes" in warnings(summary)


def test_an_outcome_with_no_session_goes_to_the_latest_earlier_search_that_showed_its_page(analyse):
    lines = [search("", "off"), search("", "full"), search("", "off", "xy"), search("named", "off")]
    summary = analyse([*lines, outcome("", "a"), search("", "off"), outcome("", "z"), outcome("lost")])
    assert [(arm.sessions, arm.outcomes) for arm in summary.trials[0].arms] == [(4, 0), (1, 1)]
    assert {"no_session", "guessed_outcomes", "stray_outcomes"} <= warnings(summary)


def test_warnings_of_a_broken_trial(analyse):
    sound = episodes("off", "ab" * 20) + episodes("full", "ab" * 20)
    assert warnings(analyse(sound)) == set()
    assert warnings(analyse(sound + episodes("off", "ab" * 25))) == {"sizes"}
    assert warnings(analyse([*sound, search(1, "off", rules="r2")])) == {"rules"}
    assert warnings(analyse([*sound, search(1, "off"), search(1, "full")])) == {"mixed_sessions"}
    assert warnings(analyse(sound[::2])) == {"no_outcomes"}
    assert {"sizes", "too_few"} == warnings(analyse(sound[:80]))
    silent = analyse(sound[:120] + sound[120::2])
    assert warnings(silent) == {"outcome_rates"}
    assert named(silent.trials[0].arms[1].differences, OUTCOME_RATE).difference.value == -0.5


def test_splits_and_plain_profiles_are_kept_apart_and_share_one_verdict(analyse):
    first = episodes("off", "a" * 20) + episodes("full", "b" * 20)
    other = {"profile": "other", "weights": {"normalise": 1, "mask": 1}}
    lines = first + episodes("mask", "ab" * 5, **other) + episodes("normalise", "ab" * 5, **other)
    lines += [each for arm in ("mask", "off") for each in episodes(arm, "ab" * 5, profile=arm, weights=None)]
    summary = analyse(lines)
    assert [[arm.arm for arm in trial.arms] for trial in summary.trials] == [
        ["normalise", "mask"],
        ["off", "full"],
        ["off", "mask"],
    ]
    assert (summary.p_value, warnings(summary)) == (pytest.approx(3 * analyse(first).p_value), {"not_split"})
    assert analyse(lines, control="Mask").trials[0].arms[0].arm == "mask"
    with pytest.raises(InputError, match="did you mean 'full'"):
        analyse(lines, control="ful")


def test_logs_as_they_are_found(tmp_path):
    parts = [text_of(episodes("off", "a" * 5)) for _ in range(4)]
    (tmp_path / "replica").mkdir()
    (tmp_path / "replica/events.jsonl.1").write_bytes(b"\xef\xbb\xbf" + parts[0].replace(b"\n", b"\r\n\r\n"))
    (tmp_path / "events-2.gz").write_bytes(gzip.compress(parts[1]))
    (tmp_path / "copy.log").write_bytes(parts[1])
    (tmp_path / "events-3.gz").write_bytes(gzip.compress(parts[2])[:-6])
    (tmp_path / "events-4.jsonl.zst").write_bytes(b"\x28\xb5\x2f\xfd")
    (tmp_path / "notes.txt").write_text("Started on Monday.")
    odd = [search(1, "off") | {"version": 2}, search(1, "off", ms=math.nan), [1], {"event": "outcome"}]
    (tmp_path / "events.jsonl").write_bytes(b"\xff\0\n" + text_of(odd) + b'{"version":1,"ti' + parts[3])
    log = read_logs([tmp_path, tmp_path / "events.jsonl"])
    assert len(log.events) == 40
    assert log.problems == Counter(damaged_lines=5, newer_lines=1, copied_lines=10, broken_archives=1, other_files=1)
    assert log.problems.keys() <= warnings(summarise(log))


def test_logs_with_nothing_to_read_are_refused_with_the_cause(tmp_path, write):
    damaged = [search(1, "off", ms="slow")], "line 1 is no event"
    for lines, cause in ([], "no search"), ([outcome(1)], "no search"), ([{"version": 2}], "upgrade"), damaged:
        with pytest.raises(InputError, match=cause):
            read_logs([write(lines)])
    with pytest.raises(InputError, match="missing: cannot be read"):
        read_logs([tmp_path / "missing"])


def test_the_command_repeats_exactly_and_keeps_text_as_text(tmp_path, write):
    source, name = "=1+1<script>", "[red]\x1b[2J<b>"
    sources = [source, *(f"s{number}" for number in range(30))]
    lines = episodes("off", [[source]] * 20, sources) + episodes("full", [[each] for each in sources], sources)
    log = write([*lines, search("m", "off"), outcome("m", measures={name: 1})])
    printed = CliRunner().invoke(app, ["ab", str(log), "--out", str(tmp_path / "one")], catch_exceptions=False).stdout
    assert "A difference was found" in printed and "[red]" in printed and "\x1b" not in printed
    document = CliRunner().invoke(app, ["ab", str(log), "--json", "--out", str(tmp_path / "two")]).stdout
    assert json.loads(document) == json.loads((tmp_path / "one/ab.json").read_bytes())
    assert all(
        path.read_bytes() == (tmp_path / "two" / path.name).read_bytes() for path in (tmp_path / "one").iterdir()
    )

    page = LexborHTMLParser((tmp_path / "one/ab.html").read_text("utf-8"))
    assert "shares, not tau" in page.text() and not page.css("script")
    plotted = [node.text() for node in page.css(".forest .source")]
    assert (plotted[0], plotted[-1], len(plotted)) == (source, "(all others)", 26)
    rows = list(csv.DictReader((tmp_path / "one/ab-sources.csv").read_text("utf-8").splitlines()))
    assert rows[0]["source"] == f"'{source}" and sum(row["arm"] == "full" for row in rows) == len(sources)


def rated(arm, ratings):
    names = [f"s{next(_ticks)}" for _ in ratings]
    return [
        line
        for name, rating in zip(names, ratings, strict=True)
        for line in (search(name, arm), outcome(name, measures={"Rating": rating}))
    ]


def test_the_report_says_which_arm_won_on_the_figure_that_decides(write):
    def said(lines, *options):
        printed = CliRunner().invoke(app, ["ab", str(write(lines)), *options], catch_exceptions=False).stdout
        return " ".join(printed.split())

    assert "The arm full won" in said(episodes("off", "a" * 57 + "bbb") + episodes("full", "ab" * 30))
    lines = rated("off", [2, 3] * 20) + rated("full", [3, 4] * 20)
    assert "The arm full won, against off" in said(lines, "--higher", "rating")
    assert "The arm off won, against full" in said(lines, "--lower", "rating")
    with pytest.raises(InputError, match="did you mean 'rating'"):
        said(lines, "--higher", "ratng")
    alike = said(rated("off", [2, 4] * 50) + rated("full", [2, 4] * 50), "--higher", "rating", "--effect", "0.2")
    assert re.search(r"Neither full nor off has won yet.* This trial has 200, so it needs \d{3} more", alike)


def test_the_plan_agrees_with_the_power_calculation_of_statsmodels(analyse):
    from statsmodels.stats.power import NormalIndPower

    each_arm = NormalIndPower().solve_power(0.2, alpha=0.05, power=0.8)
    lines = rated("off", [2, 4] * 100) + rated("full", [2, 4] * 100)
    (contest,) = analyse(lines, goal=Goal("rating", True, 0.2)).contests
    assert contest.sessions_needed == pytest.approx(2 * each_arm, rel=0.02)
    planned = CliRunner().invoke(app, ["ab", "--effect", "10", "--json"]).stdout  # a fifth of a coin's deviation
    assert json.loads(planned)["sessions_needed"] == pytest.approx(2 * each_arm, abs=1)


def test_the_smallest_logs_give_a_report(tmp_path, write):
    for lines in [search(1, "off", "", failed=True)], [search(1, "mask", profile="mask", weights=None), outcome(1)]:
        result = CliRunner().invoke(app, ["ab", str(write(lines)), "--out", str(tmp_path)], catch_exceptions=False)
        assert "No comparison" in result.stdout


async def test_through_a_running_proxy_a_planted_difference_is_found_and_alike_arms_seldom_differ(tmp_path):
    """scripts/simulate_ab.py gives the rate itself. Unadjusted tests would find a difference in most of these runs."""
    script = runpy.run_path(str(REPOSITORY / "scripts/simulate_ab.py"))
    async with script["scripted_traffic"](tmp_path) as traffic:
        planted = await traffic.run("planted-50", "test", 400)
        alike = [await traffic.run("same-50", str(run), 40) for run in range(12)]
    summary = summarise(read_logs([planted]))
    assert script["finds_the_favourite"](summary) and "sizes" not in warnings(summary)
    verdicts = Counter(summarise(read_logs([log]), shuffles=199).verdict for log in alike)
    assert verdicts["none_found"] >= 10
