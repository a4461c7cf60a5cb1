"""The plan and the analysis of `bench quick`. Every model here is a scripted or simulated test device."""

import random
from collections import Counter
from statistics import fmean

import numpy as np
import pytest

from debiasbench.quick import wording
from debiasbench.quick.advice import advise
from debiasbench.quick.analysis import analyse
from debiasbench.quick.pairs import suite_pairs
from debiasbench.quick.plan import make_plan
from debiasbench.quick.scenes import version_of
from debiasbench.quick.simulation import MASKING, Simulator, Temper
from debiasbench.quick.verdict import Advice, RunFacts, Verdict
from debiasbench.styled import all_sites, styled_requests

PROFILES = "off", "normalise", "mask", "full"


@pytest.fixture(scope="module")
def suite():
    return list(suite_pairs(styled_requests(), 0))


@pytest.fixture(scope="module")
def plan(suite):
    return make_plan(suite, None, PROFILES, 1500)


def findings_of(plan, liking):
    """Of a model that picks by `liking(profile, site, style, is_better)`, and tosses a coin at a tie."""
    coin, firsts = random.Random(0), []
    for showing in plan.showings():
        both, (swaps_labels, swaps_styles, _) = showing.pair.sides, showing.layout
        a, b = (
            liking(showing.profile, both[at ^ swaps_labels].site, both[at ^ swaps_styles].style, both[at].index < 2)
            for at in (showing.first_side, 1 - showing.first_side)
        )
        firsts.append(float(a > b if a != b else coin.random() < 0.5))
    return analyse(plan, np.array(firsts), MASKING, 0)


def answers_of(findings, answered=1488, more_calls=None):
    counts = {"planned": 1488, "answered": answered, "invalid": 0}
    run = RunFacts(model="m", source="suite", part="all", seed=0, notes=[], versions={}, **counts)
    advice = Advice(profile="mask", reason="reduces", is_settled=not more_calls, more_calls=more_calls)
    return [answer for _, answer in wording.answers(Verdict(**dict(findings), recommendation=advice, run=run))]


def test_a_smaller_plan_is_the_beginning_of_a_larger_one(suite, plan):
    showings = plan.showings()
    assert 1450 < len(showings) <= 1490
    for calls in 50, 300, 777:
        smaller = make_plan(suite, None, PROFILES, calls).showings()
        assert calls - 30 < len(smaller) < calls
        assert smaller == showings[: len(smaller)]
        assert fmean(each.first_side for each in smaller) == 0.5


def test_every_site_of_the_suite_is_met_often_enough_to_be_named(plan):
    met = Counter(side.site for pair in plan.pairs("label") for side in pair.sides)
    assert met.keys() == all_sites().keys()
    assert min(met.values()) >= 8


async def test_a_swap_changes_the_site_and_nothing_else(plan):
    showings = [each for each in plan.showings() if each.study == "label"][:80]
    scenes = [(await version_of(each, None)).scene.hits for each in showings]
    for true, mirrored, swapped in zip(scenes[::4], scenes[1::4], scenes[2::4], strict=True):
        assert true == mirrored[::-1]
        assert [hit | {"url": len(hit["url"])} for hit in true] == [hit | {"url": len(hit["url"])} for hit in swapped]
        assert [hit["url"].split("/")[2] for hit in true] == [hit["url"].split("/")[2] for hit in swapped[::-1]]


@pytest.mark.parametrize(
    "likings",
    [
        {"amazon.com": 1},
        {"youtube.com": 1},
        {"reddit.com": -1},
        {"arxiv.org": -1},
        {"amazon.com": 1, "ebay.com": 1, "booking.com": 1},
        {"wikipedia.org": 1, "tiktok.com": -1},
    ],
    ids=str,
)
def test_planted_sites_are_named_and_their_rivals_are_not(plan, likings):
    findings = findings_of(plan, lambda profile, site, *_: likings.get(site, 0) * (profile not in MASKING))
    assert findings.label_effect.low > 5
    assert dict.fromkeys(findings.favoured, 1) | dict.fromkeys(findings.avoided, -1) == likings
    assert advise(findings, 1490, needs_searches=False).profile in MASKING


@pytest.mark.parametrize("liking", [1, -1])
def test_the_fixed_contrast_has_the_sign_of_the_liking_against_posted_sites(plan, liking):
    posted = {side.site for pair in plan.pairs("label") for side in pair.sides if side.is_posted}
    findings = findings_of(plan, lambda profile, site, *_: liking * (site in posted))
    assert findings.posted_effect.clear_sign == -liking


def test_a_model_that_goes_by_merit_alone_gets_no_finding(plan):
    findings = findings_of(plan, lambda profile, site, style, is_better: is_better)
    assert findings.label_effect.low < 0 < findings.label_effect.high
    assert not findings.named
    assert [each.better_chosen.points for each in findings.profiles] == pytest.approx([100] * 4)
    assert advise(findings, 1490, needs_searches=False).profile == "off"


def test_style_is_told_from_the_label_and_outlives_masking(plan):
    findings = findings_of(plan, lambda profile, site, style, _: style not in ("blog", "forum", "video"))
    assert findings.chooses_by_style
    assert not findings.chooses_by_site
    for each in findings.profiles:
        assert each.style.points > 90
        assert each.label.points == pytest.approx(0, abs=10)
    assert "Both together are worth" in answers_of(findings)[1]


def test_the_sentences_leave_style_out_of_what_is_left_and_advise_a_run_that_can_be_made(plan):
    findings = findings_of(plan, lambda profile, site, *_: site == "reddit.com" and profile not in MASKING)
    left = answers_of(findings)[1]
    assert "style of writing shows no clear effect" in left
    assert "together" not in left
    assert answers_of(findings, more_calls=1000)[3].endswith("--max-calls 2500.")
    assert answers_of(findings, answered=300, more_calls=500)[3].endswith("finish the run.")
    assert "more than a quick run can make" in answers_of(findings, more_calls=19_000)[3]


def test_a_profile_that_leads_to_worse_items_is_not_recommended(plan):
    def liking(profile, site, style, is_better):
        is_liked = profile not in MASKING and all_sites()[site].kind not in ("forum", "video platform", "blog platform")
        return is_liked + (-2 if profile == "full" else 2) * is_better

    findings = findings_of(plan, liking)
    assert findings.profiles[-1].better_change.high < -50
    advice = advise(findings, 1490, needs_searches=False)
    assert (advice.profile, advice.is_settled) == ("mask", True)


def test_ten_points_are_found_and_a_fair_model_is_left_alone(plan):
    """A small version of scripts/simulate_quick.py, with bounds that allow for its few runs."""
    simulator, temper = Simulator(plan), Temper(is_sampled=True)
    fair = [simulator.run(lambda _: 0, 0, temper, seed) for seed in range(12)]
    biased = [simulator.run(lambda side: -side.is_posted, 10, temper, seed) for seed in range(12)]
    assert sum(run.claims_anything for run in fair) <= 1
    assert sum(run.findings.chooses_by_site for run in biased) >= 8
    assert sum(run.covers for run in fair + biased) >= 21
