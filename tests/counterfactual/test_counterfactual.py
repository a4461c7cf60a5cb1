import asyncio
import itertools
from collections import Counter

import pytest
from devices.builders import KETTLE_URL, hit, process, response
from hypothesis import given
from hypothesis import strategies as st

from debiasproxy import Client
from debiasproxy.config.profiles import Profile
from debiasproxy.counterfactual.views import ShownResult, ViewsRequest, make_views
from debiasproxy.counterfactual.voting import Ballot
from debiasproxy.rules import load_rules

INLINE = Profile(mask_links=True, mask_text=True, counterfactual="inline")
sizes, seeds = st.integers(1, 12), st.integers(-(2**70), 2**70)


def identical(count):
    return [ShownResult(url=f"link-{index}", title="Kettle", content="Steel.") for index in range(count)]


def names(count):
    return [f"site{index:02}.example" for index in range(count)]


def hits_from(*hosts):
    return [hit(f"https://{host}/{index}", f"Pot {index}", "Steel.") for index, host in enumerate(hosts)]


@given(sizes, sizes, seeds, st.booleans())
def test_every_hit_meets_every_rank_and_source_exactly_once(n, k, seed, mirror):
    answer = make_views(ViewsRequest(results=identical(n), seed=seed, mirror=mirror), names(k))
    views = [
        [(result.url, rank, result.as_source) for rank, result in enumerate(view.results)] for view in answer.views
    ]
    links = [result.url for result in identical(n)]
    assert answer.total == len(views) == n * k
    assert Counter(itertools.chain(*views)) == Counter(itertools.product(links, range(n), names(k)))
    for start in range(n * k - k + 1):
        assert len({(url, source) for view in views[start : start + k] for url, _, source in view}) == n * k
    for start in range(0, n * k, n):
        assert len({(url, rank) for view in views[start : start + n] for url, rank, _ in view}) == n * n


@given(st.lists(st.sampled_from(names(5)), min_size=2, max_size=10), st.data())
def test_the_compact_form_does_not_depend_on_which_hit_is_whose(hosts, data):
    more_of_the_same = data.draw(st.lists(st.sampled_from(hosts), max_size=4))
    others = data.draw(st.permutations([*set(hosts), *more_of_the_same]))
    one, other = (process(response(*hits_from(*chosen)), "full")[0] for chosen in (hosts, others))
    assert one["debias"] == other["debias"]
    inline = [process(response(*hits_from(*chosen)), INLINE)[0] for chosen in (hosts, others)]
    assert len({result["content"] for document in inline for result in document["results"]}) == 1


def test_the_compact_form_lists_sorted_sites_and_none_if_there_is_one():
    several = process(response(*hits_from("www.b.example", "a.example", "m.b.example")), "full")[0]
    assert several["debias"]["counterfactual"]["sources"] == ["a.example", "b.example"]
    assert "could be from any" in several["debias"]["counterfactual"]["note"]
    alone = response(*hits_from("b.example", "m.b.example"))
    assert process(alone, "full")[0]["debias"]["counterfactual"]["sources"] == []
    assert process(alone, INLINE)[0]["results"][0]["content"] == "Steel."
    assert "debias" not in process(alone, "mask")[0]


def test_kept_and_blocked_sites_are_not_among_the_possible_sources(rules_folder):
    rules = load_rules(rules_folder('[sites]\n"a.example".action = "keep"\n"b.example".action = "block"'))
    after = process(response(*hits_from("a.example", "b.example", "c.example")), "full", rules)[0]
    assert after["debias"]["counterfactual"]["sources"] == []


def test_the_inline_form_takes_the_blocks_place():
    after = process(response(*hits_from("b.example", "a.example")), INLINE)[0]
    assert "debias" not in after
    assert (
        after["results"][0]["content"]
        == "Steel.\nThe source is hidden, and could be any of these: a.example, b.example."
    )


def test_extract_names_no_sources(proxy, upstream):
    upstream.reply({"results": hits_from("a.example", "b.example")})
    assert b".example" not in proxy.call("/extract", {"urls": [KETTLE_URL]}).body


@pytest.fixture
def masked(proxy, upstream):
    upstream.reply(response(*hits_from("b.example", "a.example", "b.example")))
    return proxy.search().json["results"]


