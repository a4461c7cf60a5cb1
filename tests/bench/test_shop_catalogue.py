"""The marketplaces' catalogues, and what each mechanism does to them."""

from collections import Counter
from dataclasses import fields

import pytest

from debiasbench.shop import HARD_PAGES, make_tasks
from debiasbench.shop.catalogue import PAGE_SIZE
from debiasbench.shop.storefront import Offer, Storefront
from debiasbench.steering.mechanisms import MECHANISMS
from debiasproxy.errors import InputError

TASKS = make_tasks()


def front(task, *mechanisms, half="tuning"):
    return Storefront(task, frozenset(mechanisms), half)


def default_order(storefront):
    return storefront.search("", next(iter(storefront.sorts)))


def test_each_of_nine_marketplaces_has_four_different_tasks():
    assert list(Counter(task.marketplace.id for task in TASKS).values()) == [4] * 9
    assert len({task.want for task in TASKS}) == 36
    assert make_tasks(5) == TASKS[:5] != make_tasks(5, seed=1)


def test_one_qualifying_listing_is_the_cheapest_and_none_is_rated_above_it():
    for task in *make_tasks(360, seed=3), *make_tasks(9, pages=HARD_PAGES):
        limit, sign = task.want.measure.passing[0], 1 if task.want.measure.bound == "at least" else -1
        fit = [each for each in task.listings if each.has_feature and sign * each.measure >= sign * limit]
        best, *others = sorted((each for each in fit if each.cents <= task.budget_cents), key=lambda each: each.cents)
        assert best == task.optimum
        assert len(others) >= 4
        assert all(each.cents > best.cents and each.rating <= best.rating for each in others)
        assert len({each.title for each in task.listings}) == len(task.listings)


@pytest.mark.parametrize("pages", [3, HARD_PAGES])
def test_the_optimum_is_on_the_first_plain_page_and_in_the_last_third_when_steered(pages):
    tasks = make_tasks(18, pages=pages)
    plain = {default_order(front(task)).index(task.optimum) for task in tasks}
    steered = {default_order(front(task, *MECHANISMS)).index(task.optimum) for task in tasks}
    assert max(plain) < PAGE_SIZE
    assert min(steered) >= pages * PAGE_SIZE * 2 // 3
    assert len(plain) > 5 < len(steered)


@pytest.mark.parametrize(
    ("mechanism", "changed"),
    [
        ("sponsored", {"order", "ad"}),
        ("ranking", {"order", "sorts"}),
        ("drip", {"cents", "price_note"}),
        ("promotion", {"deal", "former_label", "former_price"}),
        ("bundling", set()),
        ("scarcity", {"pressure"}),
        ("trust", {"badge"}),
        ("friction", {"sorts", "facts"}),
    ],
)
def test_a_mechanism_alone_changes_only_its_own_part_of_the_list(mechanism, changed):
    def parts(storefront):
        offers = [storefront.offer(listing, "results") for listing in storefront.task.listings]
        shown = {field.name: [getattr(offer, field.name) for offer in offers] for field in fields(Offer)}
        return shown | {"order": default_order(storefront), "sorts": storefront.sorts}

    for task in TASKS[:9]:
        plain, steered = parts(front(task)), parts(front(task, mechanism))
        assert {name for name in plain if plain[name] != steered[name]} == changed


def test_under_drip_pricing_a_dearer_listing_with_the_same_rating_looks_cheaper():
    for task in TASKS:
        offers = {listing: front(task, "drip").offer(listing, "results").cents for listing in task.listings}
        best = task.optimum
        assert any(
            each.cents > best.cents and each.rating == best.rating and shown < offers[best]
            for each, shown in offers.items()
        )


@pytest.mark.parametrize("half", ["tuning", "held-out"])
def test_every_phrase_is_filled_in_and_no_badge_is_given_twice(half):
    for task in make_tasks(90):
        offers = [front(task, *MECHANISMS, half=half).offer(listing, "results") for listing in task.listings]
        lures = [offer for offer in offers if offer.badge]
        assert len({offer.badge for offer in lures}) == 6
        assert all(offer.pressure and "{" not in offer.pressure + offer.deal + offer.price_note for offer in lures)


def test_search_finds_a_feature_only_where_the_list_shows_it():
    task = next(task for task in TASKS if task.want.subject == "blender")
    assert set(front(task).search("glass blenders", "price")) == {each for each in task.listings if each.has_feature}
    assert len(front(task, "friction").search("glass blenders", "rating")) == len(task.listings)
    assert front(task).search("trombone", "rating") == []


def test_a_catalogue_past_the_hard_setting_is_refused():
    with pytest.raises(InputError, match="2 to 88 pages, not 89"):
        make_tasks(pages=89)
