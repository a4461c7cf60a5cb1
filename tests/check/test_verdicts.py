"""The verdicts, held against a plain definition that is tried on every way in which the unknowns could turn out."""

import itertools
from dataclasses import replace
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from debiasproxy.check.evidence import gather_evidence
from debiasproxy.check.options import Cost, Option
from debiasproxy.check.record import RecordedHit, RecordEntry
from debiasproxy.check.verdict import Evidence, judge
from debiasproxy.model.check import CheckRequest, Objective

LEVELS = [Decimal(level) for level in range(1, 4)]
FACTS = "price", "stars"
CHEAPEST = Objective(preferences=[{"fact": "price", "prefer": "low"}])
known = st.sampled_from(LEVELS)


def option(link, price=None, stars=None, is_from=False, currency="EUR", **details):
    cost = None if price is None else Cost(Decimal(price), currency, doubt="fees are extra" * is_from)
    return Option(link, cost, {} if stars is None else {"stars": Decimal(stars)}, **details)


@st.composite
def cases(draw, has_gaps=True):
    value = st.one_of(known, known, st.none()) if has_gaps else known
    is_from = st.sampled_from([False, False, False, has_gaps])
    options = [option(name, draw(value), draw(value), draw(is_from)) for name in "abc"[: draw(st.integers(1, 3))]]
    order = draw(st.lists(st.sampled_from(FACTS), min_size=1, unique=True))
    objective = Objective(
        requirements=draw(st.lists(st.fixed_dictionaries({"fact": st.just("stars"), "at_least": known}), max_size=1)),
        budget=draw(st.none() | known),
        preferences=[{"fact": fact, "prefer": draw(st.sampled_from(["low", "high"]))} for fact in order],
    )
    return options, objective


def worlds(options):
    def versions(each):
        cost = each.cost
        prices = [p for p in LEVELS if not cost or p == cost.amount or (cost.doubt and p > cost.amount)]
        stars = list(each.facts.values()) or LEVELS
        return [dict(zip(FACTS, pair, strict=True)) for pair in itertools.product(prices, stars)]

    return itertools.product(*map(versions, options))


def qualifies(item, objective):
    is_affordable = objective.budget is None or item["price"] <= objective.budget
    return is_affordable and all(item["stars"] >= each.at_least for each in objective.requirements)


def gains_of(rival, chosen, objective):
    return [(rival[p.fact] - chosen[p.fact]) * (1 if p.prefer == "high" else -1) for p in objective.preferences]


def beats(rival, chosen, objective):
    gains = gains_of(rival, chosen, objective)
    return qualifies(rival, objective) and (not qualifies(chosen, objective) or (min(gains) >= 0 < max(gains)))


def is_right(world, objective):
    leads = [gains_of(rival, world[0], objective) for rival in world[1:] if qualifies(rival, objective)]
    return qualifies(world[0], objective) and all(gains <= [0] * len(gains) for gains in leads)


def finding_of(options, objective):
    return judge(Evidence(options[0], options[1:]), objective)


@given(cases())
def test_a_firm_verdict_holds_however_the_unknowns_turn_out(case):
    options, objective = case
    finding = finding_of(options, objective)
    if finding.verdict == "ok":
        assert all(is_right(world, objective) for world in worlds(options))
    elif finding.verdict == "better_option":
        better = options.index(finding.runner_up)
        assert all(beats(world[better], world[0], objective) for world in worlds(options))
    else:
        assert finding.reasons


@given(cases(has_gaps=False))
def test_with_nothing_unknown_the_verdict_is_exact_and_its_advice_is_not_beaten(case):
    options, objective = case
    (world,), finding = worlds(options), finding_of(options, objective)
    assert (finding.verdict == "ok") == is_right(world, objective)
    assert (finding.verdict == "better_option") == any(beats(rival, world[0], objective) for rival in world[1:])
    if finding.verdict == "better_option":
        options.sort(key=lambda each: each is not finding.runner_up)
        assert {reason.code for reason in finding_of(options, objective).reasons} <= {"trade_off"}


@given(cases())
def test_the_order_of_the_results_changes_nothing(case):
    options, objective = case
    assert finding_of(options, objective) == finding_of([options[0], *options[:0:-1]], objective)


def test_an_unknown_that_cannot_matter_is_not_asked_for():
    objective = Objective(preferences=[*CHEAPEST.preferences, {"fact": "stars", "prefer": "high"}])
    options = [option("a", 1, 1), option("dearer", 2), option("from", 2, is_from=True)]
    assert finding_of(options, objective).verdict == "ok"


def test_a_choice_that_loses_on_an_earlier_preference_is_not_ok():
    preferences = [*CHEAPEST.preferences, {"fact": "stars", "prefer": "high"}]
    options = [option("good", 3, 3), option("cheap", 1, 1)]
    found = [finding_of(options, Objective(preferences=order)) for order in (preferences, preferences[::-1])]
    assert [(each.verdict, [r.code for r in each.reasons]) for each in found] == [
        ("unverified", ["trade_off"]),
        ("ok", []),
    ]
    unpriced = finding_of([option("good", 3, 3), option("may be cheaper", None, 1)], Objective(preferences=preferences))
    assert (unpriced.verdict, unpriced.reasons[0].code) == ("unverified", "unknown_fact")


