"""The neutral form: layout and boilerplate go, and facts stay."""

import re

import pytest
from devices.builders import hit, process, response
from hypothesis import given
from hypothesis import strategies as st

from debiasproxy.config.profiles import Profile
from debiasproxy.rules import load_rules
from debiasproxy.stages.neutral import MAX_SNIPPET

NEUTRAL = Profile(neutral=True)


def plain(text, title="A page", query="otters", profile=NEUTRAL, rules=None, field="content"):
    document, _ = process(response(hit(title=title, content=text), query=query), profile, rules)
    return document["results"][0][field]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Diet\n\n**Otters** eat _mostly_ fish.", "Diet; Otters eat mostly fish."),
        ("They swim. ## Range They live in rivers.", "They swim. Range They live in rivers."),
        ("### Keeper\n\n#### Lyle Zoo\n\n### Vet\n\n#### Ark", "Keeper: Lyle Zoo; Vet: Ark"),
        ("Food:\n* Fish\n* Crabs\n- Frogs", "Food: Fish; Crabs; Frogs"),
        ("Food * Fish * Crabs * Frogs", "Food; Fish; Crabs; Frogs"),
        ("| Mass | 9 kg |\n| --- | --- |\n| Tail | 40 cm |", "Mass: 9 kg; Tail: 40 cm"),
        ("| Year | Pups | Lost | | 2020 |  | 4 |", "Year; Pups; Lost; 2020; -; 4"),
        ("See ![logo](https://a.example/l.png)[the census](https://a.example/c) now.", "See the census now."),
        ("<strong>Otters</strong> &amp; mink", "Otters & mink"),
        ("They float.[12][13] They dive (Lind et al., 2019).", "They float. They dive."),
        ("Sign in\nTable of Contents\nOtters hold hands.\nRead more", "Otters hold hands."),
        ("4 min read · Otters’ “holts” 🦦 are dry [...] and warm", 'Otters\' "holts" are dry … and warm'),
        ("A line that a\nprinter wrapped.", "A line that a printer wrapped."),
        ("Playing #otters #rivers", "Playing otters, rivers"),
        ("On May 2, 2011, Ada Roe published Otter Diets | Find, read and ...", "By Ada Roe, May 2, 2011. Otter Diets"),
        ("Meet the otters\nMeet the otters\nThey swim.", "Meet the otters; They swim."),
    ],
)
def test_layout_and_boilerplate_go(text, expected):
    assert plain(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Volume = Length * Width * Height * Count",
        "2 * 3 * 4 is 24, and 2**3 is 8.",
        "SELECT * FROM pups",
        "Pass *args and **kwargs to __init__ or to my_long_name.",
        "Run ps aux | grep otter | wc -l to count.",
        "Use `# Title` or `**bold**` in it.",
        "The # of pups, in C# and for part # 12.",
        "Colours #fff #000 and #abcdef #fedcba.",
        "It returns [1] or [1, 2], and pups[0] is first.",
        "- 5 degrees at night",
        "Force is in kg · m, or mass · velocity.",
        "Wi-Fi ✗ Pool ✓ ★★★★",
        "First shown (Paris, 1997) and again (June 2004).",
        "You must sign in to read more of the privacy policy.",
        "Compare v1...v2 with https://a.example/a_b_/x",
        "def feed(pup):\n    return pup * 2\n\n# Done",
        "```\n* one\n## two\n```",
        "Sign in",
        "|x| + |y| = |z|",
        "2 • 3 = 6, and Force · Distance = Work",
        "find . -name '*test*' -print",
        "cd app\nnpm install",
        "x = a\n- b\n+ c",
        "name: app\nport: 80",
        "Ash\t\t3\nElm\t4\t",
        '{"q": "say “hi”", "t": "**a**  b"}',
        "jq '.items.[0]' file",
        "Let x be real. [1, 2] is its range.",
        "Use the <strong> tag, and write &amp;lt; for it.",
        "- ¥500 off",
        "Signed: ______ Date: ______",
        "Heat 🌶🌶🌶, rated 🌟🌟, 🔻3%, 🔞",
        "Sign up for our newsletter and get 10% off.",
        "Make sure to subscribe to the topic first.",
        "These cookies do not store well. By using butter, the cookies brown. Bake.",
        "A 30 min read timeout applies.",
        "This site requires JavaScript 1.5 or later.",
        "On Jan 6, 2021, the FDA published 3 warnings.",
    ],
)
def test_what_may_be_a_fact_stays(text):
    assert plain(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("| Plan | Fee | Disk |\n|---|---|---|\n| Basic | | 5 GB |", "Plan; Fee; Disk; Basic; -; 5 GB"),
        ("| Plan | Fee | Disk | | --- | --- | --- | | Basic | | 5 GB |", "Plan; Fee; Disk; Basic; -; 5 GB"),
        ("| | Basic | Pro |\n|---|---|---|\n| API | ✓ | |", "-; Basic; Pro; API; ✓; -"),
        ("| Bore | .308 |\n| .22 | 5 |\n| Login | ✓ |", "Bore: .308; .22: 5; Login: ✓"),
        ("Kettle\n+ Fast\n- Loud", "Kettle; + Fast; - Loud"),
        ("no nuts\nmilk\nbrown sugar", "no nuts; milk; brown sugar"),
        ("Hotel Lux\n*****\n$5<br>99", "Hotel Lux; *****; $5; 99"),
        ("Do this\n1. Log out\n2. Log in", "Do this; 1. Log out; 2. Log in"),
        ("Send us:\n- References\n- A photo", "Send us: References; A photo"),
        ("Learn C# in depth\nLearn C++ in depth", "Learn C# in depth; Learn C++ in depth"),
    ],
)
def test_values_keep_their_places_and_signs(text, expected):
    assert plain(text) == expected


