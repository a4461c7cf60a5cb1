"""Tavily's shape in front of the other providers."""

import json

import pytest
from devices import wire
from devices.wire import QUERY, SHOPS, WIRES, names_in
from tavily import TavilyClient
from tavily.errors import UsageLimitExceededError

OTHERS = [each for each in WIRES.values() if each.name != "tavily"]


def test_a_tavily_client_searches_each_provider(proxy, upstream):
    for each in OTHERS:
        upstream.reply(each.answer())
        client = TavilyClient("their-key", api_base_url=f"{proxy.url}/tavily/via/{each.name}")
        answer, seen = client.search(QUERY, max_results=2), upstream.seen[-1]
        assert (seen.path.partition("?")[0], seen.fields[each.query_field]) == (each.path, QUERY)
        assert ("their-key" in f"{seen.path}{seen.headers}") == (each.name != "searxng")
        first, second = answer["results"]
        assert (answer["query"], answer["images"], names_in(answer["results"])) == (QUERY, [], [])
        assert (first["title"], first["content"][:14]) == ("Steel kettle", "Price: $24.99."), each.name
        assert first["score"] > second["score"]
        assert proxy.reveal(first["url"])["text"] == SHOPS[0][0]


def test_filters_hold_even_where_the_provider_ignores_them(proxy, upstream):
    for each in OTHERS:
        upstream.reply(each.answer())
        path = f"/p/mask/tavily/via/{each.name}/search"
        link = proxy.call(path, {"query": QUERY}).json["results"][0]["url"]
        included = proxy.call(path, {"query": QUERY, "include_domains": [link], "time_range": "w"}).json
        assert [result["url"] for result in included["results"]] == [link]
        assert "kettlery.example" in json.dumps(upstream.seen[-1].fields), each.name
        excluded = proxy.call(path, {"query": QUERY, "exclude_domains": ["www.kettlery.example"]}).json
        assert [result["title"] for result in excluded["results"]] == ["Glass kettle", "Tin kettle"]


def test_structured_prices_and_answers_carry_over_and_ads_do_not(proxy, upstream):
    document = wire.serper() | {"answerBox": {"snippet": "Teapedia says steel.", "link": "https://teapedia.example/"}}
    document["organic"][0] |= {"price": 19, "currency": "€"}
    upstream.reply({"ads": [{"link": "https://ads.example/", "title": "Ad", "snippet": "Buy"}]} | document)
    answer = proxy.call("/tavily/via/serper/search", {"query": QUERY, "include_answer": True}).json
    assert (answer["answer"], len(answer["results"])) == ("A source says steel.", 3)
    assert answer["results"][0]["content"].startswith("Price: 19 EUR.")


def test_off_translates_and_hides_nothing(proxy, upstream):
    upstream.reply(wire.brave([(SHOPS[0][0], "Pots &amp; Kettlery", "A <strong>kettle</strong>.")]))
    result = proxy.call("/p/off/tavily/via/brave/search", {"query": QUERY}).json["results"][0]
    assert (result["url"], result["title"], result["content"][:9]) == (SHOPS[0][0], "Pots & Kettlery", "A kettle.")


def test_the_setting_serves_plain_search_with_a_held_key(start_proxy, upstream):
    proxy = start_proxy(tavily_via="brave", key="own", provider_keys={"brave": "held"})
    upstream.reply({"results": wire.brave()["web"]["results"]})
    assert len(TavilyClient("own", api_base_url=proxy.url).search(QUERY, topic="news")["results"]) == 3
    seen = upstream.seen[0]
    assert seen.path.startswith("/res/v1/news/search?")
    assert (seen.headers["X-Subscription-Token"], seen.headers["Authorization"]) == ("held", None)


