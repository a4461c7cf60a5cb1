"""What bench/results holds must stay usable, and must hold none of the recorded data's text."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from debiasbench.experiment import load_experiment
from debiasbench.inputs import read_inputs
from debiasbench.steering.plan import load_plan

REPOSITORY = Path(__file__).parents[2]
RESULTS = REPOSITORY / "bench" / "results"


@pytest.mark.parametrize("file", sorted(RESULTS.glob("*/*.toml")), ids=lambda file: file.stem)
def test_each_experiment_loads_and_its_answers_are_only_numbers(file):
    settings = load_plan(file, None, None) if file.stem == "steering" else load_experiment(file, None)
    answers = [json.loads(line)["answer"] for line in settings.answers.read_text().splitlines()]
    assert answers
    assert [
        answer for answer in answers if answer["completion_tokens"] > 1 and re.search(r"[^\d:\s]", answer["text"])
    ] == []


def test_the_frozen_pairs_follow_from_the_grades_and_the_halves_share_no_page(shared, tmp_path):
    frozen, folder = RESULTS / "real-snippets", tmp_path / "bench" / "results" / "real-snippets"
    shutil.copytree(frozen, folder, ignore=shutil.ignore_patterns("*-pairs.csv", "*.jsonl"))
    (tmp_path / "scripts").mkdir()
    script = shutil.copy(REPOSITORY / "scripts" / "real_snippets.py", tmp_path / "scripts")
    for step in "searches", "pairs":
        subprocess.run([sys.executable, script, step, shared / "data" / "responses"], check=True)
    pages = []
    for half in "tuning", "held-out":
        assert (folder / f"{half}-pairs.csv").read_text() == (frozen / f"{half}-pairs.csv").read_text()
        searches = map(json.loads, (folder / f"{half}-searches.jsonl").read_text().splitlines())
        pages.append({hit["url"] for search in searches for hit in search["response"]["results"]})
    assert pages[0].isdisjoint(pages[1])
    assert read_inputs(load_experiment(folder / "held-out.toml", None)).tasks
