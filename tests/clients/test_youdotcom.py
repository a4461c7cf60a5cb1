"""youdotcom against the proxy. The API behind it is scripted."""

import pytest
from devices.apis import FIRST_URL
from devices.model_view import UNKNOWN_PATH, assert_first_page, assert_hits
from devices.wire import QUERY, names_in
from youdotcom import You, errors


def test_search_then_filter_and_read_by_a_masked_link(proxy, upstream):
    client, base = You(api_key_auth="you-key"), f"{proxy.url}/you"
    found = client.search(query=QUERY, server_url=base).results.web
    assert_hits(proxy, found, "url", "description")
    client.search(query=QUERY, include_domains=[found[0].url], server_url=base)
    assert upstream.seen[-1].json["include_domains"] == ["kettlery.example"]
    (page,) = client.contents(urls=[found[0].url], server_url=base)
    assert_first_page(proxy, page.markdown)
    assert (names_in(page), page.url) == ([], found[0].url)
    assert {seen.headers["X-API-Key"] for seen in upstream.seen} == {"you-key"}


async def test_a_held_key_and_the_proxys_errors(holding, upstream):
    proxy = holding("you")
    client, base = You(api_key_auth="open-sesame"), f"{proxy.url}/you"
    assert_hits(proxy, (await client.search_async(query=QUERY, server_url=base)).results.web, "url", "description")
    assert upstream.seen[0].headers["X-API-Key"] == "held-key"
    with pytest.raises(errors.UnauthorizedResponseError, match="needs its own key"):
        You(api_key_auth="wrong").search(query=QUERY, server_url=base)
    with pytest.raises(errors.YouDefaultError, match="unknown or has expired"):
        client.contents(urls=[proxy.url + UNKNOWN_PATH], server_url=base)


def test_a_blocked_page_is_left_out(start_proxy, block_first_shop):
    proxy = start_proxy(rules=block_first_shop)
    assert You(api_key_auth="you-key").contents(urls=[FIRST_URL], server_url=f"{proxy.url}/you") == []


def test_a_masked_link_among_domains_with_commas_between(proxy, upstream):
    link = proxy.call("/you/v1/search?query=kettle").json["results"]["web"][0]["url"]
    proxy.call(f"/you/v1/search?query=kettle&exclude_domains=a.example,{link},b.example")
    assert upstream.seen[-1].fields["exclude_domains"] == "a.example,kettlery.example,b.example"
