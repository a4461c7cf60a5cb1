"""What goes upstream, and how a URL chooses where."""

import json
import re

import pytest
from devices.builders import KETTLE_URL, MASKED_LINK, hit, response

DEAD = "/r/aaaaaaaaaaaaaaaa"


def test_off_passes_both_bodies_byte_for_byte(proxy, upstream):
    body = b'{ "results" : [{"url":"https:\\/\\/a.example", "score": 1.50, "n": NaN}] }\n'
    upstream.reply(body)
    assert proxy.call("/p/off/search", b'{"query" :  "a"}').body == body
    assert upstream.seen[0].body == b'{"query" :  "a"}'


@pytest.mark.parametrize(
    ("path", "profile"),
    [
        ("/search", "full"),
        ("//search", "full"),
        ("/tavily/search/", "full"),
        ("/p/mask//search", "mask"),
        ("/s/one/p/normalise/tavily/search", "normalise"),
    ],
)
def test_the_url_chooses_the_profile(proxy, upstream, path, profile):
    answer = proxy.call(path, {"query": "kettle"})
    assert (answer.headers["X-Debiasproxy-Profile"], upstream.seen[0].path) == (profile, "/search")
    assert answer.json["results"][0]["title"] == "Steel kettle"
    assert (answer.json["results"][0]["url"] == KETTLE_URL) == (profile == "normalise")


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("/summarise", {}, 404, "cannot mask tavily's /summarise"),
        ("/v1/search", {}, 404, "cannot mask"),
        ("/p/mask/v1/reveal", {"text": ""}, 404, "cannot mask"),
        ("/p/maks/search", {}, 404, "did you mean 'mask'"),
        ("/tavily/via/bing/search", {}, 404, "no adapter for 'bing'"),
        ("/search", None, 405, "takes POST"),
        ("/search", b"query=tea", 400, "not JSON"),
        ("/search", b"[1]", 400, "JSON object"),
        ("/search", b'{"a":' + b"[" * 600 + b"]" * 600 + b"}", 400, "nested too deeply"),
    ],
)
def test_what_cannot_be_served_is_refused_with_its_cause(proxy, upstream, path, body, status, words):
    answer = proxy.call(path, body)
    assert (answer.status, upstream.seen) == (status, [])
    assert words in answer.error


def test_users_define_profiles_and_limit_the_choice(start_proxy):
    proxy = start_proxy(profiles={"hint": {"extends": "mask", "show_kind": True}}, allowed_profiles=["hint"])
    assert (
        proxy.search(profile="hint").json["results"][0]["content"] == "Kind of site: unknown. This site ships it today."
    )
    assert [proxy.search(profile=name).status for name in ("full", "off")] == [200, 403]


def test_the_upstream_prefix_and_percent_escapes_are_kept(start_proxy, upstream):
    proxy = start_proxy(upstream={"tavily": upstream.url + "/a%2Fb/"})
    proxy.call("/search?x=%2F%7e%20+&y", {"query": "100%25"})
    assert (upstream.seen[0].path, upstream.seen[0].json) == ("/a%2Fb/search?x=%2F%7e%20+&y", {"query": "100%25"})


def test_only_the_providers_headers_go_on(proxy, upstream):
    passed = {"Authorization": "Bearer tvly-mine", "X-Session-Id": "s1", "X-Project-ID": "p1"}
    proxy.search(headers=passed | {"Cookie": "a=b", "X-Forwarded-For": "192.0.2.1"})
    seen = upstream.seen[0].headers
    assert {name: seen[name] for name in passed} == passed
    assert "Cookie" not in seen
    assert "X-Forwarded-For" not in seen


@pytest.mark.parametrize("profile", ["mask", "off"])
def test_extract_restores_a_string_or_a_list(proxy, upstream, profile):
    link = proxy.first_link()
    for urls, expected in (link, KETTLE_URL), ([link, "https://b.example/"], [KETTLE_URL, "https://b.example/"]):
        proxy.call(f"/p/{profile}/extract", {"urls": urls})
        assert upstream.seen[-1].json == {"urls": expected}


def test_extract_reports_each_failure_without_naming_its_site(proxy, upstream):
    link = proxy.first_link()
    upstream.reply({"results": [], "failed_results": [{"url": KETTLE_URL, "error": "www.kettlery.example timed out"}]})
    failed = proxy.call("/extract", {"urls": [link, proxy.url + DEAD]}).json["failed_results"]
    assert upstream.seen[-1].json == {"urls": [KETTLE_URL]}
    assert failed[0] == {"url": link, "error": "This site timed out"}
    assert failed[1]["url"] == proxy.url + DEAD
    assert "unknown or has expired" in failed[1]["error"]


@pytest.mark.parametrize(
    ("path", "field", "form"),
    [("/extract", "urls", "{}"), ("/crawl", "url", "{}"), ("/search", "query", "site:{} tea"), ("/map", "url", "{}aa")],
)
def test_a_request_that_needs_an_unknown_link_is_not_sent(proxy, upstream, path, field, form):
    answer = proxy.call(path, {field: form.format(proxy.url + DEAD)})
    assert (answer.status, upstream.seen) == (400, [])
    assert "unknown or has expired" in answer.error


