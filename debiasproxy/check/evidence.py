"""Combines the session's record with what the caller states. Where both have a fact, the record decides."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from statistics import mode
from typing import Literal, NamedTuple

from pydantic import BaseModel

from debiasproxy.check.options import Cost, Option, narrows
from debiasproxy.check.record import MAX_ENTRIES, RecordedHit, RecordEntry
from debiasproxy.check.verdict import Evidence
from debiasproxy.links.tokens import LINK, TOKEN, token_of
from debiasproxy.model.check import MAX_CANDIDATES, Candidate, CheckRequest
from debiasproxy.model.currencies import MARKS
from debiasproxy.model.price import Unit


class _Money(NamedTuple):
    currency: str | None
    unit: Unit


class Remembered(BaseModel, defer_build=True):
    """What the caller has stated in a session's checks. This is a stored format."""

    version: Literal[1]
    candidates: list[Candidate]
    currency: str | None = None
    unit: Unit = "item"
    """With `currency`, what the latest check compared prices in, and so what the candidates' prices mean."""


def link_key(link: str) -> str:
    """The key by which links are compared: a masked link's token, however it is written, or else the link itself.

    A real address never matches a masked link, or a model could test its guess of a source.
    """
    found = LINK.fullmatch(link)
    return token_of(found) if found and TOKEN.fullmatch(token_of(found)) else link


def merge_candidates(earlier: Iterable[Candidate], later: Iterable[Candidate]) -> list[Candidate]:
    """Adds a caller's new statements to its earlier ones. The later word holds, and a null takes a fact back.

    Raises ValueError if `later` repeats a link, or if there are too many in all.
    """
    merged = _by_link(earlier)
    for key, new in _by_link(later).items():
        old = merged.get(key, new)
        said = {name: getattr(new, name) for name in new.model_fields_set if getattr(new, name) is not None}
        # That a price is final was said of that price alone.
        said["price_is_final"] = (old if new.price is None else new).price_is_final
        merged[key] = old.model_copy(update=said | {"facts": old.facts | new.facts})
    if len(merged) > MAX_CANDIDATES:
        raise ValueError(f"candidates: with those remembered there are over {MAX_CANDIDATES}; start a new session")
    return list(merged.values())


def remember(earlier: Remembered | None, request: CheckRequest, entries: Sequence[RecordEntry]) -> Remembered:
    """Adds a check's candidates to the earlier ones, as `merge_candidates` does.

    Another choice may be priced in another unit or currency. A price that would then be misread is forgotten.
    """
    kept, chosen = earlier.candidates if earlier else [], link_key(request.chosen)
    merged = merge_candidates(kept, request.candidates)
    money = _money(request.model_copy(update={"candidates": merged}), _recorded(entries, chosen), chosen)
    if earlier and (earlier.unit != money.unit or not _may_be_same(earlier.currency, money.currency)):
        no_price = {"price": None, "currency": None, "price_is_final": False}
        kept = [
            each if each.currency and earlier.unit == money.unit else each.model_copy(update=no_price) for each in kept
        ]
        merged = merge_candidates(kept, request.candidates)
    return Remembered(version=1, candidates=merged, currency=money.currency, unit=money.unit)


def gather_evidence(
    request: CheckRequest, entries: Sequence[RecordEntry] | None, unread_pages: Sequence[str] = ()
) -> Evidence:
    """Builds the evidence for a check from the request and the session's record.

    `entries` is None without a session. `unread_pages` are the links of result pages that a browser was offered and
    did not open. Raises ValueError if the candidates repeat a link, or lack the choice when there is no session.
    """
    chosen = link_key(request.chosen)
    options = _recorded(entries or (), chosen)
    candidates = _by_link(request.candidates)
    if entries is None and chosen not in candidates:
        raise ValueError("with no session, candidates must list every result that was seen, the chosen one included")

    money = _money(request, options, chosen)
    options |= _with_marks_settled(options, candidates, chosen, money)
    money = _narrowed(money, options.get(chosen), candidates.get(chosen), request.candidates)
    for key, candidate in candidates.items():
        option = options.get(key) or Option(candidate.url, title=candidate.title, is_served=entries is None)
        options[key] = replace(
            _priced(option, candidate, money, is_chosen=key == chosen),
            facts={name: value for name, value in candidate.facts.items() if value is not None},
            is_ad=option.is_ad or candidate.is_ad,
            is_offer=option.is_offer and candidate.is_offer,
            is_dismissed=option.is_offer and not candidate.is_offer,
            is_confirmed=candidate.price_is_final,
        )
    return Evidence(
        options.pop(chosen, Option(request.chosen, is_served=False)),
        list(options.values()),
        _unfinished(entries or ()),
        len(entries or ()) > MAX_ENTRIES or any(each.is_cut for each in entries or ()),
        unread_pages,
        Cost(Decimal(0), *money),
    )


