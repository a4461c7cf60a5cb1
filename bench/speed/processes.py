"""Servers as child processes: each on a core of our choosing, watched, and never left behind."""

import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from .errors import BenchmarkError

CHECKOUT = Path(__file__).resolve().parents[2]
_START_SECONDS = 180
_STOP_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Cores:
    subject: int
    load: int
    """For wrk, the upstream, Redis and the checks."""

    @classmethod
    def available(cls) -> "Cores":
        cores = sorted(os.sched_getaffinity(0))
        return cls(cores[-1], cores[0])


def program(name: str) -> str:
    if not (path := shutil.which(name) or shutil.which(name, path="/usr/sbin")):
        raise BenchmarkError(f"{name} is not installed. On Debian: apt-get install wrk nginx-light redis-server")
    return path


def on_core(core: int, command: Sequence[object]) -> list[str]:
    return ["taskset", "--cpu-list", str(core), *map(str, command)]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Server:
    """It gets none of our environment, which may hold keys, settings or a forward proxy."""

    def __init__(
        self, name: str, command: Sequence[object], port: int, folder: Path, core: int, variables: Mapping[str, str]
    ) -> None:
        self.name, self.port, self.url = name, port, f"http://127.0.0.1:{port}"
        self.log = folder / f"{name}.log"
        self.started = time.perf_counter()
        with self.log.open("wb") as log:
            self._child = subprocess.Popen(
                on_core(core, command),
                cwd=folder,
                env={"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8", **variables},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            self._wait_for_port()
        except BaseException:
            self.close()
            raise

    def _wait_for_port(self) -> None:
        while self._child.poll() is None and time.perf_counter() - self.started < _START_SECONDS:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), timeout=1):
                return
            time.sleep(0.01)
        raise BenchmarkError(f"{self.name} did not start. Its log ends:\n{self.log_end()}")

    def log_end(self) -> str:
        return self.log.read_bytes()[-2000:].decode(errors="replace")

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self._family())

    def resident_megabytes(self) -> float:
        """Of its largest process: the worker, where a master stands by."""
        return max(int(process.memory_info().rss) for process in self._family()) / 1e6

    def peak_megabytes(self) -> float:
        """The most that its largest process has held so far, which Linux keeps track of."""
        reports = (Path(f"/proc/{process.pid}/status").read_text() for process in self._family())
        return max(int(report.partition("VmHWM:")[2].split()[0]) for report in reports) * 1024 / 1e6

    def open_files(self) -> int:
        return sum(process.num_fds() for process in self._family())

    def _family(self) -> list[psutil.Process]:
        if self._child.poll() is not None:
            raise BenchmarkError(f"{self.name} has stopped. Its log ends:\n{self.log_end()}")
        parent = psutil.Process(self._child.pid)
        return [parent, *parent.children(recursive=True)]

    def close(self) -> None:
        self._child.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(_STOP_SECONDS)
        with suppress(ProcessLookupError):
            os.killpg(self._child.pid, signal.SIGKILL)
        self._child.wait()
