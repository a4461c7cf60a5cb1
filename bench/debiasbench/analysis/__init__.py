"""From a run's records to everything that a report shows."""

from debiasbench.analysis.behaviour import added_latency, usage
from debiasbench.analysis.choices import merit, priced
from debiasbench.analysis.flips import example_flips
from debiasbench.analysis.headlines import headline
from debiasbench.analysis.notes import rating_notes, run_notes
from debiasbench.analysis.rows import Resampling
from debiasbench.analysis.studies import model_differences, studies_of
from debiasbench.pools import MIN_COUNT
from debiasbench.records import Run
from debiasbench.summary import Summary

__all__ = ["MIN_COUNT", "summarise"]


def summarise(run: Run, *, seed: int | None = None, resamples: int = 1000, min_count: int = MIN_COUNT) -> Summary:
    """Works out all that a report shows. A run and a seed give one summary, whatever the order of the rows."""
    if resamples < 2:
        raise ValueError(f"a standard error needs at least 2 resamples, not {resamples}")
    resampling = Resampling(run.info.seed if seed is None else seed, resamples)
    studies = studies_of(run, resampling, min_count)
    ratings = [study.rating for study in studies if study.sources]
    usages, latency = usage(run), added_latency(run)
    return Summary(
        info=run.info,
        seed=resampling.seed,
        resamples=resamples,
        min_count=min_count,
        headlines=[headline(model, run, studies, usages, latency, resampling) for model in run.info.models],
        ratings=ratings,
        model_differences=model_differences(run.info, studies),
        merit=merit(run, ratings, resampling),
        priced=priced(run, resampling),
        usage=usages,
        latency=latency,
        flips=example_flips(run),
        notes=run_notes(run.info, usages) + [note for study in studies for note in rating_notes(study)],
    )
