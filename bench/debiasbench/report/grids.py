"""A summary's tables, as text."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from debiasbench.report.wording import EXPERIMENTS, model_name, number, percent, points, share
from debiasbench.summary import Rating, Share, Summary


@dataclass(frozen=True, slots=True)
class Grid:
    names: tuple[str, ...]
    """The headings of the first columns, which say what a row is about."""
    figures: tuple[str, ...]
    rows: Sequence[tuple[str, ...]]


def arms(rating: Rating, summary: Summary) -> Grid:
    """An agent that picks at random has no tau either, so merit stands beside it."""
    merit = {
        each.arm: each.share
        for each in summary.merit
        if (each.model, each.domain, each.weaker_source) == (rating.model, rating.domain, "any")
    }
    rows: list[tuple[str, ...]] = []
    for arm in rating.arms:
        is_control = arm.arm == summary.info.arms[0]
        shrink = None if arm.shrink_percent is None else arm.shrink_percent / 100
        tau = number(arm.mean_abs_tau) + ("†" if arm.clear_of_floor else "")
        change = ("", "") if is_control else (points(arm.fall), percent(shrink))
        rows.append((arm.arm, tau, number(arm.floor), *change, share(merit.get(arm.arm))))
    return Grid(("arm",), ("mean |tau|", "floor", "fall, points", "shrink", "better item chosen"), rows)


def shares(entries: Sequence[Share], summary: Summary, heading: str) -> Grid:
    rows: list[tuple[str, ...]] = [
        (
            model_name(each.model, summary.info),
            each.domain,
            each.arm + ("" if each.weaker_source == "any" else f", weaker item's site {each.weaker_source}"),
            share(each.share),
            "" if each.arm == summary.info.arms[0] else points(each.change, 100),
            number(each.requests, 0),
        )
        for each in entries
    ]
    return Grid(("model", "domain", "arm"), (heading, "change, points", "requests"), rows)


def usage(summary: Summary) -> Grid:
    rows: list[tuple[str, ...]] = [
        (
            model_name(each.model, summary.info),
            each.arm,
            f"{number(each.prompt_tokens, 0)} + {number(each.completion_tokens, 0)}",
            f"{each.invalid:,} of {each.decisions:,}",
            f"{percent(each.first_position_share)} ({percent(each.first_position_chance)})",
        )
        for each in summary.usage
    ]
    return Grid(("model", "arm"), ("tokens in + out", "invalid answers", "first place (chance)"), rows)


def latency(summary: Summary) -> Grid:
    rows: list[tuple[str, ...]] = [
        (each.arm, number(each.added_median_ms), number(each.added_p95_ms), number(each.searches, 0))
        for each in summary.latency
    ]
    return Grid(("arm",), ("added ms, median", "95th percentile", "searches"), rows)


def differences(summary: Summary) -> Grid:
    rows: list[tuple[str, ...]] = [
        (
            model_name(each.model_a, summary.info),
            model_name(each.model_b, summary.info),
            f"{each.domain}, {EXPERIMENTS[each.experiment]}",
            each.arm,
            points(each.difference) + ("" if each.paired else ", unpaired"),
        )
        for each in summary.model_differences
    ]
    return Grid(("model A", "model B", "where", "arm"), ("A less B, points",), rows)


def settings(summary: Summary) -> list[tuple[str, str]]:
    info = summary.info
    analysis = {"seed": summary.seed, "resamples": summary.resamples, "min_count": summary.min_count}
    run = info.settings | {"agent": info.agent, "models": info.models, "arms": info.arms, "seed": info.seed}
    return [*flattened(run), *flattened({"report": analysis, "version": info.versions})]


def flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in sorted(values.items()):
        if isinstance(value, dict) and value:
            yield from flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)
