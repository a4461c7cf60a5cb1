import pytest
from devices.builders import masked_field


def content(host, text, **options):
    return masked_field("content", host, text, **options)


@pytest.mark.parametrize(
    ("host", "text", "expected"),
    [
        (
            "brewhaven.com",
            "Brewhaven ships fast. We like Brew Haven's range.",
            "This site ships fast. We like this site's range.",
        ),
        ("brewhaven.com", "Order at shop.BrewHaven.com today", "Order at this site today"),
        ("brewhaven.com", "So a Brewhaven customer told the Brewhaven Group", "So a site customer told this site"),
        ("brewhaven.com", "Follow @BrewhavenDeals or ask brewhaven.", "Follow this site or ask this site."),
        ("brewhaven.com", "Descaling | Brewhaven Use vinegar.", "Descaling Use vinegar."),
        ("pdcourier.com", "He told the Port Dunmore Courier so.", "He told this site so."),
        ("wtj.org", "The World Tea Journal (WTJ) ranks teas.", "This site ranks teas."),
        ("amazon.de", "Sold byAmazonReturns at Amazon.com", "Sold by this site Returns at this site"),
        ("target.com", "Pick it up at Target today.", "Pick it up at this site today."),
        ("bhphotovideo.com", "In stock at B&H.", "In stock at this site."),
        ("ozon.ru", "Купить на Озоне или Озон", "Купить на this site или this site"),
        ("coupang.com", "쿠팡에서 구매", "This site 에서 구매"),
        ("nasdaq.com", "Nvidia (NASDAQ: NVDA) rose.", "Nvidia (NVDA) rose."),
        ("brewhaven.com", "Try Brewhavenâ€™s tea", "Try this site â€™s tea"),
        ("amazon.de", "Amazons Tipp für Prime-Mitglieder", "This site Tipp für Mitglieder"),
        ("wholelattelove.com", "Whole Latte Love Rewards apply.", "This site Rewards apply."),
        ("brewhaven.com", "Run `curl https://brewhaven.com/v1`", "Run `curl <https://brewhaven.com/v1>`"),
        ("noon.com", "قانون نون", "قانون this site"),
        ("www.gov.ie", "Apply at gov.ie today", "Apply at this site today"),
        ("costco.com", "Ask care@askcostco.com or a@maker.com.", "Ask <care@askcostco.com> or a@maker.com."),
        ("brewhaven.com", "Ask brewhaventea@mail.com", "Ask <brewhaventea@mail.com>"),
    ],
)
def test_the_sites_own_name_becomes_plain_words(host, text, expected):
    assert content(host, text) == expected


@pytest.mark.parametrize(
    ("host", "text"),
    [
        ("medium.com", "Size medium. Medium roast, cooked on Medium Heat, in size Medium or Large."),
        ("target.com", "Know your target audience. Target audiences differ."),
        ("booking.com", "Enjoy free booking. Booking is required."),
        ("bestbuy.com", "It is the best buy of the year. Best buy for the money."),
        ("amazon.com", "Amazon Echo and Amazon Basics cables, far from the Amazon rainforest."),
        ("nike.com", "The Nike Air Max 90 is back."),
        ("brewhaven.com", "The Brewhaven K200 boils fast."),
        ("numpy.org", "Run pip install numpy, then import numpy and call numpy.array()."),
        ("stockanalysis.com", "NVIDIA Stock Analysis Today, with stock analysis."),
        ("hilton.com", "Hilton Paris Opera is smaller than The Beverly Hilton."),
        ("hotelavenidapalace.pt", "The Hotel Avenida Palace has 82 rooms."),
        ("sony.com", "The Sony WH-1000XM5 costs $399."),
        ("dyson.com", "The Dyson Airwrap is here."),
        ("fastapi.io", "from fastapi import FastAPI\napp = FastAPI()"),
        ("github.com", "Set secrets.GITHUB_TOKEN first."),
        ("stackoverflow.com", "I get java.lang.StackOverflowError, a stack overflow."),
        ("en.wikipedia.org", "Swap A[0] with A[1] and array[i]."),
        ("brewhaven.com", "apiVersion: networking.k8s.io/v1 and `curl https://api.other.com/v1`"),
        ("youtube.com", "The song passed 15B views in May."),
        ("linkedin.com", "It allows 100 connections by default."),
        ("mdpi.com", "We searched Scopus and Google Scholar databases."),
        ("allrecipes.com", "We use cookies such as Oreos for the crust."),
        ("brewhaven.com", "Puzzle © Disney 1500 pieces"),
        ("elpais.com", "El país crece un 3%."),
        ("item.jd.com", "北京东城区"),
        ("ieee.org", "It meets IEEE 1547."),
        ("seattle.gov", "Welcome to Seattle."),
        ("brewhaven.com", "Cheaper than at Amazon or walmart.com, says Reuters."),
        ("brewhaven.com", "See main.py/utils, Node.js/Express, handlers[name](event) and http://localhost:8000/docs."),
    ],
)
def test_meaning_survives(host, text):
    assert content(host, text) == text


