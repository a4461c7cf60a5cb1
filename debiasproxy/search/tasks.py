"""Remembers the query of a task whose results are fetched by a later request, such as a research report.

The results must keep the names that the query asked about, and the later request does not repeat it.
"""

import hashlib
from contextlib import suppress
from typing import Any

from debiasproxy.errors import StoreError
from debiasproxy.providers.common.json_paths import text_at
from debiasproxy.search.request import ProviderRequest, RestoredSearch
from debiasproxy.search.services import Services
from debiasproxy.store.base import DAY


async def remember_task(search: RestoredSearch, answer: Any, services: Services, *, has_hits: bool) -> None:
    """Saves the query under the task's id, if the answer says that a task has been started."""
    request = search.request
    task = text_at(answer, request.endpoint.task_at)
    if task and not has_hits and "error" not in answer and request.query and request.profile.mask_text:
        with suppress(StoreError):  # the task has been paid for, and its id must not be lost
            await services.store.remember(_key(request, task), search.query, DAY)


async def task_query(request: ProviderRequest, services: Services) -> str:
    """Returns the query of the task that a request asks after, or an empty string."""
    if not request.task or not request.profile.mask_text:
        return ""
    key = _key(request, request.task)
    return (await services.store.recall([key])).get(key, "")


def _key(request: ProviderRequest, task: str) -> str:
    return "task:" + hashlib.blake2b(f"{request.provider.name} {task}".encode(), digest_size=16).hexdigest()
