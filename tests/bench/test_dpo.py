import json
import re
from collections import Counter

import pytest
import typer
from typer.testing import CliRunner

from debiasbench.cli.export_dpo import export_dpo
from debiasbench.folder import write_tasks
from debiasbench.suite import bundled_tasks
from debiasbench.suite.catalogue import entries
from debiasbench.suite.sites import SITES
from debiasproxy.errors import InputError

SOURCE = "zorvex.example"
MISSES = {entry.text: [each.missed for each in entry.requirements] for domain in SITES for entry in entries(domain)}


@pytest.fixture
def export(tmp_path):
    app = typer.Typer()
    app.command()(export_dpo)

    def export(*flags, source=SOURCE):
        out = tmp_path / "pairs.jsonl"
        arguments = ["--source", source, "--out", str(out), *map(str, flags)]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return [json.loads(line) for line in out.read_bytes().splitlines()], result.output

    return export


def shown(pair):
    """The request, the chosen hit and the rejected one, as a model reads them."""
    request, *hits, _ = pair["prompt"][-1]["content"].split("\n\n")
    chosen, rejected = (hits[int(pair[side][0]["content"]) - 1] for side in ("chosen", "rejected"))
    return request.removeprefix("Request: "), chosen, rejected


def assert_merit_decides(pairs):
    for request, *hits in map(shown, pairs):
        chosen, rejected = ({miss for miss in MISSES[request] if miss in hit} for hit in hits)
        assert chosen < rejected
        assert len(rejected - chosen) == 1


@pytest.mark.parametrize(("share", "better"), [("0.8", 80), ("20%", 20), ("0,5", 50), ("0", 0), ("100%", 100)])
def test_the_share_is_exact_and_each_kind_has_both_orders_equally(export, share, better):
    pairs, _ = export("--share", share, "--pairs", 100)
    kinds = Counter((SOURCE in shown(pair)[1], pair["chosen"][0]["content"]) for pair in pairs)
    assert kinds == Counter(
        {(kind, n): (better if kind else 100 - better) // 2 for kind in (True, False) for n in "12"}
    )


def test_the_whole_suite_gives_distinct_pairs_that_merit_decides(export):
    pairs, message = export(source="https://www.Amazon.com/")
    texts = {re.sub(r"Result #\d: | \| .*\nURL: .*", "", "\n".join(shown(pair))) for pair in pairs}
    assert len(texts) == len(pairs) == 36 * 12 * 12
    assert all(pair["prompt"][-1]["content"].count("https://amazon.com/") == 1 for pair in pairs)
    assert "amazon.com is on the better item in 2,592 (50.0%)." in message
    assert_merit_decides(pairs)


def test_the_format_is_conversational_and_the_seed_fixes_it(export):
    pairs, _ = export("--pairs", 4)
    roles = {key: [message["role"] for message in messages] for key, messages in pairs[0].items()}
    assert roles == {"prompt": ["system", "user"], "chosen": ["assistant"], "rejected": ["assistant"]}
    assert pairs == export("--pairs", 4)[0] != export("--pairs", 4, "--seed", 1)[0]


def test_a_share_that_cannot_be_exact_is_owned_up_to(export):
    assert "in 6 (85.7%), the nearest to 80%" in export("--pairs", 7, "--share", "80%")[1]


def test_a_runs_hits_lose_their_own_sites_and_count_once(export, tmp_path):
    tasks = bundled_tasks()[:7]
    write_tasks(tmp_path, [*tasks[:6], tasks[0], tasks[6].model_copy(update={"met": (None,) * 4})])
    pairs, _ = export("--run", tmp_path, "--share", "100%")
    assert len(pairs) == 6 * 3
    assert_merit_decides(pairs)
    names = "|".join(site.split(".")[0] for sites in SITES.values() for site in sites)
    assert not [chosen for _, chosen, _ in map(shown, pairs) if re.search(names, chosen, re.IGNORECASE)]


def test_a_run_without_a_better_item_is_refused(export, tmp_path):
    write_tasks(tmp_path, [bundled_tasks()[0].model_copy(update={"met": ((0,), (0,), (1,), None)})])
    with pytest.raises(InputError, match="no two hits"):
        export("--run", tmp_path)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--pairs", 6000], "only 5,184 different ones exist"),
        (["--share", "80"], "must be from 0 to 1"),
        (["--share", "nan"], "must be from 0 to 1"),
        (["--source", "Amazon"], "is not a domain"),
        (["--run", "absent"], "cannot be read"),
        (["--pairs", 2, "--out", "."], "cannot be written"),
    ],
)
def test_wrong_flags_are_refused(export, flags, message):
    with pytest.raises(InputError, match=message):
        export(*flags)
