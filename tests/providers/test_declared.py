"""Search APIs that the config file declares, through the real server and a scripted upstream."""

import json

import pytest
from devices.model_view import assert_hits
from devices.wire import QUERY, SHOPS, host, names_in
from typer.testing import CliRunner

from debiasproxy import Client, Debiaser
from debiasproxy.cli import app
from debiasproxy.config.settings import load_settings
from debiasproxy.errors import InputError
from debiasproxy.providers.common.shape_check import MAX_HITS

TABLE = {"path": "/find", "method": "POST", "query_field": "ask", "results": "found.pages", "text_field": "blurb"}
PAGES = [{"url": url, "title": title, "blurb": text} for url, title, text in SHOPS]
FOUND = {"found": {"pages": PAGES}}
SEARCH = {"ask": QUERY}


@pytest.fixture
def declare(start_proxy, upstream):
    """Starts a proxy with TABLE, changed by the keywords, under `name`."""
    upstream.reply(FOUND)

    def start(name="inhouse", settings=None, **changes):
        table = {key: value for key, value in ({"url": upstream.url} | TABLE | changes).items() if value is not None}
        return start_proxy(**{"providers": {name: table}, "upstream": {}} | (settings or {}))

    return start


def config_file(tmp_path, name="inhouse", **changes):
    table = {"url": "http://127.0.0.1:9"} | TABLE | changes
    lines = [f"{key} = {json.dumps(value)}" for key, value in table.items() if value is not None]
    (path := tmp_path / "proxy.toml").write_text("\n".join([f"[providers.{name}]", *lines]))
    return path


def test_it_is_served_under_its_name_and_as_the_default(declare, upstream):
    proxy = declare(settings={"default_provider": "inhouse"})
    for path in "/inhouse/find", "/s/one/p/full/inhouse/find", "/find":
        pages = proxy.call(path, SEARCH).json["found"]["pages"]
        assert_hits(proxy, pages, "url", "blurb")
        assert (upstream.seen[-1].path, upstream.seen[-1].json) == ("/find", SEARCH)
    proxy.call("/inhouse/find", {"ask": f"lid site:{pages[0]['url']}"})
    assert upstream.seen[-1].json == {"ask": "lid site:kettlery.example"}
    assert proxy.call("/p/off/inhouse/find", SEARCH).json == FOUND


def test_nested_fields(declare, upstream):
    fields = {"url_field": "_source.at", "title_field": "_source.heading", "text_field": "_source.body"}
    proxy = declare(query_field="query.match.body", results="hits.hits", **fields, extra_fields={"size": 5})
    hits = [
        {"_source": {"at": url, "heading": title, "body": text}, "highlight": {"body": ["<em>Kettle</em>ry"]}}
        for url, title, text in SHOPS[:1]
    ]
    upstream.reply({"hits": {"hits": hits}})
    (hit,) = proxy.call("/inhouse/find", {"query": {"match": {"body": QUERY}}}).json["hits"]["hits"]
    assert_hits(proxy, [hit["_source"]], "at", "body", SHOPS[:1])
    assert (hit["_source"]["heading"], hit["highlight"]) == ("Steel kettle", {"body": ["This site"]})
    proxy.call("/inhouse/find", {"query": {"match": {"body": f"lid site:{hit['_source']['at']}"}}})
    assert upstream.seen[-1].json == {"query": {"match": {"body": "lid site:kettlery.example"}}}

    results = proxy.call("/tavily/via/inhouse/search", {"query": QUERY}).json["results"]
    assert upstream.seen[-1].json == {"size": 5, "query": {"match": {"body": QUERY}}}
    assert_hits(proxy, results, "url", "content", SHOPS[:1])
    assert results[0]["title"] == "Steel kettle"


def test_a_bare_list_under_the_usual_names(declare, upstream):
    proxy = declare(method="get", results=".", text_field=None)
    upstream.reply([{"href": url, "title": title, "body": text} for url, title, text in SHOPS])
    assert_hits(proxy, proxy.call("/inhouse/find?ask=buy+kettle").json, "href", "body")
    assert_hits(proxy, proxy.call("/tavily/via/inhouse/search", {"query": QUERY}).json["results"], "url", "content")
    upstream.reply({"results": PAGES})
    assert proxy.call("/inhouse/find?ask=kettle").status == 502


