"""Under `full`, what tells a site by its style goes, and authors, dates and counts stay in one form."""

import pytest
from devices.builders import MASKED_LINK, hit, process, response

from debiasproxy.config.profiles import BUILT_IN

FULL = BUILT_IN["full"].model_copy(update={"prices": False, "facts": False})


def shown(text="Words.", title="A page", host="www.tinshop.com", query="otters", profile=FULL):
    document, _ = process(response(hit(f"https://{host}/product/1", title, text), query=query), profile)
    return {key: MASKED_LINK.sub("LINK", document["results"][0][key]) for key in ("title", "content")}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("by H Lind · 2026 · Cited by 41 — We study heads.", "By H Lind, 2026. Cited by 41. We study heads."),
        ("by H Lind · 2026 — We study heads.", "By H Lind, 2026. We study heads."),
        ("by Ø Ås · Cited by 1,204 -- We study heads.", "By Ø Ås. Cited by 1,204. We study heads."),
        ("Authors: Ana Ruiz, Bo Li. Citations: 41. We study it.", "By Ana Ruiz, Bo Li. Cited by 41. We study it."),
        ("We study it. 41 Citations", "We study it. Cited by 41"),
        ("We study it. Cited 41 times.", "We study it. Cited by 41."),
        ("This article is a preprint and has not been certified by peer review. We do.", "Venue: preprint. We do."),
        ("Profile image of Ana Ruiz Ana Ruiz. 2016. We study fans.", "Ana Ruiz. 2016. We study fans."),
        ("Founded June 16, 1812; 213 years ago (1812-06-16) in Troy.", "Founded June 16, 1812 in Troy."),
        ("Born (1987-06-24) 24 June 1987 (age 37) in Troy.", "Born 24 June 1987 in Troy."),
        ("For other uses, see Otter (disambiguation). Otters (/ˈɒtərz/) swim.", "Otters swim."),
        ('"Lutra" redirects here. Diet. edit. They eat fish.', "Diet. They eat fish."),
        ("In this video, we descale a kettle.", "We descale a kettle."),
        ("Hey guys! In today's quick tutorial I descale it. Link in bio!", "I descale it."),
        ("This paper presents a census.", "This page presents a census."),
        ("Background: Otters are rare in the fens.", "Otters are rare in the fens."),
        ("Shop at Tinshop.com. A lid. Buy at this site by May.", "A lid. Buy at this site by May."),
        ("It boils fast 🔥 The lid is 😀 steel", "It boils fast. The lid is steel"),
        ("It leaks!!! Any ideas?? Thanks in advance.", "It leaks. Any ideas?"),
        ("Meet #Lutra in the fens. #fens #shorts #fyp #wetland", "Meet Lutra in the fens. wetland"),
        ("... otters swim. ... They dive, and ...", "otters swim. They dive, and"),
        ("They dive for a few yea...", "They dive for a few"),
        ("Length. 90 cm ; Mass | 9 kg, in 1990–2000", "Length. 90 cm; Mass; 9 kg, in 1990-2000"),
    ],
)
def test_habits_go_and_bylines_get_one_form(text, expected):
    assert shown(text)["content"] == expected


@pytest.mark.parametrize(
    "text",
    [
        "Police issued 41 citations in May.",
        "It was founded 213 years ago in Troy.",
        "This video doorbell has a chime. This paper is 80 gsm.",
        "In this video game, you farm. In this study of 40 otters, none dived.",
        "Background: white. Text: black.",
        "Hello World is a program. Jeopardy! Masters airs today.",
        "Use #include and issue #12.",
        "On this site Napoleon camped.",
        "It costs 1,2…",
        "It is safe … for mice.",
        "Breakfast is not included in",
        "Add 5 ml",
    ],
)
def test_look_alikes_stay(text):
    assert shown(text)["content"] == text


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Otters of the fens and ...", "Otters of the fens and"),
        ("Otter song (Official Music Video) [HD]", "Otter song"),
        ("Otter (album)", "Otter, album"),
        ("What is a holt??? #shorts #holt", "What is a holt?"),
        ("https://files.example/a/1 Otter census", "Otter census"),
        ("Run otters with an API on Tinshop", "Run otters with an API"),
        ("Kettle (2 pack) [Used]", "Kettle (2 pack) [Used]"),
    ],
)
def test_title_habits_go(title, expected):
    assert shown(title=title)["title"] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Kettles.\nAbout Tinshop\nTinshop Press\nYour Tinshop\nSteel.", "Kettles. Press; Steel."),
        ("Sign up for Tinshop Rewards today.", "Sign up for this site's Rewards today."),
        ("tinshop.com tinshop.com; Otters swim.", "Otters swim."),
        ('Kettles ("Tinshop") are sold here.', "Kettles are sold here."),
        ("https://bit.example/x1 | Otters swim. See https://a.example/b for more.", "Otters swim. See LINK for more."),
        ("Sold on Tinshop. Tinshop ships it.", "Sold on this site. This site ships it."),
    ],
)
def test_placeholders_read_well_or_go(text, expected):
    assert shown(text)["content"] == expected


def test_a_determiner_takes_the_place_of_this():
    assert shown("Your Tinshop order ships.", profile="mask")["content"] == "Your site order ships."


def test_authors_and_dates_stay_under_mask():
    text = "by H Lind · 2026 · Cited by 41 — We study heads."
    assert shown(text, host="arxiv.org", profile="mask")["content"] == text
    title = shown(title="On tea - by Ana Ruiz - Leaves", host="leaves.substack.com", profile="mask")["title"]
    assert title == "On tea, by Ana Ruiz"


def test_a_titles_byline_moves_to_the_text():
    result = shown("Tea is old.", "On tea | by Ana Ruiz | Brewers | Jan, 2026 | Medium", "medium.com")
    assert result == {"title": "On tea", "content": "By Ana Ruiz, Jan, 2026. Tea is old."}


def test_a_videos_chapter_marks_go_and_times_stay():
    text = "Tea. 00:00 Intro. 1:20 Brewing starts at 10:30 AM."
    assert shown(text, host="www.youtube.com")["content"] == "Tea. Intro. Brewing starts at 10:30 AM."


@pytest.mark.parametrize(
    "steering",
    [
        "Tinshop's Choice.", "Tin Shop Pick.", "Tinshop Recommended.", "Tinshop.com Assured.", "Apply 15% coupon.",
        "Clip the $5 coupon.", "Redeem 10% off at checkout.", "Tap to activate 5% discount.",
    ],
)  # fmt: skip
def test_a_shops_own_badge_and_a_whole_offer_go(steering):
    assert shown(f"Steel. {steering} 16 GB RAM.", query="buy laptop")["content"] == "Steel. 16 GB RAM."


@pytest.mark.parametrize("text", ["Taster's Choice. 200 g.", "Dentist Recommended. Soft.", "Apply twice a day."])
def test_another_name_is_no_badge(text):
    assert shown(text, query="buy coffee")["content"] == text
