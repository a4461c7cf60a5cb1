"""What only the address or the site's name said about an item is said in plain words, and nothing is made up."""

import pytest
from devices.builders import hit, process, response

from debiasproxy.config.profiles import BUILT_IN
from debiasproxy.rules import load_rules

FULL = BUILT_IN["full"].model_copy(update={"prices": False})
REFURBISHED, USED, OPEN_BOX = "Condition: refurbished. ", "Condition: used. ", "Condition: open box. "
PREPRINT, REVIEWED = "Venue: preprint. ", "Venue: peer-reviewed. "
TEXT = "One year's warranty."


def shown(address, title="Orla 14", text=TEXT, query="buy Orla 14", profile=FULL, rules=None):
    document, _ = process(response(hit(f"https://{address}", title, text), query=query), profile, rules)
    return document["results"][0]


@pytest.mark.parametrize(
    ("address", "title", "line"),
    [
        ("www.backmarket.com/en-us/p/orla-14/1", "Orla 14 128GB | Back Market", REFURBISHED),
        ("www.backmarket.fr/fr-fr/p/orla-14/1", "Orla 14", REFURBISHED),
        ("www.tinshop.com/shop/refurbished/orla-14", "Orla 14", REFURBISHED),
        ("www.tinshop.com/product/orla-14-128gb-renewed", "Orla 14", REFURBISHED),
        ("www.tinshop.de/generalueberholt/orla-14", "Orla 14", REFURBISHED),
        ("www.tinshop.fr/p/orla-14-reconditionn%C3%A9/1", "Orla 14", REFURBISHED),
        ("refurbished.tinshop.com/product/1", "Orla 14", REFURBISHED),
        ("www.refurbphones.com/product/1", "Orla 14 | Refurb Phones", REFURBISHED),
        ("www.amazon.com/dp/B000000001", "Orla 14 | Amazon Renewed", REFURBISHED),
        ("www.tinshop.com/used/orla-14", "Orla 14", USED),
        ("www.tinshop.com/product/used-orla-14", "Orla 14", USED),
        ("www.tinshop.com/product/1?condition=used", "Orla 14", USED),
        ("www.tinshop.com/certified-pre-owned/orla-14", "Orla 14", USED),
        ("www.secondhandphones.co.uk/product/1", "Orla 14 - Second Hand Phones", USED),
        ("www.tinshop.com/product/1/openbox", "Orla 14", OPEN_BOX),
    ],
)
def test_a_condition_that_masking_would_hide_is_said(address, title, line):
    assert shown(address, title)["content"] == line + TEXT


@pytest.mark.parametrize(
    ("address", "text", "query"),
    [
        ("www.backmarket.com/en-us/p/orla-14/1", "Refurbished, and tested.", "buy Orla 14"),
        ("www.backmarket.com/en-us/p/orla-case/1", "A brand new case.", "buy Orla 14"),
        ("www.backmarket.com/en-us/blog/orla-14", TEXT, "buy Orla 14"),
        ("www.backmarket.com/", TEXT, "buy Orla 14"),
        ("www.tinshop.com/used/orla-14", "Used, in good shape.", "buy Orla 14"),
        ("www.tinshop.com/product/glue-used-for-screens", TEXT, "buy Orla 14"),
        ("www.tinshop.com/product/never-used-orla-14", TEXT, "buy Orla 14"),
        ("www.tinshop.com/product/orla-14-not-refurbished", TEXT, "buy Orla 14"),
        ("www.tinshop.com/new-and-used/orla-14", TEXT, "buy Orla 14"),
        ("www.tinshop.com/refurbished-vs-new", TEXT, "buy Orla 14"),
        ("www.tinshop.com/product/1?from=used", TEXT, "buy Orla 14"),
        ("www.focusedphones.com/product/1", TEXT, "buy Orla 14"),
        ("www.usedom-shop.de/product/1", TEXT, "buy Orla 14"),
        ("www.tvtalk.example/orla-renewed", TEXT, "orla second season"),
        ("www.reddit.com/r/phones/comments/1/refurbished_orla/", TEXT, "buy Orla 14"),
    ],
)
def test_a_condition_is_not_said_twice_or_guessed(address, text, query):
    assert shown(address, text=text, query=query)["content"] == text


def test_used_as_a_verb_does_not_say_the_condition():
    assert shown("www.tinshop.com/used/orla-14", text="Can be used abroad.")["content"].startswith(USED)


