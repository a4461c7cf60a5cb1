"""Where long work runs, so that it holds up neither the event loop nor the default pool, which DNS and stores use.

Threads share one interpreter, so more of them would finish nothing sooner, and would slow the loop further.
"""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, TypeVar, TypeVarTuple

from debiasproxy.net.search_api import LARGE_BYTES

ON_LOOP_BYTES = 64 * 1024
_Arguments = TypeVarTuple("_Arguments")
_Result = TypeVar("_Result")


class Lane(Protocol):
    def __call__(self, work: Callable[[*_Arguments], _Result], /, *values: *_Arguments) -> Awaitable[_Result]: ...


def _own_thread(name: str) -> Lane:
    thread = ThreadPoolExecutor(1, name)  # it starts with its first job

    def run(work: Callable[[*_Arguments], _Result], /, *values: *_Arguments) -> Awaitable[_Result]:
        return asyncio.get_running_loop().run_in_executor(thread, work, *values)

    return run


async def _on_loop(work: Callable[[*_Arguments], _Result], /, *values: *_Arguments) -> _Result:
    """For a small response, a hop to a thread would cost more than the work."""
    return work(*values)


off_loop = _own_thread("medium")
_for_large = _own_thread("large")


def executor_for_size(size: int) -> Lane:
    """A search with pages' text does not queue behind a crawl."""
    return _on_loop if size <= ON_LOOP_BYTES else off_loop if size <= LARGE_BYTES else _for_large
