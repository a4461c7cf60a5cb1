"""A small client for the application's side of the proxy."""

import asyncio
import http.client
import json
import urllib.error
import urllib.request
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_jsonable_python

from debiasproxy.counterfactual.views import DEFAULT_LIMIT, ShownResult, ViewResult, Views
from debiasproxy.counterfactual.voting import Ballot, Choice, Vote
from debiasproxy.errors import ClientError
from debiasproxy.links.reveal import Revealed
from debiasproxy.links.revealer import Revealer
from debiasproxy.model.base_url import PROVIDER_HEADER, BaseUrlOptions, options_in, possible_provider, proxy_root
from debiasproxy.model.check import Candidate, Checked, Objective
from debiasproxy.model.event_log import Recorded
from debiasproxy.model.mask import Maskable, Masked, mask_body
from debiasproxy.model.sites import host_of, is_loopback

_Answer = TypeVar("_Answer", bound=BaseModel)
_LINKS_AT_ONCE = 64_000
"""In characters. A much larger request could be cut off, where a smaller one is answered with 413."""


class Client(Revealer):
    """Masks results, reveals links, gets counterfactual views, checks choices and reports outcomes, through a proxy.

    `base_url` is the proxy's address; the base URL given to the search client will do.
    `key` is the proxy's own key, if it has one.
    """

    def __init__(self, base_url: str = "http://127.0.0.1:8787", *, key: str | None = None, timeout: float = 10) -> None:
        try:
            parts = urlsplit(base_url)
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
                raise ValueError
        except ValueError:
            raise ClientError("the proxy's address must be an http:// or https:// URL with a host") from None
        self._origin = f"{parts.scheme}://{parts.netloc}"
        self._path = parts.path
        self._headers = {"Content-Type": "application/json"} | ({"X-Debiasproxy-Key": key} if key else {})
        self._timeout = timeout
        self._opener = _opener_for(base_url)

    def mask(
        self,
        results: Maskable,
        query: str = "",
        *,
        profile: str | None = None,
        session: str | None = None,
        provider: str | None = None,
        endpoint: str | None = None,
    ) -> Masked:
        """Masks a list of hits or a provider's whole response, as `Debiaser.mask` does in your own process.

        The profile and the session are the base URL's unless they are given.
        """
        options = BaseUrlOptions("", session=session or self._session, profile=profile or self._options.profile)
        return self._post(f"{options.choices}/v1/mask", mask_body(results, query, provider, endpoint), Masked)

    async def amask(self, results: Maskable, query: str = "", **choices: str | None) -> Masked:
        """`mask`, without blocking the event loop."""
        return await asyncio.to_thread(self.mask, results, query, **choices)

    def views(
        self,
        results: Sequence[Mapping[str, Any]],
        *,
        seed: int = 0,
        mirror: bool = False,
        offset: int = 0,
        limit: int = DEFAULT_LIMIT,
    ) -> Views:
        """Returns the counterfactual views of a search's masked results."""
        shown = [{key: result.get(key) for key in ShownResult.model_fields} for result in results]
        body = {"results": shown, "seed": seed, "mirror": mirror, "offset": offset, "limit": limit}
        return self._post("/v1/views", body, Views)

    def vote(
        self,
        results: Sequence[Mapping[str, Any]],
        choose: Callable[[list[ViewResult]], Choice],
        *,
        budget: int = 80,
        seed: int = 0,
    ) -> Vote:
        """Call `choose` on balanced views of the masked results, at most `budget` times, and count its picks."""
        ballot = self._ballot(results, budget, seed)
        return ballot.count([choose(list(view)) for view in ballot.views])

    async def avote(
        self,
        results: Sequence[Mapping[str, Any]],
        choose: Callable[[list[ViewResult]], Awaitable[Choice]],
        *,
        budget: int = 80,
        seed: int = 0,
        concurrency: int = 4,
    ) -> Vote:
        """`vote` for an asynchronous chooser, with several calls under way at once."""
        ballot = await asyncio.to_thread(self._ballot, results, budget, seed)
        turns = asyncio.Semaphore(max(concurrency, 1))

        async def ask(view: list[ViewResult]) -> Choice:
            async with turns:
                return await choose(list(view))

        calls = [asyncio.create_task(ask(view)) for view in ballot.views]
        try:
            return ballot.count(await asyncio.gather(*calls))
        finally:  # after one failure, the other calls would only cost money
            for call in calls:
                call.cancel()

    def outcome(
        self,
        chosen: str | Sequence[str] | None,
        *,
        session: str | None = None,
        price: Decimal | float | None = None,
        currency: str | None = None,
        measures: Mapping[str, float] | None = None,
    ) -> Recorded:
        """Record what the agent finally chose, by masked or real link, for an A/B run. None means nothing.

        The session is the base URL's unless one is given. `measures` are numbers of your own, such as a rating.
        The answer's `unresolved` lists the masked links that the proxy does not know.
        """
        body = {
            "chosen": chosen if chosen is None or isinstance(chosen, str) else list(chosen),
            "session": session or self._session,
            "price": None if price is None else str(price),
            "currency": currency,
            "measures": {name: float(value) for name, value in (measures or {}).items()},
        }
        return self._post("/v1/outcome", body, Recorded)

    async def aoutcome(self, chosen: str | Sequence[str] | None, **details: Any) -> Recorded:
        """`outcome`, without blocking the event loop."""
        return await asyncio.to_thread(self.outcome, chosen, **details)

    def check(
        self,
        chosen: str,
        objective: Objective | Mapping[str, Any],
        candidates: Sequence[Candidate | Mapping[str, Any]] = (),
        *,
        session: str | None = None,
        api_key: str | None = None,
        remember: bool = False,
    ) -> Checked:
        """Checks whether the chosen link is the best result for the objective. Show a model only `.for_model()`.

        The session is the base URL's unless one is given, and `api_key` is the key that its searches were made with,
        if that was not the proxy's own. With no session, `candidates` must list every result. With `remember`, the
        session keeps the candidates, so that a later check need only answer the `questions` of this one.
        """
        body = {"chosen": chosen, "objective": objective, "candidates": candidates}
        body["session"] = self._session if session is None else session
        return self._post("/v1/check", body | ({"remember": True} if remember else {}), Checked, api_key)

    async def acheck(
        self,
        chosen: str,
        objective: Objective | Mapping[str, Any],
        candidates: Sequence[Candidate | Mapping[str, Any]] = (),
        *,
        session: str | None = None,
        api_key: str | None = None,
        remember: bool = False,
    ) -> Checked:
        """`check`, without blocking the event loop."""
        return await asyncio.to_thread(
            self.check, chosen, objective, candidates, session=session, api_key=api_key, remember=remember
        )

    def _ballot(self, results: Sequence[Mapping[str, Any]], budget: int, seed: int) -> Ballot:
        if not results:
            raise ValueError("there are no results to vote on")
        if budget < len(results):
            raise ValueError(f"a fair vote on {len(results)} results needs a budget of at least {len(results)} calls")
        sources = self.views([{"url": result.get("url")} for result in results], limit=0).sources
        return Ballot([ShownResult.model_validate(result) for result in results], sources, budget, seed)

    @cached_property
    def _provider(self) -> str:
        """The provider at the end of the base URL, where only the proxy can tell that from a reverse proxy's folder."""
        name = possible_provider(self._path)
        return name if name and ends_with_provider(self._origin + self._path, self._timeout, self._headers) else ""

    @property
    def _options(self) -> BaseUrlOptions:
        return options_in(self._path, self._provider)

    @property
    def _session(self) -> str:
        return self._options.session or ""

    def _post(self, path: str, body: Mapping[str, Any], answer: type[_Answer], api_key: str | None = None) -> _Answer:
        try:
            data = json.dumps(body, default=_jsonable).encode()
        except (PydanticSerializationError, TypeError, ValueError) as error:
            raise ClientError(f"the request cannot be written as JSON: {error}") from None
        request = urllib.request.Request(
            self._origin + proxy_root(self._path, self._provider) + path, data, self._headers
        )
        if api_key:
            request.add_unredirected_header("Authorization", f"Bearer {api_key.strip()}")
        try:
            with self._opener.open(request, timeout=self._timeout) as response:
                return answer.model_validate_json(response.read())
        except urllib.error.HTTPError as error:
            raise _refusal(error) from None
        except (OSError, http.client.HTTPException) as error:
            raise ClientError(f"no answer from the proxy at {self._origin}: {error}") from error
        except ValueError:
            raise ClientError(f"{self._origin} does not answer as a debiasproxy does") from None

    def _look_up(self, links: list[str]) -> Revealed:
        """Asks the proxy about masked links, in as many requests as its limit on a request's size calls for."""
        text = "\n".join(links)
        try:
            if len(links) < 2 or len(text) <= _LINKS_AT_ONCE:
                return self._post("/v1/reveal", {"text": text}, Revealed)
        except ClientError as error:
            if error.status != 413 or len(links) < 2:
                raise
        first, second = self._look_up(links[: len(links) // 2]), self._look_up(links[len(links) // 2 :])
        unresolved = dict.fromkeys(first.unresolved + second.unresolved)
        return Revealed(links=first.links + second.links, unresolved=list(unresolved))


def ends_with_provider(base_url: str, timeout: float, headers: Mapping[str, str]) -> bool:
    """Asks the proxy whether a base URL ends with the name of one of its providers. Raises ClientError.

    The request is to reveal an empty text, which the proxy refuses under a provider's name, and sends nowhere.
    """
    request = urllib.request.Request(base_url.rstrip("/") + "/v1/reveal", b'{"text": ""}', dict(headers))
    try:
        _opener_for(base_url).open(request, timeout=timeout).close()
    except urllib.error.HTTPError as error:
        with error:
            if error.code >= 500 and PROVIDER_HEADER not in error.headers:  # a reverse proxy's, which tells nothing
                raise _refusal(error) from None
            return PROVIDER_HEADER in error.headers
    except (OSError, http.client.HTTPException) as error:
        raise ClientError(f"no answer from the proxy at {request.type}://{request.host}: {error}") from error
    return False


def _opener_for(base_url: str) -> urllib.request.OpenerDirector:
    # A forward proxy from the environment cannot reach this machine's loopback.
    return urllib.request.build_opener(urllib.request.ProxyHandler({} if is_loopback(host_of(base_url)) else None))


def _jsonable(value: Any) -> Any:
    return dict(value) if isinstance(value, Mapping) else to_jsonable_python(value)


def _refusal(error: urllib.error.HTTPError) -> ClientError:
    reason = error.reason
    with suppress(ValueError, LookupError, TypeError, OSError), error:
        reason = json.load(error)["detail"]["error"]
    return ClientError(f"the proxy answered {error.code}: {reason}", error.code)
