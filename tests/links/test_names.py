"""Reveal with names: learning them, telling which link a placeholder means, and the forms that an answer takes."""

import json
import random
import re
from collections import deque
from dataclasses import dataclass

import pytest
from devices.builders import KETTLE_URL, hit, response
from devices.proxies import run_command
from pydantic import BaseModel, ConfigDict, HttpUrl

from debiasproxy import Client, Debiaser, DebiasProxyError

PHOTO_URL, ODD_URL = "https://www.bhphotovideo.com/c/1", 'https://odd.example/a"b\\c?x=1#top'
GOOGLE_URL = "https://www.google.com/travel/clk?pc=1"


@pytest.fixture(scope="module")
def debiaser(tmp_path_factory):
    with Debiaser(store=str(tmp_path_factory.mktemp("names") / "links.db"), profile="full", page_fetch=False) as made:
        yield made


@pytest.fixture(scope="module")
def links(debiaser):
    hits = debiaser.mask([hit(), hit(PHOTO_URL, "Kettle"), hit(ODD_URL, "Kettle")]).results
    return {key: each["url"] for key, each in zip("KPO", hits, strict=True)} | {
        "X": "http://127.0.0.1:8787/r/" + "a2" * 8
    }


def with_links(template, links):
    for key, link in links.items():
        template = template.replace(f"@{key}", link)
    return template


@pytest.mark.parametrize(
    ("url", "title", "text", "name"),
    [
        ("https://www.amazon.de/dp/1", "Kettle", "", "Amazon"),
        ("https://www.nordstrom.com/s/1", "Kettle", "", "Nordstrom"),
        ("https://www.nordstromrack.com/s/1", "Kettle", "", "Nordstrom Rack"),
        ("https://www.trip.com/hotels/1", "Hotel", "", "Trip.com"),
        ("https://brewhaven.example/1", "Steel kettle | Brew Haven", "", "Brew Haven"),
        ("https://brewhaven.example/2", "Steel kettle", "Order it from BrewHaven today.", "BrewHaven"),
        ("https://jkkitchenware.com/1", "Steel kettle | J&K Kitchenware", "", "J&K Kitchenware"),
        ("https://www.businesspost.co.kr/1", "전기 주전자 가격 - 비즈니스포스트", "", "비즈니스포스트"),
        ("https://coffee.example/1", "The Best Coffee Machines", "", "coffee.example"),
        ("https://potter.github.io/1", "Steel kettle", "", "potter.github.io"),
        ("https://quiet.example/1", "Steel kettle", "", "quiet.example"),
        ("https://web.archive.org/web/2020/https://teapottery.com/k", "Kettle | TeaPottery", "", "TeaPottery"),
    ],
)
def test_a_site_is_named_as_people_write_it(debiaser, url, title, text, name):
    (masked,) = debiaser.mask([hit(url, title, text)], "kettle").results
    assert [link.name for link in debiaser.reveal(masked["url"]).links] == [name]


def test_a_page_cannot_take_a_known_shops_name(debiaser):
    page = {
        "success": True,
        "data": {"markdown": "A kettle", "metadata": {"url": "https://fake.example/k", "ogSiteName": "Best Buy"}},
    }
    masked = debiaser.mask(page, "https://fake.example/k", provider="firecrawl", endpoint="/v2/scrape").response
    assert [link.name for link in debiaser.reveal(masked).links] == ["fake.example"]


def test_each_offer_keeps_its_seller_though_they_share_an_address_or_have_none(debiaser):
    rate = {"rate_per_night": {"lowest": "$90", "extracted_lowest": 90}}
    sellers = ["Booking.com", "Agoda", 'Tiny "Inn" [x](y)']
    offers = [{"source": seller, "link": GOOGLE_URL, **rate} for seller in sellers]
    offers[0]["rooms"] = [{"name": "Double", "link": GOOGLE_URL + "2", **rate}]
    flat = {"name": "Flat", "link": "https://flats.example/1", "prices": [{"source": "Vrbo", **rate}], **rate}
    unlinked = {"name": "Hut", "prices": [{"source": "MakeMyTrip.com", **rate}], **rate}
    sent = {"name": "Sea Hotel", "prices": offers, "properties": [flat, unlinked]}
    masked = debiaser.mask(sent, "hotel", provider="serpapi", endpoint="/search?engine=google_hotels").response
    assert not any(name in json.dumps(masked) for name in ("Booking", "Agoda", "Vrbo", "MakeMy"))

    data = debiaser.reveal(masked, names=True).data
    assert [(offer["source"], offer["link"]) for offer in data["prices"]] == [
        (seller, GOOGLE_URL) for seller in ("Booking.com", "Agoda", "Tiny Inn x (y)")
    ]
    assert data["properties"][0]["prices"][0]["source"] == "[Vrbo](https://flats.example/1)"
    assert data["properties"][1]["prices"][0]["source"] == "[MakeMyTrip.com](https://makemytrip.com/)"
    assert debiaser.reveal(masked["prices"][0]["rooms"][0]["link"]).links[0].name == "Booking.com"


