"""Chooses where work on a response runs: on the event loop if it is small, and otherwise in a thread of its own.

The default pool is left to DNS and the stores. Threads share one interpreter, so more of them finish nothing sooner
and slow the loop further. There are just enough that no answer waits for one that is much larger.
"""

import asyncio
import os
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Protocol, TypeVar, TypeVarTuple

from debiasproxy.net.search_api import LARGE_BYTES

ON_LOOP_BYTES = 64 * 1024
_Arguments = TypeVarTuple("_Arguments")
_Result = TypeVar("_Result")


class Executor(Protocol):
    def __call__(self, work: Callable[[*_Arguments], _Result], /, *values: *_Arguments) -> Awaitable[_Result]: ...


@cache
def _in_thread(name: str) -> Executor:
    thread_of = cache(lambda process: ThreadPoolExecutor(1, name))  # a forked process does not inherit a thread

    def run(work: Callable[[*_Arguments], _Result], /, *values: *_Arguments) -> Awaitable[_Result]:
        return asyncio.get_running_loop().run_in_executor(thread_of(os.getpid()), work, *values)

    return run


async def _on_loop(work: Callable[[*_Arguments], _Result], /, *values: *_Arguments) -> _Result:
    return work(*values)


off_loop = _in_thread("medium")


def executor_for_size(size: int) -> Executor:
    """Picks where to work on this many bytes.

    For a small response, a hop to a thread would cost more than the work. Above LARGE_BYTES there is a thread for
    each doubling of size, so that a search with pages' text takes turns with crawls, and does not queue behind them.
    """
    if size <= LARGE_BYTES:
        return _on_loop if size <= ON_LOOP_BYTES else off_loop
    return _in_thread(f"large-{(size // LARGE_BYTES).bit_length()}")
