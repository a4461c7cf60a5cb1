"""Remembers what was asked of a task whose results are fetched by a later request, such as a research report.

The results must keep the names that the query asked about, fit the caller's schema, and hide the sites behind the
request's masked links. The later request repeats none of that.
"""

import hashlib
from contextlib import suppress
from typing import Any

from debiasproxy.errors import StoreError
from debiasproxy.providers.common.callers_data import schema_words
from debiasproxy.providers.common.json_paths import text_at
from debiasproxy.search.request import ProviderRequest, RestoredSearch
from debiasproxy.search.services import Services
from debiasproxy.store.base import DAY
from debiasproxy.text import jsonio

_DETAILS = ":details-1"


async def remember_task(search: RestoredSearch, answer: Any, services: Services, *, has_hits: bool) -> None:
    """Saves what was asked under the task's id, if the answer says that a task has been started."""
    request = search.request
    task = text_at(answer, request.endpoint.task_at)
    if task and not has_hits and not answer.get("error") and request.profile.mask_text:
        details = {"words": sorted(schema_words(request.fields)), "urls": search.restored.urls}
        with suppress(StoreError):  # the task has been paid for, and its id must not be lost
            if request.query:
                await services.store.remember(_key(request, task), search.query, DAY)
            if any(details.values()):
                await services.store.remember(_key(request, task) + _DETAILS, jsonio.dumps(details).decode(), DAY)


async def recall_task(search: RestoredSearch, services: Services) -> None:
    """Gives a request for a task's results the schema and the restored addresses that the task was started with."""
    request = search.request
    if request.task and request.profile.mask_text:
        for saved in (await services.store.recall([_key(request, request.task) + _DETAILS])).values():
            details = jsonio.loads(saved.encode())
            search.schema_words = frozenset(details["words"])
            search.restored.urls += details["urls"]


async def task_query(request: ProviderRequest, services: Services) -> str:
    """Returns the query of the task that a request asks after, or an empty string."""
    if not request.task or not request.profile.mask_text:
        return ""
    key = _key(request, request.task)
    return (await services.store.recall([key])).get(key, "")


def _key(request: ProviderRequest, task: str) -> str:
    return "task:" + hashlib.blake2b(f"{request.provider.name} {task}".encode(), digest_size=16).hexdigest()
