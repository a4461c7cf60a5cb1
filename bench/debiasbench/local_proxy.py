"""A real proxy on a real port, in front of a replay of whatever response it is handed."""

import hashlib
import secrets
import tempfile
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import aiohttp

import debiasproxy
from debiasbench.folder import digest
from debiasproxy.cli.replay_server import replaying
from debiasproxy.config.profiles import Profile, resolve_profiles
from debiasproxy.config.settings import Settings
from debiasproxy.errors import InputError
from debiasproxy.rules import RuleBook, load_rules
from debiasproxy.server.process.sockets import listen
from debiasproxy.server.process.startup import serving
from debiasproxy.text import jsonio

# Both are fixed, so that a URL has the same link in every run, and prompts repeat and can be cached.
_SECRET = "debiasbench"
_PUBLIC_URL = "http://127.0.0.1:8787"


class Rig:
    def __init__(
        self,
        session: aiohttp.ClientSession,
        staged: dict[str, bytes],
        replay_url: str,
        proxy_url: str,
        fingerprints: Mapping[str, str],
    ) -> None:
        self.fingerprints = fingerprints
        """For each profile, a value that changes with whatever could change its answers."""
        self._session = session
        self._staged = staged
        self._replay_url = replay_url
        self._proxy_url = proxy_url

    async def search(self, profile: str | None, response: Mapping[str, Any]) -> tuple[dict[str, Any], float]:
        """The response as a profile serves it, and the milliseconds that took. None goes round the proxy."""
        ticket = secrets.token_hex()
        self._staged[ticket] = jsonio.dumps(response)
        base = self._replay_url if profile is None else f"{self._proxy_url}/p/{profile}"
        started = time.perf_counter()
        try:
            served = await self._post(f"{base}/search", {"query": response.get("query") or "", "ticket": ticket})
        finally:
            del self._staged[ticket]
        return served, (time.perf_counter() - started) * 1000

    async def views(self, results: list[dict[str, Any]], seed: int, mirror: bool) -> list[list[dict[str, Any]]]:
        answer = await self._post(f"{self._proxy_url}/v1/views", {"results": results, "seed": seed, "mirror": mirror})
        return [view["results"] for view in answer["views"]]

    async def _post(self, url: str, body: Mapping[str, Any]) -> dict[str, Any]:
        async with self._session.post(url, data=jsonio.dumps(body)) as reply:
            document: dict[str, Any] = jsonio.loads(await reply.read())
        if reply.status != 200:
            raise InputError(f"the proxy answered {reply.status}: {document['detail']['error']}")
        return document


@asynccontextmanager
async def open_rig(
    profiles: Mapping[str, Profile] | None = None, rules: Path | None = None, page_fetch: bool = False
) -> AsyncIterator[Rig]:
    staged: dict[str, bytes] = {}
    async with (
        replaying(lambda search: staged[search["ticket"]]) as replay_url,
        open_proxy({"tavily": replay_url}, profiles, rules, page_fetch) as (proxy_url, fingerprints),
        aiohttp.ClientSession() as session,
    ):
        yield Rig(session, staged, replay_url, proxy_url, fingerprints)


@asynccontextmanager
async def open_proxy(
    upstreams: Mapping[str, str],
    profiles: Mapping[str, Profile] | None = None,
    rules: Path | None = None,
    page_fetch: bool = False,
) -> AsyncIterator[tuple[str, dict[str, str]]]:
    """Yields the proxy's address, and each profile's fingerprint."""
    with tempfile.TemporaryDirectory(prefix="debiasbench-") as folder:
        settings = Settings.model_validate(
            {
                "port": 0,
                "upstream": upstreams,
                "store": f"{folder}/links.db",
                "page_fetch": page_fetch,
                "secret": _SECRET,
                "public_url": _PUBLIC_URL,
                "profiles": _as_written(profiles or {}),
                "rules": rules,
            }
        )
        book, listeners = load_rules(rules), listen(settings)
        async with serving(settings, book, listeners, use_forward_proxy=False):
            yield listeners.url, _fingerprints(settings, book)


def _as_written(profiles: Mapping[str, Profile]) -> dict[str, Any]:
    return {name: profile.model_dump(exclude_unset=True) for name, profile in profiles.items()}


def source_digest(package: Path) -> str:
    """In a checkout, the code changes while the version stays."""
    files = {file.relative_to(package).as_posix(): file for file in package.rglob("*.py") if file.is_file()}
    return digest({name: hashlib.sha256(file.read_bytes()).hexdigest() for name, file in files.items()})


def _fingerprints(settings: Settings, book: RuleBook) -> dict[str, str]:
    code = source_digest(Path(debiasproxy.__file__).parent)
    common = digest(version("debiasproxy"), code, book.version, settings.page_fetch)
    return {name: digest(common, dict(profile)) for name, profile in resolve_profiles(settings.profiles).items()}
