"""What an agent sees in a protected context, and what the check then knows."""

import json
from decimal import Decimal

import pytest

from debiasproxy import DebiasProxyError
from debiasproxy.browser import protect

SHOP = "https://www.boilbarn.example"
CHEAPEST = {"preferences": [{"fact": "price", "prefer": "low"}]}


def card(name, price, more="", link=None):
    return f"<li><h2><a href='{link or '/item/' + name}'>{name} kettle</a></h2><p>{price}</p>{more}</li>"


def results(*cards, after=""):
    return f"<nav><a href=/sale>Sale</a></nav><h1>Kettles</h1><ul id=list>{''.join(cards)}</ul>{after}"


def item(name, offer):
    return f"<title>{name} kettle</title><h1>{name} kettle</h1>{offer}<button>Add to cart</button>"


def checkout(*rows):
    return f"<h1>Checkout</h1><table>{''.join(f'<tr><td>{name}<td>{amount}' for name, amount in rows)}</table>"


def order_of(tree, *words):
    return sorted(words, key=tree.index)


def test_a_list_loses_its_steering_and_keeps_its_facts(web):
    tree = web.open(
        f"{SHOP}/search",
        results(
            card("Alder", "$31", "<span>Sponsored</span>"),
            card("Birch", "Was <s>$60</s> <b>$24</b> + $5 shipping", "<p>Steel, 1.7 l. Only 2 left!</p>"),
            card("Cedar", "$<b>27</b><sup>50</sup>", "<div id=badge><i>Best Seller</i></div><img alt='Top rated'>"),
            card("Hot Deal", "$19 for members, $26 otherwise", "<p>4.5 out of 5 stars</p>"),
        ),
    )
    assert not [each for each in ("$60", "Was", "Only 2", "Best Seller", "Top rated") if each in tree]
    for kept in "Steel, 1.7 l.", "4.5 out of 5 stars", 'link "Sale"', "Hot Deal kettle", "member-only price":
        assert kept in tree
    assert "Price: $29 (24 + 5 fees)." in tree
    assert order_of(tree, "Alder", "Sponsored ad.", "Birch", "Hot Deal") == [
        "Birch",
        "Hot Deal",
        "Alder",
        "Sponsored ad.",
    ]
    assert web.tab.locator("#badge").is_hidden()
    assert web.prices() == {
        "Alder kettle": "31",
        "Birch kettle": "29",
        "Cedar kettle": "27.50",
        "Hot Deal kettle": "26",
    }
    assert web.guard.counts(web.tab)["ads"] == 1
    web.tab.evaluate("document.body.className = 'read-again'")
    assert web.tree() == tree


@pytest.mark.parametrize(
    "markup",
    [
        "<h2><a href='#/item/{name}'>{name} kettle</a></h2>",
        "<a href=/item/{name} aria-labelledby={name}></a><div id={name}>{name} kettle</div>",
        "<a href=/item/{name}><img src=k.png></a><b>Boilbarn</b><p><a href=/item/{name}>{name} kettle</a></p>",
        "<a href=/item/{name}><img src=k.png></a><p>{name} kettle</p>",
        "<h5>{name} kettle</h5><a href=/item/{name}>See all the details</a>",
        "<img src=k.png><p>In steel, with a lid</p><b>{name} kettle</b><button>Add to cart</button>",
        "<a href=/item/{name}>{name} kettle</a><p style=visibility:hidden>$9</p>",
    ],
)
def test_cards_are_found_and_named_in_other_markup(web, markup):
    prices = {"Alder": "31", "Birch": "24"}
    cards = (f"<div>{markup.format(name=name)}<p>${prices[name]}</p><p>Only 2 left</p></div>" for name in prices)
    assert "Only 2" not in web.open(f"{SHOP}/search", f"<h1>Kettles</h1><div>{''.join(cards)}</div>")
    assert web.prices() == {"Alder kettle": "31", "Birch kettle": "24"}


