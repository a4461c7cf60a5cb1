"""Set up if need be, then run debiasproxy: `python3 scripts/run.py serve`."""

import os
import subprocess
import sys

from environment import prepare

extras = ["bench"] if sys.argv[1:2] == ["bench"] else []
extras += ["local"] if extras and any("local:" in argument for argument in sys.argv) else []
command = [prepare(*extras), "-m", "debiasproxy", *sys.argv[1:]]
if os.name == "nt":  # where exec does not wait
    sys.exit(subprocess.call(command))
os.execv(command[0], command)