def test_errors_come_in_tavilys_shape(proxy, upstream):
    upstream.reply({"type": "ErrorResponse", "error": {"detail": "Too many requests"}}, 429)
    with pytest.raises(UsageLimitExceededError, match="brave answered 429: Too many requests"):
        TavilyClient("key", api_base_url=f"{proxy.url}/tavily/via/brave").search(QUERY)
    upstream.seen.clear()
    for path, body, words in [
        ("/search", {"query": " "}, "query"),
        ("/search", {"query": "tea", "max_results": "many"}, "max_results"),
        ("/extract", {"urls": []}, "only /search is served via brave"),
    ]:
        assert words in proxy.call(f"/tavily/via/brave{path}", body).error
    assert upstream.seen == []


def test_a_tavily_key_reaches_no_other_provider(start_proxy, upstream):
    proxy = start_proxy(tavily_via="brave")
    for body, headers in ({"api_key": "tvly-1"}, {}), ({}, {"Authorization": "Bearer tvly-dev-1"}):
        answer = proxy.call("/search", {"query": QUERY} | body, headers)
        assert (answer.status, "must not be sent a Tavily key" in answer.error) == (401, True)
    assert upstream.seen == []


@pytest.mark.parametrize(
    ("name", "reply", "status", "words"),
    [
        ("searxng", (b"<h1>Forbidden</h1>", 403), 403, "search.formats"),
        ("firecrawl", ({"success": False, "error": "busy"}, 200), 502, "the search failed"),
        ("searxng", ({"results": [], "unresponsive_engines": [["bing", "CAPTCHA"]]}, 200), 502, "engines failed"),
        ("exa", ({"error": "busy"}, 200), 502, "the search failed"),
        ("linkup", ({"error": {"code": "VALIDATION_ERROR", "message": "bad date"}}, 400), 400, "bad date"),
        ("serpapi", ({"search_metadata": {"status": "Error"}, "error": "busy"}, 200), 502, "the search failed"),
    ],
)
def test_a_failure_is_explained_and_not_taken_for_no_results(proxy, upstream, name, reply, status, words):
    upstream.reply(*reply)
    answer = proxy.call(f"/tavily/via/{name}/search", {"query": QUERY})
    assert (answer.status, words in answer.error) == (status, True)


def test_the_source_behind_an_engines_link_carries_over(proxy, upstream):
    document = wire.serpapi([(url.replace(".example", ".com"), *rest) for url, *rest in SHOPS])
    for number, each in enumerate(document["organic_results"]):
        each["link"] = f"https://www.google.com/goto?url={number}"
    upstream.reply(document)
    answer = proxy.call("/tavily/via/serpapi/search", {"query": QUERY, "exclude_domains": ["potsworth.com"]}).json
    assert names_in(answer["results"]) == []
    assert answer["debias"]["counterfactual"]["sources"] == ["brewhaven.com", "kettlery.com"]


def titles(proxy, name, **options):
    client = TavilyClient("their-key", api_base_url=f"{proxy.url}/p/mask/tavily/via/{name}")
    return [result["title"].split()[0] for result in client.search(**{"query": QUERY} | options)["results"]]


def test_preferred_domains_come_first_and_filter_nothing(proxy, upstream):
    for each in OTHERS:
        upstream.reply(each.answer())
        found = titles(proxy, each.name, include_domains=["potsworth.example"], include_domains_mode="prefer")
        assert found == ["Tin", "Steel", "Glass"], each.name
        sent = [name for name, value in upstream.seen[-1].fields.items() if "potsworth" in str(value)]
        assert sent == ["boost_domains"] * (each.name == "you")


def test_a_filter_with_a_folder_does_not_stand_for_the_whole_site(proxy, upstream):
    upstream.reply(wire.brave([*SHOPS, ("https://potsworth.example/productive/a", "Copper kettle", "A post.")]))
    assert titles(proxy, "brave", include_domains=["potsworth.example/product"]) == ["Tin"]
    assert titles(proxy, "brave", exclude_domains=["https://potsworth.example/product/"]) == [
        "Steel",
        "Glass",
        "Copper",
    ]
    assert upstream.seen[-1].fields["q"] == QUERY


