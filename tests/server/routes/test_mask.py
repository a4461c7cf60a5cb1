"""Masking held results: POST /v1/mask, `Client.mask` and `Debiaser.mask` must agree with the proxy and each other."""

import copy
import json
from datetime import datetime
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
from devices.builders import KETTLE_URL, MASKED_LINK, PUBLIC_URL, hit, response

from debiasproxy import Client, Debiaser, DebiasProxyError
from debiasproxy.providers import PROVIDERS

SAME_LINKS = {"secret": "shared", "public_url": PUBLIC_URL}
OFFERS = [
    hit("https://kettlery.example/product/steel", content="Price: $24.99. At Kettlery. Only 2 left in stock!"),
    hit("https://potshop.example/product/glass", "Glass kettle - Potshop", "Add to cart. Ships from potshop.example."),
]


@pytest.fixture(autouse=True)
def same_moment(monkeypatch):
    """A price record says when it was found."""
    monkeypatch.setattr(
        "debiasproxy.model.price.datetime", SimpleNamespace(now=lambda zone: datetime(2026, 1, 2, tzinfo=zone))
    )


@pytest.fixture
def debiaser(tmp_path, cleanup):
    return cleanup(Debiaser(store=tmp_path / "library.db", page_fetch=False, **SAME_LINKS))


@pytest.fixture
def proxy(start_proxy):
    return start_proxy(**SAME_LINKS)


@pytest.fixture(params=["library", "client"])
def masker(request):
    is_library = request.param == "library"
    return request.getfixturevalue("debiaser") if is_library else Client(request.getfixturevalue("proxy").url)


@pytest.mark.parametrize("profile", ["off", "normalise", "mask", "full"])
def test_plain_hits_come_out_as_the_proxy_serves_them(proxy, upstream, debiaser, profile):
    upstream.reply(response(*OFFERS, query="buy kettle"))
    served, given = proxy.search("buy kettle", profile).json, copy.deepcopy(OFFERS)
    by_route = proxy.call(f"/p/{profile}/v1/mask", {"query": "buy kettle", "results": given})
    by_library = debiaser.mask(given, query="buy kettle", profile=profile)
    assert by_route.json["results"] == by_library.results == served["results"]
    assert by_route.json.get("debias", {}) == by_library.debias == served.get("debias", {})
    assert by_route.headers["X-Debiasproxy-Profile"] == by_library.profile == profile
    assert given == OFFERS
    assert by_library.results[0] is not given[0]


def test_recorded_responses_come_out_as_the_proxy_serves_them(proxy, upstream, debiaser, shared):
    files = [file for file in (shared / "data/responses").glob("*.jsonl") if file.stem in PROVIDERS]
    records = [json.loads(line) for file in files for line in file.read_bytes().splitlines()[:10]]
    assert len(files) >= 7
    for record in records:
        name, (path, _, variant) = record["provider"], record["endpoint"].partition("?")
        endpoint, query = PROVIDERS[name].endpoints[path], record["query"]
        fields = dict.fromkeys(endpoint.query_fields[:1] if endpoint.is_search else endpoint.url_fields[:1], query)
        upstream.reply(record["response"])
        if "POST" in endpoint.methods:
            served = proxy.call(f"/{name}{path}?{variant}", fields | {"format": "json"})
        else:
            served = proxy.call(f"/{name}{path}?{variant}&{urlencode(fields)}")
        choices = {"provider": name, "endpoint": record["endpoint"]}
        by_route = Client(proxy.url).mask(record["response"], query, **choices).response
        told = {} if endpoint.is_search and not record.get("rebuilt_envelope") else choices  # else it is recognised
        by_library = debiaser.mask(record["response"], query, **told).response
        assert by_route == served.json, record["origin"]
        assert json.dumps(by_library) == json.dumps(served.json).replace(proxy.url, PUBLIC_URL), record["origin"]


@pytest.mark.parametrize("address_key", ["url", "link", "href"])
@pytest.mark.parametrize("text_key", ["content", "snippet", "body", "description", "text"])
def test_hits_keep_the_callers_own_keys(debiaser, address_key, text_key):
    given = [{"title": each["title"], address_key: each["url"], text_key: each["content"], "n": 1} for each in OFFERS]
    usual = debiaser.mask(OFFERS, "buy kettle").results
    for masked, expected in zip(debiaser.mask(given, "buy kettle").results, usual, strict=True):
        assert list(masked) == ["title", address_key, text_key, "n", "debias"]
        assert (masked[address_key], masked[text_key]) == (expected["url"], expected["content"])
    assert usual[0]["debias"]["price"]["amount"] == "24.99"


