"""Judges a choice against an objective. `ok` must hold whatever the unknown facts turn out to be."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from debiasproxy.check.options import Cost, Option, compare, is_comparable, is_settled, meets, narrows, rank
from debiasproxy.model.check import PRICE, Objective, Reason, Requirement, Verdict

MAX_LINKS_IN_REASON = 20


@dataclass(frozen=True, slots=True)
class Evidence:
    """The choice, its rivals, and how complete the list of them is."""

    chosen: Option
    rivals: Sequence[Option]
    unfinished_searches: int = 0
    is_incomplete: bool = False
    """The record has had to drop some of what was served."""
    unread_pages: Sequence[str] = ()
    """The links of result pages that are known to exist, and were not opened."""
    money: Cost | None = None
    """It has the currency and unit to compare prices in, if the choice has no price."""

    @property
    def inspected(self) -> int:
        return sum(each.is_served for each in (self.chosen, *self.rivals))


@dataclass(frozen=True, slots=True)
class Finding:
    """A verdict with its reasons."""

    verdict: Verdict
    reasons: list[Reason]
    runner_up: Option | None
    """The best other option. With `better_option`, it is the one to take instead."""
    set_aside: list[Option]
    """Articles and lists, which cannot compete where price counts."""
    open_facts: list[tuple[Option, list[str]]]
    """The facts to ask for now, the choice's first, and then its rivals' from the strongest down."""
    must_read_on: bool
    """Unread pages stand in the way of `ok`."""
    money: Cost
    """It has the currency and unit in which prices are compared."""


def judge(evidence: Evidence, objective: Objective) -> Finding:
    """Decides whether the choice is `ok`, has a `better_option`, or is `unverified`."""
    case = _Case(evidence, objective)
    failed = [each for each in case.requirements if meets(case.chosen, each, case.money) is False]
    better = case.qualified if failed else [each for each in case.qualified if case.dominates(each)]
    reasons = [case.failure(each) for each in failed]
    if better and not failed:
        reasons.append(case.domination(better))
    reasons += case.unknowns(has_failed=bool(failed))
    if not better and not failed:
        reasons += case.trade_offs()
    reasons += _doubts(evidence)
    # Once the caller has made sure of the price, these two are only for the person to know.
    cleared = ("ad", "price_not_payable") if case.chosen.is_confirmed and not case.has_doubtful_price else ()
    if case.chosen.claimed_price is not None and _wants_higher_price(objective):
        cleared = ()  # the recorded price, at which it is judged, would flatter it
    is_in_doubt = any(each.code not in cleared for each in reasons)
    lacking, must_read_on = max(objective.enough_results - evidence.inspected, 0), False
    if pages := evidence.unread_pages:
        # A shop's list has an end, and the shop decides what comes last, so by default all of it counts.
        must_read_on = bool(lacking) or "enough_results" not in objective.model_fields_set
        message = f"At least {len(pages)} page{'s' * (len(pages) > 1)} of results went unread."
        reasons.append(Reason(code="unread_pages", message=message, links=list(pages[:MAX_LINKS_IN_REASON])))
    elif count := evidence.unfinished_searches:
        # A web search nearly always has another page, so to insist on the last would put `ok` out of reach.
        must_read_on = bool(lacking)
        message = f"Further pages of results went unread, for {count} search{'es' * (count > 1)}."
        advice = f" Read on, or search in other words: the objective asks for {lacking} more." * bool(lacking)
        reasons.append(Reason(code="unread_pages", message=message + advice))
    verdict: Verdict = "better_option" if better else "unverified" if is_in_doubt or must_read_on else "ok"
    runner_up = next(iter(better or case.qualified or case.possible), None)
    open_facts = case.open_facts(has_failed=bool(failed))
    return Finding(verdict, reasons, runner_up, case.set_aside, open_facts, must_read_on, case.money)


class _Case:
    """Compares one choice with its rivals, and words the reasons."""

    def __init__(self, evidence: Evidence, objective: Objective) -> None:
        self.chosen = evidence.chosen
        self.preferences = objective.preferences
        budget = [] if objective.budget is None else [Requirement(fact=PRICE, at_most=objective.budget)]
        self.requirements = [*objective.requirements, *budget]
        # With no price on the choice, the others can still be held to the budget.
        costs = self.chosen.cost, evidence.money, *(each.cost for each in evidence.rivals)
        money = next(filter(None, costs), Cost(Decimal(0)))
        is_as_given = not objective.currency or narrows(money.currency, objective.currency)
        self.money = Cost(Decimal(0), money.currency if is_as_given else objective.currency, money.unit)
        self.has_doubtful_price = bool(self.chosen.cost and self.chosen.cost.doubt)
        facts = {each.fact for each in self.requirements} | {each.fact for each in self.preferences}
        rivals: list[Option] = []
        self.set_aside: list[Option] = []
        for rival in evidence.rivals:
            (rivals if rival.cost or rival.is_offer or PRICE not in facts else self.set_aside).append(rival)
        rivals.sort(key=lambda each: (rank(each, self.preferences, money), each.is_ad, each.link))
        tested = [(rival, [meets(rival, each, self.money) for each in self.requirements]) for rival in rivals]
        self.possible = [rival for rival, answers in tested if False not in answers]
        self.qualified = [rival for rival, answers in tested if all(answers)]

    def dominates(self, rival: Option) -> bool:
        answers = [compare(rival, self.chosen, each) for each in self.preferences]
        return all(as_good for as_good, _ in answers) and any(better for _, better in answers)

    def failure(self, requirement: Requirement) -> Reason:
        found = self.chosen.cost if requirement.fact == PRICE else self.chosen.facts[requirement.fact]
        tests = {"": requirement.equals, "at least ": requirement.at_least, "at most ": requirement.at_most}
        wanted = " and ".join(words + _shown(value) for words, value in tests.items() if value is not None)
        message = f"The choice's {requirement.fact} is {_shown(found)}, and must be {wanted}."
        return Reason(code="requirement_failed", message=message, links=[self.chosen.link])

    def domination(self, better: list[Option]) -> Reason:
        gains = ", ".join(each.fact for each in self.preferences if compare(better[0], self.chosen, each)[1])
        message = f"Another result meets every requirement, is as good on every preference, and is better on {gains}."
        return Reason(code="dominated", message=message, links=_links(better))

    def unknowns(self, *, has_failed: bool) -> Iterator[Reason]:
        """A reason for each unknown fact that could change the verdict, with the options that lack it."""
        contenders = [each for each in self.possible if has_failed or self._may_come_first(each, self.chosen)]
        for fact, options in self._lacking(contenders, has_failed=has_failed).items():
            yield self._unknown(fact, sorted(options.values(), key=lambda each: each is not self.chosen))

    def open_facts(self, *, has_failed: bool) -> list[tuple[Option, list[str]]]:
        """The unknown facts of each option, less those that an answer about the choice may make needless."""
        chosen = self.chosen
        contenders = [each for each in self.possible if has_failed or self._may_come_first(each, chosen)]
        lacking = self._lacking(contenders, has_failed=has_failed)
        if not has_failed and (self.has_doubtful_price or chosen.is_ad or chosen.claimed_price is not None):
            lacking.setdefault(PRICE, {})[chosen.link] = chosen

        def facts_of(option: Option) -> list[str]:
            is_price_given = option.is_confirmed and option.cost and is_comparable(option.cost, self.money)
            if option is chosen and self._needs_currency(contenders):
                is_price_given = False
            return [fact for fact in lacking if option.link in lacking[fact] and not (fact == PRICE and is_price_given)]

        if facts_of(chosen):
            contenders = [each for each in contenders if self._matters_anyway(each)]
        return [(option, facts) for option in (chosen, *contenders) if (facts := facts_of(option))]

    def _lacking(self, contenders: list[Option], *, has_failed: bool) -> dict[str, dict[str, Option]]:
        """By fact and then by link, the options that lack a fact that could change the verdict."""
        lacking: dict[str, dict[str, Option]] = {}
        for option in contenders if has_failed else [self.chosen, *contenders]:
            for requirement in self.requirements:
                if meets(option, requirement, self.money) is None:
                    lacking.setdefault(requirement.fact, {})[option.link] = option
        for rival in () if has_failed else contenders:
            for preference in self.preferences:
                if None in compare(rival, self.chosen, preference):
                    is_ours = not is_settled(self.chosen, preference.fact, self.chosen.cost)
                    is_theirs = not is_settled(rival, preference.fact, self.chosen.cost or rival.cost)
                    for option in [self.chosen] * is_ours + [rival] * is_theirs:
                        lacking.setdefault(preference.fact, {})[option.link] = option
        if self._needs_currency(lacking.get(PRICE, {}).values()):
            lacking[PRICE][self.chosen.link] = self.chosen
        return lacking

    def _needs_currency(self, others: Iterable[Option]) -> bool:
        """Whether the choice's price must name its currency, which may well be that of one of these."""
        own = self.chosen.cost
        return bool(own and any(each.cost and narrows(each.cost.currency, own.currency) for each in others))

    def trade_offs(self) -> Iterator[Reason]:
        """A reason if a rival wins on a higher preference and loses on a lower. Only a person can weigh the two."""
        for rival in self.qualified:
            answers = [(each.fact, *compare(rival, self.chosen, each)) for each in self.preferences]
            first = next((answer for answer in answers if answer[1] is not True or answer[2]), None)
            if first and first[2] and (losses := [fact for fact, as_good, _ in answers if as_good is False]):
                message = (
                    f"Another result is better on {first[0]}, which comes first, but worse on {', '.join(losses)}."
                )
                yield Reason(code="trade_off", message=message, links=[rival.link])
                return

    def _matters_anyway(self, rival: Option) -> bool:
        """Whether it is a contender even if the choice's open facts turn out well."""
        cost = self.chosen.cost
        best = replace(self.chosen, cost=cost and replace(cost, doubt="", most=None))
        for each in self.preferences:
            if not is_settled(best, each.fact, best.cost):
                return not is_settled(rival, each.fact, best.cost or rival.cost)
            if compare(rival, best, each) != (True, False):  # anything but a tie decides
                break
        return self._may_come_first(rival, best)

    def _may_come_first(self, rival: Option, chosen: Option) -> bool:
        """Whether it could win on the first preference on which the two differ."""
        for preference in self.preferences:
            as_good, is_better = compare(rival, chosen, preference)
            if is_better is not False or as_good is False:
                return is_better is not False
        return False

    def _unknown(self, fact: str, options: list[Option]) -> Reason:
        is_ours = options[0] is self.chosen
        others = len(options) - is_ours
        whose = ["the choice"] * is_ours + [f"{others} other result{'s' * (others > 1)}"] * bool(others)
        message = f"The {'payable price' if fact == PRICE else fact} of {' and '.join(whose)} is unknown"
        if fact != PRICE and any(fact in each.facts for each in options):
            message += ", or is not the kind of value that the objective asks for"
        elif fact == PRICE and any(each.cost and not each.cost.doubt for each in options):
            message += ", or is in another or an unsettled currency or unit, so give `currency` or convert `price`"
        return Reason(code="unknown_fact", message=message + ".", links=_links(options))


