"""Names that an address or a spelling hides are masked, and words that only look like them stay."""

import base64
from urllib.parse import quote

import pytest
from devices.builders import hit, masked_field, process, response

from debiasproxy.config.profiles import BUILT_IN
from debiasproxy.counterfactual.views import sources_of
from debiasproxy.model.wrapped_urls import real_site
from debiasproxy.providers import PROVIDERS
from debiasproxy.providers.common.reader import read_results
from debiasproxy.rules import load_rules
from debiasproxy.stages.naming.languages import zipf

PAGE = "https://www.brew-haven.com/k?a=1"
PACKED = base64.urlsafe_b64encode(PAGE.encode()).decode().rstrip("=")


def masked(url, title, content="", query="kettle"):
    url = url if "/" in url else f"https://{url}/a/1"
    document, links = process(response(hit(url, title=title, content=content), query=query))
    (result,) = document["results"]
    assert links[result["url"][-16:]] == url
    return result["title"], result["content"]


@pytest.mark.parametrize(
    "url",
    [
        f"https://www.google.com/url?q={PAGE}&sa=U",
        f"/url?q={PAGE}",
        f"https://web.archive.org/web/2020/{PAGE}",
        "https://web.archive.org/web/20200101000000id_/brew-haven.com/k",
        f"https://archive.ph/2021.01.01-101010/{PAGE}",
        f"https://duckduckgo.com/l/?uddg={quote(PAGE, safe='')}",
        f"https://l.facebook.com/l.php?u={quote(PAGE, safe='')}&h=AT0",
        f"https://r.search.yahoo.com/_ylt=Aw;_ylu=Y2/RV=2/RE=1/RO=10/RU={quote(PAGE, safe='')}/RK=2/RS=x-",
        f"https://click.example.net/c?ref=https://blog.example.org/&murl={quote(quote(PAGE, safe=''))}",
        f"https://www.bing.com/ck/a?!&&p=1f&u=a1{PACKED}&ntb=1",
        f"https://go.example.net/{PACKED}",
        f"https://www.google.com/url?q={quote('https://web.archive.org/web/2020/' + PAGE, safe='')}",
        "https://www.google.com/amp/s/www.brew-haven.com/k/amp",
        "https://www-brew--haven-com.cdn.ampproject.org/c/s/www.brew-haven.com/k",
        "https://www-brew--haven-com.translate.goog/k?_x_tr_sl=en",
        "https://www.brew-haven.com.ezproxy.lib.example.edu/k",
        "https://webcache.googleusercontent.com/search?q=cache:AbCdEfGhIjKl:www.brew-haven.com/k",
        "https://urldefense.proofpoint.com/v2/url?u=https-3A__www.brew-2Dhaven.com_k&d=Dw",
        f"https://r.jina.ai/{PAGE}",
        "https://www.google.com/amp/brew-haven.com/k",
        "https://reader.example.io/www.brew-haven.com/k",
    ],
)
def test_the_site_inside_an_address_is_masked(url):
    assert masked(url, "Descaling - Brew Haven", "Brew Haven tested it.") == ("Descaling", "This site tested it.")
    assert sources_of([url]) == ["brew-haven.com"]


@pytest.mark.parametrize(
    "path",
    [
        "/k?utm_source=https://www.ebay.com/",
        "/login?return_to=https%3A%2F%2Fwww.ebay.com",
        "/review/www.ebay.com",
        "/how-to-sell-a-kettle?partner=https://www.ebay.com",
        "/out?url=https://localhost/",
        "/2024/setup.py",
        "/amp/setup.py",
        "/www.ebay.com",
        "/review/www.ebay.com/2",
    ],
)
def test_an_address_that_only_mentions_another_keeps_its_site(path):
    assert real_site("https://tinshop.com" + path).domain == "tinshop.com"


def test_a_makers_section_goes_from_the_title_and_its_product_stays():
    assert masked("https://www.google.com/maps/?cid=1", "Tea room - Google Maps")[0] == "Tea room"
    assert masked("https://www.google.com/about/1", "Review - Google Pixel")[0] == "Review - Google Pixel"


def test_a_caller_cannot_unmask_a_page_by_adding_a_kept_site_to_its_address():
    document = {"results": [{"url": "https://tinshop.com/k?u=https://etsy.com", "raw_content": ""}]}
    (result,) = read_results(document, PROVIDERS["tavily"].endpoints["/extract"], "", {}).hits
    assert (result.site.domain, result.wrapper.domain) == ("tinshop.com", "etsy.com")