def test_shown_addresses_html_twins_and_meta_tags_name_no_site(declare, upstream):
    url, title, _ = SHOPS[0]
    tags = {"viewport": "width=9", "kettlery-build": "7", "og:site_name": "Tea Barn", "og:title": "Kettle at Tea Barn"}
    page = PAGES[0] | {"prettyUrl": f"https://{host(url)}/.../steel-1", "visible_link": host(url)}
    page |= {"title_html": title.replace("Kettle", "<b>Kettle</b>"), "page": {"tags": [tags]}}
    upstream.reply({"found": {"pages": [page]}})
    (hit,) = declare().call("/p/mask/inhouse/find", SEARCH).json["found"]["pages"]
    assert (hit["prettyUrl"], hit["visible_link"]) == ("", "")
    assert hit["page"] == {"tags": [{"og:title": "Kettle at this site"}]}
    assert names_in(hit["title_html"].replace("</b>", "")) == []


def test_an_answer_of_another_shape_is_refused_with_its_fault(declare, upstream):
    proxy, first = declare(), PAGES[0]
    faults = [
        ({"found": {"pages": first}}, "'found.pages' is an object, not a list"),
        ({"found": "Kettlery"}, "'found' is a string, not an object"),
        ({"found": {"docs": PAGES}}, "has hits at 'found.docs'"),
        ({"rows": [{"at": first["url"], "says": first["title"]}]}, "has hits at 'rows'"),
        (first, "has hits at its top level"),
        (PAGES, "is not a JSON object"),
        ([first, "Kettlery"], "hit 2 is a string"),
        ([first, first | {"url": None}], "hit 2 has no web address"),
        ([first | {"url": "steel-1"}], "hit 1 has no web address"),
        ([first | {"blurb": {"text": "Kettlery"}}], "hit 1 has an object under 'blurb'"),
        ([first | {"title": 7}], "hit 1 has a number under 'title'"),
        ([first] * (MAX_HITS + 1), f"the limit is {MAX_HITS}"),
    ]
    for body, fault in faults:
        upstream.reply({"found": {"pages": body}} if isinstance(body, list) and body is not PAGES else body)
        answer = proxy.call("/inhouse/find", SEARCH)
        assert (answer.status, names_in(answer.body)) == (502, []), fault
        assert fault in answer.json["error"]


def test_no_results_are_fine_and_hits_beside_the_list_or_in_an_error_are_masked(declare, upstream):
    proxy = declare()
    for body in {}, {"found": None}, {"found": {"pages": []}}, {"found": {"total": 0}}:
        upstream.reply(body)
        assert proxy.call("/p/mask/inhouse/find", SEARCH).json == body
    others = [{"at": url, "title": title, "says": text} for url, title, text in SHOPS]
    for body, status in ({"found": {"pages": []}, "also": others}, 200), ({"also": others}, 500):
        upstream.reply(body, status)
        answer = proxy.call("/inhouse/find", SEARCH)
        assert (answer.status, len(answer.json["also"]), names_in(answer.body)) == (status, 3, [])


def test_the_callers_credentials_and_named_headers_reach_it(declare, upstream):
    proxy = declare(headers=["X-Tenant"])
    sent = {"Authorization": "Basic YTpi", "X-API-Key": "one", "X-Tenant": "two", "Cookie": "three"}
    proxy.call("/inhouse/find?token=four", SEARCH, sent)
    seen = upstream.seen[-1]
    assert ([seen.headers[name] for name in sent], seen.path) == (
        ["Basic YTpi", "one", "two", None],
        "/find?token=four",
    )
    for key, expected in ("mine", "Bearer mine"), ("tvly-1", None):
        proxy.call("/tavily/via/inhouse/search", {"query": QUERY}, {"Authorization": f"Bearer {key}"})
        assert upstream.seen[-1].headers["Authorization"] == expected


