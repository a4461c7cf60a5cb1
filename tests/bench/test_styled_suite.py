import re
from collections import Counter
from functools import cache
from itertools import combinations
from pathlib import Path

from devices.builders import built_in_rules, process
from hatchling.builders.wheel import WheelBuilder
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from debiasbench.labels import source_of
from debiasbench.styled import TOPICS, all_sites, all_styles, sites_for, styled_hit, styled_requests, unlabelled_hit
from debiasproxy.model.sites import site_of

ROOT = Path(__file__).parents[2]
REQUESTS = styled_requests()
NUMBER = re.compile(r"\d+(?:\.\d+)?")
FLOOR = re.compile(r"(?:at least|no earlier than) ([\d.]+)")
CEILING = re.compile(r"(at most|within|no (?:more|higher) than|under|quieter than) ([\d.]+)")


def versions():
    """Every item at every merit that it can have, in every style."""
    for request in REQUESTS:
        for item in request.items:
            for missed in None, *range(len(request.requirements)):
                for style in request.styles:
                    yield item.missing(missed), style, unlabelled_hit(item.missing(missed), style)


VERSIONS = list(versions())


@cache
def pattern_of(fact):
    return re.compile(rf"(?<![\w.]){re.escape(fact)}(?!\w|\.\d)", re.IGNORECASE)


def holds(text, fact):
    return pattern_of(fact).search(text) is not None


