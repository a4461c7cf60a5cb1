"""What the check asks for, and that true answers settle it. The agent that answers is a test device."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from debiasproxy.check.answer import answer
from debiasproxy.check.evidence import gather_evidence, merge_candidates, remember
from debiasproxy.check.options import Cost
from debiasproxy.check.record import RecordedHit, RecordEntry
from debiasproxy.check.verdict import judge
from debiasproxy.model.check import Candidate, CheckRequest

PRICE, STARS = {"fact": "price", "prefer": "low"}, {"fact": "stars", "prefer": "high"}
STEEL = [{"fact": "steel", "equals": True}]


def listed(link, amount, currency="EUR", unit="item", doubt="", **details):
    return RecordedHit(link=link, cost=Cost(Decimal(amount), currency, unit, doubt, True), **details)


def check(hits, said=(), unread=(), **objective):
    """Of the choice "0"."""
    request = CheckRequest(chosen="0", objective={"preferences": [PRICE]} | objective, candidates=said)
    evidence = gather_evidence(request, [RecordEntry(version=1, search="kettle", hits=hits)], unread)
    return answer(evidence, judge(evidence, request.objective), has_record=True)


def asked(checked):
    return [(each.link, *each.facts) for each in checked.questions]


def final(link, price, **more):
    return {"url": link, "price": price, "price_is_final": True, **more}


ITEMS = st.fixed_dictionaries(
    {
        "price": st.integers(2, 5),
        "stars": st.integers(1, 3),
        "steel": st.booleans(),
        "is_ad": st.booleans(),
        "shown": st.sampled_from(["exact", "from", "doubted", "none"]),
        "currency": st.sampled_from(["$", "USD", None]),
        "unit": st.sampled_from(["item", "night"]),
    }
)


@given(
    st.lists(ITEMS, min_size=1, max_size=5),
    st.sampled_from([[PRICE], [PRICE, STARS], [STARS, PRICE]]),
    st.sampled_from([None, "USD", "$"]),
)
def test_true_answers_approve_the_best_choice_and_no_other_within_three_rounds(items, preferences, currency):
    def shown(link, item):
        if item["shown"] == "none":
            return RecordedHit(link=link, is_ad=item["is_ad"])
        amount, doubt = item["price"] - (item["shown"] == "from"), "fees are extra" * (item["shown"] != "exact")
        return listed(link, amount, item["currency"], item["unit"], doubt, is_ad=item["is_ad"])

    def reply(question):
        item = items[int(question.link)]
        price = final(question.link, item["price"], currency="USD") if "price" in question.facts else {}
        facts = {name: item[name] for name in question.facts if name != "price"}
        return Candidate(**{"url": question.link, "facts": facts} | price)

    def order(item):
        return [item[each["fact"]] * (1 if each["prefer"] == "low" else -1) for each in preferences]

    hits, said = [shown(str(number), item) for number, item in enumerate(items)], []
    for _ in range(4):
        checked = check(hits, said, preferences=preferences, requirements=STEEL, budget=4, currency=currency)
        said = merge_candidates(said, map(reply, checked.questions))
    fit = [item for item in items if item["steel"] and item["price"] <= 4]
    assert not checked.questions
    assert (checked.verdict == "ok") == (items[0] in fit and order(items[0]) == min(map(order, fit)))


def test_all_that_will_be_needed_is_asked_at_once_and_the_rest_waits_for_the_choices_price():
    hits = [listed("0", 20, doubt="fees are extra"), listed("dearer", 22), listed("cheap", 15), listed("cheapest", 9)]
    first = check(hits, unread=["/page/2"], requirements=STEEL)
    assert asked(first) == [("0", "steel", "price"), ("/page/2",), ("cheapest", "steel"), ("cheap", "steel")]
    assert "Open the page of results at /page/2." in first.next_step
    said = [final("0", 25, facts={"steel": True}), *({"url": hit.link, "facts": {"steel": False}} for hit in hits[2:])]
    assert asked(check(hits, said, requirements=STEEL)) == [("dearer", "steel")]


def test_a_long_list_of_questions_is_cut_and_says_so():
    checked = check([listed(str(number), 300 - number) for number in range(250)], requirements=STEEL)
    assert len(checked.questions) == 200
    assert "50 more questions" in checked.next_step


def test_a_shops_unread_pages_count_however_much_was_seen_unless_the_objective_says_what_is_enough():
    hits = [listed(str(number), 1 + number) for number in range(40)]
    limits = {}, {"enough_results": 41}, {"enough_results": 40}
    assert [asked(check(hits, unread=["/2"], **each)) for each in limits] == [[("/2",)], [("/2",)], []]


def test_an_ad_is_settled_by_making_sure_of_its_price_and_the_person_is_still_told():
    hits = [listed("0", 20, is_ad=True), listed("1", 25)]
    assert asked(check(hits)) == [("0", "price")]
    settled = check(hits, [final("0", 20)])
    assert (settled.verdict, "only as an ad" in settled.confirmation) == ("ok", True)
    assert check(hits, [final("0", 30)]).better == "1"


def test_a_price_found_to_be_lower_than_the_recorded_one_never_helps_the_choice():
    hits = [listed("0", 30, doubt="fees are extra"), listed("1", 35)]
    assert check(hits, [final("0", 25)]).verdict == "ok"
    assert check([hits[0], listed("1", 28)], [final("0", 25)]).better == "1"
    undercut = check(hits, [final("0", 30), final("1", 25)])
    assert (undercut.verdict, undercut.questions, "does not agree" in undercut.next_step) == ("unverified", [], True)


@pytest.mark.parametrize(
    ("own", "seller", "questions"),
    [("$", "other", []), ("USD", "shop", []), ("USD", "other", [("1", "price")])],
)
def test_a_dollar_sign_is_only_asked_about_where_it_may_be_another_dollar(own, seller, questions):
    hits = [listed("0", 20, own, seller="shop"), listed("1", 25, "$", seller=seller)]
    assert asked(check(hits, budget=40, currency="USD")) == questions
    assert asked(check(hits, [{"url": "1", "currency": "CAD"}], budget=40, currency="USD")) == [("1", "price")]


def test_a_trade_off_is_left_to_the_person():
    said = [{"url": "0", "facts": {"stars": 5}}, {"url": "1", "facts": {"stars": 3}}]
    checked = check([listed("0", 30), listed("1", 20), RecordedHit(link="2")], said, preferences=[PRICE, STARS])
    assert (checked.questions, "ask the person" in checked.next_step) == ([], True)


def test_a_new_price_is_not_final_because_an_earlier_one_was():
    earlier = [Candidate(**final("0", 20))]
    later = Candidate(url="0", price=21), Candidate(url="0", facts={"steel": True})
    merged = [merge_candidates(earlier, [each])[0] for each in later]
    assert [(each.price, each.price_is_final) for each in merged] == [(21, False), (20, True)]


@pytest.mark.parametrize(
    ("hits", "said"),
    [
        ([listed("0", 95, unit="night"), listed("1", 240)], final("1", 240)),  # for three nights
        ([listed("0", 35, "GBP"), RecordedHit(link="1")], final("1", 36)),  # in euros
    ],
)
def test_a_remembered_price_is_not_read_in_a_later_choices_unit_or_currency(hits, said):
    hits = [*hits, listed("earlier", 300)]
    entries, memory = [RecordEntry(version=1, search="room", hits=hits)], None
    for chosen, candidates, price in [
        ("earlier", [said], said["price"]),
        ("earlier", [], said["price"]),
        ("0", [], None),
    ]:
        request = CheckRequest(chosen=chosen, objective={"preferences": [PRICE]}, candidates=candidates)
        memory = remember(memory, request, entries)
        assert memory.candidates[0].price == price
    assert ("1", "price") in asked(check(hits, memory.candidates))


@pytest.mark.parametrize(
    "objective",
    [{"requirements": [{"fact": "price", "at_least": 45}]}, {"preferences": [{"fact": "price", "prefer": "high"}]}],
)
def test_a_lower_final_price_does_not_pass_at_the_recorded_one_where_dearer_is_wanted(objective):
    assert check([listed("0", 50), listed("1", 40)], [final("0", 35)], **objective).verdict == "unverified"
