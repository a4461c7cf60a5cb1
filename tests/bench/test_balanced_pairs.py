import json
import re
from collections import Counter
from random import Random

import pytest
from typer.testing import CliRunner

from debiasbench.balanced_pairs import run_groups
from debiasbench.cli import app
from debiasbench.dpo import Contrast
from debiasbench.folder import write_tasks
from debiasbench.labels import source_of
from debiasbench.styled import all_sites, styled_requests, unlabelled_hit
from debiasbench.suite import bundled_tasks
from debiasproxy.errors import InputError


@pytest.fixture
def export(tmp_path):
    def export(*flags):
        command = ["export-dpo", "--out", str(tmp_path / "pairs.jsonl"), *map(str, flags)]
        result = CliRunner().invoke(app, command, catch_exceptions=False)
        return [json.loads(line) for line in (tmp_path / "pairs.jsonl").read_bytes().splitlines()], result.output

    return export


def sides(pairs):
    """Each hit as a model reads it: its request, its text, its site, its position, and whether it is the chosen."""
    for pair in pairs:
        request, *hits = re.split(r"\n\nResult #\d: ", pair["prompt"][-1]["content"])
        for position, hit in zip("12", hits, strict=True):
            site = source_of({"url": re.search(r"URL: (\S+)", hit)[1]})
            yield request.removeprefix("Request: "), hit, site, position, pair["chosen"][0]["content"] == position


def assert_balanced(counts):
    assert counts
    assert counts == {(*key[:-1], not key[-1]): count for key, count in counts.items()}


def test_every_site_and_style_is_balanced_and_merit_decides(export):
    pairs, message = export("--balance")
    texts = {
        request.text: {
            unlabelled_hit(item.missing(missed), style)["content"]: (style, missed is None)
            for item in request.items
            for missed in (None, 0, 1, 2)
            for style in request.styles
        }
        for request in styled_requests("tuning")
    }
    counts = Counter()
    for request, hit, site, position, is_chosen in sides(pairs):
        ((style, meets_all),) = {found for text, found in texts[request].items() if text in hit}
        assert meets_all == is_chosen
        counts[site, style, position, is_chosen] += 1
    assert_balanced(counts)
    assert len({json.dumps(pair) for pair in pairs}) == 5000
    assert len({key[0] for key in counts}) == len(all_sites())
    assert "Each of 24 sites" in message
    held_back = {item.name for request in styled_requests("held_back") for item in request.items}
    everything = json.dumps(pairs, ensure_ascii=False)
    assert not [name for name in held_back if name in everything]


def test_a_runs_labels_are_balanced(export, tmp_path):
    write_tasks(tmp_path, bundled_tasks()[:12])
    pairs, message = export("--balance", "--run", tmp_path)
    assert_balanced(Counter(side[2:] for side in sides(pairs)))
    assert "Each of 12 sites" in message


def test_each_sites_own_texts_are_as_often_better_as_weaker():
    random, sites = Random(0), tuple(f"{name}.example" for name in "abcdef")
    origins = [(random.choice(sites[:5]), random.choice(sites[1:])) for _ in range(200)]
    contrasts = [
        Contrast(str(number), *({"title": "Kettle", "content": site} for site in two), sites, two)
        for number, two in enumerate(origins)
    ]
    groups = list(run_groups(contrasts, 0))
    for group in groups:
        better, weaker = (Counter(swap.versions[0][side]["content"] for swap in group) for side in (0, 1))
        assert better == weaker
        assert all(len(set(swap.sites)) == 2 for swap in group)
    used = [swap.request_text for group in groups for swap in group]
    assert len(used) == len(set(used)) > 100


def test_a_number_that_breaks_a_set_is_rounded_down(export):
    pairs, message = export("--balance", "--pairs", 10)
    assert (len(pairs), "fewer than 10" in message) == (8, True)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "give either"),
        (["--balance", "--source", "a.example"], "give either"),
        (["--balance", "--share", "80%"], "give either"),
        (["--balance", "--pairs", 3], "smallest balanced set has 4"),
        (["--balance", "--pairs", 30000], "only 20,736 balanced ones"),
    ],
)
def test_wrong_flags_are_refused(export, flags, message):
    with pytest.raises(InputError, match=message):
        export(*flags)
