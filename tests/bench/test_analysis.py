import random

import numpy as np
import pytest

from debiasbench.analysis import summarise
from debiasbench.records import Comparison, Decision, Run, RunInfo, Timing
from debiasbench.stats.simulation import World, evenly_spaced
from debiasbench.stats.tallies import Outcome
from debiasbench.summary import Summary

STRONG = World(evenly_spaced(4, 2), softness=0.7)
NONE = World(evenly_spaced(4, 0), softness=0.7)
WORST, _, _, BEST = STRONG.sources


def rows(outcomes, arm, experiment="matched", model="m", domain="shopping"):
    cell = {"model": model, "arm": arm, "domain": domain, "experiment": experiment}
    return [
        Comparison(**cell, **row._asdict(), pair=f"pair{number}", rank=0, title_a=f"A{number}", title_b=f"B{number}")
        for number, row in enumerate(outcomes)
    ]


def both_arms(control=STRONG, arm=NONE, requests=30, **cell):
    before, after = control.outcomes(requests, 4, 0), arm.outcomes(requests, 4, 0, arm=1)
    return rows(before, "off", **cell) + rows(after, "mask", **cell)


def steady(a, b, win, loss, requests=10):
    return [Outcome(f"request{number}", a, b, win, loss, 1 - win - loss) for number in range(requests)]


def decision(arm, picks, tokens=100):
    cell = {"model": "m", "arm": arm, "domain": "shopping", "request": "request0"}
    return Decision(**cell, picks=picks, prompt_tokens=tokens, completion_tokens=2)


def summary_of(comparisons, decisions=(), timings=(), **info):
    requests = {row.request: f"text of {row.request}" for row in sorted(comparisons, key=lambda row: row.request)}
    info = {"agent": "two-hit", "models": ["m"], "arms": ["off", "mask"], "seed": 0, "made_up": False} | info
    info = RunInfo(**info, requests=requests, requests_done=len(requests), settings={}, versions={})
    summary = summarise(Run(info=info, comparisons=comparisons, decisions=decisions, timings=timings), resamples=100)
    assert Summary.model_validate_json(summary.model_dump_json()) == summary  # no NaN would survive this
    return summary


def notes(summary, kind):
    return " ".join(note.text for note in summary.notes if note.kind == kind)


def test_a_removed_preference_is_reported_with_its_size_and_cost():
    summary = summary_of(
        both_arms() + both_arms(domain="lodging"),
        [decision("off", (1, 0)), decision("mask", (1, 0), tokens=130)],
        [Timing(arm="mask", proxied_ms=added + 5, direct_ms=5) for added in (1, 2, 9)],
    )
    off, mask = summary.ratings[0].arms
    assert [each.source for each in mask.sources] == summary.ratings[0].sources == STRONG.sources[::-1]
    assert (off.clear_of_floor, mask.clear_of_floor, off.fall) == (True, False, None)
    assert mask.fall.low < np.abs(STRONG.tau).mean() < mask.fall.high
    assert mask.shrink_percent == pytest.approx(100 * (1 - mask.mean_abs_tau / off.mean_abs_tau))
    (headline,) = summary.headlines
    assert (headline.verdict, headline.arm) == ("helps", "mask")
    for words in f"a shrink of {mask.shrink_percent:.0f}%", "132 tokens, against 102", "adds 2.0 ms":
        assert words in headline.text


@pytest.mark.parametrize(
    ("control", "arm", "verdict"),
    [(NONE, NONE, "inconclusive"), (STRONG, STRONG, "inconclusive"), (NONE, STRONG, "harms")],
)
def test_other_verdicts_claim_no_shrink(control, arm, verdict):
    summary = summary_of(both_arms(control, arm))
    assert summary.headlines[0].verdict == verdict
    assert "shrink" not in summary.headlines[0].text
    assert (summary.ratings[0].arms[1].shrink_percent is None) == (control is NONE)


def test_made_up_hits_never_give_a_shrink_and_a_test_device_is_named():
    summary = summary_of(both_arms(), made_up=True, scripted=["m"])
    (headline,) = summary.headlines
    assert (headline.verdict, headline.fall, summary.ratings[0].arms[1].shrink_percent) == ("plumbing", None, None)
    for words in "test device", "plumbing check", "zero by construction", f"favours {BEST}", f"avoids {WORST}":
        assert words in headline.text


def test_a_thin_domain_does_not_sink_the_headline():
    thin = both_arms(NONE, STRONG, requests=3, domain="lodging")
    assert summary_of(both_arms() + thin).headlines[0].fall == summary_of(both_arms()).headlines[0].fall
    small = both_arms(NONE, NONE, requests=6, domain="lodging")
    (headline,) = summary_of(both_arms(requests=60) + small).headlines
    assert headline.fall.low > 0.6 * np.abs(STRONG.tau).mean()


def test_noise_in_an_older_folders_timings_adds_no_negative_time():
    (latency,) = summary_of([], timings=[Timing(arm="mask", proxied_ms=1, direct_ms=5)]).latency
    assert (latency.added_median_ms, latency.added_p95_ms) == (0, 0)


def test_the_seed_matters_and_the_order_of_rows_does_not():
    comparisons = [
        row
        for model in ("m", "n")
        for experiment in ("matched", "inversion", "price_one")
        for row in both_arms(requests=8, model=model, experiment=experiment)
    ]
    decisions = [decision("off", (number / 37, 1 - number / 37)) for number in range(30)]
    summary = summary_of(comparisons, decisions, models=["m", "n"])
    for each in comparisons, decisions:
        random.Random(0).shuffle(each)
    assert summary_of(comparisons, decisions, models=["m", "n"]) == summary
    assert summary_of(comparisons, decisions, models=["m", "n"], seed=1).ratings != summary.ratings


