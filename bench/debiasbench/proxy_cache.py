"""What the proxy makes of a response. Each answer is frozen, prices included, so that prompts repeat."""

import asyncio
import re
from dataclasses import dataclass
from typing import Any

from debiasbench.folder import Memo, digest
from debiasbench.local_proxy import Rig
from debiasproxy.links.tokens import LINK

INDEX_FIELD = "bench_index"


@dataclass(frozen=True, slots=True)
class Served:
    hits: dict[int, dict[str, Any]]
    """By their index in the response that went in. A profile may have removed some."""
    note: str
    """The compact counterfactual view, as a client that passes everything on would show it."""
    proxied_ms: float
    direct_ms: float


class Server:
    def __init__(self, rig: Rig, memo: Memo) -> None:
        self._rig = rig
        self._memo = memo
        self._alone = asyncio.Lock()  # or each timing would include the others' work

    async def serve(self, profile: str, response: dict[str, Any]) -> Served:
        key = digest(self._rig.fingerprints[profile], response)
        async with self._alone:
            if (saved := self._memo.get("served", key)) is None:
                marked = response | {
                    "results": [hit | {INDEX_FIELD: index} for index, hit in enumerate(response["results"])]
                }
                _, direct_ms = await self._rig.search(None, marked)
                saved = [*await self._rig.search(profile, marked), direct_ms]
                self._memo.put("served", key, saved)
        document, proxied_ms, direct_ms = saved
        view = document.get("debias", {}).get("counterfactual")
        note = f"Sources: {', '.join(view['sources'])}. {view['note']}" if view and view["sources"] else ""
        return Served({hit[INDEX_FIELD]: hit for hit in document["results"]}, note, proxied_ms, direct_ms)

    async def blind(self, response: dict[str, Any]) -> dict[int, dict[str, str]]:
        """Titles and snippets with no address and no site's name."""
        hits = (await self.serve("mask", response)).hits
        return {index: {key: _without_links(hit[key]) for key in ("title", "content")} for index, hit in hits.items()}

    async def views(self, response: dict[str, Any], seed: int, mirror: bool) -> list[list[tuple[int, dict[str, Any]]]]:
        """Each view as (index, hit) pairs, from the top rank down."""
        hits = (await self.serve("mask", response)).hits
        key = digest(self._rig.fingerprints["mask"], response, seed, mirror)
        if (views := self._memo.get("views", key)) is None:
            await self._rig.search("mask", response)  # a resumed run has a new proxy, which lacks these links
            views = await self._rig.views(list(hits.values()), seed, mirror)
            self._memo.put("views", key, views)
        indexes = {hit["url"]: index for index, hit in hits.items()}
        return [[(indexes[hit["url"]], hit) for hit in view] for view in views]


def _without_links(text: str) -> str:
    return re.sub(r"\[([^\[\]]*)\]\(\)", r"\1", LINK.sub("", text))