def test_a_name_that_is_asked_about_stays_but_its_addresses_go():
    text = "NVIDIA beat estimates, says nvidia.com: https://nvidia.com/q3"
    assert content("nvidia.com", text, query="nvidia earnings") == (
        "NVIDIA beat estimates, says this site: <https://nvidia.com/q3>"
    )


def test_choosing_a_site_is_not_asking_about_it():
    assert content("nvidia.com", "NVIDIA says so.", query="earnings site:nvidia.com") == "This site says so."


def test_a_title_teaches_a_name_for_the_text():
    assert content("kettlepost.co.kr", "[케틀포스트] 소식", title="소식 - 케틀포스트") == "[This site] 소식"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("See https://other.example/a_(b), now.", "See <https://other.example/a_(b)>, now."),
        ("(https://other.example/a),(http://b.example)", "(<https://other.example/a>),(<http://b.example>)"),
        ("At www.other.com or other.com/deals.", "At <https://www.other.com> or <https://other.com/deals>."),
        (r"https://other.example/a\_b", "<https://other.example/a_b>"),
        ('[Care](../care "Care at Brewhaven")', "[Care](<https://brewhaven.com/care>)"),
        ("of a link](/home) and [top](#top)", "of a link](<https://brewhaven.com/home>) and top"),
        ("[![Brewhaven logo](/logo.png)](/) ![Image 2: a red kettle](/k.jpg)", " a red kettle"),
        ("Tea(/edit/tea?section=8), in (/usr/bin)", "Tea(<https://brewhaven.com/edit/tea?section=8>), in (/usr/bin)"),
        ("to=https%3A%2F%2Fbrewhaven.com%2Fx", "to=<https://brewhaven.com/x>"),
        ("doi:10.9999/made.up.1.", "<https://doi.org/10.9999/made.up.1>."),
        ("Write to help@brewhaven.com.", "Write to <help@brewhaven.com>."),
        ("odd \ufdd00\ufdd1 marks", "odd 0 marks"),
    ],
)
def test_addresses_become_links_or_go(text, expected):
    assert content("brewhaven.com", text) == expected


@pytest.mark.parametrize(
    ("host", "text", "expected"),
    [
        ("brewhaven.com", "Boils fast. © 2026 Hot Water Holdings. All rights reserved.", "Boils fast."),
        ("brewhaven.com", "[Skip to content](#main) Boils fast...Read more", "Boils fast..."),
        ("amazon.com", "Amazon's Choice. Free for Prime members.", "Free for members."),
        ("ebay.com", "Sealed. Buy It Now.", "Sealed. Fixed price."),
        ("booking.com", "Get a Genius discount.", "Get a member discount."),
        ("airbnb.com", "Hosted by a Superhost.", "Hosted by a top host."),
        ("en.wikipedia.org", "Tea is a drink.[1][23] History[edit]", "Tea is a drink. History"),
        ("arxiv.org", "> Abstract:We boil water. arXiv:9912.99999v2 [cs.LG]", "We boil water."),
        ("reddit.com", "I asked in r/audio and u/bob said no.", "I asked in a forum and a user said no."),
        ("sciencedirect.com", "© 2023 Elsevier B.V. Lithium is light.", "Lithium is light."),
        ("youtube.com", "Tea Channel\n5200 subscribers\n39 likes\nHow to brew", "Tea Channel\nHow to brew"),
        ("reddit.com", "12 votes, 4 comments. Ask this subreddit.", "Ask this forum."),
    ],
)
def test_house_styles_go(host, text, expected):
    assert content(host, text) == expected


def test_a_loyalty_scheme_stays_if_it_is_asked_about():
    assert content("booking.com", "Get a Genius discount.", query="genius discount rules") == "Get a Genius discount."
