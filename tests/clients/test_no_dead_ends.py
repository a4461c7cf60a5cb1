"""Links that the proxy hands out can be followed, and its failures are not bought twice. The APIs are scripted."""

from urllib.parse import urlsplit

import pytest
from devices import wire
from devices.upstream import http_reply
from devices.wire import QUERY, SHOPS, WIRES, names_in
from firecrawl import Firecrawl
from parallel import Parallel
from perplexity import Perplexity
from youdotcom import You
from youdotcom.utils import BackoffStrategy, RetryConfig

URL = SHOPS[0][0]
PAPER = {
    "paperId": "8319239866974784291",
    "primaryId": "arxiv:2105.05233",
    "ids": {"arxiv": ["2105.05233"], "doi": ["10.1000/a/b"]},
    "title": "On kettles",
    "abstract": "This arXiv paper boils water.",
}


@pytest.fixture
def proxy(start_proxy):
    return start_proxy(default_provider="firecrawl", max_response_bytes=50_000)


@pytest.fixture
def firecrawl(proxy):
    return Firecrawl(api_key="key", api_url=proxy.url)


def test_papers_are_found_read_and_followed_without_their_index(proxy, upstream, firecrawl):
    journal = PAPER | {"primaryId": "doi:10.1000/a/b", "ids": {}, "abstract": "It boils."}
    upstream.reply({"success": True, "results": [PAPER, journal]})
    paper, other = firecrawl.search_papers("kettle physics")["results"]
    assert ("arxiv" in str(paper).lower(), "2105" in str(paper), paper["title"]) == (False, False, "On kettles")
    assert proxy.reveal(paper["url"])["text"] == "https://arxiv.org/abs/2105.05233"
    assert len(firecrawl.related_papers(paper["primaryId"], "more", anchor=[other["primaryId"]])["results"]) == 2
    seen = upstream.seen[-1]
    assert (urlsplit(seen.path).path[-27:], seen.fields["anchor"]) == ("/arxiv%3A2105.05233/similar", "doi:10.1000/a/b")

    passages = [{"text": "Submitted to arXiv. Water boils.", "score": 1}]
    upstream.reply({"success": True, "paper": PAPER, "paperId": PAPER["primaryId"], "passages": passages})
    for given, sent in (paper["paperId"],) * 2, (paper["url"], "arxiv%3A2105.05233"), ("doi:1/a", "doi%3A1%2Fa"):
        read = firecrawl.read_paper(given, "boiling")
        assert urlsplit(upstream.seen[-1].path).path == f"/firecrawl/v2/search/research/papers/{sent}"
        assert ("arxiv" in str(read).lower(), "Water boils." in read["passages"][0]["text"]) == (False, True)


def test_a_paper_that_is_known_by_its_address_is_hidden_too(upstream, firecrawl):
    upstream.reply({"results": [{"primaryId": f"web:{URL}", "title": SHOPS[0][1], "abstract": SHOPS[0][2]}]})
    assert names_in(firecrawl.search_papers("kettle physics")["results"]) == []


@pytest.mark.parametrize(("job", "asked"), [("crawl", {"url": URL}), ("extract", {"urls": [SHOPS[1][0], URL]})])
def test_no_job_is_started_on_a_blocked_site(blocking, upstream, job, asked):
    assert (blocking("kettlery.example").call(f"/firecrawl/v2/{job}", asked).status, upstream.seen) == (403, [])


def test_firecrawls_other_searches_and_its_map(proxy, upstream, firecrawl):
    hit = {"url": URL, "title": SHOPS[0][1], "description": SHOPS[0][2]}
    upstream.reply({"success": True, "data": {"web": [hit]}})
    found = firecrawl.gov_search(QUERY).data.web
    upstream.reply({"success": True, "results": [hit | {"id": f"doc:{URL}", "passages": [{"text": SHOPS[0][2]}]}]})
    found += firecrawl.developer_search(QUERY).results
    upstream.reply({"success": True, "links": [hit]})
    found += firecrawl.map(found[0].url).links
    assert (names_in(found), [proxy.reveal(each.url)["text"] for each in found]) == ([], [URL] * 3)


