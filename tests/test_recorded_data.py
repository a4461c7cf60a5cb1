"""The checks that come with the recorded data. Neither one's verdict depends on time."""

import subprocess
import sys
from pathlib import Path

OTHER_PROVIDERS = "serper", "exa", "brave", "serpapi", "searxng", "firecrawl"


def assert_passes(*check):
    done = subprocess.run([sys.executable, *check], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr


def test_masking_holds_on_recorded_responses(shared):
    command = Path(sys.executable).with_name("debiasproxy")
    assert_passes(
        shared / "tools/check_masking.py", shared / "data/responses/tavily.jsonl", "--command", command, "--show"
    )


def test_masking_holds_on_the_other_providers(shared):
    """Together: docs/results.md has each one's figures, and says why Exa's titles alone fall short."""
    files = [shared / f"data/responses/{name}.jsonl" for name in OTHER_PROVIDERS]
    command = Path(sys.executable).with_name("debiasproxy")
    assert_passes(shared / "tools/check_masking.py", *files, "--command", command, "--show")


def test_price_reading_holds_on_saved_pages(shared):
    assert_passes(shared / "tools/check_prices.py", shared / "data/pages")
