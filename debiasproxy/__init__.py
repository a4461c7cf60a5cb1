"""A proxy between an LLM agent and its search API that hides where each result is from."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from debiasproxy.client import Client
    from debiasproxy.errors import ClientError, DebiasProxyError
    from debiasproxy.reveal import Revealed, RevealedLink

__all__ = ["Client", "ClientError", "DebiasProxyError", "Revealed", "RevealedLink"]

# Loaded on first use, so that a container's probe, which runs every few seconds, imports none of it.
_HOMES = {
    "Client": "client",
    "ClientError": "errors",
    "DebiasProxyError": "errors",
    "Revealed": "reveal",
    "RevealedLink": "reveal",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
