"""The stages, in the order in which a response meets them."""

from collections.abc import Callable
from dataclasses import replace

from debiasproxy.config.profiles import Profile
from debiasproxy.model.hits import Results
from debiasproxy.stages.block import remove_blocked
from debiasproxy.stages.context import Context
from debiasproxy.stages.counterfactual import add_counterfactual
from debiasproxy.stages.facts import read_facts, write_facts
from debiasproxy.stages.kind import show_kinds
from debiasproxy.stages.mask import mask
from debiasproxy.stages.named_sites import mark_named_sites
from debiasproxy.stages.neutral import neutral_form
from debiasproxy.stages.normalise import normalise
from debiasproxy.stages.planted_links import remove_planted_links
from debiasproxy.stages.prices import read_prices, write_prices
from debiasproxy.stages.shop_pages import find_shop_pages
from debiasproxy.stages.steering.stage import find_ads, remove_steering, write_notices

Stage = Callable[[Results, Context], None]
Stages = list[tuple[Stage, Callable[[Profile], bool]]]

# These read the hits while their sources still show. After them comes a pause, to look up prices.
ANALYSING: Stages = [
    (remove_blocked, lambda profile: profile.block),
    (mark_named_sites, lambda profile: profile.keep_named_sites and profile.masks),
    (read_prices, lambda profile: bool(profile.prices)),
    (find_shop_pages, lambda profile: bool(profile.prices or profile.steering)),
    (find_ads, lambda profile: True),
]
REWRITING: Stages = [
    (read_facts, lambda profile: profile.facts),
    # Early, since masking rewords badges, and the neutral form joins the lines on which labels stand alone.
    (remove_steering, lambda profile: bool(profile.steering) or profile.shuffle),
    (normalise, lambda profile: profile.normalise),
    (mask, lambda profile: profile.masks),
    (neutral_form, lambda profile: bool(profile.neutral)),
]
# Before these comes a second pause, to restate the hits. So what they add never passes through a model.
FINISHING: Stages = [
    (remove_planted_links, lambda profile: profile.mask_links),
    (write_facts, lambda profile: profile.facts),
    (show_kinds, lambda profile: profile.masks or profile.show_kind),
    (add_counterfactual, lambda profile: bool(profile.counterfactual)),
    (write_notices, lambda profile: profile.edits_responses),
    (write_prices, lambda profile: bool(profile.prices)),  # last, so that the line comes first and no rule edits it
]


def analyse(results: Results, context: Context) -> None:
    """Reads the hits while their sources still show. It edits no text."""
    # A record has the response's own prices in every profile, or the arms of a trial could not be compared.
    if context.is_recorded and not context.profile.prices:
        context = replace(context, profile=context.profile.model_copy(update={"prices": True}))
    _run(ANALYSING, results, context)


def rewrite(results: Results, context: Context) -> None:
    """Rewrites the hits by rule. Their new links are then in `context.minter`."""
    _run(REWRITING, results, context)


def finish(results: Results, context: Context) -> None:
    """Adds the proxy's own lines, and puts every edit into the document that `results` was read from."""
    _run(FINISHING, results, context)
    results.write_back()


def run_pipeline(results: Results, context: Context) -> None:
    """Runs every stage, with no pause: no price is looked up, and no hit is restated."""
    analyse(results, context)
    rewrite(results, context)
    finish(results, context)


def _run(stages: Stages, results: Results, context: Context) -> None:
    for stage, is_wanted in stages:
        if is_wanted(context.profile):
            stage(results, context)