def _by_link(candidates: Iterable[Candidate]) -> dict[str, Candidate]:
    found: dict[str, Candidate] = {}
    for number, candidate in enumerate(candidates, 1):
        if (key := link_key(candidate.url)) in found:
            raise ValueError(f"candidates[{number}]: has the same url as an earlier one")
        found[key] = candidate
    return found


def _recorded(entries: Sequence[RecordEntry], chosen: str) -> dict[str, Option]:
    hits: dict[str, RecordedHit] = {}
    for entry in entries:
        is_search, in_entry = entry.search is not None, set[str]()
        for hit in entry.hits:
            if known := hits.get(key := link_key(hit.link)):
                # Sellers may share a search engine's link, or a title where they have no link.
                is_another = key in in_entry or (is_search and hit.seller != known.seller)
                hits[key] = _merged(known, hit, is_search=is_search, is_another_offer=is_another)
            elif is_search or hit.cost or key == chosen:  # a page of terms is no rival
                hits[key] = hit
            in_entry.add(key)
    return {
        key: Option(
            hit.link,
            hit.cost,
            is_ad=hit.is_ad,
            title=hit.title,
            seller=hit.seller,
            terms=hit.terms,
            is_offer=hit.is_offer,
            has_add_on=hit.has_add_on,
        )
        for key, hit in hits.items()
    }


def _merged(known: RecordedHit, hit: RecordedHit, *, is_search: bool, is_another_offer: bool) -> RecordedHit:
    """Merges two records of the same hit.

    The newer price holds. That a price is shown again without its fees or small print clears no doubt.
    """
    old, new = known.cost, hit.cost
    cost, has_fees = (new, hit.has_fees) if new else (old, known.has_fees)
    if old and new and old.unit == new.unit and _may_be_same(old.currency, new.currency):
        currency = new.currency if old.currency in (None, *MARKS) else old.currency
        if old.amount == new.amount or (known.has_fees and not hit.has_fees and new.amount < old.amount):
            cost = new if new.amount == old.amount and new.span[1] > old.span[1] else old
            cost, has_fees = replace(cost, currency=currency), known.has_fees or hit.has_fees
        elif is_another_offer:
            doubt = old.doubt or new.doubt or "it was shown at several prices"
            least, most = min(old.amount, new.amount), max(old.span[1], new.span[1])
            cost = Cost(least, currency, new.unit, doubt, True, most if most.is_finite() else None)
    return known.model_copy(
        update={
            "cost": cost,
            "has_fees": has_fees,
            "terms": hit.terms or known.terms,
            "is_ad": known.is_ad and (hit.is_ad or not is_search),
            "is_offer": known.is_offer and hit.is_offer,
            "has_add_on": known.has_add_on or hit.has_add_on,
        }
    )


def _money(request: CheckRequest, options: Mapping[str, Option], chosen: str) -> _Money:
    """What prices are compared in: the objective's or the choice's currency and unit, or else the commonest."""
    recorded = [each.cost for each in options.values() if each.cost]
    own = options[chosen].cost if chosen in options else None
    said = next((each.currency for each in request.candidates if link_key(each.url) == chosen), None)
    if own and own.currency and said not in MARKS.get(own.currency, ()):
        said = own.currency
    others = [each.currency for each in recorded] or [each.currency for each in request.candidates]
    currency = request.objective.currency or said or mode([each for each in others if each] or [None])
    return _Money(currency, own.unit if own else mode([each.unit for each in recorded] or ["item"]))