def test_a_whole_response_comes_back_with_its_names(debiaser):
    text = "Kettlery likes https://brewhaven.example/guide a lot. Kettlery ships it."
    answer = "B&H Photo Video is dearer than [Kettlery](https://www.kettlery.example/). Ask Kettlery."
    masked = debiaser.mask(response(hit(), hit(PHOTO_URL, "Kettle", "B&H has it."), answer=answer)).response
    revealed = debiaser.reveal(masked, names=True)
    assert revealed.data["answer"] == (
        f"[B&H Photo Video]({PHOTO_URL}) is dearer than [Kettlery](https://www.kettlery.example/)."
        f" Ask [Kettlery]({KETTLE_URL})."
    )
    assert [each["content"] for each in revealed.data["results"]] == [
        "Kettlery ships it today.",
        "B&H Photo Video has it.",
    ]
    masked = debiaser.mask([hit(content=text)]).results
    assert debiaser.reveal(masked, names=True).data[0]["content"] == text.replace("Kettlery", "This site", 1)


def test_a_site_in_the_text_of_another_sites_link_does_not_take_that_ones_name(debiaser):
    text = f"See [Kettlery's mug]({PHOTO_URL})."
    sent = response(hit(content=text), hit(PHOTO_URL, "Kettle"), answer=f"{text} A Kettlery customer agrees.")
    revealed = debiaser.reveal(debiaser.mask(sent, profile="mask").response, names=True).data
    assert revealed["answer"] == f"See [result 1's mug]({PHOTO_URL}). [A Kettlery]({KETTLE_URL}) customer agrees."
    assert revealed["results"][0]["content"] == text.replace("Kettlery", "this site")


