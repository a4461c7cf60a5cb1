"""Set up if need be, then run the linter, the type checker and the tests. Arguments go to pytest."""

import os
import subprocess
import sys
from pathlib import Path

from environment import ROOT, prepare

model = os.environ.get("DEBIAS_TEST_MODEL")
python = prepare("dev", "dev-models") if model else prepare("dev")
if model and not Path(model).is_dir():  # fetched here, since the tests themselves may reach loopback only
    download = (
        "import sys, huggingface_hub as hub; print(hub.snapshot_download(sys.argv[1], allow_patterns=sys.argv[2:]))"
    )
    command = [python, "-c", download, model, "*.json", "*.txt", "*.safetensors"]
    os.environ["DEBIAS_TEST_MODEL"] = subprocess.check_output(command, text=True).strip()
checks = [
    ["ruff", "format", "--check"],
    ["ruff", "check"],
    ["mypy"],
    ["pytest", "-n", "auto", "--maxprocesses", "4", *sys.argv[1:]],
]
failed = [check[0] for check in checks if subprocess.run([python, "-m", *check], cwd=ROOT).returncode]
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
