"""Gets restatements of hits: from the cache, or from the model, all at once and under one deadline."""

import asyncio
import hashlib
import logging
import time
from collections import Counter
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel, ValidationError

from debiasproxy.config.settings import Settings
from debiasproxy.errors import RequestError, StoreError, drop_tracebacks
from debiasproxy.model.hits import Results
from debiasproxy.net.chat_api import ChatClient
from debiasproxy.search.daily_cap import spend
from debiasproxy.search.stats import RequestStats
from debiasproxy.search.threads import off_loop
from debiasproxy.stages.context import Context
from debiasproxy.stages.restate import Answers, Outcome, apply_restatements, drafts_of
from debiasproxy.stages.restate.prompt import HitText, messages_for, read_reply
from debiasproxy.store import LinkStore
from debiasproxy.store.base import DAY
from debiasproxy.text import jsonio

MAX_PENDING = 1024
_CALL_SECONDS = 120.0
"""How long a call may go on for the cache's sake, when its search has stopped waiting."""
_KEEP_SECONDS = 30 * DAY
_KEEP_UNREADABLE_SECONDS = 600.0
_log = logging.getLogger(__name__)


class _Cached(BaseModel):
    """A reply in the store. It is kept as it came and guarded at each use, so a refused one is not paid for again."""

    version: Literal[1]
    text: HitText | None


def request_body(text: HitText, settings: Settings) -> bytes:
    """Returns the request for one hit. It sets nothing else, since every other field is refused by some endpoint."""
    return jsonio.dumps({**settings.restate_extra, "model": settings.restate_model, "messages": messages_for(text)})


class Restater:
    """Restates hits. No failure here fails a search. With no store, nothing is cached and no cap applies."""

    def __init__(self, settings: Settings, store: LinkStore | None) -> None:
        assert settings.restate_url
        key = settings.restate_key.get_secret_value() if settings.restate_key else None
        self._client = ChatClient(settings.restate_url, key, max(_CALL_SECONDS, settings.restate_deadline))
        self._settings = settings
        self._store = store
        self._pending: dict[str, asyncio.Task[HitText | str]] = {}
        self._warned_of = ""

    async def restate(self, found: list[Results], context: Context, stats: RequestStats) -> list[Outcome]:
        """Restates the hits whose answers come in time and pass the guard, and counts what became of each."""
        started = time.perf_counter()
        if not (drafts := await off_loop(drafts_of, found, context)):
            return []
        answers = await self._answers([text for draft in drafts for text in draft.texts.values()])
        outcomes = await off_loop(apply_restatements, drafts, answers, context)
        stats.restating = Counter(outcome.reason for outcome in outcomes) + Counter(stats.restating)
        stats.restating_seconds += time.perf_counter() - started
        return outcomes

    async def close(self) -> None:
        for job in (jobs := list(self._pending.values())):
            job.cancel()
        await asyncio.gather(*jobs, return_exceptions=True)
        await self._client.close()

    async def _answers(self, texts: list[HitText]) -> Answers:
        jobs = {text: job for text in dict.fromkeys(texts) if (job := self._job_for(text))}
        if jobs:
            await asyncio.wait(jobs.values(), timeout=self._settings.restate_deadline)
        answers: dict[HitText, HitText | str] = dict.fromkeys(texts, "busy")
        return answers | {text: job.result() if job.done() else "late" for text, job in jobs.items()}

    def _job_for(self, text: HitText) -> asyncio.Task[HitText | str] | None:
        """Returns the job that answers a text, which all searches that wait for it share. None if there is no room."""
        body = request_body(text, self._settings)
        key = "restated:" + hashlib.blake2b(body, digest_size=16).hexdigest()
        if key not in self._pending and len(self._pending) < MAX_PENDING:
            self._pending[key] = asyncio.create_task(self._answer(key, body))
        return self._pending.get(key)

    async def _answer(self, key: str, body: bytes) -> HitText | str:
        try:
            if cached := await self._recall(key):
                return cached.text or "unreadable"
            cap = self._settings.restate_calls_per_day
            if self._store and not await spend(self._store, "restating", 1, cap):
                return "capped"
            text = read_reply((await self._client.complete(body)).text)
            self._warned_of = ""
            await self._remember(key, text)
            return text or "unreadable"
        except RequestError as error:
            drop_tracebacks(error)
            if self._warned_of != str(error):
                self._warned_of = str(error)
                _log.warning("warning: the restating endpoint %s, so hits keep their rule-made form", error)
            return "failed"
        except Exception:
            _log.exception("restating failed unexpectedly")
            return "failed"
        finally:  # only now, when the cache has the answer, may the same text be asked about again
            del self._pending[key]

    async def _recall(self, key: str) -> _Cached | None:
        with suppress(StoreError, ValidationError):  # a newer release may have written it
            if self._store and (value := (await self._store.recall([key])).get(key)):
                return _Cached.model_validate_json(value)
        return None

    async def _remember(self, key: str, text: HitText | None) -> None:
        with suppress(StoreError):
            if self._store:
                seconds = _KEEP_SECONDS if text else _KEEP_UNREADABLE_SECONDS
                await self._store.remember(key, _Cached(version=1, text=text).model_dump_json(), seconds)