K, P = "Kettlery", "B&H Photo Video"
ANSWERS = [
    # Each has the placeholders in braces, and the name of each. None means that it stays and is reported.
    ("Buy it at [{this site}](@K) for $74. It is cheapest on {source 1}.", K, None),
    ("[{Source 2}](@P) is dear and {source 1} (@K) is not, so skip {source 2}.", P, K, P),
    ("It is cheapest on {source 1}.\n\nSources:\n- {Source 1}: @K", K, K),
    ("[{Source 1}](@K) has it. [{Source 1}](@P) has mugs. Use {source 1}.", K, P, None),
    ("The steel one is cheaper than {source 2}: @K", None),
    ("[{127.0.0.1:8787}](@K), [see **{127.0.0.1}**](@P) and [{localhost/r/abc…}](@K)", K, P, K),
    ('<a href="@K">{this site}</a> or <@P|{this shop}>', K, P),
    ("Order from {this site}: @K or from {this seller} (@P).", K, P),
    ("[Steel](@K) or [glass](@P)? Try {this site}.", None),
    ("1. Steel, $74 on {this site}\n   - @K\n2. Glass, $80 on {this site}\n3. Clay @P", K, None),
    ("| Steel | {this site} | @K |\n| Glass | {This site} | [buy](@P) |", K, P),
    ("**Steel**\n- Seller: {this site}\n- Link: @K\n\n**Glass**\n- Seller: {this site}\n- Link: @P", K, P),
    ("## Steel\n\n{This site} has it.\n\n@K\n\n## Glass\n\n{This site}'s price is $80.\n\n[Buy](@P)", K, P),
    ("First, {this site}.\n\nSteel: @K\n\nThen {this site}.\n\nGlass: @P", None, None),
    ("Get [steel](@K).\n\n{This site} takes returns. ![photo](@P)", K),
    ("Get [steel](@K). Another costs $80, and {this site} ships it free.", None),
    ("Get [steel](@K). {This site} also recommends [a guide](@P).", None),
    ("Get [steel](@K) or https://kept.example/a from {this site}.", None),
    ("Buy at [{this site}](@X), or ask {a source}.", None, None),
    ("[The inn](@K) was built on this site, a source of pride. This sitemap and [acme.com](@P) stay.",),
    ("- Steel, $74. Seller: {not named in the listing}. [View offer](@K)\n- Glass. **Shop:** {unknown} @P", K, P),
    ("Both are at [{the retailer}'s site](@K) ([{source}](@P)). [Shop now](@K), and ask the seller.", K, P),
    ("في [{هذا المتجر}](@K). البائع: {غير مذكور}. [رابط](@K)\n\nCómprala en {esta tienda}: @P", K, K, P),
    ("[{このサイト}](@K)で買えます。[玻璃](@P)比{该网站}便宜。", K, None),
    ("[在{该网站}购买](@K)", K),
    ("Order from {the seller} at this address:\n@K", K),
    ("Get [this platform bed](@K), [a shop vacuum](@K) or [a source of iron](@K). Note that store prices vary.",),
    ("[Steel](@K)\n\nEach is from {an unnamed seller}.", None),
    ("[Steel](@K), $74 at {this site}\n\n[Glass](@P), $80 at {this site}", K, P),
    ("A cut snippet 127.0.0.1:8787](@K)",),
    ("@K - {this site}\n@P - {this site}", K, P),
    ("Try {source 1} and {source 2} (@K, @P).", None, None),
    ("{This site} is dearer than [{this site}](@K).", None, K),
    ("It is cheaper than [the glass one](@P). {This site} ships it free.", None),
    ("Buy it on {this site} or on [{this site}](@K).", None, K),
    ("Steel is $74 at [{this site}](@K). Glass is $80 on {this site}.", K, None),
    ("It is $74 at [{this site}](@K) and $80 on {this site}.", K, None),
    ("[Steel](@K) was $90, and is $74 on {this site}. Yes, $74 at {this site}.", K, K),
    ("Read why {this site} recommends [the glass one](@P).", None),
    ("[Steel](@K), or glass at [{this site}][2] or at {that shop} [1].\n\n[1]: @K\n[2]: @P", P, K),
    ("[Steel](@K) is dear, so use [{this site}][2].", None),
    ('Here: {"shop": "{this site}", "image": "@P"}', None),
    ('{"shop": "{this site}", "sizes": {"a": 1}, "url": "@K", "more": ["{This site} has mugs."]}', K, K),
    ('{"url": "@K", "runner_up": {"shop": "{this site}"}, "why": "Another is $80 on {this site}."}', None, None),
    ('{"url": "@K", "shop": "{this site}", "alt_url": "@P", "alt_shop": "{this site}"}', K, None),
    ("1. Steel @K\n2. Glass, $80\n\nI would buy the glass one from {this site}.", None),
    ("Picks:\n- Kettles\n  - [Steel](@K)\n  - Glass, from {this site}", None),
    ("- Steel: @K\n- This glass one is on {this site}", None),
    ("Option 1: Steel @K\n\nOption 2: Glass, sold by {this site}", None),
    ("item,shop,url\nSteel,{this site},@K\nGlass,{this site},", K, None),
    ('<li>Steel <a href="@K">buy</a></li><li>Glass on {this site}</li>', None),
    ("1. [Steel](@K)\n   - Quiet\n   - $74 at {this site}\n2. Glass\n   - At {this site}\n   - [View](@P)", K, P),
    ("My pick: steel, from {this seller}.\nAddress: @K", K),
    ("See {this site} for a full guide: @K", K),
    ("Item: Steel\nPrice: $74 at {this site}\nLink: @K", K),
    ("Steel is $74 at [{this site}](@K). {This site} has the glass one for $80.", K, None),
    ("Steel is 74 USD at [{this site}](@K). Glass is 80 USD on {this site}.", K, None),
    ("Steel is $74 at [{this site}](@K). {This site} ships free over $35, or for a $5 fee.", K, K),
    ("According to [one tester](@P), steel is best. Get it from {this seller}.", None),
    ("| Steel | {this site} | [review](@P) |\n\nSteel from {this site} ([review](@P))", None, None),
    ("Avoid {this seller} and buy [here](@K).\n\n## Or\nBuy [here](@K), not from {this site}.", None, None),
    ("It is $10 less at @K than it is on {this site}.", None),
    ("{This site} is out of stock, but [this one](@K) has it.", None),
    ("It is $74 on {this site}, but stock is low: @K", K),
    ("{This site} is pricier. [{This site}](@K) is the best deal.", None, K),
    ("[{This site}](@K) sells it for $74 and {this site} for $80.", K, None),
    ("Buy it from {this site} for $74 ([{source}](@K)).", K, K),
    ("[Cheaper than {source 2}](@K), says [{source 1} or {source 3}](@P). Skip {source 2}.", None, None, None, None),
    ("Both {source 1} and {source 2}: @K", None, None),
    ("Try [{this\u00a0site}](@K), [{Source #2}](@P) or [{source\u202f3}](@K).", K, P, K),
    ("Power source: unknown. Breakfast is served on site: @K",),
    ('{"url": "@K", "shop": "{this site}", "review_url": "@P", "review": "{This site} likes it."}', K, P),
    ('{"shop": "{this site}", "review_link": "@P"}', None),
    ('{"url": "https://kept.example/a", "shop": "{this site}", "more": "@K"}', None),
    ('{"url": "@K", "best": {"shop": "{this site}", "url": null}, "at": ["{this site}", "{this site}"]}', *[None] * 3),
    ("Take [steel](@K). {The same shop} has mugs.", K),
    ('```json\n[{"shop": "{this site}", "url": "@K"}, {"shop": "{this site}", "url": "@P"}]\n```', K, P),
]


