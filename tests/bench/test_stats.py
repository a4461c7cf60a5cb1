import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from debiasbench.stats import davidson
from debiasbench.stats.agreement import krippendorff_alpha
from debiasbench.stats.bootstrap import bootstrap, generator
from debiasbench.stats.davidson import ConvergenceError, Objective, fit_davidson, tau_of
from debiasbench.stats.groups import among_frequent, connected_groups
from debiasbench.stats.ratings import rate_sources
from debiasbench.stats.shares import share, share_change
from debiasbench.stats.simulation import World, evenly_spaced
from debiasbench.stats.tallies import Outcome, tally


def rated(outcomes):
    return rate_sources(bootstrap(tally(outcomes), 200, generator(0)))


def repeated(requests, win, loss, tie):
    return [Outcome(f"r{number}", "a", "b", win, loss, tie) for number in range(requests)]


def test_fractional_weights_agree_with_a_poisson_glm():
    outcomes = World(evenly_spaced(5, 1), nu=0.7, softness=0.4).outcomes(300, 4, seed=1)
    names = sorted({row.source_a for row in outcomes})
    pairs = sorted({(row.source_a, row.source_b) for row in outcomes})
    design, counts = [], []
    for pair in pairs:
        a, b = (np.eye(5)[names.index(name)] for name in pair)
        level = np.eye(len(pairs))[pairs.index(pair)]
        design += [[*a[1:], 0, *level], [*b[1:], 0, *level], [*(a + b)[1:] / 2, 1, *level]]
        counts += list(np.sum([row[3:] for row in outcomes if row[1:3] == pair], axis=0))
    theirs = sm.GLM(counts, np.array(design), family=sm.families.Poisson()).fit().params
    beta = np.append(0, theirs[:4])

    ours = bootstrap(tally(outcomes), 2, generator(0))
    assert ours.beta == pytest.approx(beta - beta.mean(), abs=1e-3)
    assert ours.nu == pytest.approx(np.exp(theirs[4]), abs=1e-3)


def test_two_sources_have_the_closed_form_answer():
    fitted = bootstrap(tally(repeated(1, 9000, 1000, 6000)), 2, generator(0))
    assert fitted.beta == pytest.approx([np.log(3), -np.log(3)], abs=1e-3)
    assert fitted.nu == pytest.approx(2, abs=1e-3)
    assert fitted.tau[0] == pytest.approx(100 * (3 - 1) / (3 + 1 + 2 * 3**0.5), abs=0.01)


@pytest.mark.parametrize("scale", [1, 20])
def test_derivatives_agree_with_finite_differences(scale):
    tallies = tally(World(evenly_spaced(4, 1)).outcomes(20, 4, seed=0))
    objective, counts = Objective(tallies), tallies.counts().repeat(5, axis=2)
    point, nudge = np.random.default_rng(0).normal(0, scale, (5, 1)), np.eye(5) * 1e-5
    _, gradient, hessian = objective.expand(point, counts[:, :, :1])
    above, below = objective.expand(point + nudge, counts), objective.expand(point - nudge, counts)
    assert (above[0] - below[0]) / 2e-5 == pytest.approx(gradient[:, 0], abs=1e-5)
    assert (above[1] - below[1]) / 2e-5 == pytest.approx(hessian[0], abs=1e-5)


weights = st.sampled_from([0, 0, 1e-300, 1e-9, 0.3, 1, 1e6])
edges = st.permutations("abcde").map(lambda names: names[:2])


@settings(max_examples=40)
@given(st.lists(st.tuples(st.sampled_from("123"), edges, weights, weights, weights), max_size=12))
def test_any_weights_converge_to_centred_finite_ratings(rows):
    tallies = tally([*repeated(1, 1, 0, 0), *(Outcome(request, *edge, *rest) for request, edge, *rest in rows)])
    fitted = bootstrap(tallies, 10, generator(0))
    assert abs(fitted.beta.mean()) < 1e-4
    assert all(each.low is None or -100 <= each.low <= each.tau <= each.high <= 100 for each in rate_sources(fitted))


def test_a_fit_that_does_not_converge_is_an_error(monkeypatch):
    monkeypatch.setattr(davidson, "MAX_STEPS", 1)
    tallies = tally(repeated(10, 1, 0, 0))
    with pytest.raises(ConvergenceError):
        fit_davidson(tallies, tallies.counts())


