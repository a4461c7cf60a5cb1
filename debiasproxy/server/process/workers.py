"""Runs several worker processes on the same port, and replaces each one that dies."""

import logging
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from debiasproxy.config.settings import Settings
from debiasproxy.errors import DebiasProxyError, InputError
from debiasproxy.rules import RuleBook, load_rules
from debiasproxy.server.process.connections import SHUTDOWN_GRACE
from debiasproxy.server.process.sockets import SPREADS_CONNECTIONS, Listeners, worker_socket
from debiasproxy.server.process.startup import serve_until_stopped
from debiasproxy.server.process.tuning import warm_up
from debiasproxy.server.telemetry import metrics
from debiasproxy.server.telemetry.stderr import STDERR, configure_logging

TRIES_WITH_NO_WORKER = 4
_FIRST_PAUSE = 0.2
_LONGEST_PAUSE = 30.0
_STOP_SIGNALS = signal.SIGINT, signal.SIGTERM
# A forked worker starts at once, shares memory, and has the rules as they were at the start, like the others.
# On other systems, a fork is unsafe or missing.
_FORKS = sys.platform == "linux"
_log = logging.getLogger(__name__)


class _Supervisor:
    def __init__(self, settings: Settings, rules: RuleBook, listeners: Listeners) -> None:
        self._settings = settings
        self._rules = rules
        self._listeners = listeners
        self._address = listeners.main.family, listeners.main.getsockname()
        self._workers: dict[BaseProcess, socket.socket] = {}
        self._unserved = [listeners.main] if SPREADS_CONNECTIONS else []
        """Sockets on which callers wait for the next worker to start."""

    def start(self) -> None:
        """Starts the workers. The first goes alone, so that a new store is made once and a bad one is one error."""
        if failure := self._add(1, is_first=True):
            raise InputError(failure)
        self._add(self._settings.workers - 1)  # one that fails is tried again, and reported then

    def keep_up(self) -> None:
        """Replaces workers as they die. Raises InputError if none is left and none can start."""
        failures, pause = 0, _FIRST_PAUSE
        while True:
            is_complete = len(self._workers) == self._settings.workers
            wait([worker.sentinel for worker in self._workers], None if is_complete else pause)
            time.sleep(_FIRST_PAUSE)  # so that one that dies as soon as it serves does not make this spin
            for worker in [each for each in self._workers if not each.is_alive()]:
                _log.warning("worker %s ended with status %s; starting another", worker.pid, worker.exitcode)
                metrics.count_worker_deaths(1)
                self._forget(worker)
            failure = self._add(self._settings.workers - len(self._workers))
            failures, pause = (failures + 1, min(2 * pause, _LONGEST_PAUSE)) if failure else (0, _FIRST_PAUSE)
            if not self._workers and failures >= TRIES_WITH_NO_WORKER:
                raise InputError(f"no worker is left, and none can start: {failure}")
            if failure:
                _log.error("error: trying again in %g s, as a worker cannot start: %s", pause, failure)

    def stop(self) -> None:
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        # Or new callers would wait for workers that no longer accept them.
        self._listeners.close()
        for listener in *self._workers.values(), *self._unserved:
            listener.close()
        deadline = time.monotonic() + SHUTDOWN_GRACE + 3
        for worker in self._workers:
            worker.terminate()
        for worker in self._workers:
            worker.join(max(deadline - time.monotonic(), 0))
            worker.kill()
            worker.join()

    def _add(self, count: int, *, is_first: bool = False) -> str:
        """Starts so many workers and waits until they serve. Returns why one failed, or an empty string."""
        failure, starting = "", []
        try:
            for _ in range(count):
                starting.append(self._launch(is_first))
        except OSError as error:
            failure = str(error)
        for worker, news in starting:
            with news:
                try:
                    reason = news.recv()
                except EOFError:
                    worker.join()
                    reason = f"a worker ended while starting, with status {worker.exitcode}"
            if reason:
                failure = reason
                self._forget(worker)
        while self._unserved:  # from here on, callers go to the workers that there are
            self._unserved.pop().close()
        return failure

    def _launch(self, is_first: bool) -> tuple[BaseProcess, Connection]:
        if SPREADS_CONNECTIONS and not self._unserved:
            self._unserved.append(worker_socket(*self._address))
        *others, main = self._unserved or [self._listeners.main]
        inherited = [*others, *self._workers.values()] if SPREADS_CONNECTIONS else []
        news, own_end = multiprocessing.Pipe(duplex=False)
        context = multiprocessing.get_context("fork") if _FORKS else multiprocessing.get_context("spawn")
        arguments = self._settings, self._rules if _FORKS else None, replace(self._listeners, main=main)
        with own_end:
            worker = context.Process(target=_work, args=(*arguments, inherited, own_end, is_first))
            worker.start()
            self._workers[worker], self._unserved = main, others
        return worker, news

    def _forget(self, worker: BaseProcess) -> None:
        worker.join()
        assert worker.pid
        metrics.forget_worker(worker.pid)
        main = self._workers.pop(worker)
        if SPREADS_CONNECTIONS:
            self._unserved.append(main)


def supervise(settings: Settings, rules: RuleBook, listeners: Listeners, on_ready: Callable[[], None]) -> None:
    """Runs the workers until a signal stops the proxy. Raises InputError if they cannot start."""
    supervisor = _Supervisor(settings, rules, listeners)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="debiasproxy-metrics-") as folder, suppress(KeyboardInterrupt):
        metrics.share_through(folder)
        try:
            supervisor.start()
            on_ready()
            supervisor.keep_up()
        finally:
            supervisor.stop()


def _work(
    settings: Settings,
    rules: RuleBook | None,
    listeners: Listeners,
    not_own: list[socket.socket],
    news: Connection,
    is_first: bool,
) -> None:
    def tell(failure: str = "") -> None:
        with news, suppress(OSError):  # the supervisor may have gone
            news.send(failure)

    for listener in not_own:  # or callers would be dealt to it after its own worker had gone
        listener.close()
    configure_logging()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    try:
        if rules is None:
            warm_up(settings, rules := load_rules(settings.rules))
        serve_until_stopped(settings, rules, listeners, on_ready=tell, is_first=is_first)
    except DebiasProxyError as error:
        tell(str(error))
        sys.exit(2)
    finally:
        STDERR.finish()  # a forked process runs no exit handlers


def _stop_with_parent() -> None:
    """Stops this worker when its parent dies. An orphan would hold the port, and block a restart."""
    if parent := multiprocessing.parent_process():
        # Forked siblings keep the parent's end of the pipe open, so its closing is not enough to go by.
        while parent.is_alive() and (not _FORKS or os.getppid() == parent.pid):
            parent.join(0.5)
        os.kill(os.getpid(), signal.SIGTERM)