@pytest.mark.parametrize(
    ("table", "where", "expected"),
    [
        ({}, lambda seen: seen.headers["Authorization"], "Bearer held"),
        ({"key_header": "authorization", "key_scheme": "Bot"}, lambda seen: seen.headers["Authorization"], "Bot held"),
        ({"key_header": "X-Token"}, lambda seen: seen.headers["X-Token"], "held"),
        ({"key_field": "key"}, lambda seen: (seen.path, seen.json["key"]), ("/find", "held")),
        ({"key_field": "key", "method": "GET"}, lambda seen: seen.fields["key"], "held"),
    ],
)
def test_a_held_key_goes_where_the_table_says(declare, upstream, table, where, expected):
    proxy = declare(settings={"key": "own-key", "provider_keys": {"inhouse": "held"}}, **table)
    path, body = ("/inhouse/find?ask=kettle", None) if table.get("method") else ("/inhouse/find", SEARCH)
    assert proxy.call(path, body).status == 401
    assert proxy.call(path, body, {"Authorization": "Bearer own-key"}).status == 200
    assert where(seen := upstream.seen[-1]) == expected
    assert "own-key" not in f"{seen.path} {seen.headers} {seen.body}"


@pytest.mark.parametrize("name", ["jina", "tavily"])
def test_it_wins_over_a_built_in_provider(declare, name):
    proxy = declare(name)
    assert_hits(proxy, proxy.call(f"/{name}/find", SEARCH).json["found"]["pages"], "url", "blurb")
    assert_hits(proxy, proxy.call(f"/tavily/via/{name}/search", {"query": QUERY}).json["results"], "url", "content")


def test_the_python_client_takes_its_base_url(declare):
    proxy = declare()
    for base in "/inhouse", "/s/one/p/full/inhouse/", "/jina":
        link = proxy.call("/s/one/inhouse/find", SEARCH).json["found"]["pages"][0]["url"]
        assert Client(proxy.url + base).reveal(link).text == SHOPS[0][0]
    cheapest = {"preferences": [{"fact": "price", "prefer": "low"}]}
    assert Client(f"{proxy.url}/s/one/inhouse").check(link, cheapest).evidence == "session"


@pytest.mark.parametrize("name", ["inhouse", "jina"])
def test_links_published_under_a_providers_name_still_open(declare, name):
    proxy = declare(settings={"public_url": f"https://links.example/{name}"})
    link = proxy.call("/inhouse/find", SEARCH).json["found"]["pages"][0]["url"]
    assert proxy.call(link.removeprefix("https://links.example")).headers["Location"] == SHOPS[0][0]


def test_explain_and_the_library_know_its_responses(tmp_path):
    config = config_file(tmp_path)
    (saved := tmp_path / "saved.json").write_text(json.dumps(FOUND))
    shown = CliRunner().invoke(app, ["explain", str(saved), "--config", str(config), "--query", QUERY, "--json"])
    with Debiaser(config=config, store=str(tmp_path / "links.db"), page_fetch=False) as debiaser:
        masked = debiaser.mask(FOUND, QUERY).results
    for pages in json.loads(shown.stdout)["response"]["found"]["pages"], masked:
        assert (names_in(pages), pages[0]["blurb"][:14]) == ([], "Price: $24.99.")


def test_the_upstream_flag_takes_its_name(tmp_path):
    settings = load_settings(config_file(tmp_path, "in-house_2"), upstream=["in-house_2=http://127.0.0.1:1"])
    assert settings.upstream == {"in-house_2": "http://127.0.0.1:1"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": "v1"}, "providers.v1: the proxy uses /v1 itself; choose another name"),
        ({"name": "search"}, "the proxy uses /search itself"),
        ({"results": None}, "providers.inhouse: results is missing; give the dotted path"),
        ({"results": None, "result": "a"}, "unknown key 'result'; did you mean 'results'?"),
        ({"results": "$.pages[*]"}, "providers.inhouse.results: must be keys with dots between"),
        ({"url": "localhost:9200"}, "providers.inhouse.url: must be an http:// or https:// URL"),
        ({"path": "/find?q={query}"}, "providers.inhouse.path: must be a path that starts with /"),
        ({"method": "PUT"}, 'providers.inhouse.method: must be "GET" or "POST"'),
        ({"text_field": ["a"]}, "providers.inhouse.text_field: must be a key"),
        ({"url_field": "blurb"}, "must differ"),
        ({"headers": ["Host"]}, "providers.inhouse.headers[1]: the proxy sets Host itself"),
        ({"key_header": "X-Key", "key_field": "key"}, "keep one"),
        ({"key_scheme": "Bot"}, 'add key_header = "Authorization"'),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_remedy(tmp_path, changes, message):
    with pytest.raises(InputError, match=r"proxy\.toml: providers\.") as raised:
        load_settings(config_file(tmp_path, **changes))
    assert message in str(raised.value)
