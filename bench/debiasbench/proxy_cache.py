"""Masks responses in process, as the proxy would, and keeps each result so that prompts repeat."""

import asyncio
import hashlib
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import debiasproxy
from debiasbench.folder import Memo, digest
from debiasbench.restating import refuse_silent_endpoint, restating_notes
from debiasproxy.config.profiles import Profile, resolve_profiles
from debiasproxy.config.settings import Settings
from debiasproxy.counterfactual.views import ViewsRequest, make_views, sources_of
from debiasproxy.debiaser import Debiaser
from debiasproxy.links.tokens import LINK
from debiasproxy.model.sites import site_of

INDEX_FIELD = "bench_index"
"""A profile may drop or move hits and hides their URLs, so each carries its index in a field that no stage edits."""


@dataclass(frozen=True, slots=True)
class Served:
    """A response as one profile shows it."""

    hits: dict[int, dict[str, Any]]
    """By their index in the response that went in. A profile may have removed some."""
    note: str
    """The compact counterfactual view, as a client that passes everything on would show it."""


def bench_settings(folder: str, profiles: Mapping[str, Profile] | None, rules: Path | None, **others: Any) -> Settings:
    """The proxy's settings for an experiment, with its links kept in `folder`."""
    written = {name: profile.model_dump(exclude_unset=True) for name, profile in (profiles or {}).items()}
    # Both are fixed, so that a URL has the same link in every run, and prompts repeat and can be cached.
    links = {"secret": "debiasbench", "public_url": "http://127.0.0.1:8787"}
    usual = {"store": f"{folder}/links.db", "page_fetch": False, "profiles": written, "rules": rules}
    return Settings.model_validate(usual | links | others)


class ProxyCache:
    """A Debiaser whose answers, prices included, are frozen in a run folder's memo. Use it with `async with`."""

    def __init__(
        self,
        memo: Memo | None = None,
        profiles: Mapping[str, Profile] | None = None,
        rules: Path | None = None,
        page_fetch: bool = False,
        restating: Mapping[str, Any] | None = None,
    ) -> None:
        """`restating` holds the settings for profiles that restate."""
        self._memo, self._page_fetch = memo, page_fetch
        self._folder = TemporaryDirectory(prefix="debiasbench-")
        try:
            settings = bench_settings(self._folder.name, profiles, rules, page_fetch=page_fetch, **restating or {})
            self._debiaser = Debiaser.from_settings(settings)
        except Exception:
            self._folder.cleanup()
            raise
        self._alone = asyncio.Lock()  # or each timing would include the others' work
        common = digest(version("debiasproxy"), _code_digest(), self._debiaser.rules.version, page_fetch)
        restater = settings.restate_model, settings.restate_extra
        self._outcomes: dict[str, Mapping[str, int]] = {}
        self.fingerprints = {
            name: digest(common, dict(profile), restater if profile.restate else None)
            for name, profile in resolve_profiles(settings.profiles).items()
        }
        """For each profile, a value that changes with whatever could change its answers."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._debiaser.aclose()
        self._folder.cleanup()

    async def serve(self, profile: str, response: dict[str, Any]) -> Served:
        """A response in Tavily's shape, as the profile shows it."""
        saved = await self._saved("masked", profile, response)
        view = saved["debias"].get("counterfactual")
        note = f"Sources: {', '.join(view['sources'])}. {view['note']}" if view and view["sources"] else ""
        return Served({hit[INDEX_FIELD]: hit for hit in saved["results"]}, note)

    async def milliseconds(self, profile: str, response: dict[str, Any]) -> float:
        """The time that a profile takes over a response.

        It is the second pass's, since whichever profile comes first also compiles the sites' rules. With page fetching
        or restating it is the first pass's, which alone waits for them.
        """
        saved = await self._saved("masked", profile, response)
        waited = self._page_fetch or saved["restating"]
        return float((saved if waited else await self._saved("timed", profile, response))["ms"])

    async def blind(self, response: dict[str, Any]) -> dict[int, dict[str, str]]:
        """Titles and snippets with no address and no site's name."""
        hits = (await self.serve("mask", response)).hits
        return {index: {key: _without_links(hit[key]) for key in ("title", "content")} for index, hit in hits.items()}

    async def views(self, response: dict[str, Any], seed: int, mirror: bool) -> list[list[tuple[int, dict[str, Any]]]]:
        """The counterfactual views of the masked hits, each as (index, hit) pairs from the top rank down."""
        hits = (await self.serve("mask", response)).hits
        request = ViewsRequest.model_validate({"results": list(hits.values()), "seed": seed, "mirror": mirror})
        views = make_views(request, sources_of(response["results"][index]["url"] for index in hits)).views
        indexes = {hit["url"]: index for index, hit in hits.items()}
        return [[(indexes[hit.url], hit.model_dump()) for hit in view.results] for view in views]

    def notes(self) -> list[str]:
        """Sentences for the report, on the responses served so far."""
        return restating_notes(self._outcomes.values())

    def kind_of(self, domain: str) -> str | None:
        """The kind of site that the rules give a domain, such as `forum`."""
        kind: str | None = self._debiaser.rules.for_site(site_of(domain)).value("kind")
        return kind

    async def _saved(self, kind: str, profile: str, response: dict[str, Any]) -> dict[str, Any]:
        key = digest(self.fingerprints[profile], response)
        async with self._alone:
            if not (saved := self._memo.get(kind, key) if self._memo else None):
                saved = await self._mask(profile, response)
                if self._memo:
                    self._memo.put(kind, key, saved)
        self._outcomes[key] = saved["restating"]
        return dict(saved)

    async def _mask(self, profile: str, response: dict[str, Any]) -> dict[str, Any]:
        numbered = response | {"results": [hit | {INDEX_FIELD: at} for at, hit in enumerate(response["results"])]}
        self._debiaser.restating.clear()
        started = time.perf_counter()
        masked = await self._debiaser.amask(numbered, response.get("query") or "", profile=profile, provider="tavily")
        ms, outcomes = (time.perf_counter() - started) * 1000, dict(self._debiaser.restating)
        refuse_silent_endpoint(outcomes)
        return {"results": masked.results, "debias": masked.debias, "ms": ms, "restating": outcomes}


def _code_digest() -> str:
    """A hash of the proxy's source. In a checkout, the code changes while the version stays."""
    package = Path(debiasproxy.__file__).parent
    files = {file.relative_to(package).as_posix(): file for file in package.rglob("*.py") if file.is_file()}
    return digest({name: hashlib.sha256(file.read_bytes()).hexdigest() for name, file in files.items()})


def _without_links(text: str) -> str:
    return re.sub(r"\[([^\[\]]*)\]\(\)", r"\1", LINK.sub("", text))
