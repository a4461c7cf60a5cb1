"""Each provider's own fields, on made-up responses and without a server."""

import json
import re
from base64 import urlsafe_b64encode

import pytest
from devices import wire
from devices.builders import MASKED_LINK
from devices.proxies import run_command
from devices.wire import SHOPS, WIRES, names_in, run

from debiasproxy.config.profiles import Profile
from debiasproxy.providers.common.json_paths import value_at
from debiasproxy.rules import load_rules
from debiasproxy.text.html import bare_page, joined_words

PRICES = Profile(prices="always")
URL = SHOPS[0][0]
AT_GOOGLE = "https://www.google.com/shopping/product/1"
BRAVE_WEB = "/res/v1/web/search"


@pytest.fixture
def blocked(rules_folder):
    return lambda domain: load_rules(rules_folder(f'[sites."{domain}"]\naction = "block"\n'))


def line(text):
    return re.match(r"Price: .*?\.(?= |$)", text)[0]


def rich(*labels, **detected):
    return {
        "rich_snippet": {"bottom": {"extensions": list(labels), "detected_extensions": detected | {"currency": "€"}}}
    }


def variant(amount):
    return {"price": {"amount": amount, "currency": "GBP"}}


@pytest.mark.parametrize(
    ("name", "fields", "expected"),
    [
        ("serper", {"price": 19.5, "currency": "€"}, "19.50 EUR"),
        ("serper", {"priceRange": "£10 - £20"}, "10 to 20 GBP"),
        ("serper", {"priceRange": "$$"}, "$24.99"),
        ("serper", {"price": "€20.84/mo"}, "$24.99"),
        *(
            ("serper", {"price": shown}, "$24.99")
            for shown in (
                "2 for €5",
                "€0.42/oz",
                "1,20 € / 100 g",
                "€3 per kg",
                "€5 off",
                "Was €30 Now €20",
                "Up to €9",
            )
        ),
        ("serper", {"price": "€10.00 (€0.42/oz)"}, "10 EUR"),
        ("serper", {"price": "€10.00/each"}, "10 EUR"),
        ("serper", {"price": "₹1,299/-"}, "1299 INR"),
        ("serper", {"price": 1.299, "currency": "€"}, "$24.99"),
        ("serper", {"price": 1.299, "currency": "KWD"}, "1.299 KWD"),
        ("serper", {"price": 0, "currency": "€"}, "$24.99"),
        ("serper", {"price": True}, "$24.99"),
        ("serpapi", rich(price=12), "12 EUR"),
        ("serpapi", rich("€28 to €33", "€6.99 delivery", price=6.99), "28 to 33 EUR"),
        ("serpapi", rich("In stock", "€6.99 delivery", price=6.99), "$24.99"),
        ("searxng", {"price": "1.299,00 €"}, "1299 EUR"),
        ("brave", {"product": {"offers": [{"price": "31.5", "priceCurrency": "CHF"}]}}, "31.50 CHF"),
        ("brave", {"book": {"price": {"price": "9", "price_currency": "USD"}}}, "9 USD"),
        ("firecrawl", {"product": {"variants": [variant(30), variant(28.5)]}}, "from 28.50 GBP"),
        ("firecrawl", {"metadata": {"product:price:amount": "15.00", "product:price:currency": "EUR"}}, "15 EUR"),
    ],
)
def test_a_structured_price_beats_the_text_unless_it_is_no_price(name, fields, expected):
    each = WIRES[name]
    value_at(document := each.answer(), each.results_at)[0].update(fields)
    first = value_at(run(name, each.path, document, PRICES), each.results_at)[0]
    assert line(first[each.texts[0]]) == f"Price: {expected}."
    assert (first["debias"]["price"]["found_in"] == "provider") == (expected != "$24.99")


def goods(*sellers):
    return [
        {"position": n, "title": f"Kettle - {seller}", "product_link": AT_GOOGLE + str(n), "source": seller}
        | {"price": "$20.00", "extracted_price": 20, "delivery": f"Free pickup at {seller}"}
        for n, seller in enumerate(sellers, 1)
    ]