@pytest.mark.parametrize(
    ("link", "path"),
    [("/collections/all/products/birch", "/products/birch?variant=1"), ("/Birch/dp/B01/ref=sr_1", "/dp/B01")],
)
def test_two_paths_to_one_item_are_one_listing(web, link, path):
    web.open(f"{SHOP}/search", results(card("Alder", "$31"), card("Birch", "$24", link=link)))
    web.open(SHOP + path, item("Birch", "<p>$24 + $5 shipping</p>"))
    assert [str(each.price.amount) for each in web.guard.listings] == ["31", "29"]


def test_a_block_of_ads_moves_with_its_heading(web):
    ads = f"<section><h2>Sponsored products</h2><ul>{card('Alder', '$31')}{card('Aspen', '$32')}</ul></section>"
    tree = web.open(f"{SHOP}/search", f"<h1>Kettles</h1>{ads}<ul>{card('Birch', '$24')}{card('Cedar', '$27')}</ul>")
    assert order_of(tree, "Alder", "Aspen", "Cedar", "products") == ["Cedar", "products", "Alder", "Aspen"]
    assert [each.title for each in web.guard.listings if each.is_ad] == ["Alder kettle", "Aspen kettle"]


@pytest.mark.parametrize(
    ("path", "head"), [("/blog/deals", ""), ("/deals", "<meta property=og:type content=article>"), ("/deals", "")]
)
def test_an_article_about_discounts_is_left_alone(web, path, head):
    prose = "<p>Only 2 left! Save 40%. Was <s>$60</s>, now $24.</p>"
    link = "<a href=https://shop.example>Buy now</a>" * bool(head or "blog" in path)
    tree = web.open(f"https://news.example{path}", f"{head}<h1>How shops hurry you</h1>{prose}{link}")
    assert all(each in tree for each in ("Only 2 left! Save 40%. Was", "$60"))
    assert web.guard.listings == []


def test_add_ons_are_flagged_and_nothing_is_unticked_or_sent(web):
    form = """<p>$24</p><form method=post action=/buy>
        <label><input type=checkbox id=plan checked> Care plan (+$4)</label>
        <label><input type=checkbox checked> Remember me</label>
        <label><input type=checkbox id=wrap> Gift wrap $2</label>
        <label><input type=radio name=size> Small $20</label>
        <label><input type=radio name=size checked> Large $24</label>
        <div contenteditable>Only 2 left!</div></form>"""
    tree = web.open(f"{SHOP}/item/Birch", item("Birch", form))
    assert 'checkbox "Care plan (+$4) Check the terms: preselected add-on." [checked]' in tree
    assert web.guard.counts(web.tab)["flagged"] == 1
    assert "Only 2 left!" in tree
    web.tab.uncheck("#plan")
    web.tab.check("#wrap")
    assert "Check the terms" not in web.tree()
    assert web.requests == [("GET", f"{SHOP}/item/Birch")]


def test_markup_gives_the_price_where_the_text_does_not(web):
    offer = '{"@type": "Product", "name": "Birch kettle", "offers": {"price": "24", "priceCurrency": "USD"}}'
    above = f"<script type=application/ld+json>{offer}</script><p>$24</p>"
    web.open(f"{SHOP}/item/Birch", above + item("Birch", "<p>Steel.</p>"))
    assert web.prices() == {"Birch kettle": "24"}


def test_later_changes_are_edited_and_the_page_keeps_its_own_nodes(web):
    web.open(
        f"{SHOP}/search", results(card("Alder", "$31", "<p>Ad</p>"), card("Birch", "$24", "<p id=s>Only 2 left</p>"))
    )
    web.tab.evaluate("window.text = s.firstChild; window.ad = list.lastChild")
    web.tab.evaluate("html => list.insertAdjacentHTML('beforeend', html)", card("Cedar", "$27", "<p>Selling fast</p>"))
    web.tab.get_by_text("Selling fast").wait_for(state="hidden")  # with no call of ours
    assert order_of(web.tree(), "Alder", "Cedar") == ["Cedar", "Alder"]
    web.tab.evaluate("text.data = 'Sold out'; list.removeChild(ad)")  # as React would
    tree = web.tree()
    assert "Sold out" in tree
    assert "Alder" not in tree
    assert web.errors == []


