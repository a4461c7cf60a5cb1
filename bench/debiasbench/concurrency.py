"""Running paid work side by side."""

import asyncio
from collections.abc import Awaitable, Iterable
from typing import TypeVar

from debiasbench.calls import StoppedError

_Result = TypeVar("_Result")


async def together(jobs: Iterable[Awaitable[_Result]]) -> list[_Result]:
    """Like `gather`, but a failure waits for the other jobs, since a call that is cancelled is still paid for."""
    outcomes = await asyncio.gather(*jobs, return_exceptions=True)
    errors = [outcome for outcome in outcomes if isinstance(outcome, BaseException)]
    if errors:
        raise min(errors, key=lambda error: isinstance(error, StoppedError))  # the cause, rather than its effect
    return [outcome for outcome in outcomes if not isinstance(outcome, BaseException)]
