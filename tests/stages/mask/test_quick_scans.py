"""Each shortcut of the masker, against the slow and plain way to the same answer."""

import base64
import hashlib
import re
from unittest.mock import patch
from urllib.parse import urljoin

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from debiasproxy.links.tokens import LinkMinter
from debiasproxy.rules.house_style import HouseStyle, StyleSet
from debiasproxy.stages.mask import urls_in_text
from debiasproxy.stages.mask.scan_near import matches_near, places_of
from debiasproxy.stages.naming import furniture
from debiasproxy.stages.naming.name import SiteName, spans_of
from debiasproxy.stages.naming.query import Query
from debiasproxy.stages.naming.searchable_text import SearchableText
from debiasproxy.stages.naming.words import key_of, words_of
from debiasproxy.text import long_scan
from debiasproxy.text.phrase_set import PhraseSet

quick = settings(max_examples=300, derandomize=True, deadline=None, database=None)


def texts_of(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=14).map("".join)


@quick
@given(st.text(st.characters(codec="utf-8")))
def test_a_token_is_the_standard_base32_of_its_hash(url):
    digest = hashlib.blake2b(url.encode(), key=hashlib.sha256(b"secret").digest(), digest_size=10).digest()
    assert LinkMinter(b"secret", "").mask(url) == "/r/" + base64.b32encode(digest).decode().lower()


@quick
@given(texts_of("a", "b", "ab", "Á", "é", " ", "  ", "-", "’", "日", "™", "\n", "\ud83d"))
def test_letters_lead_back_to_every_place_that_spells_a_key(text):
    plain = [key_of(letter) if letter.isalpha() and letter != "日" else "" for letter in text]
    expected = [start for start in range(len(text)) if plain[start] and "".join(plain[start:]).startswith("aba")]
    assert SearchableText(text).starts_of("aba") == expected


@quick
@given(texts_of("A", "b", "É", "é", "Σ", "Ⓒ", "İ", "—", "日", " "))
def test_the_lower_case_is_the_standard_one(text):
    assert SearchableText(text).lower == text.lower()


@pytest.mark.parametrize(
    ("name", "text", "written"),
    [
        ("Barnes & Noble", "Sold at Barnes &amp; Noble™ today", "Barnes &amp; Noble"),
        ("hurriyet", "… dedi. Hürriyet yazdı", "Hürriyet"),
        ("sabahci", "Bugün SABAHCI ve sabahcı", "SABAHCI sabahcı"),
        ("bestbuy", "½ off at Best Buy, not bestbuyers or Best\nBuy", "Best Buy"),
        ("Яндекс", "Поиск в Яндекс — быстро", "Яндекс"),
    ],
)
def test_a_name_is_found_where_it_is_written(name, text, written):
    spans = spans_of(SiteName(name, key_of(name), "a rule"), SearchableText(text))
    assert " ".join(text[start:end] for start, end in spans) == written


@quick
@given(texts_of("a", "Bc", " ", "  ", "\t", "-", "--", "—", "|", ":", "：", "_", "/", "»", "日本", "1"))
def test_a_title_splits_as_one_scan_for_separators_would(title):
    edges = [0, *(edge for found in furniture._SEPARATOR.finditer(title) for edge in found.span()), len(title)]
    assert furniture._parts(title) == [part for part in zip(edges[::2], edges[1::2], strict=True) if part[0] < part[1]]


@quick
@given(texts_of("https://a.com/x", "doi: ", "DOI:", "10.1234/ab", " ", "\n", "word", "(", ")", ",", "日本"))
def test_addresses_near_their_signs_are_all_the_addresses(text):
    near = matches_near(urls_in_text._ADDRESS, text, places_of(text, "/"), lead="doi:")
    assert [found.span() for found in near if "/" in found[0]] == [
        found.span() for found in urls_in_text._ADDRESS.finditer(text) if "/" in found[0]
    ]


@quick
@given(
    st.sampled_from(["https://a.com/b/c?d", "http://a.com:81", "HTTP://A.com/", "https://me@a.com/", "", "a.com/b"]),
    texts_of("/", "x", ".", "..", "?", "#", ";", "%20", "(y)", ":"),
)
def test_a_path_is_joined_as_urljoin_would(page, target):
    assert urls_in_text._joined(page, target) == urljoin(page, target)


@quick
@given(texts_of("a", "b", "s", " ", "ab "), st.sampled_from(["a", "ab", "aba", "abababa"]))
def test_a_query_asks_about_what_a_few_of_its_words_spell(text, key):
    words = words_of(text)
    phrases = {"".join(words[start : start + length]) for start in range(len(words)) for length in range(1, 7)}
    assert Query(text).asks_about(key) == (key in phrases or key + "s" in phrases)


def test_styles_come_in_their_order_and_those_without_phrases_always():
    styles = [HouseStyle(when, "x", "", "rule") for when in [("zebra",), (), ("ebr", "yak"), ("emu",)]]
    assert StyleSet(styles).worth_trying("a yak and a zebra") == styles[:3]
    assert StyleSet(styles).worth_trying("nothing") == [styles[1]]


def test_half_an_emoji_does_not_stop_a_scan():
    assert PhraseSet(["b"]).places_in("\ud83db") == [(0, 1, 2)]
    assert PhraseSet([]).found_in("text") == []


@given(
    st.text("ab \n", max_size=80), st.sampled_from([r"a+", r"(?<!a)ab(?!a)", r"(?m)b$", r"\Aa|b\Z", r" {2}a?", r"a*"])
)
def test_a_scan_in_steps_finds_what_one_scan_does(text, expression):
    pattern = re.compile(expression)
    with patch.multiple(long_scan, STEP=5, _OVERLAP=3):
        in_steps = [found.span() for found in long_scan.matches_in_steps(pattern, text)]
    assert in_steps == [found.span() for found in pattern.finditer(text)]