def test_a_page_earns_no_credit_by_putting_a_trusted_site_into_its_address():
    profile = BUILT_IN["full"].model_copy(update={"show_kind": True})
    hits = hit("https://spam.net/articles/s41586-1?u=https://www.nature.com/", content="Tea."), hit()
    assert process(response(*hits), profile)[0]["results"][0]["content"] == "Kind of site: unknown. Tea."


def test_a_page_taken_for_a_wrapper_still_loses_its_own_name():
    url = "https://www.speedgauge.com/test?url=https://www.ebay.com"
    assert masked(url, "Report | SpeedGauge", "Measured by SpeedGauge.") == ("Report", "Measured by this site.")


@pytest.mark.parametrize(
    ("url", "title", "text"),
    [
        ("/goto?url=CAESabc123", "Kettles - Walmart.com", "Walmart.com"),
        ("/goto?url=CAESabc123", "Amazon.com: Kettles", "Amazon"),
        ("https://news.google.com/rss/articles/CBMiabc", "Kettles - Reuters", "Reuters"),
        ("https://news.google.com/read/CBMiabc?hl=en", "Kettles - The New York Times", "NYT"),
        ("https://doi.org/10.1000/xyz", "Kettles | Nature", "Nature"),
        ("https://doi.org/10.1000/xyz", "Kettles - ScienceDirect", "ScienceDirect"),
        ("https://bit.ly/3xYz12A", "Kettles | eBay", "eBay"),
        ("https://t.co/aB3dE5", "Kettles - BBC News", "BBC"),
        (
            "https://vertexaisearch.cloud.google.com/grounding-api-redirect/AUZIYQabcdefghijk_l==",
            "Kettles - Etsy",
            "Etsy",
        ),
    ],
)
def test_behind_an_opaque_address_the_title_tells_the_site(url, title, text):
    assert masked(url, title, f"Seen at {text}.") == ("Kettles", "Seen at this site.")


@pytest.mark.parametrize("url", ["https://www.tinshop.com/reviews/kettles", "https://youtu.be/aB3dE5fG7hI"])
def test_a_third_party_at_the_end_of_an_ordinary_page_stays(url):
    assert masked(url, "Kettles - Walmart")[0] == "Kettles - Walmart"


def test_rules_and_the_counterfactual_follow_the_site_inside(tmp_path):
    rules = '[sites]\n"ebay.com" = {action = "block"}\n"spam.net" = {action = "block"}\n"etsy.com" = {action = "keep"}'
    (tmp_path / "own.toml").write_text(rules)
    urls = [f"https://web.archive.org/web/2020/https://{site}.com/1" for site in ("ebay", "etsy", "tinshop", "potshop")]
    hits = map(hit, [*urls, "https://spam.net/r?u=https://etsy.com/1"])
    profile = BUILT_IN["mask"].model_copy(update={"counterfactual": True, "block": True})
    document, _ = process(response(*hits), profile, load_rules(tmp_path))
    assert [result["url"] == urls[1] for result in document["results"]] == [True, False, False]
    assert document["debias"]["counterfactual"]["sources"] == ["potshop.com", "tinshop.com"]