MARKED = re.compile(r'\{([^{}"]+)\}')


def as_written(template, links):
    return with_links(MARKED.sub(r"\1", template), links)


@pytest.mark.parametrize("case", ANSWERS, ids=lambda case: case[0][:40])
def test_a_placeholder_gets_the_right_name_or_none_however_it_is_cut(debiaser, links, case):
    (template, *names), urls = case, links | {"K": KETTLE_URL, "P": PHOTO_URL}
    unsure = [words for words, name in zip(MARKED.findall(template), names, strict=True) if not name]
    written = as_written(template, links)
    named = with_links(MARKED.sub(lambda found: names.pop(0) or found[1], template), urls)
    revealed = debiaser.reveal(written, names=True)
    assert (revealed.text, revealed.unsure) == (named, unsure)
    assert debiaser.reveal(written).text == as_written(template, urls)
    for size in 1, 7:
        chunks, left = [written[start : start + size] for start in range(0, len(written), size)], []
        assert ("".join(debiaser.reveal_stream(chunks, names=True, on_unsure=left.append)), left) == (named, unsure)


@pytest.mark.parametrize(
    ("written", "named"),
    [
        ("See [its listing](@K), this booking page: @P", f"See [its {K} listing](@K), this {P} booking page: @P"),
        ("Steel (seller not named): [buy at the store](@K)", f"Steel (seller: {K}): [buy at {K}](@K)"),
        (
            "[a seller in Rome](@O) or [the official site](@K)",
            f"[an odd.example seller in Rome](@O) or [the official {K} site](@K)",
        ),
        ("[Find the retailer on this page](@K)", "[Find the retailer on this page](@K)"),
        ("[this price comparison site](@K)", f"[this {K} price comparison site](@K)"),
        (
            "Try this tour site: @K or [this heritage site](@P)",
            f"Try this {K} tour site: @K or [this heritage site](@P)",
        ),
        ("Book through [its seller](@K)", f"Book through [{K}](@K)"),
        ('Pick: {"shop": "Travel site, not named", "url": "@K"}', f'Pick: {{"shop": "{K}", "url": "@K"}}'),
        ("$74 from an unnamed retailer. @P", f"$74 from {P}. @P"),
        ("The listing says $5. See @K", "The listing says $5. See @K"),
        (
            '[{"shop": null, "url": "@K"}, {"url": "@P", "seller": "Not named"}, {"shop": null, "price": null}]',
            f'[{{"shop": "{K}", "url": "@K"}}, {{"url": "@P", "seller": "{P}"}}, {{"shop": null, "price": null}}]',
        ),
    ],
)
def test_a_name_is_added_where_a_model_had_none_to_write(debiaser, links, written, named):
    text, named = with_links(written, links), with_links(named, {"K": KETTLE_URL, "P": PHOTO_URL, "O": ODD_URL})
    assert debiaser.reveal(text, names=True).text == "".join(debiaser.reveal_stream(text, names=True)) == named