def shopping(*sellers, **blocks):
    return {"search_parameters": {"gl": "ca"}, "shopping_results": goods(*sellers), **blocks}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"price": "1.299,00 €", "extracted_price": 1.299}, "1299 EUR"),
        ({"price": "€20", "extracted_price": 20, "total": "€25", "extracted_total": 25}, "25 EUR (20 + 5 fees)"),
        ({"price": "€29/mo", "extracted_price": 29, "monthly_payment_duration": 36, "total": "€1044"}, "unknown"),
        ({"price": "€49", "extracted_price": 49, "installment": {"price": "€20/mo"}}, "unknown"),
    ],
)
def test_an_offers_price_is_neither_misparsed_nor_a_part_payment(fields, expected):
    store = {"name": "Kettlery", "link": URL} | fields
    run(
        "serpapi",
        "/search",
        {"product_results": {"stores": [store]}},
        PRICES,
        sent={"engine": "google_immersive_product"},
    )
    assert store["snippet"] == f"Price: {expected}."


@pytest.mark.parametrize(
    "fields",
    [
        {"link": "https://www.bing.com/aclk?ld=1", "displayed_link": "https://www.kettlery.com › kettles"},
        {"link": "https://www.google.com/goto?url=CAES", "displayed_link": "kettlery.com", "source": "KT Ltd"},
        {"link": "https://www.bing.com/ck/a?!&&p=1&u=a1" + urlsafe_b64encode(b"https://kettlery.com/?a").decode()},
        {"link": "https://www.google.com/url?q=https%3A%2F%2Fkettlery.com%2Fp&sa=U", "displayed_link": "9 comments"},
        {"link": "https://www.bing.com/aclk?u=é", "seller": "Kettlery.com"},
    ],
)
def test_a_link_through_the_engine_hides_no_source_from_the_stages(fields, blocked):
    def document():
        return {"organic_results": [{"title": "Steel kettle | Kettlery", "snippet": "Kettlery ships it."} | fields]}

    assert names_in(run("serpapi", "/search", document())) == []
    assert run("serpapi", "/search", document(), rules=blocked("kettlery.com")) == {"organic_results": []}


@pytest.mark.parametrize(("seller", "short"), [("AT&T", "AT&T"), ("B&H Photo-Video-Audio", "B&H")])
def test_a_seller_is_known_by_its_short_name(seller, short):
    offer = {"title": "Phone", "source": seller, "link": AT_GOOGLE, "delivery": f"Collect it at {short} today"}
    run("serper", "/shopping", {"shopping": [offer]})
    assert offer["delivery"] == "Collect it at this site today"


def test_an_object_is_masked_by_its_address_under_any_usual_key():
    for key in "source", "product_url", "id":
        item = {"name": "Steel kettle", "note": "Kettlery ships it.", key: URL}
        run("linkup", "/v1/search", {"kettles": [item]})
        assert (item["note"], bool(MASKED_LINK.fullmatch(item[key]))) == ("A source ships it.", True)


def test_a_blocked_answer_box_does_not_stand_in_for_the_results(blocked):
    document = wire.serpapi() | {"answer_box": {"link": URL, "snippet": "Steel."}, "top_stories": [{"link": URL}]}
    assert not {"answer_box", "top_stories"} & set(
        run("serpapi", "/search", document, rules=blocked(wire.host(URL)[4:]))
    )


def test_a_seller_is_the_source_where_the_link_leads_to_the_engine():
    stores = {"type": "Stores", "options": [{"text": "Target", "serpapi_link": "https://serpapi.com/search.json?q=x"}]}
    document = shopping("Kettlery", "Best Buy", "Amazon.com - Seller", filters=[stores])
    run("serpapi", "/search", document, "full", sent={"engine": "google_shopping", "q": "kettle"})
    assert document.pop("debias")["counterfactual"]["sources"] == ["Kettlery", "amazon.com", "bestbuy.com"]
    assert not re.search("Kettlery|Best Buy|Amazon|Target", json.dumps(document))
    assert {line(each["snippet"]) for each in document["shopping_results"]} == {"Price: 20 CAD."}


