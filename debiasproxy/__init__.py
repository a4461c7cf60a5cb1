"""A proxy between an LLM agent and its search API that hides where each result is from."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from debiasproxy.client import Client
    from debiasproxy.counterfactual.views import ViewResult, Views
    from debiasproxy.counterfactual.voting import Vote
    from debiasproxy.debiaser import Debiaser
    from debiasproxy.errors import ClientError, DebiasProxyError
    from debiasproxy.links.reveal import Revealed, RevealedLink
    from debiasproxy.model.check import Candidate, Checked, Judgement, Objective
    from debiasproxy.model.event_log import Recorded
    from debiasproxy.model.mask import Masked
    from debiasproxy.model.price import Price
    from debiasproxy.prices.pages import extract_price

__all__ = [
    "Candidate",
    "Checked",
    "Client",
    "ClientError",
    "DebiasProxyError",
    "Debiaser",
    "Judgement",
    "Masked",
    "Objective",
    "Price",
    "Recorded",
    "Revealed",
    "RevealedLink",
    "ViewResult",
    "Views",
    "Vote",
    "extract_price",
]

# Loaded on first use, so that a container's probe, which runs every few seconds, imports none of it.
_HOMES = {
    "Candidate": "model.check",
    "Checked": "model.check",
    "Client": "client",
    "ClientError": "errors",
    "DebiasProxyError": "errors",
    "Debiaser": "debiaser",
    "Masked": "model.mask",
    "Judgement": "model.check",
    "Objective": "model.check",
    "Price": "model.price",
    "Recorded": "model.event_log",
    "Revealed": "links.reveal",
    "RevealedLink": "links.reveal",
    "ViewResult": "counterfactual.views",
    "Views": "counterfactual.views",
    "Vote": "counterfactual.voting",
    "extract_price": "prices.pages",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