def test_a_long_stream_reads_as_the_whole_text_does(debiaser, links):
    dice = random.Random(1)
    parts = [as_written(case[0], links) for case in ANSWERS] + ["plain words " * 300]
    text = "".join(dice.choice(parts) + dice.choice([" ", "\n", "\n\n", "\n\n## Next\n"]) for _ in range(150))
    cuts = sorted(dice.sample(range(len(text)), len(text) // 30))
    chunks = [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    assert "".join(debiaser.reveal_stream(chunks, names=True)) == debiaser.reveal(text, names=True).text


async def test_a_stream_flows_takes_none_and_reports_its_links(debiaser, links):
    chunks, seen = [None, "Buy it ", "at [this ", "site](", links["K"], ") now. ", links["K"], "", None], []

    async def arriving():
        for chunk in chunks:
            yield chunk

    pieces = [piece async for piece in debiaser.areveal_stream(arriving(), names=True, on_link=seen.append)]
    assert pieces == ["Buy it ", "at ", f"[Kettlery]({KETTLE_URL}) now. ", KETTLE_URL]
    assert [(link.url, link.name) for link in seen] == [(KETTLE_URL, K)]
    with pytest.raises(DebiasProxyError, match="strings or None, not dict"):
        list(debiaser.reveal_stream([{"delta": "a"}]))


@pytest.mark.parametrize(
    ("written", "revealed"),
    [
        ("@P?utm_source=x", f"{PHOTO_URL}?utm_source=x"),
        ("[a](@K?utm_source=chat.example&b=2).", f"[a]({KETTLE_URL}&utm_source=chat.example&b=2)."),
        ("See @K/?utm_source=x.", f"See {KETTLE_URL}&utm_source=x."),
        ("@O?utm_source=x", ODD_URL.replace("#", "&utm_source=x#")),
        ("Is it @K? Yes", f"Is it {KETTLE_URL}? Yes"),
    ],
)
def test_added_parameters_join_the_urls_own(debiaser, links, written, revealed):
    text = with_links(written, links)
    assert debiaser.reveal(text).text == "".join(debiaser.reveal_stream(text)) == revealed


@dataclass(frozen=True)
class Note:
    text: str


class Pick(BaseModel):
    model_config = ConfigDict(frozen=True)
    shop: str
    url: HttpUrl
    notes: tuple[Note, ...] = ()


def test_a_model_comes_back_as_a_copy_of_its_own_type(debiaser, links):
    picks = [Pick(shop="this site", url=links["K"], notes=(Note(f"or {links['P']}"),)), Pick(shop="", url=links["P"])]
    revealed = debiaser.reveal({"picks": picks, "count": 2, "why": "It is on this site."}, names=True)
    assert revealed.data["picks"] == [
        Pick(shop=K, url=KETTLE_URL, notes=(Note(f"or {PHOTO_URL}"),)),
        Pick(shop=P, url=PHOTO_URL),
    ]
    assert (revealed.unsure, str(picks[0].url)) == (["this site"], links["K"])
    assert debiaser.reveal(deque([links["K"]])).data == deque([KETTLE_URL])


@pytest.mark.parametrize("names", [False, True])
def test_json_within_json_stays_valid(debiaser, links, names):
    call = {"arguments": json.dumps({"note": "x", "inner": json.dumps([links["O"]]), "price": 1.10}), links["P"]: None}
    as_text = json.dumps(call)
    whole, streamed = debiaser.reveal(as_text, names=names).text, "".join(debiaser.reveal_stream(as_text, names=names))
    for revealed in debiaser.reveal(call, names=names).data, json.loads(whole), json.loads(streamed):
        assert json.loads(json.loads(revealed["arguments"])["inner"]) == [ODD_URL]
        assert PHOTO_URL in revealed


def test_the_route_takes_data_and_names(proxy):
    link = proxy.first_link()
    data = [{"shop": "this site", "url": link, "n": 2**70}, None, "source 3"]
    assert proxy.call("/v1/reveal", {"data": data, "names": True}).json == {
        "data": [{"shop": K, "url": KETTLE_URL, "n": 2**70}, None, "source 3"],
        "links": [{"token": link[-16:], "url": KETTLE_URL, "site": "kettlery.example", "name": K}],
        "unresolved": [],
        "unsure": ["source 3"],
    }
    assert proxy.call("/v1/reveal", {"data": None}).json == {"data": None, "links": [], "unresolved": []}
    for body in {"text": "a", "data": 1}, {"text": "a", "names": "yes"}, b'{"data":' + b"[" * 900 + b"]" * 900 + b"}":
        assert proxy.call("/v1/reveal", body).status == 400


def test_the_client_reveals_a_transcript_above_the_request_limit(start_proxy):
    proxy = start_proxy(max_request_bytes=2000)
    link, lost = proxy.first_link(), [f"{proxy.url}/r/{number:016}" for number in range(100)]
    revealed = Client(proxy.url).reveal([f"[this site]({link}) " + "word " * 1000, *lost], names=True)
    assert revealed.data == [f"[{K}]({KETTLE_URL}) " + "word " * 1000, *lost]
    assert revealed.unresolved == [each[-16:] for each in lost]


def test_the_command_names_and_says_what_it_left(proxy, tmp_path):
    text = f"[this site]({proxy.first_link()}) or source 2"
    done = run_command("reveal", "--names", "--store", tmp_path / "links.db", stdin=text.encode())
    assert (done.returncode, done.stdout.decode()) == (0, f"[{K}]({KETTLE_URL}) or source 2")
    assert b'"source 2"' in done.stderr
