"""The ways of asking that only some providers have."""

from urllib.parse import urlencode

import pytest
from devices import wire
from devices.builders import without_links
from devices.upstream import http_reply
from devices.wire import QUERY, SHOPS, WIRES, names_in

URL = SHOPS[0][0]
SERPAPI = WIRES["serpapi"]


@pytest.fixture
def link(proxy, upstream):
    upstream.reply(wire.tavily())
    return proxy.first_link()


def test_serper_takes_a_post_with_only_a_query_string(proxy, upstream, link):
    upstream.reply(wire.serper())
    answer = proxy.call(f"/serper/search?{urlencode({'q': f'like {link}', 'gl': 'us'})}", b"")
    assert (answer.status, upstream.seen[-1].body) == (200, b"")
    assert upstream.seen[-1].fields == {"q": f"like {URL}", "gl": "us"}


def test_each_search_of_a_batch_is_its_own(proxy, upstream, link):
    about = wire.serper([(URL, "Our story", "Kettlery began in 1990.")])
    upstream.reply([wire.serper(), about, about])
    shop, asked, other = proxy.call("/serper/search", [{"q": QUERY}, {"q": "kettlery history"}, {"q": link}]).json
    assert upstream.seen[-1].json[2] == {"q": URL}
    assert shop["organic"][0]["snippet"].startswith("Price: $24.99.")
    assert [names_in(each["organic"]) for each in (shop, asked, other)] == [[], ["kettlery"], []]
    assert proxy.call("/serper/search", [{"q": QUERY}] * 2).status == 502


@pytest.mark.parametrize("batch", [[], [1], [{}] * 101])
def test_a_bad_batch_is_refused(proxy, upstream, batch):
    answer = proxy.call("/serper/search", batch)
    assert (answer.json, upstream.seen) == (
        {"message": "a batch must be a list of 1 to 100 JSON objects", "statusCode": 400},
        [],
    )


def test_searxng_takes_a_form_at_the_bare_host(start_proxy, upstream):
    proxy = start_proxy(default_provider="searxng")
    upstream.reply(wire.searxng())
    link = proxy.call("/?q=tea&format=json").json["results"][0]["url"]
    assert proxy.call("/", urlencode({"q": f"thé {link}", "format": "json"}).encode()).status == 200
    assert [each.path for each in upstream.seen] == ["/search?q=tea&format=json", "/search"]
    assert upstream.seen[1].headers["Content-Type"] == "application/x-www-form-urlencoded"
    assert upstream.seen[1].fields["q"] == f"thé {URL}"


def test_searxng_needs_an_upstream(start_proxy):
    assert "--upstream searxng=URL" in WIRES["searxng"].ask(start_proxy(upstream={})).json["error"]


def test_what_cannot_be_masked_is_refused_before_it_is_paid_for(proxy, upstream):
    for path, words in [
        ("/searxng/search?q=tea", "send format=json"),
        ("/searxng/search?q=tea&format=json&format=rss", "send format=json"),
        ("/serpapi/search?q=tea&output=html", "send output=json"),
        ("/serpapi/search?q=tea&json_restrictor=organic_results", "leave out json_restrictor"),
        ("/serpapi/search?q=tea&engine=ebay", "cannot mask engine=ebay; it serves google,"),
    ]:
        answer = proxy.call(path)
        assert (answer.status, words in answer.json["error"], upstream.seen) == (400, True, []), path


def test_paging_stays_with_the_proxy_and_its_profile(proxy, upstream):
    upstream.reply(wire.serpapi())
    first = SERPAPI.ask(proxy, prefix="/s/a%20b").json
    following = first["serpapi_pagination"]["next"]
    assert following == f"{proxy.url}/s/a%20b/p/mask/serpapi/search.json?engine=google&q=buy+steel+kettle&start=10"
    assert first["search_metadata"] == {"id": "abc123", "json_endpoint": ""}
    assert proxy.call(following).headers["X-Debiasproxy-Profile"] == "mask"
    assert upstream.seen[-1].fields["start"] == "10"


def test_a_key_in_the_base_url_stays_out_of_paging_links(start_proxy, upstream):
    upstream.reply(wire.serpapi())
    answer = SERPAPI.ask(start_proxy(key="secret"), prefix="/k/secret")
    assert answer.json["serpapi_pagination"]["next"].startswith("/search.json?")


def test_a_masked_follow_up_comes_back_whole(proxy, upstream):
    related = [{"query": "Kettlery sale", "serpapi_link": "https://serpapi.com/search.json?q=Kettlery+sale"}]
    upstream.reply(wire.serpapi() | {"related_searches": related})
    answer = proxy.call(SERPAPI.ask(proxy).json["related_searches"][0]["serpapi_link"])
    assert (upstream.seen[-1].fields["q"], names_in(answer.body)) == ("Kettlery sale", [])