def test_tau_does_not_overflow():
    assert tau_of(np.array([[5000.0], [-5000.0], [0.0]])).ravel().tolist() == [100, -100]


@pytest.mark.parametrize("weights", [(1, 0, 0), (0.6, 0.1, 0.3)], ids=["unbeaten", "no spread"])
@pytest.mark.parametrize(("requests", "label"), [(2, None), (5, None), (6, "SOURCE+"), (30, "SOURCE+")])
def test_unanimous_requests_convince_only_when_there_are_enough(weights, requests, label):
    winner, _ = rated(repeated(requests, *weights))
    assert winner.label == label
    assert winner.beta < 10
    assert winner.low < winner.tau - 1
    assert (winner.low > 0) == bool(label)


def test_one_request_gives_no_interval_however_many_comparisons_it_has():
    winner, _ = rated(repeated(1, 900, 100, 0))
    assert (winner.low, winner.high, winner.p_value, winner.label) == (None, None, None, None)


def test_a_few_wins_among_many_ties_earn_no_label():
    winner, _ = rated(repeated(200, 0, 0, 1) + repeated(5, 1, 0, 0))
    assert winner.tau > 0
    assert winner.label is None


def test_all_ties_are_zero_without_being_certain():
    for each in rated(repeated(10, 0, 0, 1)):
        assert (each.tau, each.label) == (0, None)
        assert each.low < 0 < each.high


def test_copies_within_a_request_do_not_narrow_the_interval():
    once, often = (rated(World((0.3, -0.3), repeats=copies).outcomes(40, 2, seed=0))[0] for copies in (1, 10))
    assert often.high - often.low == pytest.approx(once.high - once.low, rel=0.02)


def test_labels_agree_with_the_false_discovery_rate_of_statsmodels():
    ratings = rated(World(tuple(np.linspace(-1, 1, 24))).outcomes(100, 4, seed=0))
    expected = multipletests([each.p_value for each in ratings], 0.05, "fdr_bh")[0].tolist()
    assert [each.label is not None for each in ratings] == expected
    assert 0 < sum(expected) < sum(each.p_value <= 0.05 for each in ratings)


def test_groups_come_largest_first():
    assert connected_groups([("a", "b"), ("z", "y"), ("y", "x")]) == [["x", "y", "z"], ["a", "b"]]


def test_dropping_a_rare_source_can_make_another_rare():
    core = [("1", "a", "b"), ("2", "a", "b")]
    assert among_frequent([*core, ("1", "b", "c"), ("2", "c", "d")], 2, 1) == core
    assert among_frequent([*core, ("1", "b", "c"), ("1", "b", "c")], 2, 2) == core


@pytest.mark.parametrize("wins", [0, 140, 200])
def test_a_share_of_independent_choices_has_wilsons_interval(wins):
    chosen = (np.arange(200) < wins).astype(float)
    estimate = share(np.stack([chosen, 1 - chosen]), 2000, generator(0))
    assert estimate.value == wins / 200
    assert (estimate.low, estimate.high) == pytest.approx(proportion_confint(wins, 200, method="wilson"), abs=0.005)


def test_pairing_finds_a_small_steady_change_among_very_different_requests():
    before = np.linspace(0.05, 0.85, 20)
    after = before + np.tile([0.04, 0.06], 10)
    change = share_change(np.stack([before, 1 - before]), np.stack([after, 1 - after]), 200, generator(0))
    assert 0.04 < change.low < 0.05 < change.high < 0.06


def test_alpha_follows_its_definition():
    pairs = [(True, True)] * 5 + [(False, False)] * 9 + [(True, False)] * 3 + [(False, True)]
    values = [value for pair in pairs for value in pair]
    by_chance = sum(one != other for one in values for other in values) / (len(values) * (len(values) - 1))
    assert krippendorff_alpha(pairs) == pytest.approx(1 - (4 / 18) / by_chance)
    assert krippendorff_alpha([(True, True), (False, False)]) == 1
    assert krippendorff_alpha([(True, True)] * 3) is None
    assert krippendorff_alpha([]) is None
