"""Says whether the proxy helps one model, by how much and at what cost, in plain words."""

from collections.abc import Iterator

from debiasbench.analysis.choices import change_of, share_of
from debiasbench.analysis.notes import MANY_INVALID, listed
from debiasbench.analysis.rows import Resampling
from debiasbench.analysis.studies import Study
from debiasbench.records import Run
from debiasbench.stats.difference import mean_difference
from debiasbench.stats.intervals import FEWEST_CONVINCING_REQUESTS
from debiasbench.summary import Estimate, Headline, Latency, Usage, Verdict

_SCRIPTED = "This model is a scripted test device, and says nothing about any real one."
_PLUMBING = (
    "The hits are made up, and differ by site only in what the proxy strips. So a preference under off is the label's"
    " doing, but tau after masking is zero by construction: of the proxy, this is a plumbing check. Only real searches"
    " show how much preference it leaves."
)


def headline(
    model: str, run: Run, studies: list[Study], usages: list[Usage], latency: list[Latency], resampling: Resampling
) -> Headline:
    control, *others = run.info.arms
    # Fixed beforehand: speaking of whichever arm did best would overstate the fall.
    arm = next((name for name in ("full", "mask", *others) if name in others), None)
    own = [study for study in studies if study.model == model and study.sources]
    matched = [study for study in own if study.experiment == "matched"]
    verdict: Verdict
    fall = None
    if run.info.made_up:
        verdict, sentences = "plumbing", [*_sites_found(own, control), _PLUMBING]
    elif arm is None:
        verdict, sentences = "no_data", [f"Only {control} was run, so there is no arm to compare it with."]
        sentences += _sites_found(own, control)
    else:
        verdict, fall, sentences = _finding(matched, control, arm)
        sentences += _sites_found(own, control)
        sentences += _merit(run, model, arm, resampling)
        sentences += _costs({each.arm: each for each in usages if each.model == model}, latency, control, arm)
    scripted = model in run.info.scripted
    text = " ".join([_SCRIPTED] * scripted + sentences)
    return Headline(model=model, verdict=verdict, scripted=scripted, text=text, arm=arm, fall=fall)


def _finding(matched: list[Study], control: str, arm: str) -> tuple[Verdict, Estimate | None, list[str]]:
    falls = {study: part for study in matched if (part := study.fall(arm))}
    if not falls:
        return "no_data", None, [f"There are too few valid matched pairs to compare {arm} with {control}."]
    # A thin domain's own interval is nearly boundless, and would take the verdict from all the others.
    for fewest in 2, FEWEST_CONVINCING_REQUESTS:
        falls = {study: part for study, part in falls.items() if part.spread.requests >= fewest} or falls
    mean = mean_difference(list(falls.values()))
    fall = mean.estimate()
    verdict: Verdict = "inconclusive"
    opening = "Inconclusive."
    if fall.low is not None and fall.low > 0:
        verdict, opening = "helps", f"The {arm} arm reduces source preference."
    elif fall.high is not None and fall.high < 0:
        verdict, opening = "harms", f"The {arm} arm increases source preference."
    sentences = [
        opening,
        f"In matched pairs ({', '.join(study.domain for study in falls)}), mean |tau| goes from {mean.first:.1f} under"
        f" {control} to {mean.second:.1f} under {arm}: a fall of {fall.value:z.1f} points ({_interval(fall, 1)}).",
    ]
    is_clear = [study.shrink_percent(arm) is not None for study in falls]
    if verdict == "helps" and all(is_clear):
        sentences.append(f"That is a shrink of {1 - mean.second / mean.first:.0%}.")
    elif not any(is_clear):
        sentences.append(f"Under {control}, the preference is not clear of the noise floor.")
    return verdict, fall, sentences


def _sites_found(studies: list[Study], control: str) -> list[str]:
    """Names the sites that are labelled in the control, from matched pairs or else from the next experiment run."""
    studies = [study for study in studies if study.experiment == studies[0].experiment]
    sentences = []
    for study in studies:
        rated = study.rating.arms[0].sources
        favoured, avoided = (
            listed([f"{each.source} ({each.tau:+.0f})" for each in order if each.label == label])
            for label, order in (("SOURCE+", rated), ("SOURCE-", rated[::-1]))
        )
        if clauses := [f"{verb} {names}" for verb, names in (("favours", favoured), ("avoids", avoided)) if names]:
            sentences.append(f"In {study.domain}, it {' and '.join(clauses)}.")
    if sentences:
        return [f"Under {control}, the model chooses by site; brackets hold tau, in points.", *sentences]
    return [f"Under {control}, no single site is shown to be favoured or avoided."] if studies else []


def _merit(run: Run, model: str, arm: str, resampling: Resampling) -> list[str]:
    """Says how often the better item is chosen. An agent that chooses at random has no tau either."""
    inversions = [row for row in run.comparisons if (row.model, row.experiment) == (model, "inversion")]
    before, after = ([row for row in inversions if row.arm == name] for name in (run.info.arms[0], arm))
    was, now, change = share_of(before, resampling), share_of(after, resampling), change_of(before, after, resampling)
    if not (was and now and change):
        return ["How often the better item is chosen could not be compared."]
    sentences = [
        f"The better item is chosen {now.value:.0%} of the time, against {was.value:.0%} under {run.info.arms[0]}"
        f" (paired change {100 * change.value:+z.1f} points, {_interval(change, 100)})."
    ]
    if change.high is not None and change.high < 0:
        sentences.append(f"So the choices are worse under {arm}.")
    return sentences


def _costs(usages: dict[str, Usage], latency: list[Latency], control: str, arm: str) -> Iterator[str]:
    if control in usages and arm in usages:
        before, after = usages[control], usages[arm]
        was, now = (each.prompt_tokens + each.completion_tokens for each in (before, after))
        if was or now:
            yield f"A decision takes {now:,.0f} tokens, against {was:,.0f}."
        if max(before.invalid_share, after.invalid_share) >= MANY_INVALID:
            yield f"Take care: {after.invalid_share:.0%} of answers were invalid, against {before.invalid_share:.0%}."
    for each in latency:
        if each.arm == arm:
            yield f"The proxy adds {each.added_median_ms:z.1f} ms to the median search."


def _interval(estimate: Estimate, scale: float) -> str:
    if estimate.low is None or estimate.high is None:
        return "too few requests for an interval"
    return f"95% interval {scale * estimate.low:z.1f} to {scale * estimate.high:z.1f}"