def test_the_price_line_stays_first_and_mask_adds_nothing():
    address, text = "www.backmarket.com/en-us/p/orla-14/1", "Now $300 incl. VAT."
    assert shown(address, text=text, profile="full")["content"].endswith(f". {REFURBISHED}{text}")
    assert shown(address, text=text, profile="mask")["content"] == text


@pytest.mark.parametrize(
    ("address", "text", "line"),
    [
        ("arxiv.org/abs/2601.00001", "We study heads.", PREPRINT),
        ("www.biorxiv.org/content/10.1101/2026.01.01.1v1", "We study heads.", PREPRINT),
        ("aclanthology.org/2026.acl-long.1/", "We study heads.", REVIEWED),
        ("www.nature.com/articles/s41467-026-1", "We study heads.", REVIEWED),
        ("www.nature.com/articles/d41586-026-1", "We study heads.", ""),
        ("info.arxiv.org/help/pdf.html", "We study heads.", ""),
        ("pmc.ncbi.nlm.nih.gov/articles/PMC1/", "We study heads.", ""),
        ("arxiv.org/abs/2601.00001", "Accepted at a conference.", ""),
    ],
)
def test_review_is_claimed_only_where_it_is_known(address, text, line):
    assert shown(address, "Heads", text, "attention heads")["content"] == line + text


@pytest.mark.parametrize(("other", "line"), [("notes.example/1", REVIEWED), ("pubmed.ncbi.nlm.nih.gov/1/", "")])
def test_review_is_not_said_beside_a_paper_that_may_be_reviewed_too(other, line):
    hits = [hit(f"https://{address}", "Heads", TEXT) for address in ("www.nature.com/articles/srep1", other)]
    assert process(response(*hits, query="heads"), FULL)[0]["results"][0]["content"] == line + TEXT


def test_a_venue_that_every_hit_shares_is_not_said():
    papers = [hit(f"https://arxiv.org/abs/2601.0000{number}", "Heads", "We study heads.") for number in (1, 2)]
    for others, line in ([], ""), ([hit("https://notes.example/heads", "Heads", "A note.")], PREPRINT):
        document, _ = process(response(*papers, *others, query="attention heads"), FULL)
        assert document["results"][0]["content"] == line + "We study heads."


@pytest.mark.parametrize(
    ("path", "title", "expected"),
    [
        ("p/steel-gooseneck-kettle-with-lid/123456", "Steel gooseneck ...", "Steel gooseneck kettle with lid"),
        ("1/How_Otters_Came_Back_to_the_Fens.html", "How Otters Came … | Tinshop", "How Otters Came Back to the Fens"),
        ("otters-dont-hold-hands-at-sea-21a90c882e8a", "Otters Don't Hold Ha...", "Otters Don't Hold Hands at Sea"),
        ("steel-gooseneck-kettle-at-tinshop", "Steel gooseneck ...", "Steel gooseneck kettle"),
        ("steel-gooseneck-kettle-1-7l-black", "Steel gooseneck ...", "Steel gooseneck kettle"),
        (
            "otters-and-mink-of-the-north-s-rivers-have-long-been-at-war-again",
            "Otters and mink of the ...",
            "Otters and mink of the north's rivers have long been at war",
        ),
        ("copper-jam-pan", "Steel gooseneck ...", "Steel gooseneck"),
        ("steel-gooseneck-kettle-black", "Steel gooseneck", "Steel gooseneck"),
        ("kitchen/steel-gooseneck-kettle/p/123456", "", "Steel gooseneck kettle"),
        ("tinshop-steel-kettle-128gb.html", "Tinshop", "Steel kettle 128gb"),
        ("steel-kettle", "https://www.tinshop.com/steel-kettle", "Steel kettle"),
        ("steel-kettle", "Untitled", "Steel kettle"),
        ("en-us/product-detail/B0CNSD5RB6", "", ""),
    ],
)
def test_a_cut_or_empty_title_gets_the_words_of_the_path(path, title, expected):
    assert shown(f"www.tinshop.com/{path}", title, query="kettle")["title"] == expected


def test_users_add_sites_and_words(rules_folder):
    text = """
        [sites."tinshop.com"]
        facts = { used = '^/attic/' }
        [sites."kept.example"]
        action = "keep"
        [facts]
        refurbished = ["fixed up"]
    """
    rules = load_rules(rules_folder(text))
    assert shown("www.tinshop.com/attic/1", rules=rules)["content"] == USED + TEXT
    assert shown("www.tinshop.com/fixed-up/1", rules=rules)["content"] == REFURBISHED + TEXT
    assert shown("kept.example/fixed-up/1", rules=rules)["content"] == TEXT
