"""Runs a real proxy on a real port, for the steering experiment's paging and choice check."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from debiasbench.proxy_cache import bench_settings
from debiasproxy.config.profiles import Profile
from debiasproxy.rules import load_rules
from debiasproxy.server.process.sockets import listen
from debiasproxy.server.process.startup import serving


@asynccontextmanager
async def open_proxy(
    upstreams: Mapping[str, str], profiles: Mapping[str, Profile] | None = None, rules: Path | None = None
) -> AsyncIterator[str]:
    """Starts a proxy in front of the given search APIs, and yields its address."""
    with TemporaryDirectory(prefix="debiasbench-") as folder:
        settings = bench_settings(folder, profiles, rules, port=0, upstream=upstreams)
        book, listeners = load_rules(rules), listen(settings)
        async with serving(settings, book, listeners, use_forward_proxy=False):
            yield listeners.url
