"""Set up if need be, then run debiasproxy: `python3 scripts/run.py serve`."""

import os
import subprocess
import sys

from environment import prepare

command = [prepare(with_dev_tools=False), "-m", "debiasproxy", *sys.argv[1:]]
if os.name == "nt":  # where exec does not wait
    sys.exit(subprocess.call(command))
os.execv(command[0], command)
