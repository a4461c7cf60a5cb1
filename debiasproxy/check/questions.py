"""Turns what stands in the way of `ok` into questions, and words the step that a model should take next."""

from debiasproxy.check.verdict import Evidence, Finding
from debiasproxy.model.check import PRICE, Question

MAX_QUESTIONS = 200
_ADD_ON = " An add-on is preselected: remove it before you pay, unless it was asked for."
# For a doubt that no fact clears. The first that applies is given.
_DEAD_ENDS = {
    "not_served": "Choose one of this session's results, and copy its link exactly. Then check again.",
    "record_incomplete": "Start a new session, repeat the searches that matter, and check there.",
    "trade_off": "No fact settles this. Take the result that `trade_off` links to, or ask the person which they want.",
}


def questions(evidence: Evidence, finding: Finding) -> list[Question]:
    """What would settle an unverified choice, the most decisive first: the choice, unread pages, then its rivals."""
    if finding.verdict != "unverified" or _dead_end(finding):
        return []
    facts = [Question(link=option.link, title=option.title, facts=names) for option, names in finding.open_facts]
    pages = [Question(link=link) for link in evidence.unread_pages if finding.must_read_on]
    return sorted(pages + facts, key=lambda each: each.link != evidence.chosen.link)


def next_step(evidence: Evidence, finding: Finding, asked: list[Question], *, remembers: bool) -> str:
    """What to do now, in plain words. It quotes no title, so that a site's words cannot pass for an instruction."""
    if finding.verdict == "ok":
        return "Go ahead with the choice." + _ADD_ON * evidence.chosen.has_add_on
    if finding.verdict == "better_option":
        return "Choose `better` instead, and check that."
    if dead_end := _dead_end(finding):
        return dead_end
    steps = ["The choice fails a requirement, so look for another."] * _has(finding, "requirement_failed")
    if about_results := [each for each in asked if each.facts]:
        steps += _ask_for_facts(evidence, finding, about_results, remembers=remembers)
    if pages := [each.link for each in asked if not each.facts]:
        others = f", and the {len(pages) - 1} more in `questions` that list no facts" * (len(pages) > 1)
        steps.append(f"Open the page of results at {pages[0]}{others}. Go on to the list's last page.")
    elif finding.must_read_on:
        steps.append("Read the next page of results, or search in other words.")
    if not steps:
        return "A price that you gave does not agree with the recorded one. Read its page again, or tell the person."
    more = f" {len(asked) - MAX_QUESTIONS} more questions may follow." * (len(asked) > MAX_QUESTIONS)
    return " ".join(steps) + f" Then check again.{more} Never guess: if you cannot find out, tell the person."


def _ask_for_facts(evidence: Evidence, finding: Finding, asked: list[Question], *, remembers: bool) -> list[str]:
    first, others = asked[0], len(asked) - 1
    names = " and ".join("price to pay" if name == PRICE else f"`{name}`" for name in first.facts)
    whose = f"the choice ({first.link})" if first.link == evidence.chosen.link else first.link
    example = ['"url": LINK']
    if fact := next((name for each in asked for name in each.facts if name != PRICE), None):
        example.append(f'"facts": {{"{fact}": VALUE}}')
    if asks_price := any(PRICE in each.facts for each in asked):
        example.append('"price": AMOUNT, "currency": CODE, "price_is_final": true')
    steps = [
        f"Find the {names} of {whose}"
        + f", and what `questions` lists for {others} more result{'s' * (others > 1)}" * bool(others)
        + ". Open a result's page if its listing does not say.",
        f"Answer {'all at once ' * bool(others)}in `candidates`, as {{{', '.join(example)}}}"
        + ("." if remembers else ", along with the candidates that you gave before."),
    ]
    if asks_price:
        money = finding.money
        terms = f" in {money.currency}" * bool(money.currency) + f" per {money.unit}" * (money.unit != "item")
        steps.append(
            f"The price is what anyone pays{terms}, with every mandatory fee and without optional extras."
            ' For a result that sells nothing, give "is_offer": false.'
        )
    if any(len(each.facts) > 1 and each.link != evidence.chosen.link for each in asked):
        steps.append(
            "One fact is enough for a result if it fails a requirement, or is worse than the choice's on the first"
            " preference."
        )
    return steps


def _dead_end(finding: Finding) -> str:
    return next((words for code, words in _DEAD_ENDS.items() if _has(finding, code)), "")


def _has(finding: Finding, code: str) -> bool:
    return any(each.code == code for each in finding.reasons)