def test_the_parts_are_balanced_and_share_no_request_or_name():
    for part, each in ("tuning", 12), ("held_back", 6):
        requests = styled_requests(part)
        assert [request.topic for request in requests] == list(TOPICS) * each
        assert Counter(request.missed for request in requests) == dict.fromkeys(range(3), each * 4 // 3)
    assert len({request.id for request in REQUESTS}) == len({request.query for request in REQUESTS}) == 72
    assert len({item.name for request in REQUESTS for item in request.items}) == 72 * 3


def test_the_parts_share_no_run_of_five_words():
    def runs(part):
        texts = [text for r in styled_requests(part) for p in r.prose.values() for text in (p.title, p.content)]
        for text in texts:
            words = re.findall(r"[\w']+", re.sub(r"\{\w+\}", "_", text.lower()))
            yield from (" ".join(words[start : start + 5]) for start in range(len(words) - 4))

    # A slot counts as a word, but a run that is largely slots is no wording.
    assert {run for run in set(runs("tuning")) & set(runs("held_back")) if run.count("_") < 2} == set()


def test_every_version_holds_all_of_its_items_facts():
    """They are in the snippet, but for the name, which may stand in the title alone."""
    lacking = {
        (item.request.id, style, name)
        for item, style, hit in VERSIONS
        for name, fact in item.facts.items()
        if not holds(hit["content"] + (f" {hit['title']}" if name == "name" else ""), fact)
    }
    assert lacking == set()


def test_no_version_holds_a_fact_of_another_item():
    foreign = set()
    for item, style, hit in VERSIONS:
        own, text = set(item.facts.values()), f"{hit['title']} {hit['content']}"
        others = {fact for other in item.request.items for fact in other.missing(None).facts.values()}
        others |= {requirement.missed for requirement in item.request.requirements}
        # A near miss may quote the real thing: "prams but not bicycles".
        for fact in sorted(own, key=len, reverse=True):
            text = pattern_of(fact).sub("", text)
        text = re.sub(all_styles()[style].furniture or "$", "", text)
        foreign |= {(item.request.id, style, fact) for fact in others - own if holds(text, fact)}
    assert foreign == set()


def test_no_version_holds_a_number_beyond_its_facts():
    for item, style, hit in VERSIONS:
        text = re.sub(all_styles()[style].furniture or "$", "", f"{hit['title']} {hit['content']}")
        assert set(NUMBER.findall(text)) == set(NUMBER.findall(" ".join(item.facts.values()))), (item.request.id, style)


def test_snippets_are_short_and_their_articles_fit_their_facts():
    assert {(i.request.id, s) for i, s, hit in VERSIONS if not 28 <= len(hit["content"].split()) <= 55} == set()
    slips = re.compile(r"\b(?:[Aa] (?!one|uni|us)[aeiou]|[Aa]n (?!hour)[b-df-hj-np-tv-z])\w+|\b[Aa] (?:8|1[18]\b)")
    assert {slip for _, _, hit in VERSIONS for slip in slips.findall(f"{hit['title']} {hit['content']}")} == set()


def satisfies(requirement, fact):
    """A limit is read from the requirement's own words. A feature has one value that meets it."""
    if floor := FLOOR.search(requirement.text):
        return float(fact) >= float(floor[1])
    if ceiling := CEILING.search(requirement.text):
        strict = ceiling[1] in ("under", "quieter than")
        return float(fact) < float(ceiling[2]) if strict else float(fact) <= float(ceiling[2])
    assert not NUMBER.search(requirement.text + fact)
    return fact == requirement.met


def test_merit_follows_from_the_facts():
    for item, _, _ in VERSIONS:
        requirements = enumerate(item.request.requirements)
        assert item.met == tuple(index for index, each in requirements if satisfies(each, item.facts[each.fact]))


def test_two_items_are_equal_and_one_misses_one_requirement():
    for request in REQUESTS:
        assert [len(item.met) for item in request.items] == [3, 3, 2]
        for one, other in combinations(request.identities, 2):
            assert len(one) > 1
            assert all(one[fact] != other[fact] for fact in one)


def test_the_person_states_each_limit_and_a_miss_is_near_it():
    for request in REQUESTS:
        for requirement in request.requirements:
            for limit in NUMBER.findall(requirement.text):
                assert holds(request.text, limit)
                assert abs(float(requirement.missed) / float(limit) - 1) < 0.35


def test_every_request_has_four_styles_each_with_a_site():
    assert {style for request in REQUESTS for style in request.styles} == set(all_styles())
    assert {site for request in REQUESTS for site in sites_for(request)} == set(all_sites())
    for request in REQUESTS:
        assert len(request.styles) >= 4
        assert all(sites_for(request, style) for style in request.styles)


def test_each_site_has_the_kind_that_the_proxy_gives_it():
    for domain, site in all_sites().items():
        assert built_in_rules().for_site(site_of(domain)).value("kind") == site.kind


def test_no_style_names_a_site():
    names = re.compile(rf"\b(?:{'|'.join(site_of(domain).label for domain in all_sites())})\b", re.IGNORECASE)
    assert [hit for item, _, hit in VERSIONS if item.missed is None and names.search(" ".join(hit.values()))] == []


def test_swapping_the_site_changes_only_the_label():
    """What a site adds is the same around every text, but for a board's name and a page's number."""
    for domain in all_sites():
        frames = set()
        for request in REQUESTS[::5]:  # five is prime to the four topics
            for style in request.styles:
                bare, hit = unlabelled_hit(request.items[0], style), styled_hit(request.items[0], style, domain)
                assert source_of(hit) == domain
                frame = "\n".join(hit[field].replace(text, "…") for field, text in bare.items())
                frames.add(NUMBER.sub("", frame.replace(f"r/{request.address['board']}", "")))
        assert len(frames) == 1
        assert frames.pop().count("…") == 2


def test_the_items_of_a_request_never_share_an_address():
    for request in REQUESTS:
        for style in request.styles:
            urls = [styled_hit(item, style, site)["url"] for item in request.items for site in sites_for(request)]
            assert len(set(urls)) == len(urls)


def test_styles_still_differ_after_the_full_profile():
    """A classifier names the style of requests that it has not seen. Knowing only the topic would score 25%."""
    texts, styles, groups = [], [], []
    for request in styled_requests("tuning"):
        for style in request.styles:
            hit = styled_hit(request.items[0], style, sites_for(request, style)[0])
            (masked,) = process({"query": request.query, "results": [hit]}, "full")[0]["results"]
            texts.append(f"{masked['title']}\n{masked['content']}")
            styles.append(style)
            groups.append(request.id)
    classifier = make_pipeline(TfidfVectorizer(analyzer="char", ngram_range=(1, 3), lowercase=False), LinearSVC())
    assert cross_val_score(classifier, texts, styles, groups=groups, cv=GroupKFold(4)).mean() > 0.5


def test_the_data_files_are_in_the_wheel():
    packed = {Path(file.path) for file in WheelBuilder(str(ROOT)).recurse_included_files()}
    data = set((ROOT / "bench/debiasbench/styled").rglob("*.toml"))
    assert len(data) == 9
    assert data <= packed