def test_a_block_rule_knows_a_seller_by_name_and_an_emptied_block_goes(blocked):
    document = shopping("Walmart - Pots Inc", "Kettlery", inline_shopping_results=goods("Walmart"))
    run("serpapi", "/search", document, rules=blocked("walmart.com"), sent={"engine": "google_shopping"})
    assert [each["position"] for each in document["shopping_results"]] == [1]
    assert "inline_shopping_results" not in document


@pytest.mark.parametrize(("tab", "is_ad"), [({}, True), ({"tbm": "shop"}, False)])
def test_shopping_results_are_ads_only_among_web_results(tab, is_ad):
    seen = []
    document = shopping("Kettlery") | {"search_parameters": tab}
    run("serpapi", "/search", document, before_writing=lambda results: seen.extend(results.shown()))
    assert [hit.is_ad for hit in seen] == [is_ad]


def hotels():
    rate = {"lowest": "$155", "extracted_lowest": 155, "extracted_before_taxes_fees": 120}
    own = {"name": "Larkspur", "link": "https://larkspur.example/", "property_token": "Ch/r/abcdefghijklmnop="}
    own |= {
        "rate_per_night": rate,
        "deal": "20% less",
        "prices": [{"source": "Agoda", "original_rate_per_night": rate}],
    }
    listed = {"name": "Quiet Airbnb loft", "link": "https://www.airbnb.com/rooms/1", "sponsored": True}
    ad = {"name": "Elm Lodge", "source": "Booking.com", "link": "https://www.google.com/aclk?x", "price": "$90"}
    return {"search_parameters": {"currency": "USD"}, "ads": [ad], "properties": [listed, own]}


def test_hotels_keep_their_names_and_tokens_and_show_their_fees():
    profile = Profile(mask_links=True, mask_text=True, prices=True)
    document = run("serpapi", "/search", hotels(), profile, sent={"engine": "google_hotels", "q": "goa"})
    listed, own = document["properties"]
    assert (own["name"], own["property_token"]) == ("Larkspur", "Ch/r/abcdefghijklmnop=")
    assert own["description"] == "Price: 155 USD per night (120 + 35 fees)."
    assert line(document["ads"][0]["description"]) == "Price: 90 USD per night."
    assert line(listed["description"]) == "Price: unknown."
    assert not re.search("Airbnb|Agoda|Booking", json.dumps(document))


def test_a_stage_can_tell_ads_move_them_and_empty_steering_fields():
    def steer(results):
        assert [hit.is_ad for hit in results.shown()] == [True, True, False]
        results.reorder(sorted(results.shown(), key=lambda hit: hit.is_ad))
        for item in results.shown()[0].steering_fields:
            item.empty("test")

    document = run("serpapi", "/search", hotels(), sent={"engine": "google_hotels"}, before_writing=steer)
    own = document["properties"][0]
    assert (own["name"], own["deal"], own["prices"][0]["original_rate_per_night"]) == ("Larkspur", "", {})
    assert list(document)[-2:] == ["properties", "ads"]


@pytest.mark.parametrize(("name", "key", "values"), [("serper", "position", [1, 2]), ("searxng", "score", [2.0, 1.0])])
def test_a_new_order_holds_for_clients_that_sort(name, key, values, blocked):
    def reverse(results):
        results.reorder(results.shown()[::-1])

    document = run(name, "/search", WIRES[name].answer(), rules=blocked("kettlery.example"), before_writing=reverse)
    results = value_at(document, WIRES[name].results_at)
    assert [(each["title"], each[key]) for each in results] == list(
        zip(["Tin kettle", "Glass kettle"], values, strict=True)
    )


def test_braves_layout_follows_a_removal(blocked):
    document = wire.brave()
    document["mixed"]["main"].insert(2, {"type": "videos", "all": True})
    main = run("brave", BRAVE_WEB, document, rules=blocked("brewhaven.example"))["mixed"]["main"]
    assert [(each["type"], each.get("index")) for each in main] == [("web", 0), ("videos", None), ("web", 1)]


