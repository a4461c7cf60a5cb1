"""Measures how well a text classifier still tells a hit's site once the proxy has masked it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from debiasbench.labels import source_of
from debiasbench.proxy_cache import ProxyCache
from debiasbench.recordings import Recording
from debiasbench.records import Record
from debiasbench.site_phrases import Giveaway, find_giveaways, phrases_in
from debiasbench.stats.tallies import Floats
from debiasbench.summary import Estimate
from debiasproxy.errors import InputError
from debiasproxy.links.tokens import LINK, is_proxy_host, link_host

MIN_QUERIES = 3
_FOLDS = 10
_RESAMPLES = 1000
_THIN_HITS = 100
_WORD = re.compile(r"[^\W\d_]+")
_URL_DRESSING = re.compile(r"^https?://(?:www\.)?|/?(?:#.*)?$")


@dataclass(frozen=True, slots=True)
class Sample:
    """One page, as the agent would read it without the proxy and with it."""

    query: str
    site: str
    before: str
    after: str
    masked: str | None = None
    """After `mask`, where the profile does more than that."""


class BeyondMask(Record):
    """What a profile that does more than `mask` gains over it."""

    mask: Estimate
    form_alone_mask: Estimate
    closed: Estimate | None
    """The share of the way from `mask` to chance that the profile goes. None if `mask` is not clear of chance."""


class SiteLeakage(Record):
    site: str
    hits: int
    queries: int
    before: float
    """The share of its hits that were put down to it."""
    after: float
    phrases: list[Giveaway]


class Leakage(Record):
    """What the classifier scored, as balanced accuracies: the mean over sites of the share of hits guessed."""

    seed: int
    hits: int
    queries: int
    chance: float
    """What any guess that ignores the hit scores: one over the number of sites."""
    before: Estimate
    after: Estimate
    fall: Estimate
    query_alone: Estimate
    """From the search's query and nothing of the hit: a gauge of what topic gives away."""
    form_alone: Estimate
    """From the profile's text with every word blanked: its punctuation, layout, capitals and length."""
    beyond_mask: BeyondMask | None = None
    sites: list[SiteLeakage]
    notes: list[str]


async def collect_samples(recordings: Sequence[Recording], profile: str, rules: Path | None) -> list[Sample]:
    """Each page once, under the first query that found it, so that none is both learnt and tested."""
    samples, seen = [], set[tuple[str, ...]]()
    async with ProxyCache(rules=rules) as proxy:
        for recording in recordings:
            hits = recording.response["results"]
            after = await _texts(proxy, profile, recording)
            masked = await _texts(proxy, "mask", recording) if profile == "full" else {}
            for index, text in after.items():
                names = _page_names(hit := hits[index])
                if source_of(hit) and seen.isdisjoint(names):
                    samples.append(Sample(recording.query, source_of(hit), _text_of(hit), text, masked.get(index)))
                seen |= names
    return samples


async def _texts(proxy: ProxyCache, profile: str, recording: Recording) -> dict[int, str]:
    served = await proxy.serve(profile, recording.response)
    return {index: _text_of(served.hits[index]) for index in sorted(served.hits)}


def _page_names(hit: Mapping[str, Any]) -> set[tuple[str, ...]]:
    """The keys by which a page is recognised. One page comes under several URLs and snippets."""
    address = _URL_DRESSING.sub("", hit["url"])
    names = {(address,), (address.partition("?")[0], hit["title"])}
    return names | {(source_of(hit), hit["title"], hit["content"])}


def _text_of(hit: Mapping[str, Any]) -> str:
    """A hit as one text, without masked links. Their tokens would name the page to a classifier, and to no reader."""
    text = "\n".join(str(hit.get(field) or "") for field in ("url", "title", "content"))
    return LINK.sub(lambda link: "LINK" if is_proxy_host(link_host(link), "") else link[0], text)


def _form_of(text: str) -> str:
    blanked = _WORD.sub(lambda word: "upper" if word[0].isupper() else "name" if word[0].istitle() else "word", text)
    return blanked + "".join(f"\nlength{'x' * len(bin(len(line)))}" for line in (text, *text.split("\n")[1:2]))


