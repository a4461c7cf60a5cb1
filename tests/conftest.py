import importlib.util
import ipaddress
import logging
import os
import shutil
import socket
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from devices.builders import built_in_rules, response
from devices.proxies import ProxyProcess, RedisServer, ThreadedProxy
from devices.upstream import ScriptedUpstream
from hypothesis import HealthCheck, settings

from debiasproxy.config.settings import Settings
from debiasproxy.providers import PROVIDERS
from debiasproxy.rules import load_rules

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

REPOSITORY = Path(__file__).parent.parent


def _is_loopback(host):
    try:
        return host in (None, "localhost") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch, tmp_path):
    """Fails any other lookup or connection before it is made, even where the code under test swallows the error."""
    attempts = []

    def guard(owner, name, host_of):
        real = getattr(owner, name)

        def guarded(*arguments, **options):
            host = host_of(*arguments, **options)
            if not _is_loopback(host.decode() if isinstance(host, bytes) else host):
                attempts.append(host)
                raise OSError(f"tests may reach loopback only, not {host}")
            return real(*arguments, **options)

        monkeypatch.setattr(owner, name, guarded)

    for name in "getaddrinfo", "gethostbyname", "gethostbyname_ex":
        guard(socket, name, lambda host, *_, **__: host)
    for name in "connect", "connect_ex":
        guard(socket.socket, name, lambda _, address: address[0] if isinstance(address, tuple) else None)

    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith(
            ("DEBIASPROXY_", "TAVILY_", "OPENAI_", "LANGSMITH_", "LANGCHAIN_")
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    yield attempts
    assert not attempts


def _need(is_present, what):
    if not is_present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


@pytest.fixture
def shared():
    folder = Path(os.environ.get("DEBIAS_SHARED_DIR", REPOSITORY.parent / "shared"))
    _need(folder.is_dir(), "the recorded data in ../shared")
    return folder


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(closing(thing))


@pytest.fixture
def start_redis(tmp_path, cleanup):
    _need(shutil.which("redis-server"), "redis-server")
    return lambda *flags: cleanup(RedisServer(tmp_path, *flags))


@pytest.fixture(params=["sqlite", "redis"])
def store_location(request, tmp_path):
    return str(tmp_path / "links.db") if request.param == "sqlite" else request.getfixturevalue("start_redis")().url


@pytest.fixture
def upstream(cleanup):
    scripted = cleanup(ScriptedUpstream())
    scripted.reply(response())
    return scripted


@pytest.fixture
def start_proxy(upstream, tmp_path, cleanup, caplog):
    caplog.set_level(logging.INFO, "debiasproxy")

    def start(**values):
        defaults = {"port": 0, "store": str(tmp_path / "links.db"), "upstream": dict.fromkeys(PROVIDERS, upstream.url)}
        chosen = Settings(**defaults | {"page_fetch": False} | values)
        return cleanup(ThreadedProxy(chosen, load_rules(chosen.rules) if chosen.rules else built_in_rules()))

    return start


@pytest.fixture
def proxy(start_proxy):
    return start_proxy()


@pytest.fixture
def start_process(upstream, tmp_path, cleanup):
    return lambda *flags, url=None, **options: cleanup(ProxyProcess(tmp_path, url or upstream.url, *flags, **options))


@pytest.fixture
def rules_folder(tmp_path):
    def write(text, name="mine.toml"):
        (tmp_path / "rules").mkdir(exist_ok=True)
        (tmp_path / "rules" / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / "rules"

    return write


@pytest.fixture
def blocking(start_proxy, rules_folder):
    return lambda domain, **values: start_proxy(rules=rules_folder(f'[sites."{domain}"]\naction = "block"\n'), **values)


@pytest.fixture
def real_model():
    """The folder of a small instruction-tuned model, which .ci/run downloads."""
    folder = os.environ.get("DEBIAS_TEST_MODEL", "")
    _need(folder and importlib.util.find_spec("transformers"), "the local extra, and a model in DEBIAS_TEST_MODEL")
    return folder


@pytest.fixture(scope="session")
def chromium():
    """Playwright's options for launching a real Chromium that can reach loopback only."""
    program = shutil.which(os.environ.get("DEBIAS_TEST_BROWSER", ""))
    _need(program, "Chromium's name or path in DEBIAS_TEST_BROWSER")
    from debiasbench.browsing.tab import LOOPBACK_ONLY  # slow to import, and few tests need it

    return {"executable_path": program, "args": LOOPBACK_ONLY}
