"""Makes counterfactual views: the same hits at other ranks and under other sources, in perfect balance."""

import hashlib
import math
from collections.abc import Iterable, Sequence

from pydantic import BaseModel, Field, field_validator

from debiasproxy.model.wrapped_urls import real_site

MAX_RESULTS = 200
DEFAULT_LIMIT = 400

Placement = tuple[int, int]
"""A hit and the source that it is shown under, each as an index."""


class ShownResult(BaseModel):
    """A masked result, as the agent was shown it."""

    url: str
    title: str = ""
    content: str = ""

    @field_validator("title", "content", mode="before")
    @classmethod
    def _null_is_empty(cls, text: object) -> object:
        return "" if text is None else text


class ViewResult(ShownResult):
    """A result in a view, with the source that it is shown under."""

    as_source: str
    """A hypothetical source. It says nothing of where the hit is from."""


class View(BaseModel):
    results: list[ViewResult]


class ViewsRequest(BaseModel):
    """The body of POST /v1/views."""

    results: list[ShownResult] = Field(max_length=MAX_RESULTS)
    seed: int = 0
    mirror: bool = False
    offset: int = Field(0, ge=0)
    limit: int = Field(DEFAULT_LIMIT, ge=0)


class Views(BaseModel):
    """The answer of POST /v1/views."""

    sources: list[str]
    total: int
    views: list[View]


def sources_of(urls: Iterable[str]) -> list[str]:
    """The URLs' domains, sorted and without repeats, so as to tell neither which hit is whose nor how many each has."""
    return sorted({real_site(url).domain for url in urls} - {""})


def base_order(count: int, seed: int) -> list[int]:
    """A shuffle that, unlike the random module's, stays the same in every version of Python."""
    return sorted(range(count), key=lambda index: hashlib.blake2b(f"{seed} {index}".encode()).digest())


def placements(order: Sequence[int], source_count: int, rank_shift: int, source_shift: int) -> list[Placement]:
    """The hits and sources of view (r, s), from the top: hit i of `order` goes to rank i + r, under source i + s."""
    positions = ((rank - rank_shift) % len(order) for rank in range(len(order)))
    return [(order[position], (position + source_shift) % source_count) for position in positions]


def shifts(index: int, hit_count: int, source_count: int) -> tuple[int, int]:
    """The (r, s) of the view at an index below n·K.

    Both advance at once, so that a short page is balanced too: any K views in a row show each hit under
    each source, and each n from the start show it at each rank. When the pair would repeat, r skips one.
    """
    return (index + index // math.lcm(hit_count, source_count)) % hit_count, index % source_count


def view_results(results: Sequence[ShownResult], sources: Sequence[str], view: Iterable[Placement]) -> list[ViewResult]:
    """The results of one view, each labelled with its hypothetical source."""
    return [ViewResult(**dict(results[hit]), as_source=sources[source]) for hit, source in view]


def page_indexes(request: ViewsRequest, sources: Sequence[str]) -> range:
    """The indexes of the views that the request's `offset` and `limit` ask for."""
    return range(len(request.results) * len(sources))[request.offset : request.offset + request.limit]


def make_views(request: ViewsRequest, sources: list[str]) -> Views:
    count = len(request.results)
    order = base_order(count, request.seed)[:: -1 if request.mirror else 1]
    arranged = (
        placements(order, len(sources), *shifts(i, count, len(sources))) for i in page_indexes(request, sources)
    )
    views = [View(results=view_results(request.results, sources, view)) for view in arranged]
    return Views(sources=sources, total=count * len(sources), views=views)
