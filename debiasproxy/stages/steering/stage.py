"""The steering stage's three steps in the pipeline. docs/steering.md has the mechanisms and their limits."""

from collections import Counter
from collections.abc import Mapping

from pydantic import BaseModel

from debiasproxy.model.hits import Field, Hit, Results, SearchKind
from debiasproxy.prices.search_kind import search_classifier
from debiasproxy.rules.steering import Kind
from debiasproxy.stages.context import Context
from debiasproxy.stages.naming.query import Query
from debiasproxy.stages.prices import gap_after_line
from debiasproxy.stages.shop_pages import as_snippet
from debiasproxy.stages.steering.ads import AD_KEY, AD_LINE, labelled_hits, opens_with_label, remove_labels
from debiasproxy.stages.steering.fees import price_in_cleaned_text, price_with_fees, unconditional_price
from debiasproxy.stages.steering.fields import empty_fields, empty_neighbours_fields, is_emptied
from debiasproxy.stages.steering.flags import FLAGS_KEY, flag_line, flags_of
from debiasproxy.stages.steering.phrases import PhraseRemover
from debiasproxy.stages.steering.shuffle import shuffled

_DROPPED = "profile: steering.ads"
_REMOVABLE: tuple[Kind, ...] = ("promotions", "scarcity", "badges")


class SteeringCounts(BaseModel):
    """`debias.steering` in a response. The counts are for all hits together, so that they single none out."""

    ads_moved: int
    ads_dropped: int
    fees: int
    """Hits whose price line gives fees, or says that they are extra."""
    flagged: int
    promotions: int
    """Phrases and fields taken out, as are the next two."""
    scarcity: int
    badges: int
    shuffled: bool


def find_ads(results: Results, context: Context) -> None:
    """Marks the hits that have an ad's label, and drops ads if the profile says so.

    It runs in every profile, since another stage could take a label for a title's furniture. It runs before prices are
    looked up, so a dropped ad costs no fetch.
    """
    if not results.is_search:
        return
    labelled = list(labelled_hits(results, context.rules, is_market=True))
    if labelled and not _search_kind(results, results.shown(), context):
        labelled = list(labelled_hits(results, context.rules, is_market=False))
    for hit in labelled:
        hit.is_ad = True
    if context.profile.steering_switches.ads == "drop":
        for hit in results.shown():
            if hit.is_ad:
                hit.removed_by = _DROPPED
        results.priced = [hit for hit in results.priced if not hit.is_removed]


def remove_steering(results: Results, context: Context) -> None:
    """Reorders the hits, flags their terms, removes steering phrases and adds fees, as the profile asks."""
    if not results.is_search:
        _remove_from_pages(results, context)
        return
    switches, hits = context.profile.steering_switches, results.shown()
    dropped = [hit for hit in results.hits if hit.removed_by == _DROPPED]
    is_ruled_out = context.profile.prices and not results.priced and not dropped  # by the price stage, already
    market = None if is_ruled_out else _search_kind(results, hits + dropped, context)
    ads = [hit for hit in hits if hit.is_ad and switches.ads]
    if not (market or ads or dropped):
        return
    is_shuffled = context.profile.shuffle and market is not None
    if is_shuffled or ads:
        order = shuffled(hits, results.query) if is_shuffled else hits
        results.reorder(sorted(order, key=lambda hit: hit.is_ad and bool(switches.ads)))
    for hit in hits if market and switches.defaults else ():
        _flag_terms(hit, hit, context, is_lodging=market == "lodging")
    for hit in ads:
        remove_labels(hit, context.rules, is_market=market is not None)
    markets = dict.fromkeys((*results.remaining(), None), market) if market else {}
    removed = _remove_phrases(results, markets, context)
    priced = results.priced if context.profile.prices else []
    for hit in priced:
        hit.price = hit.price or price_in_cleaned_text(hit, context.rules)
        if hit.price and switches.fees:
            hit.price = price_with_fees(hit.price, hit, context.rules)
    _report(results, removed, context, ads_moved=len(ads), ads_dropped=len(dropped), is_shuffled=is_shuffled)


