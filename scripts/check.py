"""Set up if need be, then run the linter, the type checker and the tests. Arguments go to pytest."""

import subprocess
import sys

from environment import ROOT, prepare

python = prepare(with_dev_tools=True)
checks = [["ruff", "format", "--check"], ["ruff", "check"], ["mypy"], ["pytest", *sys.argv[1:]]]
failed = [check[0] for check in checks if subprocess.run([python, "-m", *check], cwd=ROOT).returncode]
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