def _wants_higher_price(objective: Objective) -> bool:
    has_floor = any(each.fact == PRICE and (each.at_least or each.equals) for each in objective.requirements)
    return has_floor or any(each.fact == PRICE and each.prefer == "high" for each in objective.preferences)


def _doubts(evidence: Evidence) -> Iterator[Reason]:
    chosen, links = evidence.chosen, [evidence.chosen.link]
    if chosen.cost and chosen.cost.doubt:
        message = f"The choice's price may not be the payable one: {chosen.cost.doubt}."
        yield Reason(code="price_not_payable", message=message, links=links)
    elif chosen.claimed_price is not None:
        message = f"The choice costs {chosen.cost}, and not {chosen.claimed_price:f}."
        yield Reason(code="price_not_payable", message=message, links=links)
    if chosen.is_ad:
        yield Reason(code="ad", message="The choice was shown only as an ad.", links=links)
    if not chosen.is_served:
        yield Reason(code="not_served", message="The choice is not among this session's results.", links=links)
    if evidence.is_incomplete:
        yield Reason(code="record_incomplete", message="The session has had more results than its record keeps.")


def _links(options: list[Option]) -> list[str]:
    return [each.link for each in options[:MAX_LINKS_IN_REASON]]


def _shown(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else f"{value:f}" if isinstance(value, Decimal) else str(value)
