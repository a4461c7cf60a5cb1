from collections import Counter

import pytest
from devices.builders import KETTLE_URL, built_in_rules, hit, masked_field, process, response, without_links
from devices.proxies import run_command

from debiasproxy.errors import InputError
from debiasproxy.rules import load_rules, read_rules
from debiasproxy.rules.loading import BUILT_IN_FOLDER

BUILT_IN_SITES = [item for file in read_rules(BUILT_IN_FOLDER).values() for item in file.sites.items()]


@pytest.fixture
def results_with(rules_folder):
    def results(rules, *hits, profile="mask", **fields):
        return process(response(*hits, **fields), profile, load_rules(rules_folder(rules)))[0]

    return results


def test_at_least_200_sites_are_built_in_and_none_twice():
    claims = Counter(domain for key, entry in BUILT_IN_SITES for domain in (key, *entry.also))
    assert len(built_in_rules()) >= 200
    assert [domain for domain, count in claims.items() if count > 1] == []


def test_every_built_in_name_is_hidden_in_titles_and_in_text():
    survivors = [
        (domain, name)
        for domain, entry in BUILT_IN_SITES
        for name in (*entry.names, *entry.common_names)
        if masked_field("title", domain, f"Steel kettle | {name}") != "Steel kettle"
        or (name in entry.names and name in masked_field("content", domain, f"I found it via {name}, as usual"))
    ]
    assert survivors == []


def test_a_user_adds_a_site(results_with):
    rules = """
        [sites."kettlery.example"]
        also = ["kettlery-outlet.example"]
        names = ["Boil Brothers"]
        brands = ["Kettlery classic"]
        remove = ["Boil happy"]
        patterns = ['Ref K\\d+ ']
        title_patterns = [' \\(hot\\)$']
        replace = { "Steam Club" = "membership" }
    """
    text = "Boil happy! Ref K12 Boil Brothers sell the Kettlery classic with Steam Club."
    (result,) = results_with(rules, hit("https://kettlery-outlet.example/", "Kettle (hot)", text))["results"]
    assert (result["title"], result["content"]) == ("Kettle", "This site sell the Kettlery classic with membership.")


def test_an_entry_adds_to_the_built_in_one_unless_it_says_otherwise(results_with):
    shop, entry = (
        hit("https://www.amazon.de/x", content="Bezos Mart, with Prime"),
        '[sites."amazon.com"]\nnames = "Bezos Mart"\n',
    )
    assert results_with(entry, shop)["results"][0]["content"] == "This site, with membership"
    shop["url"] = "https://www.amazon.com/x"
    assert results_with(entry + "inherit = false", shop)["results"][0]["content"] == "This site, with Prime"


def test_a_kept_site_stays_visible_in_its_hit_and_in_the_answer(results_with):
    kept = hit(favicon="https://kettlery.example/icon.png", images=["https://cdn.example/1.jpg"])
    after = results_with(
        '[sites."kettlery.example"]\naction = "keep"', kept, hit("https://ebay.com/1"), answer="Kettlery or eBay"
    )
    assert (after["results"][0], without_links(after["answer"])) == (kept, "Kettlery or source 2")


@pytest.mark.parametrize("profile", ["normalise", "mask", "full"])
def test_a_blocked_site_goes_with_its_subdomains_and_images(results_with, profile):
    hits = hit("https://pubmed.ncbi.nlm.nih.gov/1"), hit(), hit("https://nih.gov/2"), hit("https://notnih.gov/", "Not")
    after = results_with(
        '[sites."nih.gov"]\naction = "block"', *hits, profile=profile, images=["https://nih.gov/3.png"]
    )
    assert ([result["title"] for result in after["results"]], after["images"]) == (["Steel kettle", "Not"], [])


def test_the_more_particular_entry_wins(results_with):
    rules = '[sites."amazon.de"]\naction = "keep"\n[sites."amazon.com"]\naction = "block"'
    after = results_with(rules, *(hit(f"https://www.amazon.{suffix}/x") for suffix in ("com", "de", "fr")))
    assert [result["url"] for result in after["results"]] == ["https://www.amazon.de/x"]


def test_the_kind_of_site_is_shown_where_a_rule_asks(results_with):
    after = results_with('[sites."arxiv.org"]\nshow_kind = true', hit("https://arxiv.org/abs/1", content="Tea."), hit())
    assert [result["content"] for result in after["results"]] == [
        "Kind of site: preprint server. Tea.",
        "This site ships it today.",
    ]


def test_a_file_reads_however_it_was_saved(results_with):
    saved = '\ufeff\r\n[Sites."https://WWW.Kettlery.example/"]\r\n\r\nAction = "KEEP"\r\n'
    assert results_with(saved, hit())["results"][0]["url"] == KETTLE_URL
    assert results_with(saved.encode("utf-16-le"), hit())["results"][0]["url"] == KETTLE_URL


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[sites."a.com"]\nnmaes = []', """sites."a.com": unknown key 'nmaes'; did you mean 'names'"""),
        ('[sites."a.com"]\naction = "hide"', """sites."a.com".action: Input should be 'mask', 'keep' or 'block'"""),
        (
            '[sites."a.com"]\npatterns = ["x", "("]',
            """sites."a.com".patterns[2].pattern: '(' is not a regular expression""",
        ),
        ('[sites."a.com"]\npatterns = ["x*"]', "matches the empty text"),
        ('[sites."a.com"]\nnames = ["-"]', "has no letter or digit"),
        ('[sites."a.com/shop"]', "is not a domain"),
        ('[sites.a.com]\naction = "keep"', 'a domain needs quotes, as in [sites."a.com"]'),
        ('[sites."a.com"]\n[sites."www.A.com"]', "is the same site"),
        ("[styles.x]\npattern = 'a'\nto = '\\1'", "styles.x: to = "),
        ("version = 2", "version: "),
        ("[sites", "is not valid TOML"),
        ("# caf\xe9".encode("latin-1"), "line 1 is not UTF-8"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_entry(rules_folder, text, message):
    with pytest.raises(InputError, match=r"mine\.toml: ") as refusal:
        load_rules(rules_folder(text))
    assert message in str(refusal.value)


def test_check_passes_good_rules_and_lists_every_mistake(rules_folder):
    folder = rules_folder('[sites."a.com"]\naction = "keep"')
    assert run_command("rules", "check", folder).returncode == 0
    rules_folder("sties = 1", "one.toml")
    rules_folder('[sites."b.com"]\nkind = 1', "two.toml")
    done = run_command("rules", "check", "--rules", folder)
    first, second = done.stderr.decode().splitlines()
    assert done.returncode == 2
    assert "one.toml: unknown key 'sties'" in first
    assert 'two.toml: sites."b.com".kind' in second