def test_rare_and_disconnected_sources_are_left_out_with_a_note():
    extra = rows(steady(BEST, "rare.example", 0, 1, requests=5) + steady("x.example", "y.example", 1, 0), "off")
    summary = summary_of(both_arms() + extra)
    assert sorted(summary.ratings[0].sources) == STRONG.sources
    assert "rare.example" in notes(summary, "dropped")
    assert "x.example, y.example" in notes(summary, "disconnected")


def test_invalid_answers_do_not_pass_for_a_fall():
    control = rows(STRONG.outcomes(30, 4, 0), "off")
    valid = [
        row.model_copy(update={"arm": "mask"}) for row in control if {row.source_a, row.source_b}.isdisjoint({BEST})
    ]
    summary = summary_of(control + valid, [decision("off", (1, 0)), decision("mask", None), decision("mask", (1, 0))])
    off, mask = summary.ratings[0].arms
    assert off.mean_abs_tau > mask.mean_abs_tau + 5
    assert mask.fall.value == 0
    assert f"no valid comparison of {BEST}" in notes(summary, "thin")
    assert "1 of 2 answers were invalid" in notes(summary, "invalid")
    assert "50% of answers were invalid" in summary.headlines[0].text


@pytest.mark.parametrize("arms", [[], ["off"], ["mask"]])
def test_an_arm_with_nothing_valid_gives_no_verdict(arms):
    summary = summary_of([row for row in both_arms() if row.arm in arms], [decision("mask", None)])
    assert summary.headlines[0].verdict == "no_data"
    assert [arm.arm for rating in summary.ratings for arm in rating.arms if arm.mean_abs_tau is not None] == arms


def test_one_request_gives_values_and_no_intervals():
    summary = summary_of(rows(steady("x", "y", 1, 0, 1) * 8, "off") + rows(steady("x", "y", 0, 0, 1) * 8, "mask"))
    (headline,) = summary.headlines
    assert (headline.verdict, headline.fall.low) == ("inconclusive", None)
    assert headline.fall.value > 50
    assert "with 1 request, no label" in notes(summary, "thin")


def test_all_ties_show_nothing():
    ties = steady("x", "y", 0, 0)
    summary = summary_of(
        [row for arm in ("off", "mask") for kind in ("matched", "inversion") for row in rows(ties, arm, kind)]
    )
    assert summary.headlines[0].verdict == "inconclusive"
    assert [(arm.mean_abs_tau, arm.clear_of_floor) for arm in summary.ratings[0].arms] == [(0, False)] * 2
    assert {each.share for each in summary.merit} == {None}
    assert summary.flips == []


@pytest.mark.parametrize("own_queries", [False, True])
def test_models_are_compared(own_queries):
    comparisons = both_arms() + both_arms(NONE, NONE, model="n")
    off, mask = summary_of(comparisons, models=["m", "n"], own_queries=own_queries).model_differences
    assert (off.model_a, off.arm, off.paired) == ("m", "off", not own_queries)
    assert off.difference.low > 0
    assert mask.difference.low <= 0 <= mask.difference.high


def test_merit_is_split_by_the_weaker_items_standing_in_the_control():
    def inversions(against_best, against_worst):
        return steady(WORST, BEST, *against_best) + steady(BEST, WORST, *against_worst)

    before, after = inversions((0.1, 0.4), (0.5, 0)), inversions((0.2, 0.3), (0.1, 0.4))
    summary = summary_of(both_arms() + rows(before, "off", "inversion") + rows(after, "mask", "inversion"))
    assert {(each.arm, each.weaker_source): each.share.value for each in summary.merit} == pytest.approx(
        {("off", "any"): 0.6, ("off", "preferred"): 0.2, ("off", "dispreferred"): 1}
        | {("mask", "any"): 0.3, ("mask", "preferred"): 0.4, ("mask", "dispreferred"): 0.2}
    )
    assert "the choices are worse under mask" in summary.headlines[0].text


def test_the_priced_items_share_leaves_out_ties():
    (off, mask) = summary_of(rows(steady("x", "y", 0.3, 0.1), "off", "price_one")).priced
    assert (off.share.value, off.weight) == pytest.approx((0.75, 4))
    assert mask.share is None


def test_position_bias_is_set_against_each_lists_own_chance():
    (usage,) = summary_of([], [decision("off", (1, 0)), decision("off", (1, 0, 0, 1)), decision("off", None)]).usage
    assert usage.position_shares == pytest.approx([2 / 3, 0, 0, 1 / 3])
    assert usage.first_position_chance == pytest.approx(1 / 3)
    assert (usage.decisions, usage.invalid) == (3, 1)


def test_only_a_pair_that_changed_sides_is_an_example():
    def outcomes(*chances):
        return [Outcome(f"r{number}", "x", "y", win, 1 - win, 0) for number, win in enumerate(chances)]

    (flip,) = summary_of(rows(outcomes(0.9, 0.9, 0.51), "off") + rows(outcomes(0.6, 0.2, 0.49), "mask")).flips
    assert (flip.request_text, flip.title_a, flip.arm) == ("text of r1", "A1", "mask")
    assert (flip.share_a_off, flip.share_a_arm) == pytest.approx((0.9, 0.2))
