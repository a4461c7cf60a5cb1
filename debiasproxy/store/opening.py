"""Opening the store that the settings name, for a proxy that is about to serve."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from debiasproxy.config.settings import Settings
from debiasproxy.errors import StoreError, StoreUnreachableError
from debiasproxy.store import LinkStore, open_store

_SECONDS_BETWEEN_TRIES = 1.0
_log = logging.getLogger(__name__)


@asynccontextmanager
async def checked_store(settings: Settings, *, warn_of_risks: bool) -> AsyncIterator[LinkStore]:
    """Opens, checks and finally closes the store. One that is only unreachable for now gets a warning."""
    store = open_store(settings.store, settings.link_days, survive_power_cut=settings.survive_power_cut)
    later = None
    try:
        try:
            await store.check()
            if warn_of_risks:
                await _warn(store)
        except StoreUnreachableError as error:  # exiting would take a sidecar's whole pod down with Redis
            _log.warning("warning: %s; masked searches get 503 until it is back", error)
            later = asyncio.create_task(_warn_once_back(store)) if warn_of_risks else None
        yield store
    finally:
        if later:
            later.cancel()
        await store.close()


async def _warn(store: LinkStore) -> None:
    for risk in await store.risks():
        _log.warning("warning: %s", risk)


async def _warn_once_back(store: LinkStore) -> None:
    while True:
        await asyncio.sleep(_SECONDS_BETWEEN_TRIES)
        try:
            await store.check()
            return await _warn(store)
        except StoreUnreachableError:
            continue
        except StoreError as error:  # it would have stopped the start
            return _log.error("error: %s", error)