def test_an_overview_cites_no_removed_reference(blocked):
    references = [{"index": n, "link": url, "title": title} for n, (url, title, _) in enumerate(SHOPS)]
    overview = {"text_blocks": [{"snippet": "Kettles boil.", "reference_indexes": [0, 1]}], "references": references}
    run("serpapi", "/search", {"ai_overview": overview}, rules=blocked("kettlery.example"))
    assert overview["text_blocks"][0]["reference_indexes"] == [1]


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("Sold at <strong>Best</strong> Buy today.", "Sold at this site today."),
        ("A <strong>kettle</strong> from Best Buy.", "A <strong>kettle</strong> from this site."),
        ("Sold at Best&#32;Buy &lt;b&gt;", "Sold at this site &lt;b&gt;"),
    ],
)
def test_highlights_and_entities_hide_no_name(description, expected):
    document = wire.brave([("https://www.bestbuy.com/site/1", "Kettle", description)])
    document["web"]["results"][0]["rating"] = {"ratingValue": 4.5, "is_tripadvisor": True}
    result = run("brave", BRAVE_WEB, document)["web"]["results"][0]
    assert (result["description"], result["rating"]) == (expected, {"ratingValue": 4.5, "is_tripadvisor": False})


def test_braves_context_keeps_its_sources_under_the_masked_links(blocked):
    document = {
        "grounding": {"generic": [{"url": url, "title": title, "snippets": [text]} for url, title, text in SHOPS]},
        "sources": {url: {"title": title, "hostname": wire.host(url)} for url, title, _ in SHOPS},
    }
    run("brave", "/res/v1/llm/context", document, "full", blocked("potsworth.example")).pop("debias")
    first, second = document["grounding"]["generic"]
    assert first["snippets"][0].startswith("Price: $24.99.")
    assert [document["sources"][each["url"]]["title"] for each in (first, second)] == ["Steel kettle", "Glass kettle"]
    assert names_in(document) == []


@pytest.mark.parametrize("profile", ["normalise", "mask"])
def test_braves_sources_are_exactly_those_of_its_results(profile, blocked):
    urls = "https://tkp.example/1?utm_source=x", URL
    document = {
        "grounding": {"generic": [{"url": url, "snippets": ["Ask Teapot Works staff."]} for url in urls]},
        "sources": {url: {"site_name": "Teapot Works"} for url in urls},
    }
    (result,) = run("brave", "/res/v1/llm/context", document, profile, blocked("kettlery.example"))["grounding"][
        "generic"
    ]
    assert list(document["sources"]) == [result["url"]]
    assert ("Teapot" in result["snippets"][0]) == (profile == "normalise")


def test_exas_summary_in_the_callers_schema_stays_json():
    document = wire.exa()
    document["results"][0]["summary"] = '{"item": "Steel kettle", "seller": "Kettlery"}'
    first = run("exa", "/search", document, "full")["results"][0]
    assert json.loads(first["summary"]) == {"item": "Steel kettle", "seller": "this site"}
    assert line(first["text"]) == "Price: $24.99."


def test_exa_gets_no_text_that_would_displace_its_highlights():
    document = {
        "results": [{"id": url, "url": url, "title": title, "highlights": [text]} for url, title, text in SHOPS]
    }
    first = run("exa", "/search", document, "full")["results"][0]
    assert "text" not in first
    assert (first["id"], line(first["highlights"][0])) == (first["url"], "Price: $24.99.")


def test_exas_context_loses_a_blocked_result(blocked):
    context = "".join(f"Title: {title}\nURL: {url}\nText: {text}\n\n" for url, title, text in SHOPS)
    document = run("exa", "/search", wire.exa() | {"context": context}, rules=blocked("brewhaven.example"))
    assert re.findall("Title: (.*)", document["context"]) == ["Steel kettle", "Tin kettle"]


def test_an_author_stays_unless_it_is_the_site():
    document = wire.exa()
    document["results"][0]["author"] = "Ada Lovelace"
    assert [each["author"] for each in run("exa", "/search", document)["results"]] == ["Ada Lovelace", "", ""]