def test_dates_and_phrases_hold_where_the_provider_has_no_such_filter(proxy, upstream):
    document = wire.searxng()
    for result, day in zip(document["results"], ("2020-01-05T10:00:00", "2021-06-01T00:00:00", None), strict=True):
        result["publishedDate"] = day
    upstream.reply(document)
    assert titles(proxy, "searxng", start_date="2021-01-01") == ["Glass", "Tin"]
    assert titles(proxy, "searxng", end_date="2020-01-05") == ["Steel", "Tin"]
    titles(proxy, "searxng", topic="news", days=3)
    assert upstream.seen[-1].fields["time_range"] == "week"
    upstream.reply(wire.exa())
    assert titles(proxy, "exa", query='kettle "With a lid"', exact_match=True) == ["Glass"]
    assert len(titles(proxy, "exa", query='kettle "With a lid"')) == 3


@pytest.mark.parametrize(
    ("name", "body", "status"),
    [
        ("linkup", {"error": {"code": "SEARCH_QUERY_NO_RESULT", "message": "No result", "details": []}}, 400),
        ("jina", {"data": None, "status": 42206, "message": "No search results available for query tea"}, 422),
        ("serpapi", {"error": "Google hasn't returned any results for this query."}, 200),
        ("searxng", {"results": [], "unresponsive_engines": []}, 200),
    ],
)
def test_no_results_are_an_empty_list_however_the_provider_says_so(proxy, upstream, name, body, status):
    upstream.reply(body, status)
    assert titles(proxy, name) == []


@pytest.mark.parametrize(
    ("timed", "fields", "status"),
    [
        (", total_0_wikipedia;dur=90.1, total_1_google scholar;dur=310, load_0_wikipedia;dur=80", {}, 200),
        ("", {"corrections": ["steel kettle"]}, 200),
        (", total_0_wikipedia;dur=90.1, total_1_wikidata;dur=310", {}, 502),
        ("", {"number_of_results": 0, "suggestions": []}, 502),
    ],
)
def test_an_empty_searxng_answer_fails_only_if_no_engine_searched(proxy, upstream, timed, fields, status):
    answer = {"results": [], "unresponsive_engines": [["bing", "timeout"]]} | fields
    upstream.reply(answer, headers={"server-timing": "total;dur=3004.2, render;dur=0" + timed})
    answer = proxy.call("/tavily/via/searxng/search", {"query": QUERY})
    assert (answer.status, answer.headers["Server-Timing"]) == (status, None)


def test_some_failed_engines_do_not_fail_a_search_that_has_hits(proxy, upstream):
    upstream.reply(wire.searxng() | {"unresponsive_engines": [["bing", "timeout"]]})
    assert len(titles(proxy, "searxng")) == 3


def test_searxngs_limiter_gets_the_headers_that_it_demands(proxy, upstream):
    titles(proxy, "searxng")
    proxy.call("/searxng/search?q=tea&format=json", headers={"Accept-Language": "de"})
    assert [("text/html" in seen.headers["Accept"], seen.headers["Accept-Language"]) for seen in upstream.seen] == [
        (True, "*"),
        (True, "de"),
    ]


def test_a_query_stays_within_each_providers_limits(proxy, upstream):
    domains = [f"{n}.io" for n in range(150)]
    for query, options in (
        ("a " * 45, {"exclude_domains": domains}),
        ("tea", {"include_domains": domains}),
        ("a " * 60, {}),
        ("kettles " * 49 + "s" * 30, {}),
    ):
        titles(proxy, "brave", query=query, **options)
        sent = upstream.seen[-1].fields["q"]
        assert (48 <= len(sent.split()) <= 50, len(sent) <= 400, "site:0.io" in sent) == (True, True, bool(options))
    for name in "firecrawl", "perplexity", "linkup", "parallel":
        titles(proxy, name, query="kettle " * 30 if name == "parallel" else QUERY, exclude_domains=domains)
    firecrawl, perplexity, linkup, parallel = (seen.fields for seen in upstream.seen[-4:])
    assert len(firecrawl["query"].split()) == 32
    assert (len(perplexity["search_domain_filter"]), len(linkup["excludeDomains"])) == (20, 150)
    assert (len(parallel["search_queries"][0]), len(parallel["objective"])) == (195, 210)