def test_a_crawl_is_followed_to_its_last_page(upstream, firecrawl):
    def script(seen, handler):
        if seen.body:
            return http_reply({"success": True, "id": "job-1", "url": "https://api.firecrawl.dev/v2/crawl/job-1"})
        url, _, text = SHOPS[int(seen.fields.get("skip", 0))]
        more = {} if seen.fields else {"next": f"https://api.firecrawl.dev{seen.path}?skip=1"}
        page = {"markdown": text, "metadata": {"sourceURL": url}}
        return http_reply({"success": True, "status": "completed", "completed": 2, "total": 2, "data": [page]} | more)

    upstream.script = script
    for job in firecrawl.crawl(URL), firecrawl.batch_scrape([URL]):
        assert (len(job.data), names_in(job.model_dump())) == (2, [])


def test_yous_answer(proxy, upstream):
    web = [{"url": url, "title": title, "snippets": [text]} for url, title, text in SHOPS]
    cited = [{"source": URL, "excerpts": [SHOPS[0][2]]}]
    upstream.reply({"answer": "Kettlery has it.", "citations": cited, "results": {"web": web}})
    with You(api_key_auth="key") as you:
        answered = you.answer(query=QUERY, server_url=f"{proxy.url}/you")
    assert (names_in(answered), proxy.reveal(answered.citations[0].source)["text"]) == ([], URL)


def test_each_follow_up_link_of_serpapi_works_or_is_empty(proxy, upstream):
    seller = {"name": "Kettlery", "link": f"https://www.google.com/url?q={URL}", "total_price": "$26.00"}
    review = {"user": {"name": "Ada"}, "source": "Brewhaven", "snippet": "I booked it on Brewhaven. Quiet rooms."}
    answers = {
        "google_product": {"sellers_results": {"online_sellers": [seller | {"direct_link": URL}]}},
        "google_hotels_reviews": {"reviews": [review]},
        "google_hotels_photos": {"sections": [{"photos": [{"photo_url": URL, "source": "Kettlery"}]}]},
        "google_local": {"local_results": [{"title": "Tea room", "links": {"website": URL}}]},
    }
    document = wire.serpapi()
    for engine in *answers, "google_lens":
        document["organic_results"][0][f"serpapi_{engine}"] = f"https://serpapi.com/search.json?engine={engine}&id=1"
    upstream.reply(document)
    (hit,) = (
        each for each in WIRES["serpapi"].results(WIRES["serpapi"].ask(proxy, "full")) if "serpapi_google_lens" in each
    )
    assert hit["serpapi_google_lens"] == ""
    for engine, answer in answers.items():
        upstream.reply(answer)
        followed = proxy.call(hit[f"serpapi_{engine}"])
        answers[engine] = followed.json
        assert (followed.status, names_in(followed.json | {"debias": ""})) == (200, []), engine
    assert answers["google_product"]["sellers_results"]["online_sellers"][0]["snippet"].startswith("Price: $26")
    assert answers["google_hotels_reviews"]["reviews"][0]["snippet"].endswith("Quiet rooms.")


@pytest.mark.parametrize(
    ("body", "cause"), [(b" " * 60_000, "max_response_bytes"), (b"<html>", "JSON object")], ids=["large", "html"]
)
def test_no_sdk_buys_an_unusable_answer_again(proxy, upstream, firecrawl, body, cause):
    upstream.reply(body)
    retries = RetryConfig("backoff", BackoffStrategy(1, 1, 1, 500), retry_connection_errors=False)
    with (
        Parallel(api_key="key", base_url=f"{proxy.url}/parallel") as parallel,
        Perplexity(api_key="key", base_url=f"{proxy.url}/perplexity") as perplexity,
        You(api_key_auth="key", retry_config=retries) as you,
    ):
        for call in (
            lambda: firecrawl.search(QUERY),
            lambda: parallel.search(search_queries=[QUERY]),
            lambda: perplexity.search.create(query=QUERY),
            lambda: you.search(query=QUERY, server_url=f"{proxy.url}/you"),
        ):
            upstream.seen.clear()
            with pytest.raises(Exception, match=cause):
                call()
            assert len(upstream.seen) == 1