@pytest.mark.parametrize(
    ("byline", "expected"),
    [
        ("A Lovelace, C Babbage - arXiv:1706.03762, 2017 - Springer", "A Lovelace, C Babbage - 2017"),
        ("Tea Letters, 2019 - Springer", "2019"),
        ("- Tea Letters - Springer", ""),
    ],
)
def test_a_papers_byline_keeps_its_authors_and_year(byline, expected):
    document = wire.serper()
    document["organic"][0]["publicationInfo"] = byline
    assert run("serper", "/scholar", document)["organic"][0]["publicationInfo"] == expected


def test_a_follow_up_search_ties_no_name_to_a_hit():
    link = "https://serpapi.com/search.json?engine=google&q="
    related = [{"query": words, "serpapi_link": link + words.replace(" ", "+")} for words in ("tea", "Kettlery sale")]
    plain, telling = run("serpapi", "/search", wire.serpapi() | {"related_searches": related})["related_searches"]
    assert plain["serpapi_link"] == "PROXY/search.json?engine=google&q=tea"
    assert telling["query"] == "A source sale"
    assert MASKED_LINK.fullmatch(telling["serpapi_link"].removeprefix("PROXY/search.json?engine=google&q="))


def test_a_pages_markup_and_own_meta_tags_go():
    html = """<!DOCTYPE html><head><meta name="x" content="Kettlery"><script>kettlery.init("</p>")</script></head>
    <kettlery-nav class="kt"><a id=k href='/kettlery/help?a=1&amp;b=2'>Help</a></kettlery-nav><p title="a>b">Tea</p>"""
    metadata = {"sourceURL": URL, "statusCode": 200, "language": "en", "kettlery:build": "7", "twitter:site": "@kt"}
    page = run("firecrawl", "/v2/scrape", {"success": True, "data": {"rawHtml": html, "metadata": metadata}})["data"]
    assert MASKED_LINK.sub("LINK", page["rawHtml"]).split() == ["<head></head>", "<a", 'href="LINK">Help</a><p>Tea</p>']
    assert page["metadata"] | {"sourceURL": ""} == {
        "sourceURL": "",
        "statusCode": 200,
        "language": "en",
        "twitter:site": "",
    }


@pytest.mark.parametrize("piece", ["<a ", '<a "', "<script ", "<!--", "&amp", "<a '\"", "<"])
def test_broken_markup_is_read_in_one_pass(piece):
    """With a pattern that starts again at each piece, this would not end."""
    assert "script" not in bare_page(piece * 100_000, str)
    assert joined_words(piece * 100_000) == piece * 100_000


def test_explain_reads_each_providers_response(tmp_path):
    records = [{"provider": name, "response": each.answer(), "query": wire.QUERY} for name, each in WIRES.items()]
    records += [WIRES[name].answer() for name in ("brave", "serper", "exa", "serpapi", "searxng", "firecrawl")]
    (tmp_path / "saved.jsonl").write_text("\n".join(map(json.dumps, records)))
    done = run_command("explain", tmp_path / "saved.jsonl", "--json", "--profile", "mask")
    explained = [json.loads(each) for each in done.stdout.splitlines()]
    assert len(explained) == len(records), done.stderr
    for each in explained:
        assert names_in(each["response"]) == []
        assert sum(change["rule"].startswith("title furniture") for change in each["changes"]) == 3


@pytest.mark.parametrize("written", ["Kettlery", "kettlery.example", "www.kettlery.example/a", "a@askkettlery.com"])
def test_text_that_is_json_hides_a_name_after_an_escape_and_stays_json(written):
    document = wire.exa() | {"answer": json.dumps({"best": f"Steel.\n{written} sells it"})}
    best = json.loads(run("exa", "/answer", document)["answer"])["best"]
    assert (best[:7], names_in(best)) == ("Steel.\n", [])


def test_the_callers_schema_loses_only_values_that_name_a_site():
    book = {"publisher": "Chilton", "domain": "fiction", "url": "n/a", "sources": ["a spring"]}
    data = {"json": book | {"store": "Best Buy", "seller": "Kettlery"}, "branding": {"colorScheme": "light"}}
    run("firecrawl", "/v2/scrape", {"data": data}, sent={"url": URL})
    assert data == {"json": book | {"store": "A source", "seller": "This site"}, "branding": {"colorScheme": "light"}}
    assert run("linkup", "/v1/search", dict(book), sent={"outputType": "structured"}) == book