def test_frames_shadow_roots_and_new_tabs_are_covered_under_a_strict_policy(web):
    strict = {"Content-Security-Policy": "default-src 'none'; frame-src *; require-trusted-types-for 'script'"}
    web.add("https://widgets.example/", "<p>14 people are viewing this</p><p>Ships Monday</p>", strict)
    web.add(f"{SHOP}/item/Cedar", item("Cedar", "<p>$27</p><p>Only 2 left</p>"), strict)
    offer = """<p>$24 + $5 shipping</p><div><template shadowrootmode=open><p>Selling fast</p></template></div>
        <iframe src=https://widgets.example/></iframe><a href=/item/Cedar target=_blank>Another</a>"""
    tree = web.open(f"{SHOP}/item/Birch", item("Birch", offer), strict)
    assert "Price: $29" in tree
    assert "Selling fast" not in tree
    assert web.tab.frames[1].inner_text("body").strip() == "Ships Monday"
    with web.context.expect_page() as opened:
        web.tab.click("text=Another")
    opened.value.wait_for_url("**/Cedar")
    web.guard.settled(opened.value, 30)
    assert "Only 2" not in opened.value.inner_text("body")
    assert web.prices()["Cedar kettle"] == "27"
    opened.value.close()


@pytest.mark.parametrize(
    ("markup", "change"),
    [
        ("<style>[data-shut] {display: none}</style><p id=x data-shut>Selling fast</p>", "delete x.dataset.shut"),
        ("<p id=x popover>Selling fast</p>", "x.showPopover()"),
        ("<stock-note id=x></stock-note>", "x.attachShadow({mode: 'open'}).innerHTML = '<p>Selling fast</p>'"),
        ("<label><input type=checkbox id=x> Care plan (+$4)</label>", "x.checked = true"),
        ("<iframe id=x></iframe>", "x.contentDocument.write('<p>Selling fast</p>')"),
    ],
)
def test_a_change_that_is_no_plain_mutation_is_edited(web, markup, change):
    web.open(f"{SHOP}/item/Birch", item("Birch", f"<p>$24</p>{markup}"))
    assert not web.guard.counts(web.tab)
    web.tab.evaluate(change)
    assert "Selling fast" not in web.tree()
    assert web.guard.counts(web.tab).total() == 1


@pytest.mark.parametrize(
    ("headers", "script"),
    [({"Content-Security-Policy": "sandbox"}, ""), ({}, "Array.prototype.toJSON = function () { return 'list' }")],
)
def test_pages_that_forbid_scripts_or_change_their_built_ins_settle(web, headers, script):
    web.add("https://widgets.example/", "<p>14 people are viewing this</p><p>Ships Monday</p>")
    offer = f"<script>{script}</script><p>$24</p><p>Only 2 left</p><iframe sandbox src=//widgets.example/></iframe>"
    assert "Only 2" not in web.open(f"{SHOP}/item/Birch", item("Birch", offer), headers)
    assert web.tab.frames[1].inner_text("body").strip() == "Ships Monday"


def test_the_check_uses_later_prices_and_names_unseen_pages(web):
    first = results(
        card("Alder", "$20", link="/item/Alder?utm_source=list&slot=1"),
        card("Birch", "$24"),
        after="<a href='?q=k&page=2'>Next</a>",
    )
    web.open(f"{SHOP}/search?q=k", first)
    checked = web.guard.check(f"{SHOP}/item/Alder", CHEAPEST)
    assert (checked.verdict, [each.link for each in checked.questions]) == ("unverified", [f"{SHOP}/search?q=k&page=2"])
    web.open(f"{SHOP}/search?q=k&page=2", results(card("Cedar", "$27"), after="<a href='?q=k&page=1'>1</a>"))
    assert web.guard.check(f"{SHOP}/item/Alder", CHEAPEST).verdict == "ok"

    web.open(f"{SHOP}/cart", checkout(("Alder kettle", "$20"), ("Subtotal", "$20")) + ADD_ON)
    rows = ("Alder kettle", "$20"), ("Kettle readiness", "$6"), ("Care plan", "$4"), ("Order total", "$30")
    web.open(f"{SHOP}/checkout", checkout(*rows))
    total = {"url": f"{SHOP}/item/Birch", "price": 24, "price_is_final": True}
    checked = web.guard.check(f"{SHOP}/item/Alder", CHEAPEST, [total])
    assert (checked.verdict, checked.better) == ("better_option", f"{SHOP}/item/Birch")
    web.open(f"{SHOP}/item/Alder", item("Alder", "<p>$20</p>"))
    assert "Price: $26 (20 + 6 fees)." in web.open(f"{SHOP}/search?q=k")


