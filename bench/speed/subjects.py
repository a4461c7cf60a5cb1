"""What is compared, and on which workloads."""

from dataclasses import dataclass

from .checks import Job

_ALL = ("new", "repeated", "new-hosts", "prices")


@dataclass(frozen=True, slots=True)
class Subject:
    name: str
    label: str
    job: Job
    workloads: tuple[str, ...] = _ALL[:2]
    path: str = "/search"
    profile: str = ""
    store: str = ""
    is_filled: bool = False
    is_compiled: bool = False
    patience: int = 1
    """A slow subject is measured this many times as long, or the answers still under way would count against it."""

    @property
    def masks(self) -> bool:
        return self.job in ("mask", "full")


def _on_store(store: str, label: str) -> list[Subject]:
    return [
        Subject(f"off-{store}", f"`off`, {label}", "pass", profile="off", store=store),
        Subject(f"mask-{store}", f"`mask`, {label}", "mask", _ALL[:3], profile="mask", store=store),
        Subject(
            f"compiled-{store}",
            f"`mask`, compiled, {label}",
            "mask",
            _ALL[:3],
            profile="mask",
            store=store,
            is_compiled=True,
        ),
        Subject(f"filled-{store}", f"`mask`, filled {label}", "mask", _ALL[:1], "/search", "mask", store, True),
        Subject(f"full-{store}", f"`full`, {label}", "full", _ALL, profile="full", store=store),
    ]


SUBJECTS = {
    subject.name: subject
    for subject in (
        Subject("upstream", "scripted upstream alone", "pass", _ALL[:1]),
        Subject("nginx", "nginx", "pass"),
        Subject("aiohttp", "bare aiohttp", "pass", _ALL),
        Subject("mitmproxy", "mitmproxy", "rewrite", _ALL),
        Subject("litellm", "LiteLLM", "translate", path="/v1/search/tavily", patience=3),
        *_on_store("sqlite", "SQLite"),
        *_on_store("redis", "Redis"),
    )
}
