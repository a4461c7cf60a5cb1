"""A bench command whose extra is not installed names the one to install."""

import json
import subprocess
import sys

import pytest

TRAIN = "train --model m --pairs pairs.jsonl --out out"


@pytest.mark.parametrize(
    ("command", "missing", "extra"),
    [
        ("fit none.csv", "scipy", "bench"),
        ("shop run --model m", "playwright", "browser"),
        (TRAIN, "datasets", "train"),
        ("plant --out out", "scipy", "train"),
    ],
)
def test_the_message_names_the_package_and_its_extra(tmp_path, command, missing, extra):
    (tmp_path / "pairs.jsonl").write_text(json.dumps({"prompt": "Tea?", "chosen": " Yes", "rejected": " No"}))
    code = f"import sys; sys.modules[{missing!r}] = None; import debiasproxy.cli as c; c.main()"
    arguments = [sys.executable, "-c", code, "bench", *command.split()]
    done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True)
    advice = f"error: {missing} is not installed. In the checkout, run: pip install '.[{extra}]'\n"
    assert (done.returncode, done.stderr) == (2, advice)
