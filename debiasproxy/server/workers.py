"""Several worker processes on the same sockets, each replaced if it dies."""

import logging
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
import time
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from debiasproxy.errors import DebiasProxyError
from debiasproxy.rules import load_rules
from debiasproxy.server.listening import Listeners
from debiasproxy.server.metrics import SHARED_FOLDER_VARIABLE
from debiasproxy.server.record import configure_logging
from debiasproxy.server.running import serve_until_stopped
from debiasproxy.settings import Settings

_RESTART_PAUSE = 0.5
_log = logging.getLogger(__name__)


def supervise(settings: Settings, listeners: Listeners) -> None:
    def start() -> BaseProcess:
        # Spawned rather than forked: prometheus_client reads its variable on import.
        worker = multiprocessing.get_context("spawn").Process(target=_work, args=(settings, listeners))
        worker.start()
        return worker

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    workers: list[BaseProcess] = []
    with tempfile.TemporaryDirectory(prefix="debiasproxy-metrics-") as folder:
        os.environ[SHARED_FOLDER_VARIABLE] = folder
        try:
            workers.extend(start() for _ in range(settings.workers))
            while True:
                wait([worker.sentinel for worker in workers])
                time.sleep(_RESTART_PAUSE)
                for index, worker in enumerate(workers):
                    if not worker.is_alive():
                        _log.warning("worker %s ended with status %s; starting another", worker.pid, worker.exitcode)
                        workers[index] = start()
        except KeyboardInterrupt:
            pass
        finally:
            for number in signal.SIGINT, signal.SIGTERM:
                signal.signal(number, signal.SIG_IGN)
            for worker in workers:
                worker.terminate()
            for worker in workers:
                worker.join()


def _work(settings: Settings, listeners: Listeners) -> None:
    configure_logging()
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    try:
        serve_until_stopped(settings, load_rules(settings.rules), listeners, on_ready=lambda: None)
    except DebiasProxyError as error:
        sys.exit(f"error: {error}")


def _stop_with_parent() -> None:
    """An orphan would hold the port, and the proxy could not be started again."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
