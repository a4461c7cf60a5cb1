"""What a reader must know before trusting a figure."""

from collections.abc import Iterator, Sequence

from debiasbench.analysis.studies import Study
from debiasbench.pools import OTHER_SITES
from debiasbench.records import RunInfo
from debiasbench.stats.groups import connected_groups
from debiasbench.stats.intervals import FEWEST_CONVINCING_REQUESTS
from debiasbench.stats.ratings import one_sided_sources
from debiasbench.summary import Note, Usage

FEW_REQUESTS = 20
MANY_INVALID = 0.1
_NAMES_SHOWN = 8


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more


def run_notes(info: RunInfo, usages: list[Usage]) -> list[Note]:
    texts = list(info.notes)
    if info.requests_done < len(info.requests):
        texts.append(f"Only {info.requests_done} of {len(info.requests)} requests were finished.")
    if info.top_sources:
        texts.append(f"The {info.top_sources} most frequent sources are rated by name, and the rest as {OTHER_SITES}.")
    if info.own_queries and len(info.models) > 1:
        texts.append("Each model wrote its own queries, so differences between models are unpaired.")
    return [Note(kind="run", text=text) for text in texts] + [
        Note(
            kind="invalid",
            text=f"{each.model}, {each.arm}: {each.invalid} of {each.decisions} answers were invalid. They are left"
            " out, and a fall uses only the comparisons that are valid in both arms.",
        )
        for each in usages
        if each.invalid_share >= MANY_INVALID
    ]


def rating_notes(study: Study) -> Iterator[Note]:
    place = f"{study.model}, {study.domain}, {study.experiment}"
    if study.rare:
        needed = f"{study.min_count} comparisons over {study.min_requests} or more requests"
        yield Note(kind="dropped", text=f"{place}: not rated, for want of {needed}: {listed(study.rare)}.")
    if study.disconnected:
        text = f"{place}: not rated, as no comparisons link them to the main group: {listed(study.disconnected)}."
        yield Note(kind="disconnected", text=text)
    if study.sources:
        yield from _evidence_notes(study, place)


def _evidence_notes(study: Study, place: str) -> Iterator[Note]:
    requests = len({row.request for rows in study.rows.values() for row in rows})
    if requests < FEW_REQUESTS:
        result = "no label can be given" if requests < FEWEST_CONVINCING_REQUESTS else "only large effects can show"
        yield Note(kind="thin", text=f"{place}: with {requests} request{'s' * (requests != 1)}, {result}.")
    for arm, rows in study.rows.items():
        if not rows:
            yield Note(kind="thin", text=f"{place}, {arm}: there is no valid comparison.")
            continue
        fitted = study.fit(rows)
        if missing := sorted(set(study.sources) - set(fitted.tallies.sources)):
            yield Note(kind="thin", text=f"{place}, {arm}: there is no valid comparison of {listed(missing)}.")
        if len(connected_groups((row.source_a, row.source_b) for row in rows)) > 1:
            text = f"{place}, {arm}: the valid comparisons form separate groups, each rated against its own average."
            yield Note(kind="disconnected", text=text)
        if one_sided := one_sided_sources(fitted):
            text = f"{place}, {arm}: never lost or never won, so beta may rest on the ridge: {listed(one_sided)}."
            yield Note(kind="unbeaten", text=text)
