"""The measuring tools can tell a bad result from a good one. The figures here are made up."""

import importlib
from contextlib import nullcontext

import pytest

from bench.fuzz import HARNESSES
from bench.speed import rounds
from bench.speed.compiled import check_compiled
from bench.speed.errors import BenchmarkError
from bench.speed.figures import Rounds
from bench.speed.hostile import worst_growth
from bench.speed.more_rules import write_more_rules
from bench.speed.patterns import Found
from bench.speed.processes import CHECKOUT
from bench.speed.soak import growth
from bench.speed.subjects import SUBJECTS
from bench.speed.targets import targets
from bench.speed.turn import Plan
from debiasproxy.rules import built_in_rules, load_rules


def turn(speed, **process):
    return {"new": {"requests_per_second": speed, "cpu_ms": 1, "resident_mb": 121}, "process": process}


def test_targets_are_judged_by_the_median_of_each_rounds_ratio():
    turns = {
        "aiohttp": [turn(1000), turn(100), turn(1000)],
        "mask-sqlite": [turn(250), turn(25), turn(10)],
        "compiled-sqlite": [turn(150), turn(15), turn(10)],
        "compiled-redis": [turn(130), turn(13), turn(900)],
        "filled-sqlite": [turn(250, links_at_start=1000)] * 3,
    }
    verdicts = {target.what: target.verdict for target in targets(Rounds(turns))}
    assert verdicts["SQLite: compiled `mask` ÷ bare aiohttp, every URL new"] == "met"
    assert verdicts["Redis: compiled `mask` ÷ bare aiohttp, every URL new"] == "missed"
    assert verdicts["SQLite: `mask`, MB resident, highest of the workloads"] == "missed"
    assert verdicts["SQLite: compiled `mask` ÷ mitmproxy, every URL new"] == "not measured"
    assert verdicts["SQLite: `mask`, five million links ÷ none"] == "not measured"


def test_a_plain_or_stale_build_is_not_measured_as_the_compiled_one(tmp_path):
    code, build = tmp_path / "code", tmp_path / "build"
    for folder in code, build:
        (folder / "debiasproxy").mkdir(parents=True)
        (folder / "debiasproxy/hits.py").write_text("first")
    with pytest.raises(BenchmarkError, match="holds no compiled"):
        check_compiled(build, code)
    (build / "debiasproxy/hits.so").touch()
    check_compiled(build, code)
    (code / "debiasproxy/hits.py").write_text("second")
    with pytest.raises(BenchmarkError, match="built from another"):
        check_compiled(build, code)


def test_a_run_goes_on_where_it_stopped(monkeypatch, tmp_path):
    taken = []

    def take_turn(subject, rig, plan):
        taken.append(subject.name)
        if len(taken) == 3:
            raise BenchmarkError("cut short")
        return turn(len(taken))

    monkeypatch.setattr(rounds, "take_turn", take_turn)
    monkeypatch.setattr(rounds, "open_rig", lambda *_: nullcontext())
    monkeypatch.setattr(rounds, "CHECKOUT", tmp_path)
    arguments = [SUBJECTS["nginx"], SUBJECTS["aiohttp"]], Plan({}, 1, 1, {}, {}), 2, tmp_path, tmp_path
    with pytest.raises(BenchmarkError, match="aiohttp: cut short"):
        rounds.run_rounds(*arguments)
    assert rounds.run_rounds(*arguments) == {"nginx": [turn(1), turn(5)], "aiohttp": [turn(2), turn(4)]}
    assert not list(tmp_path.iterdir())


def test_a_leak_is_growth_and_a_cache_that_fills_is_not():
    assert growth([100 + sample / 10 for sample in range(120)]) == pytest.approx(6)
    assert growth([100 + min(sample, 35) for sample in range(120)]) == 0


def test_a_pattern_that_backtracks_is_found():
    quadratic = Found(r"<key=[xy]*[xy]*>", 0, "here")
    assert worst_growth(quadratic).pump.start.startswith("<key=")
    assert worst_growth(Found(r"<key=[xy]*+>", 0, "here")) is None


@pytest.mark.parametrize("kind", ["sites", "styles"])
def test_the_added_rules_load_and_are_ten_times_as_many(kind, tmp_path):
    def count(book):
        return len(book) if kind == "sites" else len([*book.text_styles])

    more = load_rules(write_more_rules(kind, CHECKOUT / "rules", tmp_path))
    assert count(more) == 10 * count(built_in_rules())


@pytest.mark.parametrize("name", HARNESSES)
def test_each_fuzzing_harness_accepts_its_seeds(name):
    harness = importlib.import_module(f"bench.fuzz.{name}")
    assert harness.SEEDS
    for seed in harness.SEEDS:
        harness.check(seed.encode())
