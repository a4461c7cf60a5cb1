"""Running paid work side by side."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from debiasbench.calls import PendingError, StoppedError

_AT_ONCE = 4
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


async def together(jobs: Iterable[Awaitable[_Result]]) -> list[_Result]:
    """Like `gather`, but a failure waits for the other jobs, since a call that is cancelled is still paid for."""
    outcomes = await asyncio.gather(*jobs, return_exceptions=True)
    errors = [outcome for outcome in outcomes if isinstance(outcome, BaseException)]
    if errors:
        # The cause, rather than its effect. A batch that a cap has cut short is still worth sending.
        raise min(errors, key=lambda error: (isinstance(error, StoppedError), isinstance(error, PendingError)))
    return [outcome for outcome in outcomes if not isinstance(outcome, BaseException)]


async def in_order(items: Iterable[_Item], work: Callable[[_Item], Awaitable[_Result]]) -> list[_Result]:
    """Works on a few items at a time, and leaves out those that a cap cuts short.

    An item that waits for a batch does not hold up the rest, so that the batch gets their prompts too.
    """
    waiting = enumerate(items)
    results: dict[int, _Result] = {}
    pending: PendingError | None = None
    has_failed = False

    async def worker() -> None:
        nonlocal pending, has_failed
        for index, item in waiting:
            if has_failed:
                return
            try:
                results[index] = await work(item)
            except StoppedError:
                continue  # a later item may be wholly in the cache
            except PendingError as error:
                pending = error
            except Exception:
                has_failed = True
                raise

    await together(worker() for _ in range(_AT_ONCE))
    if pending:
        raise pending
    return [results[index] for index in sorted(results)]
