"""Freeing what reference cycles hold.

Python's collector is started by a count of objects, whatever their size. An error that is kept on a stream or in a
variable forms a cycle with the frames that it passed through, so a few failed requests could hold many megabytes.
"""

import asyncio
import gc

_SECONDS_BETWEEN_COLLECTIONS = 15.0


def drop_tracebacks(error: BaseException) -> None:
    """For an error that has been dealt with. Its frames, and the bodies in them, are freed with it."""
    chain, seen = [error], set()
    while chain:
        if id(each := chain.pop()) not in seen:
            seen.add(id(each))
            each.__traceback__ = None
            chain += [earlier for earlier in (each.__cause__, each.__context__) if earlier is not None]


async def collect_regularly() -> None:
    """For the cycles that libraries make. A pass is short only once what the start loaded has been frozen."""
    while True:
        await asyncio.sleep(_SECONDS_BETWEEN_COLLECTIONS)
        gc.collect()