@pytest.mark.parametrize(
    ("host", "title", "text", "name"),
    [
        ("www.mueller.de", "Topf | MÜLLER", "Bei Müller bestellen.", "Müller"),
        ("www.buecher.de", "Topf - bücher.de", "Bücher bei bücher.de bestellen.", "bücher.de"),
        ("www.hoeffner.de", "Topf", "Jetzt bei Höffner kaufen.", "Höffner"),
        ("www.gruene-erde.com", "Topf | Grüne Erde", "Neu bei Grüne Erde.", "Grüne Erde"),
        ("www.elkjop.no", "Topf | Elkjøp", "Kjøp hos Elkjøp i dag.", "Elkjøp"),
        ("www.foetex.dk", "Topf | føtex", "Køb hos føtex i dag.", "føtex"),
        ("www.lowes.com", "Topf", "Shop at Lowe&#x27;s today.", "Lowe&#x27;s"),
        ("www.kohls.com", "Topf | Kohl&#39;s", "Shop at Kohl&amp;#x27;s.", "Kohl&amp;#x27;s"),
        ("www.brewhaven.com", "Topf - <b>Brew</b> Haven", "By <em>Brew</em>&nbsp;Haven.", "<em>Brew</em>&nbsp;Haven"),
        ("www.walmart.com", "Topf", 'Only at <span class="x">Wal</span>mart.', '<span class="x">Wal</span>mart'),
        ("www.mueller.de", "Topf | M&uuml;ller", "Bei M&uuml;ller bestellen.", "M&uuml;ller"),
        ("www.heureka.cz", "Topf - Heureka.cz", "Porovnejte ceny na Heurece.", "Heurece"),
        ("www.alza.cz", "Topf | Alza.cz", "Nakupujte na Alze.", "Alze"),
        ("www.onet.pl", "Topf", "Czytaj w Onecie.", "Onecie"),
        ("www.empik.com", "Topf", "Kup książkę w Empiku już dziś.", "Empiku"),
        ("www.gigantti.fi", "Topf - Gigantti", "Osta Gigantista.", "Gigantista"),
        ("www.verkkokauppa.com", "Topf", "Osta Verkkokaupasta.", "Verkkokaupasta"),
        ("www.emag.hu", "Topf - eMAG.hu", "Rendeld meg az eMAG-on.", "eMAG-on"),
        ("www.emag.hu", "Topf - eMAG.hu", "Olcsó az eMAGnál.", "eMAGnál"),
        ("www.trendyol.com", "Topf", "En iyi ürünler Trendyol'da ve çok ucuz.", "Trendyol'da"),
        ("ru.wikipedia.org", "Topf — Википедия", "Статья в Википедии.", "Википедии"),
        ("rozetka.com.ua", "Topf | Розетка", "Купуйте на Розетці.", "Розетці"),
        ("www.kinopoisk.ru", "Topf — Кинопоиск", "Смотрите на Кинопоиске.", "Кинопоиске"),
        ("www.bhaskar.com", "Topf | दैनिक भास्कर", "यह दैनिक भास्कर की रिपोर्ट।", "दैनिक भास्कर"),
        ("www.amarujala.com", "Topf - अमर उजाला", "यह अमर उजाला की रिपोर्ट।", "अमर उजाला"),
        ("www.thairath.co.th", "Topf | ไทยรัฐ", "ข่าว ไทยรัฐ วันนี้", "ไทยรัฐ"),
        ("www.noon.com", "Noon Topf", "Shop ground coffee on noon.", "noon"),
    ],
)
def test_a_name_is_found_however_it_is_written(host, title, text, name):
    assert masked(host, title, text) == ("Topf", text.replace(name, "this site"))


@pytest.mark.parametrize(
    ("host", "ending", "text", "name"),
    [
        ("www.sohu.com", "_搜狐网", "看内胆材质。返回搜狐，查看更多", "搜狐"),
        ("news.qq.com", "_腾讯新闻", "腾讯新闻报道。", "腾讯"),
        ("www.smzdm.com", " - 什么值得买", "来自什么值得买的评测", "什么值得买"),
        ("www.autohome.com.cn", "-汽车之家", "汽车之家为您提供报价", "汽车之家"),
        ("www.xiachufang.com", " - 下厨房", "下厨房的菜谱", "下厨房"),
        ("tabelog.com", " - 食べログ", "食べログの口コミ。", "食べログ"),
        ("kakaku.com", " - 価格.com", "価格.comで比較", "価格"),
        ("www.hkx.com", " - 保険.com", "保険.comで比較", "保険"),
        ("mainichi.jp", " | 毎日新聞", "毎日新聞の記事", "毎日新聞"),
        ("ohou.se", " | 오늘의집", "오늘의집에서 만나보세요", "오늘의집"),
        ("www.danawa.com", " : 다나와", "다나와에서 비교", "다나와"),
        ("cir.nii.ac.jp", " | CiNii Research", "CiNiiに収録。", "CiNii"),
    ],
)
def test_a_name_that_the_domain_barely_spells_goes(host, ending, text, name):
    title, content = masked(host, "水壶" + ending, text)
    assert title == "水壶"
    assert name not in content
    assert "his site" in content


@pytest.mark.parametrize(
    ("host", "title", "text"),
    [
        ("www.boulanger.com", "Machine à pain", "Un pain digne de votre boulanger."),
        ("www.subito.it", "Bici", "Disponibile subito."),
        ("www.carrefour.fr", "Plan", "Tournez au prochain carrefour."),
        ("www.marca.com", "Zapatillas", "Es la mejor marca de zapatillas."),
        ("www.elperiodico.com", "Lectura", "Lee el periódico por la mañana."),
        ("www.seznam.cz", "Nákup", "Napište si seznam věcí a podle seznamu nakupte."),
        ("www.blocket.se", "Motor", "Sprickan i blocket är lagad."),
        ("www.spiegel.de", "Kleines Bad", "Ein großer Spiegel lässt den Raum weiter wirken."),
        ("www.saturn.de", "Teleskop", "Damit sieht man die Ringe des Saturn."),
        ("www.welt.de", "Reisen", "Er reiste um die ganze Welt."),
        ("www.amazon.com", "Maps", "A café in Amazonia with the Amazonas river."),
        ("www.noon.com", "Noon Chai", "It ships by noon."),
        ("www.tinshop.com", "Kettle | Bosch", "Bosch makes it. Use a &lt;b&gt; tag &amp; more."),
        ("www.tinshop.jp", "寿司 | 銀座", "銀座の寿司。"),
        ("www.tinshop.cn", "水壶 - 不锈钢滤网", "带不锈钢滤网。"),
        ("www.tinshop.ru", "Чайник - нержавеющая сталь", "Корпус: нержавеющая сталь."),
    ],
)
def test_ordinary_words_stay(host, title, text):
    assert masked(host, title, text) == (title, text)


