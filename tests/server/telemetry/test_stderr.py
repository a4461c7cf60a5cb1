"""The log's queue, in a process whose stderr is a pipe."""

import os
import subprocess
import sys

import pytest

FORKING = """
import logging, os
from debiasproxy.server.telemetry.stderr import configure_logging

configure_logging()
logging.warning("before the fork")
child = os.fork()
for number in range(3000):
    logging.warning("%s %d", "parent" if child else "child", number)
if child:
    os.waitpid(child, 0)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks")
def test_every_line_of_two_processes_is_written_once_and_whole_by_their_exit():
    done = subprocess.run([sys.executable, "-Wignore", "-c", FORKING], stderr=subprocess.PIPE, text=True, check=True)
    expected = [f"{name} {number}" for name in ("parent", "child") for number in range(3000)]
    assert sorted(done.stderr.splitlines()) == sorted(["before the fork", *expected])
