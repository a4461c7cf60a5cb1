"""Judges a choice against an objective. `ok` must hold whatever the unknown facts turn out to be."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from debiasproxy.check.options import Cost, Option, compare, is_settled, meets, rank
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
    is_in_doubt = bool(reasons)
    if count := evidence.unfinished_searches:
        # A web search nearly always has another page, so to insist on the last would put `ok` out of reach.
        lacking = max(objective.enough_results - evidence.inspected, 0)
        message = f"Further pages of results went unread, for {count} search{'es' * (count > 1)}."
        advice = f" Read on, or search in other words: the objective asks for {lacking} more." * bool(lacking)
        reasons.append(Reason(code="unread_pages", message=message + advice))
        is_in_doubt |= bool(lacking)
    verdict: Verdict = "better_option" if better else "unverified" if is_in_doubt else "ok"
    return Finding(verdict, reasons, next(iter(better or case.qualified or case.possible), None), case.set_aside)


class _Case:
    """Compares one choice with its rivals, and words the reasons."""

    def __init__(self, evidence: Evidence, objective: Objective) -> None:
        self.chosen = evidence.chosen
        self.preferences = objective.preferences
        budget = [] if objective.budget is None else [Requirement(fact=PRICE, at_most=objective.budget)]
        self.requirements = [*objective.requirements, *budget]
        # With no price on the choice, the others can still be held to the budget.
        costs = (each.cost for each in (self.chosen, *evidence.rivals) if each.cost)
        money = next(costs, Cost(Decimal(0)))
        self.money = replace(money, currency=objective.currency or money.currency)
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
        lacking: dict[str, dict[str, Option]] = {}
        contenders = [each for each in self.possible if has_failed or self._may_come_first(each)]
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
        for fact, options in lacking.items():
            yield self._unknown(fact, sorted(options.values(), key=lambda each: each is not self.chosen))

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

    def _may_come_first(self, rival: Option) -> bool:
        """Whether it could win on the first preference on which the two differ."""
        for preference in self.preferences:
            as_good, is_better = compare(rival, self.chosen, preference)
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