def _remove_from_pages(results: Results, context: Context) -> None:
    """Does for each page that sells something what is done for a search's hit. Pages have no order, and are no ads."""
    switches = context.profile.steering_switches
    markets: dict[Hit | None, SearchKind] = {hit: hit.offers for hit in results.shown() if hit.offers}
    if not (markets and context.profile.steering):
        return
    for hit in results.priced:
        snippet = as_snippet(hit, context.rules)
        if switches.defaults:
            _flag_terms(hit, snippet, context, is_lodging=hit.offers == "lodging")
        if hit.price and switches.fees:
            hit.price = price_with_fees(hit.price, snippet, context.rules)
    _report(results, _remove_phrases(results, markets, context), context)


def _flag_terms(hit: Hit, snippet: Hit, context: Context, *, is_lodging: bool) -> None:
    if flags := flags_of(snippet, context.rules):
        hit.extras[FLAGS_KEY] = flags
        hit.price = hit.price and unconditional_price(hit.price, snippet, context.rules, is_lodging=is_lodging)


def _report(
    results: Results,
    removed: Counter[Kind],
    context: Context,
    *,
    ads_moved: int = 0,
    ads_dropped: int = 0,
    is_shuffled: bool = False,
) -> None:
    has_fees = context.profile.prices and context.profile.steering_switches.fees
    prices = [hit.price for hit in results.priced if hit.price and has_fees]
    results.extras["steering"] = SteeringCounts(
        ads_moved=ads_moved,
        ads_dropped=ads_dropped,
        fees=sum(bool(price.fees or price.fees_extra) for price in prices),
        flagged=sum(FLAGS_KEY in hit.extras for hit in results.shown()),
        promotions=removed["promotions"],
        scarcity=removed["scarcity"],
        badges=removed["badges"],
        shuffled=is_shuffled,
    ).model_dump()


def write_notices(results: Results, context: Context) -> None:
    """Starts each hit's text with the ad line and the flag line, where they apply.

    It must run after every stage that cuts text, and before the price line is written, which is to stay first.
    """
    switches = context.profile.steering_switches
    for hit in results.shown():
        if not (hit.price or hit.is_ad or hit.extras):
            continue
        if hit.price and hit.price.fees_extra and not switches.fees:
            hit.price = hit.price.model_copy(update={"fees_extra": False})
        if hit.is_ad:
            hit.extras[AD_KEY] = True
        for item in hit.bodies or filter(None, [hit.title]):
            if flags := hit.extras.get(FLAGS_KEY):
                item.splice(0, 0, flag_line(flags) + gap_after_line(item, results), "profile: steering.defaults")
            if hit.is_ad and (switches.ads or not opens_with_label(item, hit, context.rules)):
                item.splice(0, 0, AD_LINE + " " * bool(item.text), "an ad stays marked")


def _search_kind(results: Results, hits: list[Hit], context: Context) -> SearchKind | None:
    return search_classifier(context.rules).kind(results.query, [hit for hit in hits if hit.body])


def _remove_phrases(results: Results, markets: Mapping[Hit | None, SearchKind], context: Context) -> Counter[Kind]:
    """Cleans the hits that `markets` names. None stands for the text that they share."""
    kinds = tuple(kind for kind in _REMOVABLE if getattr(context.profile.steering_switches, kind))
    if not (kinds and markets):
        return Counter()
    counts, query = Counter[Kind](), Query(results.query)
    cleared: list[Field] = []
    for hit, market in markets.items():
        counts += empty_fields(hit, kinds) if hit else Counter()
        remover = PhraseRemover(
            kinds, hit, query, context.rules, market == "shopping", is_whole_page=not results.is_search
        )
        for item in hit.fields if hit else results.shared:
            if not item.is_key and not is_emptied(item, hit) and (removed := remover.clean(item)):
                counts += removed
                cleared += [item] * (not item.text and not (hit and item in hit.bodies))
    empty_neighbours_fields(results, cleared)
    return counts