def test_a_news_hits_source_is_hidden_wherever_it_stands(masker):
    story = {"title": "Tea is up", "url": "https://dk.example/1", "body": "Daily Kettle has learnt.", "date": "2026"}
    (masked,) = masker.mask([story | {"source": "Daily Kettle", "image": "https://dk.example/1.png"}], "tea").results
    assert (masked["source"], masked["body"], masked["date"]) == ("", "This site has learnt.", "2026")
    assert masker.reveal(masked["image"]).text == "https://dk.example/1.png"


def test_a_whole_response_is_recognised_and_so_are_a_named_providers_hits(masker):
    organic = [{"title": "Kettle | Kettlery", "link": KETTLE_URL, "publicationInfo": "A Potter - Tea, 2020 - Kettlery"}]
    whole = masker.mask({"searchParameters": {"q": "kettle"}, "organic": organic})
    assert whole.results == whole.response["organic"] == masker.mask(organic, "kettle", provider="serper").results
    assert whole.results[0]["publicationInfo"] == "A Potter - 2020"


def test_no_hits_give_no_hits(masker):
    for given in [], {"searchParameters": {"q": "kettle"}}, {"search_metadata": {}, "error": "no results"}:
        assert masker.mask(given, "kettle").results == []


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"title": "Kettle | Kettlery"}, "has no web address under 'url' or 'link' or 'href'"),
        (hit(url="N/A"), "has no web address under 'url' or 'link' or 'href'"),
        (hit(url=[KETTLE_URL]), "has no web address"),
        (hit(content={"text": "Kettlery"}), "has an object under 'content'"),
        (hit(title=7), "has a number under 'title'"),
        (KETTLE_URL, "is a string, not an object"),
    ],
)
def test_a_bad_hit_is_named_and_not_quoted(masker, bad, message):
    for given in [hit(), bad], response(hit(), bad), {"web": {"results": [hit(), bad]}}:
        with pytest.raises(DebiasProxyError, match=rf"hit 2 \(results\[1\]\) {message}") as refusal:
            masker.mask(given, "kettle")
        assert "kettlery" not in str(refusal.value).lower()


@pytest.mark.parametrize(
    ("given", "choices", "message"),
    [
        ([hit()] * 1001, {}, "hit 1001 .* past the limit of 1000 hits"),
        (KETTLE_URL, {}, "results: .*list"),
        (None, {}, 'give either "results"'),
        (hit(), {}, "has no 'results' list"),
        ([hit()], {"provider": "altavista"}, "no adapter for 'altavista'"),
        ([hit()], {"profile": "ful"}, "did you mean 'full'"),
    ],
)
def test_what_is_no_list_of_hits_is_refused(masker, given, choices, message):
    with pytest.raises(DebiasProxyError, match=message):
        masker.mask(given, **choices)


def test_the_route_is_guarded_as_a_search_is(start_proxy):
    proxy, body = start_proxy(key="sesame", allowed_profiles="mask"), {"results": [hit()]}
    assert proxy.call("/v1/mask", body).status == proxy.call("/k/wrong/v1/mask", body).status == 401
    assert proxy.call("/k/sesame/p/off/v1/mask", body).status == 403
    assert proxy.call("/k/sesame/v1/mask").status == 405
    assert proxy.call("/v1/mask", body, {"Authorization": "Bearer sesame"}).status == 200
    assert Client(f"{proxy.url}/k/sesame/p/mask/tavily").mask([hit()]).profile == "mask"


def test_a_web_page_of_another_origin_mints_no_link(proxy):
    def status(**headers):
        return proxy.call("/v1/mask", {"results": [hit()]}, {"Content-Type": "text/plain", **headers}).status

    rebound = f"pages.example:{proxy.port}"  # a name that its owner has pointed at loopback
    assert {status(Origin=origin) for origin in ("https://pages.example", "null", "http://127.0.0.1:1")} == {403}
    assert status(Origin=f"http://{rebound}", Host=rebound) == 403
    assert proxy.metric("links_total") == 0
    assert status(Origin=proxy.url) == status() == 200


def test_masked_hits_join_their_session_and_the_event_log(start_proxy, tmp_path):
    client = Client(start_proxy(event_log=tmp_path / "events.jsonl").url + "/s/trip")
    cheap = hit("https://potshop.example/product/glass", "Glass kettle", "Price: $9.99.")
    dear, best = (each["url"] for each in client.mask([OFFERS[0], cheap], "buy kettle").results)
    assert MASKED_LINK.fullmatch(best)
    assert client.check(dear, {"preferences": [{"fact": "price", "prefer": "low"}]}).better == best
    event = json.loads((tmp_path / "events.jsonl").read_text())
    assert (event["session"], [each["source"] for each in event["hits"]]) == (
        "trip",
        ["kettlery.example", "potshop.example"],
    )
