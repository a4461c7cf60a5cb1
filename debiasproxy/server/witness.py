"""How the event log and the session record learn what a search showed."""

from typing import Protocol

from debiasproxy.search.request import ProviderRequest
from debiasproxy.search.stats import RequestStats


class Witness(Protocol):
    def watches(self, stats: RequestStats) -> bool:
        """Asked before a search is sent, since under `off` its hits are read only if someone wants them."""

    async def saw(self, call: ProviderRequest, stats: RequestStats) -> None:
        """Called before the answer is sent, with the hits in `call.served`. A failed search has none."""