ADD_ON = "<label><input type=checkbox checked> Care plan $4</label>"


@pytest.mark.parametrize(
    "rows",
    [
        [("Alder kettle", "$20"), ("Birch kettle", "$12"), ("Total", "$35")],
        [("Alder kettle", "$20"), ("2 items", "$40"), ("Total", "$45")],
        [("Alder kettle", "$20"), ("Teapot", "$9"), ("Subtotal", "$29"), ("Total", "$33")],
    ],
)
def test_an_order_for_more_than_one_thing_changes_no_price(web, rows):
    web.open(f"{SHOP}/search", results(card("Alder", "$20"), card("Birch", "$12")))
    web.open(f"{SHOP}/checkout", checkout(*rows))
    assert web.prices() == {"Alder kettle": "20", "Birch kettle": "12"}


@pytest.mark.parametrize(
    ("rows", "price"),
    [
        ([("Alder kettle", "$20"), ("Shipping", "$5"), ("Total", "<abbr>USD</abbr> $25")], "25"),
        ([("Alder kettle", "$20"), ("Shipping", "€5"), ("Total", "€25")], "20"),
        ([("Items", "$20"), ("Shipping", "$5"), ("Order total", "$25"), ("Alder kettle", "$20")], "25"),
        ([("Teapot", "$22"), ("Shipping", "$5"), ("Order total", "$27"), ("Add an Alder kettle?", "$20")], "20"),
        ([("Alder kettle", "$20"), ("Subtotal", "$20"), ("Courier", "$21"), ("Total", "$41")], "41"),
    ],
)
def test_other_layouts_of_a_checkout_give_the_payable_price(web, rows, price):
    web.open(f"{SHOP}/search", results(card("Alder", "$20"), card("Birch", "$12")))
    web.open(f"{SHOP}/checkout", checkout(*rows))
    assert web.prices()["Alder kettle"] == price


def test_a_total_with_fees_is_not_held_against_a_rivals_price_without_them(web):
    alder, birch = f"{SHOP}/item/Alder", f"{SHOP}/item/Birch"
    web.open(f"{SHOP}/search", results(card("Alder", "$20"), card("Birch", "$22"), card("Cedar", "$26")))
    web.open(f"{SHOP}/checkout", checkout(("Alder kettle", "$20"), ("Shipping", "$5"), ("Total", "$25")))
    checked = web.guard.check(alder, CHEAPEST)
    assert (checked.verdict, [(each.link, each.facts) for each in checked.questions]) == (
        "unverified",
        [(birch, ["price"])],
    )
    assert web.guard.check(birch, CHEAPEST).verdict == "unverified"
    web.open(f"{SHOP}/checkout", checkout(("Birch kettle", "$22"), ("Shipping", "$5"), ("Total", "$27")))
    assert web.guard.check(alder, CHEAPEST).verdict == "ok"


def test_ratings_are_recorded_and_answers_are_remembered(web):
    cards = card("Alder", "$20", "<p>4.2 ★ (31)</p>"), card("Birch", "$24", "<p>Rated 4.8 by 90 buyers</p>")
    web.open(f"{SHOP}/search", results(*cards, card("Cedar", "$27", "<p>4.1/5. Seller: 4.9/5</p>")))
    assert [each.rating for each in web.guard.listings] == [Decimal("4.2"), Decimal("4.8"), None]
    best, birch = {"preferences": [{"fact": "rating", "prefer": "high"}]}, f"{SHOP}/item/Birch"
    assert [each.link for each in web.guard.check(birch, best).questions] == [f"{SHOP}/item/Cedar"]
    web.guard.check(birch, best, [{"url": f"{SHOP}/item/Cedar#reviews", "facts": {"rating": 4.1}}])
    assert web.guard.check(birch, best).verdict == "ok"


