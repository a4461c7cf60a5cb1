import pytest
from devices.builders import masked_field


@pytest.mark.parametrize(
    ("host", "title", "expected"),
    [
        ("www.amazon.com", "Amazon.com: Steel Kettle : Home & Kitchen", "Steel Kettle"),
        ("www.amazon.co.uk", "Steel Kettle : Amazon.co.uk: Home & Kitchen", "Steel Kettle"),
        ("www.amazon.co.jp", "電気ケトル | アマゾン", "電気ケトル"),
        ("www.ebay.de", "Wasserkocher online kaufen | eBay", "Wasserkocher"),
        ("pmc.ncbi.nlm.nih.gov", "Tea and sleep - PMC", "Tea and sleep"),
        ("arxiv.org", "[9912.99999] Tea and sleep", "Tea and sleep"),
        ("www.researchgate.net", "(PDF) Tea and sleep", "Tea and sleep"),
        ("www.reddit.com", "Which kettle? : r/tea - Reddit", "Which kettle?"),
        ("www.booking.com", "Hotel Luna, Rome (updated prices 2026)", "Hotel Luna, Rome"),
        ("medium.com", "On tea | by A. Writer | Jan, 2026 | Medium", "On tea, by A. Writer, Jan, 2026"),
        ("de.wikipedia.org", "Tee – Wikipedia", "Tee"),
        ("www.amazon.de", "Wasserkocher : Amazon.de: Küche, Haushalt & Wohnen", "Wasserkocher"),
        ("www.amazon.fr", "Amazon.fr : Bouilloire : Cuisine et Maison", "Bouilloire"),
        (
            "stackoverflow.com",
            "c - What causes a stack overflow? - Stack Overflow",
            "c - What causes a stack overflow?",
        ),
        ("www.zeit.de", "Klima: Die Zeit drängt | ZEIT ONLINE", "Klima: Die Zeit drängt"),
        ("www.zhihu.com", "怎么选水壶-知乎", "怎么选水壶"),
        ("www.overstock.com", "Steel Kettle - On Sale - Overstock - 12345678", "Steel Kettle - On Sale"),
    ],
)
def test_furniture_of_listed_sites_goes(host, title, expected):
    assert masked_field("title", host, title) == expected


@pytest.mark.parametrize(
    ("host", "furniture"),
    [
        ("www.brewhaven.com", " | Brew Haven"),
        ("www.brewhaven.com", " – The Brew Haven Blog"),
        ("www.brewhaven.com", " - BrewHaven.com"),
        ("www.brewhaven.com", " - - Brew Haven UK"),
        ("www.brewhaven.com", " | Brew Haven Tea Merchants"),
        ("www.brewhaven.com", " | Brew Haven Scientific - US"),
        ("www.brewhaven.com", " - Brew Ha..."),
        ("www.brewhaven.net", " - NET"),
        ("www.brewhaven.com", " - Brew Haven - 12345678"),
        ("www.weather.gov", " | NWS Weather.gov"),
        ("www.kmteavideo.com", " | K&M Tea Video"),
        ("www.pdcourier.com", " - Port Dunmore Courier"),
        ("www.tandcweekly.com", " - T&C Weekly"),
        ("www.itxdata.com", " - ITX"),
        ("www.wtj.org", " | World Tea Journal"),
        ("www.cafeolivier.fr", " · Café Olivier"),
        ("www.getsteepr.io", " — Steepr"),
        ("teatime.bigfirm.com", " - Teatime"),
        ("www.kettlepost.co.kr", " - 케틀포스트"),
        ("www.samovarka.ru", " — Самоварка"),
        ("www.mot.go.kr", " - 통상부"),
        ("www.dfa.gov", " | Department of Hot Drinks"),
        ("xn--teekche-q2a.de", " | Teeküche"),
    ],
)
def test_furniture_is_inferred_for_a_site_that_no_rule_names(host, furniture):
    assert masked_field("title", host, "How to descale" + furniture) == "How to descale"


@pytest.mark.parametrize(
    ("host", "title"),
    [
        ("www.brewhaven.com", "Steel Kettle - Black | 1.7 L"),
        ("www.brewhaven.com", "Descaling: a guide - Part 2"),
        ("www.nike.com", "Road running shoes - Nike Pegasus 40"),
        ("www.amazon.com", "Smart speaker - Amazon Echo Dot"),
        ("www.paris.fr", "Paris: where to stay"),
        ("www.stays.com", "Hotel Fori - Near The Roman Forum"),
        ("www.youtube.com", "15B views"),
        ("www.hotels.com", "Hotel Luna - Rome"),
        ("www.target.com", "Archery Target - Medium"),
    ],
)
def test_parts_that_describe_the_item_stay(host, title):
    assert masked_field("title", host, title) == title


def test_a_leading_name_stays_only_if_it_is_the_subject():
    title = "NVIDIA: third-quarter results | NVIDIA Newsroom"
    assert masked_field("title", "nvidia.com", title, query="nvidia earnings") == "NVIDIA: third-quarter results"
    assert masked_field("title", "nvidia.com", title, query="chip earnings") == "third-quarter results"


def test_a_title_that_is_only_the_name_is_not_left_empty():
    assert masked_field("title", "brewhaven.com", "Brewhaven | Brewhaven") == "This site"


def test_a_hotels_own_site_keeps_the_hotels_name():
    title = "Hotel Avenida Palace | Five stars in Lisbon | Official Website"
    assert masked_field("title", "hotelavenidapalace.pt", title) == "Hotel Avenida Palace, Five stars in Lisbon"


def test_a_domain_is_furniture_though_the_query_has_its_word():
    assert masked_field("title", "www.weather.gov", "Storms | NWS Weather.gov", query="weather today") == "Storms"