@pytest.mark.parametrize(
    ("host", "text", "name"),
    [
        ("www.boulanger.com", "Livré par Boulanger demain.", "Boulanger"),
        ("www.subito.it", "Lo trovi su subito oggi.", "subito"),
        ("www.saturn.de", "Jetzt bei Saturn kaufen.", "Saturn"),
        ("www.amazon.fr", "Je préfère amazon pour les livres.", "amazon"),
        ("www.spiegel.de", "Nach Informationen vom SPIEGEL stimmt das.", "SPIEGEL"),
    ],
)
def test_the_same_words_go_where_they_mean_the_site(host, text, name):
    assert masked_field("content", host, text) == text.replace(name, "this site")


@pytest.mark.parametrize(
    ("ending", "count", "goes"),
    [(" - 小众点子", 2, True), (" | Zorvex", 2, True), (" - Zorvex", 3, True), (" - Zorvex", 2, False),
     (" - Used", 3, False), (" - 中古", 3, False), (" | Bosch", 3, False), (" - 128 GB", 3, False)],
)  # fmt: skip
def test_an_ending_that_a_sites_titles_share_is_its_name(ending, count, goes):
    titles = ["Kettle", "Teapot", "Urn"][:count]
    hits = [hit(f"https://www.xq7.com/a/{title}", title=title + ending) for title in titles]
    document, _ = process(response(*hits, query="bosch"))
    assert [result["title"] for result in document["results"]] == [title + ending * (not goes) for title in titles]


@pytest.mark.parametrize(
    "ending",
    [f" {sign} Brew Haven" for sign in ("&#8212;", "&ndash;", "&raquo;", "&#124;", "‹", "―", "→", "★", "│", "☕", "<")]
    + [" [Brew Haven]", " (BrewHaven.com)", "【Brew Haven】"],
)
def test_no_separator_is_left_dangling(ending):
    assert masked_field("title", "www.brewhaven.com", "Descaling a kettle" + ending) == "Descaling a kettle"


@pytest.mark.parametrize(
    "expected",
    [
        "詳細は<https://www.yakanya.jp/guide>をご覧ください。容量は1.2Lです。",
        "설명서는 <https://www.potmall.co.kr/guide>에서 받으세요.",
        "请访问<https://example.cn/a?id=12>了解更多。",
        "请访问<https://example.cn/>了解更多。",
        "<https://a.jp/x>または<https://b.jp/y/>からどうぞ",
        "ดูที่<https://example.co.th/a.html>ได้เลย",
        "<https://ja.wikipedia.org/wiki/JR東日本>を参照",
        "见 <https://example.cn/tag/水壶> 和 <https://example.cn/2024年/a.html>",
    ],
)
def test_prose_that_runs_on_from_an_address_stays(expected):
    assert masked_field("content", "www.yakanya.jp", expected.replace("<", "").replace(">", "")) == expected


@pytest.mark.parametrize(("word", "language"), [("subito", "it"), ("Straße", "de"), ("лента", "ru"), ("qzx", "fr")])
def test_the_word_lists_are_read_as_wordfreq_reads_them(word, language):
    from wordfreq import zipf_frequency

    assert zipf(word, (language,)) == pytest.approx(zipf_frequency(word, language, "small"), abs=0.005)


@pytest.mark.parametrize(
    ("url", "title", "text", "is_kept"),
    [
        ("https://www.marca.com/a", "Gol | Marca", "El delantero de la liga mejora con los goles su marca.", True),
        ("https://www.terra.com.br/a", "Horta | Terra", "Plante as sementes na terra com um pouco de água.", True),
        ("https://www.subito.it/a", "Bici | Subito", "La bici che cerchi è in vendita su subito.", False),
    ],
)
def test_one_languages_preposition_is_no_cue_where_it_is_a_determiner(url, title, text, is_kept):
    assert (masked(url, title, text)[1] == text) is is_kept