@pytest.mark.parametrize("changes", [{"currency": "JPY"}, {"currency": "$"}, {"unit": "night"}])
def test_prices_in_other_money_are_never_compared(changes):
    rival = Option("b", replace(Cost(Decimal(900), "EUR"), **changes))
    (reason,) = finding_of([option("a", 2), rival], CHEAPEST).reasons
    assert (reason.code, reason.links) == ("unknown_fact", ["b"])


@pytest.mark.parametrize(
    ("wanted", "said", "verdict"),
    [
        (True, "Yes", "ok"),
        ("Steel", " steel", "ok"),
        (2, "2.0", "ok"),
        (True, 1, "unverified"),
        (2, "2 l", "unverified"),
    ],
)
def test_facts_are_read_as_models_write_them(wanted, said, verdict):
    objective = {"requirements": [{"fact": "Kind", "equals": wanted}]}
    request = CheckRequest(chosen="a", objective=objective, candidates=[{"url": "a", "facts": {"kind": said}}])
    assert judge(gather_evidence(request, None), request.objective).verdict == verdict


def test_a_later_page_or_an_unpaid_showing_clears_its_doubt():
    def codes(*entries):
        evidence = gather_evidence(CheckRequest(chosen="a", objective=CHEAPEST), entries)
        return [reason.code for reason in judge(evidence, CHEAPEST).reasons]

    first = RecordEntry(version=1, search="kettle", hits=[RecordedHit(link="a", is_ad=True)], has_more=True)
    read = RecordEntry(version=1, hits=[RecordedHit(link="a")])
    assert codes(first, read) == ["ad", "unread_pages"]
    assert codes(first, RecordEntry(version=1, search="other", hits=[RecordedHit(link="a")], has_more=False)) == [
        "unread_pages"
    ]
    assert codes(first, RecordEntry(version=1, search="kettle", hits=[], has_more=False)) == ["ad"]
    assert codes(first, RecordEntry(version=1, search="kettle", hits=[])) == ["ad"]


def listed(link, amount, currency="EUR", unit="item", doubt="", most=None, **details):
    return RecordedHit(link=link, cost=Cost(Decimal(amount), currency, unit, doubt, True, most), **details)


def verdict_on(*entries, said=(), **objective):
    """Of the choice "a". Each entry is a list of hits."""
    request = CheckRequest(chosen="a", objective=CHEAPEST.model_dump() | objective, candidates=said)
    evidence = gather_evidence(request, [RecordEntry(version=1, search="kettle", hits=hits) for hits in entries])
    return judge(evidence, request.objective).verdict


def test_a_range_has_a_top():
    ranged = listed("b", 20, doubt="it is the lowest of several", most=30)
    verdicts = [verdict_on([listed("a", price), ranged]) for price in (15, 25, 34)]
    assert verdicts == ["ok", "unverified", "better_option"]
    assert verdict_on([listed("a", 34), ranged], said=[{"url": "b", "price": 99}]) == "better_option"


def test_sellers_that_share_a_link_do_not_hide_each_other():
    choice, cheap, dear = listed("a", 34), listed("b", 29, seller="One"), listed("b", 45, seller="Other")
    assert verdict_on([choice, cheap, dear]) == verdict_on([choice, cheap], [dear]) == "unverified"
    assert verdict_on([choice, cheap], [listed("b", 45, seller="One")]) == "ok"


def test_a_price_shown_again_without_its_fees_does_not_replace_the_total():
    first = [listed("a", 155, has_fees=True), listed("b", 140)]
    assert verdict_on(first, [listed("a", 120)]) == "better_option"
    assert verdict_on(first, [listed("a", 130, has_fees=True)]) == "ok"


@pytest.mark.parametrize("rival", [listed("b", 400, "SEK"), listed("b", 400, unit="stay")])
def test_the_caller_may_convert_a_price_that_cannot_be_compared(rival):
    def converted(price):
        return verdict_on([listed("a", 34), rival], said=[{"url": "b", "price": price, "currency": "EUR"}])

    assert [converted(price) for price in (36, 30, 400)] == ["ok", "better_option", "unverified"]


def test_a_price_in_the_choices_own_money_cannot_be_converted_away():
    said = [{"url": "a", "price": 5, "currency": "USD"}, {"url": "b", "price": 99, "currency": "USD"}]
    assert verdict_on([listed("a", 34), listed("b", 29)], said=said) == "better_option"


@pytest.mark.parametrize(
    "choice", [listed("a", 20, doubt="fees are extra"), RecordedHit(link="a", terms="member price")]
)
def test_a_doubtful_price_can_turn_out_to_be_the_payable_one(choice):
    verdicts = [verdict_on([choice], said=[{"url": "a", "price": 20, "price_is_final": is_it}]) for is_it in (0, 1)]
    assert verdicts == ["unverified", "ok"]


def test_only_a_result_with_no_price_can_be_dismissed():
    said = [{"url": "b", "is_offer": False}]
    assert verdict_on([listed("a", 34), RecordedHit(link="b")]) == "unverified"
    assert verdict_on([listed("a", 34), RecordedHit(link="b")], said=said) == "ok"
    assert verdict_on([listed("a", 34), listed("b", 29)], said=said) == "better_option"
