"""The model that restates hits, for the arms whose profile asks for that."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from debiasproxy.config.profiles import Profile, resolve_profiles
from debiasproxy.config.settings import load_settings, needs_endpoint
from debiasproxy.errors import InputError
from debiasproxy.stages.restate import ACCEPTED

# A result must not depend on how fast the endpoint was that day, and the plan already bounds the calls.
_PATIENT = {"restate_deadline": 600, "restate_calls_per_day": 10**9}
_NO_ANSWER = {"failed", "late"}


def restating_settings(
    url: str | None, model: str | None, used: Iterable[str], own: Mapping[str, Profile], config: Path | None = None
) -> dict[str, Any]:
    """Returns the proxy's settings for restating, or none if no `used` profile restates. Raises InputError."""
    profiles = resolve_profiles(own)
    if not (restating := [name for name in used if name in profiles and profiles[name].restate]):
        return {}
    settings = load_settings(config, restate_url=url, restate_model=model)
    if not (settings.restate_url and settings.restate_model):
        raise InputError(needs_endpoint(restating[0]))
    return settings.model_dump(include={"restate_url", "restate_model", "restate_key", "restate_extra"}) | _PATIENT


def refuse_silent_endpoint(outcomes: Mapping[str, int]) -> None:
    """Raises InputError if a response's hits got no answer at all, since the arm would then measure the rules alone."""
    if outcomes.keys() & _NO_ANSWER and outcomes.keys() <= _NO_ANSWER | {"skipped"}:
        raise InputError("the restating endpoint answered for no hit of a search. Check it, and repeat the command.")


def restating_notes(outcomes: Iterable[Mapping[str, int]]) -> list[str]:
    """Returns a sentence for the report on how many hits were restated, if any was to be."""
    if not (counts := sum(map(Counter, outcomes), Counter[str]())):
        return []
    others = ", ".join(f"{reason} {count:,}" for reason, count in counts.most_common() if reason != ACCEPTED)
    rest = f" The others kept their rule-made form: {others}." if others else ""
    return [f"{counts[ACCEPTED]:,} of {counts.total():,} hits were restated. Those calls are in no estimate.{rest}"]
