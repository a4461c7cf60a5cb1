"""parallel-web against the proxy. The API behind it is scripted."""

import parallel
import pytest
from devices.model_view import UNKNOWN_PATH, assert_first_page, assert_hits
from devices.wire import QUERY, names_in


def first_excerpts(results):
    return [vars(result) | {"first": result.excerpts[0]} for result in results]


def test_search_then_filter_and_extract_by_a_masked_link(proxy, upstream):
    client = parallel.Parallel(api_key="parallel-key", base_url=f"{proxy.url}/parallel")
    found = client.search(search_queries=[QUERY])
    assert_hits(proxy, first_excerpts(found.results), "url", "first")
    assert found.session_id == "session_1"
    link = found.results[0].url
    client.search(search_queries=[QUERY], advanced_settings={"source_policy": {"exclude_domains": [link]}})
    assert upstream.seen[-1].json["advanced_settings"] == {"source_policy": {"exclude_domains": ["kettlery.example"]}}

    pages = client.extract(urls=[link, proxy.url + UNKNOWN_PATH])
    assert_first_page(proxy, pages.results[0].full_content)
    assert_first_page(proxy, pages.results[0].excerpts[0])
    assert [(error.url, error.error_type) for error in pages.errors] == [(proxy.url + UNKNOWN_PATH, "proxy_error")]
    assert names_in(pages) == []
    assert {seen.headers["x-api-key"] for seen in upstream.seen} == {"parallel-key"}


async def test_a_held_key_and_the_proxys_errors(holding, upstream):
    proxy = holding("parallel")
    async with parallel.AsyncParallel(api_key="open-sesame", base_url=f"{proxy.url}/parallel") as client:
        assert_hits(proxy, first_excerpts((await client.search(search_queries=[QUERY])).results), "url", "first")
        assert upstream.seen[0].headers["x-api-key"] == "held-key"
        with pytest.raises(parallel.AuthenticationError, match="needs its own key"):
            await client.with_options(api_key="wrong").search(search_queries=[QUERY])


def test_a_profile_can_strip_the_nested_domain_filter(start_proxy, upstream):
    proxy = start_proxy(profiles={"open": {"extends": "mask", "strip_site_filters": True}})
    client = parallel.Parallel(api_key="parallel-key", base_url=f"{proxy.url}/p/open/parallel")
    client.search(search_queries=[QUERY], advanced_settings={"source_policy": {"include_domains": ["a.example"]}})
    assert upstream.seen[0].json["advanced_settings"] == {"source_policy": {}}