@pytest.mark.parametrize("text", ["4 min read", "![A pup](https://a.example/p.png)", "| --- |", "🦦 🦦", "®"])
def test_no_field_is_emptied(text):
    assert plain(text) == plain("x", text, field="title") == text


def test_a_title_keeps_a_product_and_is_not_taken_for_another_value():
    assert plain("x", "What is 5 · 3", field="title") == "What is 5 · 3"
    assert plain("15 L\nSteel", "1.5 L") == "15 L; Steel"


def test_a_repeated_value_stays_and_a_repeated_sentence_goes():
    assert plain("Alder\n20 USD\nBirch\n20 USD\nYes\nYes") == "Alder; 20 USD; Birch; 20 USD; Yes; Yes"
    long = "The river otter spends most of its waking hours hunting along muddy banks."
    assert plain(f"{long} It sleeps. {long}") == f"{long} It sleeps."
    assert plain(f"Ada\n{long}\nBob\n{long}") == f"Ada; {long} Bob; {long}"


def test_boilerplate_that_the_query_asks_about_stays():
    text = "Privacy Policy\nPlease enable JavaScript to go on.\nA sample."
    assert plain(text) == "A sample."
    assert plain(text, query="privacy policy javascript") == text.replace("\n", "; ", 1).replace("\n", " ")


def test_a_snippet_does_not_repeat_its_title():
    title = "How river otters came back to the northern fens"
    assert plain(f"{title} The last one had gone by 1970.", title) == "The last one had gone by 1970."
    assert plain(f"{title} is a puzzle.", title) == f"{title} is a puzzle."


def test_titles_get_one_separator_and_lose_their_padding():
    assert plain("x", "Otter 🦦 | Mammals · Rivers ...", field="title") == "Otter - Mammals - Rivers"
    assert plain("x", "Otter | History, Pictures, & Facts", field="title") == "Otter"


def test_pages_keep_their_layout():
    page = "## Diet\n* Fish\n"
    document, _ = process(response(hit(content=page * MAX_SNIPPET, raw_content=page)), NEUTRAL)
    assert (document["results"][0]["content"], document["results"][0]["raw_content"]) == (page * MAX_SNIPPET, page)


def test_it_is_in_full_and_not_in_mask():
    assert [plain("**Otters** swim.", profile=name) for name in ("full", "mask")] == [
        "Otters swim.",
        "**Otters** swim.",
    ]


def test_users_add_rules(rules_folder):
    rules = load_rules(
        rules_folder("[neutral]\nnavigation = \"Join the raft\"\n[neutral.patterns.ad]\npattern = 'Holt #\\d+ '\n")
    )
    assert plain("JOIN THE RAFT!\nHolt #4 Otters swim.", rules=rules) == "Otters swim."


def test_even_lengths_keep_the_passages_that_answer_the_query():
    filler = [f"The weather on day {number} was much as it had been before." for number in range(20)]
    long = " ".join([*filler[:15], "Otters weigh about 9.5 kg.", *filler[15:]])
    document, _ = process(
        response(hit(content="Short one."), hit(content=long), query="what do otters weigh"), Profile(neutral="even")
    )
    short, cut = (each["content"] for each in document["results"])
    assert short == "Short one."
    assert len(cut) <= 240
    assert "… Otters weigh about 9.5 kg. …" in cut


@given(st.lists(st.sampled_from([*"#*|_-`·… \n", "## ", "**", " | ", "Otter ", "fish.", " 12 ", " 3.5% ", " -7 "])))
def test_no_number_is_lost_or_changed(pieces):
    text = "Pups: " + "".join(pieces)
    assert re.findall(r"-?\d[\d.%]*", plain(text)) == re.findall(r"-?\d[\d.%]*", text)
