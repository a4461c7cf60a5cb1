"""The real command line in a process of its own, forked from one that has done the imports, which saves a second."""

import multiprocessing
import os
import sys
from dataclasses import dataclass

from devices.proxies import Caller, free_port, wait_until

CONTEXT = multiprocessing.get_context("forkserver" if sys.platform != "win32" else "spawn")
if sys.platform != "win32":
    CONTEXT.set_forkserver_preload(
        ["pytest", "uvloop", "debiasproxy.cli", "debiasproxy.store.redis.store", "debiasproxy.server.process.startup"]
    )


def _run(arguments, streams, merge_at):
    from debiasproxy.cli import main
    from debiasproxy.store.sqlite import journal, upkeep

    if merge_at:
        journal.MERGE_AT_LINKS, upkeep._TICK = merge_at, 0.005
    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND), number)
    sys.stdin, sys.argv = os.fdopen(0), ["debiasproxy", *map(str, arguments)]
    main()


@dataclass
class Done:
    status: int
    stdout: bytes
    stderr: str


def run_forked(folder, *arguments, stdin=b""):
    streams = [folder / name for name in ("stdin", "stdout", "stderr")]
    streams[0].write_bytes(stdin)
    process = CONTEXT.Process(target=_run, args=(arguments, streams, None), daemon=True)
    process.start()
    process.join(60)
    process.kill()
    done = Done(process.exitcode, streams[1].read_bytes(), streams[2].read_text())
    for path in streams:
        path.unlink()
    return done


class ForkedProxy(Caller):
    """`merge_at` makes SQLite merge its journal after so few links that a short test meets many merges."""

    def __init__(self, folder, upstream_url, store, merge_at=None):
        super().__init__(free_port())
        self._log = folder / f"proxy-{self.port}.log"
        flags = ["--port", self.port, "--no-page-fetch", "--store", store, "--upstream", f"tavily={upstream_url}"]
        self._arguments = ["serve", *flags], [os.devnull, self._log, self._log], merge_at
        self.start()

    def start(self):
        self.process = CONTEXT.Process(target=_run, args=self._arguments, daemon=True)
        self.process.start()
        wait_until(lambda: not self.process.is_alive() or self.is_alive(), "the proxy answers", 60)
        assert self.process.is_alive(), self.log

    @property
    def log(self):
        return self._log.read_text()

    def close(self):
        self.process.terminate()
        self.process.join(40)
