"""A proxy between an LLM agent and its search API that hides where each result is from."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from debiasproxy.client import Client as Client
    from debiasproxy.counterfactual.views import ViewResult as ViewResult
    from debiasproxy.counterfactual.views import Views as Views
    from debiasproxy.counterfactual.voting import Vote as Vote
    from debiasproxy.debiaser import Debiaser as Debiaser
    from debiasproxy.errors import ClientError as ClientError
    from debiasproxy.errors import DebiasProxyError as DebiasProxyError
    from debiasproxy.links.reveal import Revealed as Revealed
    from debiasproxy.links.reveal import RevealedLink as RevealedLink
    from debiasproxy.model.check import Candidate as Candidate
    from debiasproxy.model.check import Checked as Checked
    from debiasproxy.model.check import Judgement as Judgement
    from debiasproxy.model.check import Objective as Objective
    from debiasproxy.model.event_log import Recorded as Recorded
    from debiasproxy.model.mask import Masked as Masked
    from debiasproxy.model.price import Price as Price
    from debiasproxy.prices.pages import extract_price as extract_price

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
if not TYPE_CHECKING:  # a type checker cannot read a computed list, and goes by the imports above
    __all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