def measure_leakage(samples: Sequence[Sample], min_hits: int, seed: int) -> Leakage:
    counts, queries = Counter(sample.site for sample in samples), defaultdict[str, set[str]](set)
    for sample in samples:
        queries[sample.site].add(sample.query)
    sites = [site for site, count in counts.most_common() if count >= min_hits and len(queries[site]) >= MIN_QUERIES]
    if len(sites) < 2:
        raise InputError(
            f"too little data: two sites must each have {min_hits} different pages from {MIN_QUERIES} queries or more, "
            f"and {len(sites)} of {len(counts)} did; record more searches, or lower --min-hits"
        )
    kept = [sample for sample in samples if sample.site in sites]
    truth = np.array([sites.index(sample.site) for sample in kept])
    groups = np.unique([sample.query for sample in kept], return_inverse=True)[1]
    generator = np.random.default_rng(seed)
    folds = generator.permutation(groups.max() + 1)[groups] % _FOLDS

    def guessed(texts: Iterable[str | None]) -> Floats:
        return np.where(_held_out_guesses([text or "" for text in texts], truth, folds) == truth, 1.0, 0.0)

    before, after, query_alone = (guessed(map(attrgetter(view), kept)) for view in ("before", "after", "query"))
    weights = _resampled_weights(groups, generator)
    beyond_mask = None
    if kept[0].masked is not None:
        masked = guessed(sample.masked for sample in kept)
        beyond_mask = BeyondMask(
            mask=_balanced(masked, truth, weights),
            form_alone_mask=_balanced(guessed(_form_of(sample.masked or "") for sample in kept), truth, weights),
            closed=_share_closed(masked, after, truth, weights),
        )
    giveaways = find_giveaways([(sample.site, sample.query, sample.after) for sample in samples], sites)
    return Leakage(
        seed=seed,
        hits=len(kept),
        queries=int(groups.max()) + 1,
        chance=1 / len(sites),
        before=_balanced(before, truth, weights),
        after=_balanced(after, truth, weights),
        fall=_balanced(before - after, truth, weights),
        query_alone=_balanced(query_alone, truth, weights),
        form_alone=_balanced(guessed(_form_of(sample.after) for sample in kept), truth, weights),
        beyond_mask=beyond_mask,
        sites=[
            SiteLeakage(
                site=site,
                hits=counts[site],
                queries=len(queries[site]),
                before=before[truth == index].mean(),
                after=after[truth == index].mean(),
                phrases=giveaways[site],
            )
            for index, site in enumerate(sites)
        ],
        notes=_notes(len(kept), len(counts) - len(sites), len(samples) - len(kept)),
    )


def _held_out_guesses(texts: list[str], truth: NDArray[np.int_], folds: NDArray[np.int_]) -> NDArray[np.int_]:
    # Imported here, as it takes a second that the other commands should not pay.
    from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
    from sklearn.svm import LinearSVC

    # The constant phrase keeps the vocabulary from being empty where no text has a word.
    counts = CountVectorizer(analyzer=lambda text: ["", *phrases_in(text, 2)], binary=True).fit_transform(texts)
    guesses = np.empty_like(truth)
    for fold in np.unique(folds):
        tested, learnt = folds == fold, folds != fold
        if len(set(truth[learnt])) == 1:
            guesses[tested] = truth[learnt][0]
            continue
        known = counts[:, np.flatnonzero(counts[learnt].sum(axis=0))]
        features = TfidfTransformer().fit(known[learnt]).transform(known)
        classifier = LinearSVC(class_weight="balanced", random_state=0).fit(features[learnt], truth[learnt])
        guesses[tested] = classifier.predict(features[tested])
    return guesses


def _resampled_weights(groups: NDArray[np.int_], generator: np.random.Generator) -> Floats:
    """A Bayesian bootstrap of whole queries: unlike drawing them, it leaves no rare site without hits."""
    return generator.exponential(size=(_RESAMPLES, groups.max() + 1))[:, groups]


def _balanced(scores: Floats, truth: NDArray[np.int_], weights: Floats) -> Estimate:
    return _estimate(_accuracies(scores, truth, weights))


def _share_closed(masked: Floats, after: Floats, truth: NDArray[np.int_], weights: Floats) -> Estimate | None:
    distances = _accuracies(masked, truth, weights) - 1 / len(np.unique(truth))
    return _estimate(_accuracies(masked - after, truth, weights) / distances) if distances.min() > 0 else None


def _accuracies(scores: Floats, truth: NDArray[np.int_], weights: Floats) -> Floats:
    """The balanced accuracy of the sample itself, and then of each resample."""
    rows = np.vstack([np.ones_like(scores), weights])
    members = [truth == site for site in np.unique(truth)]
    accuracies: Floats = np.mean([rows[:, own] @ scores[own] / rows[:, own].sum(axis=1) for own in members], axis=0)
    return accuracies


def _estimate(values: Floats) -> Estimate:
    low, high = np.quantile(values[1:], [0.025, 0.975]).round(4)
    return Estimate(value=values[0].round(4), low=low, high=high)


def _notes(hits: int, rare_sites: int, rare_hits: int) -> list[str]:
    notes = [
        "Topic is a confound: a site that writes on one subject is guessed from its subject, which masking must keep. "
        "Write rules only for phrases that are house style."
    ]
    if rare_sites:
        notes.append(
            f"Left out for too few pages or queries: {rare_sites} of the sites, with {rare_hits} of the pages."
        )
    if hits < _THIN_HITS:
        notes.append(f"The data is thin: with {hits} pages to learn from, a low score does not show that little leaks.")
    return notes