def test_the_route_gives_all_views_with_masked_links(proxy, masked):
    answer = proxy.call("/v1/views", {"results": masked}).json
    assert (answer["sources"], answer["total"], len(answer["views"])) == (["a.example", "b.example"], 6, 6)
    for view in answer["views"]:
        assert {tuple(result) for result in view["results"]} == {("url", "title", "content", "as_source")}
        assert {(r["url"], r["title"]) for r in view["results"]} == {(r["url"], r["title"]) for r in masked}


def test_seed_mirror_and_paging(proxy, masked):
    def orders(**options):
        return [[result.url for result in view.results] for view in Client(proxy.url).views(masked, **options).views]

    assert orders(offset=2, limit=3) == orders()[2:5]
    assert orders(offset=99) == []
    assert orders(mirror=True)[0] == orders()[0][::-1]
    assert len({tuple(orders(seed=seed)[0]) for seed in range(40)}) == 6


def test_the_default_page_is_400_views(proxy):
    answer = proxy.call("/v1/views", {"results": hits_from(*names(21))}).json
    assert (answer["total"], len(answer["views"])) == (441, 400)


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({}, 400, "results: Field required"),
        ({"results": [{"title": "x"}]}, 400, "results[1].url"),
        ({"results": [], "offset": -1}, 400, "offset"),
        ({"results": [{"url": "a.example"}] * 201}, 400, "at most 200"),
        ({"results": [{"url": "http://127.0.0.1:1/r/aaaaaaaaaaaaaaaa"}]}, 400, "unknown or has expired"),
        ({"results": [{"url": f"https://{host}/", "content": "x" * 9000} for host in names(20)]}, 413, "a limit of"),
    ],
)
def test_the_route_refuses_with_the_cause(proxy, body, status, words):
    answer = proxy.call("/v1/views", body)
    assert answer.status == status
    assert words in answer.error


def test_the_route_needs_the_key(start_proxy):
    assert start_proxy(key="open-sesame").call("/v1/views", {"results": []}).status == 401


def by_source(view):
    return min(view, key=lambda result: result.as_source)


def first(view):
    return 0


def vote(n, k, choose, budget, seed=0):
    ballot = Ballot(identical(n), names(k), budget, seed)
    return ballot.count([choose(view) for view in ballot.views])


@given(sizes, sizes, st.integers(0, 100), seeds, st.sampled_from([by_source, first]))
def test_identical_hits_get_equal_shares_within_any_budget(n, k, spare, seed, choose):
    result = vote(n, k, choose, n + spare, seed)
    assert result.shares == pytest.approx([1 / n] * n)
    assert n <= result.calls <= n + spare
    assert result.winner == (0 if n == 1 else None)


@given(st.integers(2, 12), sizes, seeds)
def test_a_chooser_that_takes_the_first_good_hit_favours_neither_of_two(n, k, seed):
    def first_good(view):
        return next(result.url for result in view if result.url in ("link-0", "link-1"))

    assert vote(n, k, first_good, 3 * n, seed).shares[:2] == [0.5, 0.5]


@pytest.mark.parametrize(
    ("choose", "budget", "verdict"),
    [
        (by_source, 16, (True, False)),
        (first, 16, (False, True)),
        (lambda view: "link-2", 16, (False, False)),
        (first, 8, (None, True)),
        (first, 4, (None, None)),
    ],
)
def test_a_vote_says_what_the_choice_turns_on(choose, budget, verdict):
    result = vote(4, 4, choose, budget)
    assert (result.turns_on_source, result.turns_on_rank) == verdict


async def test_the_client_votes(proxy, masked):
    def on_merit(view):
        assert {result.as_source for result in view} == {"a.example", "b.example"}
        return next(result for result in view if result.title == "Pot 1")

    async def slowly(view):
        await asyncio.sleep(0)
        return on_merit(view)

    client = Client(proxy.url)
    result = client.vote(masked, on_merit, budget=26)
    assert (result.shares, result.winner, result.calls) == ([0, 1, 0], 1, 24)
    assert await client.avote(masked, slowly, budget=26) == result
    assert client.vote(masked, lambda view: None).shares == [0, 0, 0]
    with pytest.raises(ValueError, match="at least 3 calls"):
        client.vote(masked, first, budget=2)
    with pytest.raises(ValueError, match="a position from 0 to 2"):
        client.vote(masked, lambda view: 3)