def _narrowed(money: _Money, chosen: Option | None, said: Candidate | None, others: Iterable[Candidate]) -> _Money:
    """Puts a currency in the place of a mark, such as $: the choice's or, while that has no price, any one stated."""
    own = chosen.cost if chosen else None
    named = [own.currency if own else None, said.currency if said else None]
    if not own and not (said and said.price is not None):
        named += [each.currency for each in others]
    return money._replace(currency=next((each for each in named if narrows(each, money.currency)), money.currency))


def _with_marks_settled(
    options: Mapping[str, Option], candidates: Mapping[str, Candidate], chosen: str, money: _Money
) -> dict[str, Option]:
    """The options whose mark, such as $, can be read as the currency of the comparison.

    Prices that share the choice's mark are compared in any case, and one shop has one dollar. Any other $ may be
    another country's.
    """
    costs = {key: each.cost for key, each in options.items() if each.cost}
    own = costs[chosen].currency if chosen in costs else None
    is_one_shop = len({options[key].seller for key in costs}) == 1 and all(options[key].seller for key in costs)
    named = {each.currency for each in costs.values()} if is_one_shop else set()
    named |= {money.currency, candidates[chosen].currency if chosen in candidates else None}
    settled = {}
    for key, cost in costs.items():
        codes = named.intersection(MARKS.get(cost.currency or "", ()))
        is_stated = key in candidates and candidates[key].currency not in (None, cost.currency, *codes)
        if len(codes) == 1 and (is_one_shop or cost.currency == own) and not is_stated:
            settled[key] = replace(options[key], cost=replace(cost, currency=codes.pop()))
    return settled


def _priced(option: Option, candidate: Candidate, money: _Money, *, is_chosen: bool) -> Option:
    """Applies the caller's price for an option, as far as the record allows.

    The caller can fill a gap, convert, or own up to a dearer choice. It cannot lower the choice's price, nor raise a
    rival's.
    """
    cost, price = option.cost, candidate.price
    if cost is None:
        doubt = "" if candidate.price_is_final else option.terms
        stated = None if price is None else Cost(price, candidate.currency or money.currency, money.unit, doubt)
        return replace(option, cost=stated)
    if narrows(candidate.currency, cost.currency):
        cost = replace(cost, currency=candidate.currency)
    if price is None:
        return replace(option, cost=cost)
    is_same_currency = _may_be_same(candidate.currency, cost.currency)
    if is_same_currency and candidate.price_is_final and price == cost.amount and "item" in (cost.unit, money.unit):
        cost = replace(cost, unit=money.unit)  # a price that names no unit is recorded as an item's
    if not is_same_currency or cost.unit != money.unit:
        # The proxy knows no exchange rates or lengths of stay. A repeated amount has not been converted.
        is_converted = price != cost.amount and (is_same_currency or candidate.currency == money.currency)
        currency = cost.currency if is_same_currency else money.currency
        converted = Cost(price, currency, money.unit, "" if candidate.price_is_final else cost.doubt)
        return replace(option, cost=converted, listed=cost) if is_converted else replace(option, cost=cost)
    if price < cost.amount:
        if candidate.price_is_final and is_chosen:  # it is judged at the recorded price, which is then the most
            cost = replace(cost, doubt="", most=None)
        elif candidate.price_is_final:
            cost = replace(cost, amount=price, doubt="the agent found a lower price than was shown", most=cost.amount)
        return replace(option, cost=cost, claimed_price=price)
    # Merely to repeat a doubtful amount is not to have found the payable one.
    settles = cost.doubt and (price > cost.amount or candidate.price_is_final) and price <= cost.span[1]
    if settles or (is_chosen and price > cost.amount):
        return replace(option, cost=Cost(price, cost.currency, cost.unit), listed=cost)
    return replace(option, cost=cost)


def _may_be_same(one: str | None, other: str | None) -> bool:
    return one == other or narrows(one, other) or narrows(other, one)


def _unfinished(entries: Sequence[RecordEntry]) -> int:
    """Counts the searches that still have unread pages.

    A search is over once its last page has been served, or if its latest answer spoke of no more.
    """
    latest = {each.search: each.has_more for each in entries}
    ended = {each.search for each in entries if each.has_more is False}
    return sum(bool(has_more) for search, has_more in latest.items() if search not in ended)
