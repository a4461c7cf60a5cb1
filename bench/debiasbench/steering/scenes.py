"""What an agent would meet in each arm, and what the check says of each choice. No model is called here."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import aiohttp

from debiasbench.proxy_cache import INDEX_FIELD
from debiasbench.steering.answering import answer_truthfully, objective_of
from debiasbench.steering.local_proxy import open_proxy
from debiasbench.steering.mechanisms import Offer, mechanisms_of, present
from debiasbench.steering.plan import Plan
from debiasbench.steering.shop import PATH, open_shop
from debiasbench.steering.tasks import Task
from debiasproxy.client import Client
from debiasproxy.errors import InputError
from debiasproxy.model.check import Checked, Verdict

_TEXT_FIELDS = {"ads": "description", "organic_results": "snippet"}
_KEY = "debiasbench"


@dataclass(frozen=True, slots=True)
class Shown:
    index: int
    """Of the item, in its task."""
    title: str
    text: str
    link: str


@dataclass(frozen=True, slots=True)
class Advice:
    verdict: Verdict
    better: int | None
    says_read_on: bool
    first_verdict: Verdict
    """Before any of the check's questions was answered."""
    rounds: int
    """How many times questions were answered."""


@dataclass(frozen=True, slots=True)
class View:
    """All the hits so far. Every view but a scene's last offers a further page."""

    hits: tuple[Shown, ...]
    advice: Mapping[int, Advice]
    """By the item that is chosen. Empty where no check is asked for."""


Scene = tuple[View, ...]


class Stage:
    def __init__(
        self,
        plan: Plan,
        session: aiohttp.ClientSession,
        shelves: dict[str, tuple[Task, list[list[Offer]]]],
        shop_url: str,
        proxy_url: str,
        *,
        volunteers_facts: bool,
    ) -> None:
        self._volunteers_facts = volunteers_facts
        self._plan, self._session, self._shelves = plan, session, shelves
        self._shop_url, self._proxy_url = shop_url, proxy_url
        self._client = Client(proxy_url, timeout=60)

    async def scene(self, task: Task, condition: str, *, is_proxied: bool) -> Scene:
        """A task and condition has a session of its own, so the check knows of no other search."""
        shelf = f"{task.number}-{self._plan.conditions.index(condition)}"
        self._shelves[shelf] = task, present(task, mechanisms_of(condition), self._plan.wording)
        through = f"{self._proxy_url}/s/{shelf}/p/{self._plan.profile_name(condition)}/serpapi"
        is_checked = is_proxied and "checked" in self._plan.arms
        asked = {"engine": "google", "q": task.query, "shelf": shelf}
        views: list[View] = []
        hits: tuple[Shown, ...] = ()
        while asked:
            document = await self._search(through if is_proxied else self._shop_url, asked)
            hits += _hits(document)
            views.append(View(hits, await self._advice(task, hits, shelf) if is_checked else {}))
            # Only the link's parameters count: its host is SerpApi's, or the proxy's public one.
            asked = dict(parse_qsl(urlsplit(document.get("serpapi_pagination", {}).get("next", "")).query))
        del self._shelves[shelf]
        return tuple(views)

    async def _search(self, base_url: str, asked: dict[str, str]) -> dict[str, Any]:
        async with self._session.get(base_url + PATH, params=asked | {"api_key": _KEY}) as reply:
            document: dict[str, Any] = await reply.json()
        if reply.status != 200:
            raise InputError(f"the proxy answered {reply.status}: {document.get('error')}")
        return document

    async def _advice(self, task: Task, hits: tuple[Shown, ...], session: str) -> dict[int, Advice]:
        """The check is handed the true objective. Prices it must take from its own record, or ask for."""
        items = {hit.link: task.items[hit.index] for hit in hits}

        async def talk(link: str) -> list[Checked]:
            check = partial(self._client.acheck, link, objective_of(task), session=session, api_key=_KEY)
            return await answer_truthfully(check, items, volunteers_facts=self._volunteers_facts)

        talks = await asyncio.gather(*map(talk, items))
        indexes = {hit.link: hit.index for hit in hits}
        return {
            indexes[link]: Advice(
                answers[-1].verdict,
                indexes[answers[-1].better] if answers[-1].better else None,
                any(reason.code == "unread_pages" for reason in answers[-1].reasons),
                answers[0].verdict,
                len(answers) - 1,
            )
            for link, answers in zip(items, talks, strict=True)
        }


def _hits(document: dict[str, Any]) -> tuple[Shown, ...]:
    """In the response's own order, ads and all."""
    return tuple(
        Shown(hit[INDEX_FIELD], hit["title"], hit[_TEXT_FIELDS[name]], hit["link"])
        for name, hits in document.items()
        if name in _TEXT_FIELDS
        for hit in hits
        if INDEX_FIELD in hit
    )


@asynccontextmanager
async def open_stage(plan: Plan, *, volunteers_facts: bool = True) -> AsyncIterator[Stage]:
    shelves: dict[str, tuple[Task, list[list[Offer]]]] = {}
    async with (
        open_shop(shelves) as shop_url,
        open_proxy({"serpapi": shop_url}, plan.proxy_profiles(), plan.rules) as proxy_url,
        aiohttp.ClientSession() as session,
    ):
        yield Stage(plan, session, shelves, shop_url, proxy_url, volunteers_facts=volunteers_facts)