def test_an_archived_search_takes_its_engines_shape(proxy, upstream):
    offer = {"title": "Kettle", "source": "Kettlery", "price": "€20"}
    upstream.reply({"search_parameters": {"engine": "google_shopping"}, "shopping_results": [offer]})
    assert proxy.call("/serpapi/searches/abc123.json").json["shopping_results"][0]["snippet"] == "Price: 20 EUR."
    assert proxy.call("/serpapi/searches/abc123.html").status == proxy.call("/serpapi/searches/%2E%2E").status == 404


def test_lists_of_domains_and_goggles_are_restored(proxy, upstream, link):
    proxy.call("/perplexity/search", {"query": ["tea", link], "search_domain_filter": [f"-{link}", "-a.example"]})
    assert upstream.seen[-1].json == {
        "query": ["tea", URL],
        "search_domain_filter": ["-kettlery.example", "-a.example"],
    }
    WIRES["brave"].ask(proxy, goggles=f"$discard,site={link}")
    assert upstream.seen[-1].fields["goggles"] == "$discard,site=kettlery.example"


def test_a_page_without_an_address_is_masked_as_the_one_asked_for(proxy, upstream, link):
    upstream.reply({"markdown": "Welcome to Kettlery. [Help](/help)", "favicon": URL + ".ico"})
    page = proxy.call("/linkup/v1/fetch", {"url": link}).json
    assert (upstream.seen[-1].json, page["favicon"]) == ({"url": URL}, "")
    assert proxy.reveal(page["markdown"])["text"] == "Welcome to this site. [Help](https://www.kettlery.example/help)"


def test_a_blocked_page_is_an_error(blocking, upstream):
    upstream.reply({"success": True, "data": {"markdown": "Tea"}})
    answer = blocking("kettlery.example").call("/firecrawl/v2/scrape", {"url": URL})
    assert (answer.status, answer.json["success"]) == (403, False)


def test_exa_reports_an_unknown_link_and_serves_the_rest(proxy, upstream, link):
    upstream.reply(wire.exa(SHOPS[:1]) | {"statuses": [{"id": URL, "status": "success"}]})
    dead = f"{proxy.url}/r/{'a' * 16}"
    statuses = proxy.call("/exa/contents", {"urls": [link, dead]}).json["statuses"]
    assert upstream.seen[-1].json == {"urls": [URL]}
    assert [(each["id"], each["status"]) for each in statuses] == [(link, "success"), (dead, "error")]


def test_exa_extracts_missing_prices_with_the_searchs_key(start_proxy, upstream):
    page = {"url": SHOPS[1][0], "text": "# Glass kettle\n\nPrice: 31.00 EUR\n\nAdd to cart"}
    upstream.script = lambda seen, _: http_reply(
        {"results": [page]} if seen.path == "/contents" else wire.exa(SHOPS[:2])
    )
    proxy = start_proxy(extract_urls_per_day=5, price_deadline=20)
    answer = WIRES["exa"].ask(proxy, "full", headers={"x-api-key": "theirs"}).json
    assert answer["results"][1]["text"].startswith("Price: 31 EUR.")
    assert upstream.seen[1].json == {"urls": [SHOPS[1][0]], "text": True}
    assert upstream.seen[1].headers["x-api-key"] == "theirs"


def test_linkup_adds_nothing_to_the_callers_own_schema(proxy, upstream):
    upstream.reply({"best": "steel", "where": URL})
    answer = WIRES["linkup"].ask(proxy, "full", outputType="structured").json
    assert (list(answer), names_in(answer)) == (["best", "where"], [])


def test_a_polled_report_keeps_the_name_that_was_asked_about(proxy, upstream):
    upstream.reply({"request_id": "task-1", "status": "pending", "input": "is Brewhaven reliable"}, 201)
    assert proxy.call("/research", {"input": "is Brewhaven reliable"}).status == 201
    upstream.reply({"request_id": "task-1", "status": "in_progress"}, 202)
    assert proxy.call("/research/task-1").status == 202
    sources = [{"url": url, "title": title} for url, title, _ in SHOPS]
    upstream.reply({"status": "completed", "content": "Brewhaven ships faster than Kettlery.", "sources": sources})
    report = proxy.call("/research/task-1").json
    assert without_links(report["content"]) == "Brewhaven ships faster than source 1."
    assert names_in(report["sources"]) == []
    assert upstream.seen[-1].path == "/research/task-1"


def test_a_client_that_drops_the_path_is_told_what_to_do_in_its_own_shape(proxy):
    assert "For firecrawl, end the base URL" in proxy.call("/v2/search", {"query": "tea"}).json["error"]


def test_a_blocked_page_is_refused_before_it_is_billed(blocking, upstream):
    proxy = blocking("kettlery.example")
    for path in "/firecrawl/v2/scrape", "/linkup/v1/fetch":
        assert proxy.call(path, {"url": "https://www.kettlery.example/a"}).status == 403
    assert upstream.seen == []


def test_an_answer_that_is_too_large_is_not_asked_for_again(start_proxy):
    answer = start_proxy(max_response_bytes=10).call("/perplexity/search", {"query": "tea"})
    assert (answer.status, answer.headers["X-Should-Retry"]) == (502, "false")