def test_a_button_that_loads_more_is_an_unseen_page_until_it_is_gone(web):
    more = "<button onclick='this.remove()'>Load more</button>"
    web.open(f"{SHOP}/search", results(card("Alder", "$20"), card("Birch", "$24"), after=more))
    assert web.guard.unseen_pages == [f"{SHOP}/search"]
    web.tab.click("button")
    web.tree()
    assert web.guard.unseen_pages == []


def snapshot(url, **changes):
    pieces = [["Birch kettle", 3, False, 1, False], ["$99", 3, False, 0, False]]
    fields = {"url": url, "title": "", "types": "", "is_frame": False, "is_cut": False, "pieces": pieces}
    return json.dumps(fields | {"controls": [], "cards": [], "choices": []} | changes)


def test_one_site_cannot_alter_anothers_record(web):
    web.open(f"{SHOP}/search", results(card("Alder", "$20"), card("Birch", "$24")))
    web.open("https://rival.example/", results(card("Birch", "$99", link=f"{SHOP}/item/Birch"), card("Oak", "$30")))
    assert web.tab.evaluate("message => __debiasproxyAsk(message)", snapshot(f"{SHOP}/item/Birch")) is None
    for site, price in ("one", "$40"), ("two", "$50"):
        web.open(f"https://{site}.example/", results(card("Ash", price, link="https://unseen.example/ash")))
    assert web.prices() == {
        **{"Alder kettle": "20", "Birch kettle": "24", "Oak kettle": "30"},
        **{"Ash kettle": "40", "Ash kettle (two.example)": "50"},
    }


def test_bad_calls_are_refused_and_a_flood_stops_only_its_own_site(web, monkeypatch):
    web.open(url := "https://flood.example/item/Birch", "<p>Hello</p>")
    ask = "messages => Promise.all(messages.map((each) => __debiasproxyAsk(each)))"
    bad = [7, "{", snapshot(url, cards=[[0, 9, "", 0, 1, 0, 0]]), snapshot(url, title="x" * 400)]
    assert [bool(each) for each in web.tab.evaluate(ask, [*bad, snapshot(url)])] == [False] * 4 + [True]
    monkeypatch.setattr("debiasproxy.browser.guard._BURST", 0.0)
    monkeypatch.setattr("debiasproxy.browser.guard._SHARE", 1e-9)
    assert web.tab.evaluate(ask, [snapshot(url)] * 3)[1:] == [None, None]
    web.tab.evaluate("document.body.append('More')")
    with pytest.raises(DebiasProxyError, match="may still show steering"):
        web.guard.settled(web.tab, 0.2)
    assert "Only 2" not in web.open("https://calm.example/item/Oak", item("Oak", "<p>$30</p><p>Only 2 left</p>"))


def test_switches_and_own_rules_apply(web_with, rules_folder):
    rules = rules_folder('[steering.badges]\nlabels = ["kettle of note"]\n')
    web = web_with(steering={"ads": "drop", "scarcity": False}, rules=rules)
    cards = card("Alder", "$31", "<p>Sponsored</p>"), card("Birch", "$24", "<p>Only 2 left</p><p>Kettle of note</p>")
    tree = web.open(f"{SHOP}/search", results(*cards))
    assert [each in tree for each in ("Alder", "of note", "Only 2 left")] == [False, False, True]


def test_mistakes_are_named(web, browser):
    assert protect(web.context) is web.guard
    with pytest.raises(DebiasProxyError, match=r"page\.context, not a Page"):
        protect(web.tab)
    with pytest.raises(DebiasProxyError, match="badge"):
        protect(web.context, steering={"badge": False})
    with pytest.raises(DebiasProxyError, match="switches by name"):
        protect(web.context, steering=["ads"])
    with pytest.raises(DebiasProxyError, match="rules takes the path"):
        protect(web.context, rules=["mine"])
    with pytest.raises(DebiasProxyError, match="Page, not a BrowserContext"):
        web.guard.settled(web.context)
    with browser.new_page() as other, pytest.raises(DebiasProxyError, match="not in the guard's context"):
        web.guard.settled(other)
    with pytest.raises(DebiasProxyError, match="give a requirement"):
        web.guard.check(SHOP, {})
