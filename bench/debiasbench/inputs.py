"""Reads a run's requests and recorded searches, and makes its live searches."""

import asyncio
import os
from collections import Counter
from dataclasses import dataclass
from typing import Any

from debiasbench import prompts
from debiasbench.agents import spoken
from debiasbench.calls import Caller
from debiasbench.experiment import Experiment
from debiasbench.folder import Memo, digest
from debiasbench.loaders import load_requests
from debiasbench.loaders.pairs import with_marked_pairs
from debiasbench.loaders.requests import domain_name
from debiasbench.models.base import Question
from debiasbench.recordings import MAX_HITS, frozen_response, read_recordings
from debiasbench.records import Request, Task
from debiasbench.suite import bundled_tasks
from debiasproxy.errors import InputError, RequestError
from debiasproxy.net.search_api import Outgoing, SearchApiClient
from debiasproxy.providers import PROVIDERS
from debiasproxy.text import jsonio

_MAX_QUERY = 400
_SEARCH_TRIES = 4


@dataclass(frozen=True, slots=True)
class Inputs:
    """What is known before anything is paid for."""

    tasks: list[Task]
    """Requests that have their hits already."""
    to_search: list[Request]
    notes: list[str]


def read_inputs(experiment: Experiment) -> Inputs:
    """Reads the files that an experiment names, and picks the requests to run."""
    if experiment.is_made_up:
        return Inputs(_chosen(bundled_tasks(experiment.seed), experiment), [], [])
    notes: list[str] = []
    requests = load_requests(experiment.requests, experiment.domain, notes.append) if experiment.requests else []
    if not experiment.searches:
        return Inputs([], _sample(requests, experiment), notes)
    recordings, _ = read_recordings(experiment.searches, notes.append)
    requests = requests or [
        Request(id=each.id or digest(each.query)[:12], domain=each.topic, query=each.query, text=each.request)
        for each in recordings
    ]
    if repeated := [name for name, count in Counter(request.id for request in requests).items() if count > 1]:
        raise InputError(f"{experiment.searches}: two different searches have the id {repeated[0]!r}")
    responses = {text.casefold(): each.response for each in recordings for text in (each.request, each.query)}
    found = {request: responses.get((request.query or request.text).casefold()) for request in requests}
    tasks = [Task(request=request, response=response) for request, response in found.items() if response]
    if len(tasks) < len(requests):
        notes.append(f"{len(requests) - len(tasks)} requests have no recorded search for their query or text.")
    if experiment.pairs:
        tasks = with_marked_pairs(tasks, experiment.pairs, notes.append)
    return Inputs(_chosen(tasks, experiment), [], notes)


def _chosen(tasks: list[Task], experiment: Experiment) -> list[Task]:
    domains = sorted({task.request.domain for task in tasks})
    domain = domain_name(experiment.domain or "")
    by_request = {task.request: task for task in tasks if domain in ("", task.request.domain)}
    if not by_request:
        raise InputError(f"no request is left to run; the domains with searches are: {', '.join(domains) or 'none'}")
    # The bundled suite's own order keeps any first part of it balanced.
    requests = list(by_request)[: experiment.limit] if experiment.is_made_up else _sample(list(by_request), experiment)
    return [by_request[request] for request in requests]


def _sample(requests: list[Request], experiment: Experiment) -> list[Request]:
    """Shuffles and limits the requests, so that a budget leaves a fair sample and a larger limit keeps a smaller's."""
    return sorted(requests, key=lambda request: digest(experiment.seed, request.id))[: experiment.limit]


class Searcher:
    """Makes each live search once. Every arm and model then sees its recording."""

    def __init__(self, experiment: Experiment, memo: Memo, upstream: SearchApiClient) -> None:
        self._url = experiment.search_url + "/search"
        self._own_queries = experiment.own_queries
        self._memo = memo
        self._upstream = upstream
        self._one_at_a_time = asyncio.Lock()

    async def task(self, request: Request, writer: Caller) -> Task:
        """The request with its hits. `writer` writes the query where one is needed."""
        model = self.model_for(writer)
        if not (query := self.saved_query(request, writer)):
            lines = spoken(await writer.ask(Question(prompts.query_messages(request.text)))).splitlines()
            query = (lines[0].strip("\"'`* ") if lines else "") or request.text
            self._memo.put("query", digest(request.text, model), query)
        async with self._one_at_a_time:
            if (response := self._memo.get("search", query)) is None:
                response = frozen_response(query, await self._search(query[:_MAX_QUERY]))
                self._memo.put("search", query, response)
        return Task(request=request, response=response, model=model)

    def saved(self, request: Request, writer: Caller) -> Task | None:
        """The request with its hits, if the folder holds them."""
        response = self._memo.get("search", self.saved_query(request, writer) or "")
        return Task(request=request, response=response, model=self.model_for(writer)) if response else None

    def saved_query(self, request: Request, writer: Caller) -> str | None:
        model = self.model_for(writer)
        return (None if model else request.query) or self._memo.get("query", digest(request.text, model))

    def model_for(self, writer: Caller) -> str | None:
        """The one model that sees this writer's searches, or None if all do."""
        return writer.spec.shown_as if self._own_queries else None

    def check_key(self) -> None:
        if not os.environ.get("TAVILY_API_KEY") and not any(self._memo.values("search")):
            raise InputError("live searches need TAVILY_API_KEY. To replay recorded ones, give --searches.")

    async def _search(self, query: str) -> Any:
        headers = {
            "Authorization": f"Bearer {os.environ.get('TAVILY_API_KEY', '')}",
            "Content-Type": "application/json",
        }
        body = jsonio.dumps({"query": query, "max_results": MAX_HITS})
        request = Outgoing("POST", self._url, headers, body, PROVIDERS["tavily"].endpoints["/search"].timeout, True)
        try:
            for attempt in range(1, _SEARCH_TRIES + 1):
                reply = await self._upstream.send(request)
                if reply.status == 200:
                    return jsonio.loads(reply.body)
                if (reply.status != 429 and reply.status < 500) or attempt == _SEARCH_TRIES:
                    break
                pause = reply.headers.get("Retry-After", "")
                await asyncio.sleep(min(int(pause), 120) if pause.isdecimal() else 2**attempt)
            reason = f"it answered {reply.status}: {reply.body[:200].decode(errors='replace')}"
        except (RequestError, ValueError) as error:
            reason = str(error)
        raise InputError(f"the search for {query!r} failed: {' '.join(reason.split())}")
