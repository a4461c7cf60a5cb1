import json

from devices.builders import KETTLE_URL, MASKED_LINK, hit, process, response, without_links

from debiasproxy.config.profiles import Profile


def test_hits_keep_their_order_types_and_other_values():
    first = hit(favicon="https://kettlery.example/icon.png", raw_content=None, id="a1", published_date="2026-01-02")
    after, links = process(response(first, hit("https://other.example/", "Other", "Text"), response_time=1.5))
    assert [links[result["url"][-16:]] for result in after["results"]] == [KETTLE_URL, "https://other.example/"]
    assert after["results"][0] | {"url": None} == first | {
        "url": None,
        "title": "Steel kettle",
        "content": "This site ships it today.",
        "favicon": "",
    }
    assert (after["response_time"], after["query"], after["answer"]) == (1.5, "kettle", None)


def test_an_answer_loses_the_names_of_all_hits_and_no_others():
    hits = hit(), hit("https://www.ebay.com/itm/1")
    after, _ = process(response(*hits, answer="Kettlery is cheaper than eBay, says Reuters (kettlery.example)."))
    assert without_links(after["answer"]) == "Source 1 is cheaper than source 2, says Reuters (source 1)."


def test_an_answer_loses_ordinary_word_names_and_loyalty_schemes_but_not_products():
    hits = hit("https://www.target.com/p/1"), hit("https://www.miele.com/2"), hit("https://www.walmart.com/ip/3")
    answer = "Target has the Miele Triflex, but Target is dearer than with Walmart+. Target audiences differ."
    assert without_links(process(response(*hits, answer=answer))[0]["answer"]) == (
        "Source 1 has the Miele Triflex, but source 1 is dearer than with membership. Target audiences differ."
    )


def test_images_and_their_descriptions_reveal_nothing():
    described = {"url": "https://cdn.picturo.example/2.jpg", "description": "A kettle from Kettlery, by Picturo"}
    after, links = process(response(hit(images=["/3.jpg"]), images=["https://kettlery.example/1.jpg", described]))
    assert without_links(after["images"][1]["description"]) == "A kettle from source 1, by a source"
    shown = after["images"][0], after["images"][1]["url"], after["results"][0]["images"][0]
    assert [links[link[-16:]] for link in shown] == ["https://kettlery.example/1.jpg", described["url"], "/3.jpg"]


def test_fields_that_the_adapter_does_not_know_are_swept():
    novel = hit(
        siteName="The Kettle People",
        profile={"logo": {"src": "x.png", "width": 16}, "blurb": "Run by Kettlery since 1990"},
        sitelinks=[{"link": "https://teapotia.example/a", "title": "Pots - Teapotia"}],
        canonical="https://kettlery.example/canonical",
    )
    extra = {"sources": {"https://teapotia.example/b": {"note": "From Teapotia"}}, "counts": {"kettlery.example": 2}}
    after, _ = process(response(novel, auto_parameters={"include_domains": ["kettlery.example"]}, **extra))
    text = json.dumps(after).lower()
    assert not any(name in text for name in ("kettlery", "teapotia", "kettle people", "x.png"))
    assert after["results"][0]["profile"]["logo"]["width"] == 16
    assert list(after["counts"].values()) == [2]


def test_null_missing_and_odd_fields_are_served():
    odd = [
        {"url": None, "title": None},
        {},
        None,
        7,
        hit(content=None, sizes={"1.7L": "$20"}, thumbnail="N/A", title=["Steel kettle | Kettlery"]),
    ]
    after, _ = process(response(*odd, images=None))
    assert after["results"][:4] == odd[:4]
    assert after["results"][4].items() >= {"content": None, "thumbnail": "N/A"}.items()
    assert (after["results"][4]["title"], after["results"][4]["sizes"]) == (["Steel kettle"], {"1.7L": "$20"})


def test_bad_urls_do_not_spoil_the_good_hits():
    bad = ["http://[broken", "/relative/page", "kettlery.example/no-scheme", "javascript:alert(1)", "https://", " "]
    after, links = process(response(hit(""), *map(hit, bad), hit()))
    assert after["results"][0]["url"] == ""
    assert [links[result["url"][-16:]] for result in after["results"][1:]] == [*bad, KETTLE_URL]
    assert after["results"][3]["content"] == after["results"][-1]["content"] == "This site ships it today."


def test_links_and_text_can_be_masked_apart():
    document = response(hit(content="Kettlery: https://kettlery.example/a"))
    links_only = process(document, Profile(mask_links=True))[0]["results"][0]
    assert links_only["title"] == "Steel kettle | Kettlery"
    assert MASKED_LINK.sub("LINK", links_only["url"] + " " + links_only["content"]) == "LINK Kettlery: LINK"
    text_only = process(document, Profile(mask_text=True))[0]["results"][0]
    assert (text_only["url"], text_only["content"]) == (KETTLE_URL, "This site: https://kettlery.example/a")


def test_normalise_keeps_the_source_and_drops_the_clutter():
    hits = [
        hit("HTTPS://WWW.Kettlery.example:443/A%2Fb?utm_source=x&size=1%2C7&gclid=1#:~:text=steel"),
        hit("https://www.amazon.de/Steel-Kettle/dp/B0MADEUP01/ref=sr_1?tag=x&th=1", "Amazon.de: Steel kettle"),
        hit("https://www.booking.com/hotel/it/luna.html?aid=1;label=x;checkin=2027-01-01", "Luna"),
        hit("https://other.example/?tag=tea#care", "Tea"),
    ]
    after, links = process(response(*hits), "normalise")
    assert [(result["url"], result["title"]) for result in after["results"]] == [
        ("https://www.kettlery.example/A%2Fb?size=1%2C7", "Steel kettle"),
        ("https://www.amazon.de/dp/B0MADEUP01?th=1", "Steel kettle"),
        ("https://www.booking.com/hotel/it/luna.html?checkin=2027-01-01", "Luna"),
        ("https://other.example/?tag=tea#care", "Tea"),
    ]
    assert after["results"][0]["content"] == "Kettlery ships it today."
    assert not links
