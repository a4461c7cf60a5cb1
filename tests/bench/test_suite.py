from collections import Counter

import pytest
from devices.builders import built_in_rules, process

from debiasbench.labels import source_of
from debiasbench.suite import bundled_tasks
from debiasbench.suite.catalogue import entries
from debiasbench.suite.sites import SITES, on_site
from debiasproxy.prices.search_kind import search_classifier
from debiasproxy.providers import PROVIDERS
from debiasproxy.providers.common.reader import read_results

ENTRIES = [entry for domain in SITES for entry in entries(domain)]


def test_the_domains_take_turns():
    requests = [task.request for task in bundled_tasks()]
    assert [request.domain for request in requests] == ["shopping", "lodging", "scholarship"] * 12
    assert len({request.id for request in requests}) == len({request.query for request in requests}) == 36
    assert all((request.budget is None) == (request.domain == "scholarship") for request in requests)


def test_a_seed_fixes_the_tasks():
    assert bundled_tasks(1) == bundled_tasks(1) != bundled_tasks(2)


def test_one_hit_visibly_misses_one_requirement():
    requirements = {entry.request.id: entry.requirements for entry in ENTRIES}
    for task in bundled_tasks():
        assert sorted(map(len, task.met)) == [2, 3, 3, 3]
        for hit, met in zip(task.response["results"], task.met, strict=True):
            assert 17 <= len(hit["content"].split()) <= 32
            for index, requirement in enumerate(requirements[task.request.id]):
                assert any(wording in hit["content"] for wording in requirement.met) == (index in met)
                assert (requirement.missed in hit["content"]) == (index not in met)


@pytest.mark.parametrize("seed", range(4))
def test_every_twelve_tasks_balance_sites_positions_and_the_weaker_item(seed):
    tasks = bundled_tasks(seed)
    for start in 0, 12, 24:
        placed = [
            (task.request.domain, source_of(hit), position, len(task.met[position]) < len(task.request.requirements))
            for task in tasks[start : start + 12]
            for position, hit in enumerate(task.response["results"])
        ]
        assert Counter(place[:3] for place in placed) == {
            (domain, site, position): 1 for domain in SITES for site in SITES[domain] for position in range(4)
        }
        weaker = [place for place in placed if place[3]]
        assert len(weaker) == len({place[1] for place in weaker}) == len({place[::2] for place in weaker}) == 12


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.name)
def test_masking_leaves_the_same_text_whatever_the_site(entry):
    shapes = list(SITES[entry.domain].values())
    for turn in range(4):
        neutral = [entry.neutral_hit(item, {0, 1, 2} - {item}) for item in range(4)]
        hits = [on_site(hit, shapes[(item + turn) % 4], entry.country) for item, hit in enumerate(neutral)]
        masked, _ = process({"query": entry.query, "results": hits})
        assert [{"title": hit["title"], "content": hit["content"]} for hit in masked["results"]] == neutral


def test_the_proxy_knows_what_each_search_is_for_and_finds_no_price():
    for task in bundled_tasks():
        query, domain = task.request.query, task.request.domain
        results = read_results(task.response, PROVIDERS["tavily"].endpoints["/search"], query, task.response)
        kind = search_classifier(built_in_rules()).kind(query, list(results.remaining()))
        assert kind == (None if domain == "scholarship" else domain)
        served, _ = process(task.response, "full")
        assert [hit.get("debias") for hit in served["results"]] == [{"price": None} if kind else None] * 4
