"""The stages, in the order in which a response meets them."""

from collections.abc import Callable

from debiasproxy.hits import Results
from debiasproxy.profiles import Profile
from debiasproxy.stages.block import remove_blocked
from debiasproxy.stages.context import Context
from debiasproxy.stages.counterfactual import add_counterfactual
from debiasproxy.stages.kind import show_kinds
from debiasproxy.stages.mask import mask
from debiasproxy.stages.normalise import normalise

Stage = Callable[[Results, Context], None]

STAGES: list[tuple[Stage, Callable[[Profile], bool]]] = [
    (remove_blocked, lambda profile: profile.block),
    (normalise, lambda profile: profile.normalise),
    (mask, lambda profile: profile.masks),
    (show_kinds, lambda profile: profile.masks or profile.show_kind),
    (add_counterfactual, lambda profile: bool(profile.counterfactual)),
]


def run_pipeline(results: Results, context: Context) -> None:
    """Edit the document that `results` was read from. Its new links are then in `context.minter`."""
    for stage, is_wanted in STAGES:
        if is_wanted(context.profile):
            stage(results, context)
    results.write_back()
