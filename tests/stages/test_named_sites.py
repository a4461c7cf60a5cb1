"""`keep_named_sites` leaves visible the sites that the query names."""

import pytest
from devices.builders import hit, process, response

from debiasproxy.config.profiles import BUILT_IN

NAMED = BUILT_IN["full"].model_copy(update={"keep_named_sites": True})
LABELS = "walmart", "ebay", "target", "brewhaven", "steelkettles"
HITS = [hit(f"https://www.{label}.com/p/1", "Kettle", "It boils.") for label in LABELS]


def visible(query, profile=NAMED):
    document, _ = process(response(*HITS, query=query), profile)
    return [label for label in LABELS if any(label in each["url"] for each in document["results"])]


@pytest.mark.parametrize(
    ("query", "labels"),
    [
        ("kettle: Walmart or eBay?", ["walmart", "ebay"]),
        ("kettle walmart or target", ["walmart", "target"]),
        ("kettles at Brew Haven", ["brewhaven"]),
        ("is target.com cheaper", ["target"]),
        ("archery target", []),
        ("steel kettles", []),
        ("kettle -site:ebay.com site:walmart.com", []),
        ("mytarget.com kettle", []),
    ],
)
def test_only_a_site_that_the_query_names_stays_visible(query, labels):
    assert visible(query) == labels


def test_it_is_off_by_default():
    assert visible("Walmart or eBay?", "full") == []


def test_each_named_site_counts_as_a_site_filter(start_proxy, upstream):
    proxy = start_proxy(profiles={"named": {"extends": "mask", "keep_named_sites": True}})
    upstream.reply(response(*HITS, *HITS))
    proxy.search("Walmart or eBay?", "named")
    counted = b'debiasproxy_site_filters_total{profile="named",provider="tavily",route="/search"} 2.0'
    assert counted in proxy.call("/metrics").body
