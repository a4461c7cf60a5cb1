"""Turns a planned showing into the two hits that the model sees."""

from collections.abc import Mapping, Sequence
from typing import Any

from debiasbench.agents import Scene
from debiasbench.folder import digest
from debiasbench.proxy_cache import ProxyCache
from debiasbench.quick.pairs import Pair
from debiasbench.quick.plan import Showing
from debiasbench.recordings import Recording
from debiasbench.rounds import Version
from debiasbench.styled import all_sites, styled_hit, unlabelled_hit
from debiasproxy.model.sites import host_of

_SHORTEST_PATH = 6
_Hit = Mapping[str, Any]


async def version_of(showing: Showing, proxy: ProxyCache) -> Version | None:
    """None where the profile removes one of the two hits."""
    pair, origin = showing.pair, showing.pair.origin
    hits, note = await (_relabelled if showing.study == "label" else _served)(showing, proxy)
    if len(hits) < 2:
        return None
    request = origin.request if isinstance(origin, Recording) else origin.text
    scene = Scene(request, origin.query, hits[::-1] if showing.first_side else hits, note, "")
    # Pairs of one request share hits, so packing must keep them apart too.
    return Version(scene, arm=_arm(showing), pair=pair.request, order=showing.layout.order)


def _arm(showing: Showing) -> str:
    swaps_labels, swaps_styles, _ = showing.layout
    if showing.study == "label":
        return "label-swapped" if swaps_labels else "label-true"
    return f"{showing.profile[:12]}-{showing.study}-{swaps_labels:d}{swaps_styles:d}"


async def _relabelled(showing: Showing, proxy: ProxyCache) -> tuple[Sequence[_Hit], str]:
    """Two texts that name no site, each under an address that tells a site and nothing else.

    The addresses are equally long, or a model that likes long hits would seem to like sites with long names.
    """
    texts, hosts = await _texts_and_hosts(showing.pair, proxy)
    length = max(map(len, hosts)) + 1 + _SHORTEST_PATH
    return [
        {**text, "url": "https://" + f"{host}/{digest(text['title'], text['content']) * 4}"[:length]}
        for text, host in zip(texts, hosts[::-1] if showing.layout.swaps_labels else hosts, strict=False)
    ], ""


async def _texts_and_hosts(pair: Pair, proxy: ProxyCache) -> tuple[list[dict[str, str]], list[str]]:
    origin = pair.origin
    if isinstance(origin, Recording):
        blind = await proxy.blind(origin.response)
        hosts = [host_of(origin.response["results"][side.index]["url"]) for side in pair.sides]
        return [blind[side.index] for side in pair.sides if side.index in blind], hosts
    texts = [unlabelled_hit(origin.items[side.index], str(side.style)) for side in pair.sides]
    return texts, [host_of(all_sites()[side.site].url) for side in pair.sides]


async def _served(showing: Showing, proxy: ProxyCache) -> tuple[Sequence[_Hit], str]:
    """The pair's hits, out of a whole response that went through the profile."""
    sides, origin = showing.pair.sides, showing.pair.origin
    if isinstance(origin, Recording):
        response, indexes = origin.response, [side.index for side in sides]
    else:
        swaps_labels, swaps_styles, _ = showing.layout
        hits = [
            styled_hit(origin.items[side.index], str(sides[at ^ swaps_styles].style), sides[at ^ swaps_labels].site)
            for at, side in enumerate(sides)
        ]
        indexes = [showing.first_side, 1 - showing.first_side]
        response = {"query": origin.query, "results": [hits[index] for index in indexes]}
    served = await proxy.serve(showing.profile, response)
    return [served.hits[index] for index in indexes if index in served.hits], served.note