def test_queries_that_only_look_like_links_pass(proxy, upstream):
    query = "reddit.com/r/learnprogramming or localhost:3000/r/home"
    proxy.search(query)
    assert upstream.seen[0].json == {"query": query}


def test_site_filters_are_restored_and_not_echoed(proxy, upstream):
    link = proxy.first_link()
    query = f"like {link} site:{link} -site:127.0.0.1:{proxy.port}"
    restored = f"like {KETTLE_URL} site:kettlery.example"
    upstream.reply(response(query=restored))
    answer = proxy.search(query, include_domains=[link, "127.0.0.1", "b.example"], exclude_domains=[link[7:]])
    assert upstream.seen[-1].json == {
        "query": restored,
        "include_domains": ["kettlery.example", "b.example"],
        "exclude_domains": ["kettlery.example"],
    }
    assert answer.json["query"] == query
    assert b"kettlery" not in answer.body.lower()


def test_site_filters_are_counted_and_can_be_stripped(start_proxy, upstream):
    proxy = start_proxy(profiles={"blind": {"extends": "mask", "strip_site_filters": True}})
    proxy.search("tea (site:a.example OR site:b.example) pots", "blind", include_domains=["c.example"])
    assert upstream.seen[0].json == {"query": "tea pots"}
    counted = b'debiasproxy_site_filters_total{profile="blind",provider="tavily",route="/search"} 3.0'
    assert counted in proxy.call("/metrics").body


def test_crawl_and_map(proxy, upstream):
    link = proxy.first_link()
    upstream.reply({"base_url": KETTLE_URL, "results": [hit(raw_content="Kettlery's story")]})
    crawled = proxy.call("/crawl", {"url": link, "select_domains": [f"^{re.escape(link)}$"]}).json
    assert upstream.seen[-1].json["url"] == KETTLE_URL
    assert re.match(upstream.seen[-1].json["select_domains"][0], "www.kettlery.example")
    assert (crawled["base_url"], crawled["results"][0]["raw_content"]) == (link, "This site's story")

    upstream.reply({"base_url": "kettlery.example", "results": ["https://kettlery.example/a", KETTLE_URL]})
    mapped = proxy.call("/map", {"url": link}).json
    assert all(map(MASKED_LINK.fullmatch, [mapped["base_url"], *mapped["results"]]))
    assert mapped["results"][1] == link


def test_feedback_and_usage(proxy, upstream):
    link = proxy.first_link()
    feedback = json.dumps({"used_urls": ["LINK"], "urls_scores": [{"url": "LINK", "score": 1}], "comment": "LINK!"})
    upstream.reply(b"", 204)
    assert proxy.call("/feedback", feedback.replace("LINK", link).encode()).status == 204
    assert upstream.seen[-1].json == json.loads(feedback.replace("LINK", KETTLE_URL))

    usage = {"key": {"usage": 3, "limit": None}, "account": {"current_plan": "Researcher"}}
    upstream.reply(usage)
    assert proxy.call("/usage").json == usage


def test_a_request_over_the_limit_is_refused_before_it_arrives(start_proxy, upstream):
    proxy = start_proxy(max_request_bytes=100)
    announced = proxy.call("/search", b"", {"Content-Length": str(10**9)})
    chunked = proxy.call("/search", b"c8\r\n" + b" " * 200 + b"\r\n0\r\n\r\n", {"Transfer-Encoding": "chunked"})
    assert (announced.status, chunked.status, upstream.seen) == (413, 413, [])
    assert "100 bytes" in announced.error


def test_an_answer_does_not_name_the_site_behind_a_link_in_the_query(proxy, upstream):
    link = proxy.first_link()
    upstream.reply(response(hit("https://other.example/", "Review", "Fine."), answer="Kettlery is rated well."))
    assert proxy.search(f"reviews of {link}").json["answer"] == "A source is rated well."


@pytest.mark.parametrize(
    ("query", "sent"),
    [
        ("python print() site:127.0.0.1", "python print()"),
        ("tea site:127.0.0.1 OR site:b.example", "tea site:b.example"),
        ("tea (site:b.example OR site:localhost) pots", "tea (site:b.example) pots"),
        ("returns site:www.firm.example", "returns site:www.firm.example"),
    ],
)
def test_dropping_the_proxys_own_host_leaves_the_rest_of_a_query(start_proxy, upstream, query, sent):
    start_proxy(public_url="https://www.firm.example/links").search(query)
    assert upstream.seen[0].json == {"query": sent}


def test_extract_loses_no_url_without_saying_so(start_proxy, upstream, rules_folder):
    proxy = start_proxy(rules=rules_folder('[sites."kettlery.example"]\naction = "block"'))
    answer = proxy.call("/extract", {"urls": [KETTLE_URL]}).json
    assert (answer["results"], answer["failed_results"][0]["error"]) == (
        [],
        "this site is blocked by the proxy's rules",
    )
    assert proxy.call("/p/off/extract", {"urls": [KETTLE_URL, proxy.url + DEAD]}).status == 400
