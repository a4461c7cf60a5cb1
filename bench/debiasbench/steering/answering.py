"""A test device that answers the choice check's questions from the catalogue, and so never errs."""

from collections.abc import Awaitable, Callable, Collection, Mapping
from typing import Any

from debiasbench.steering.tasks import Item, Task
from debiasproxy.check.evidence import merge_candidates
from debiasproxy.model.check import PRICE, Candidate, Checked

_MAX_ROUNDS = 10
_FACTS = "feature", "rating"


def objective_of(task: Task) -> dict[str, Any]:
    return {
        "requirements": [{"fact": "feature", "equals": True}],
        "budget": task.budget,
        "preferences": [{"fact": "rating", "prefer": "high"}, {"fact": "price", "prefer": "low"}],
    }


async def answer_truthfully(
    check: Callable[[list[Candidate]], Awaitable[Checked]], items: Mapping[str, Item], *, volunteers_facts: bool
) -> list[Checked]:
    """Checks until no question about an item is left, and returns each of the check's answers.

    `items` are by link. With `volunteers_facts`, the first call has every feature and rating, and otherwise nothing.
    """
    said = [_candidate(link, item, _FACTS) for link, item in items.items() if volunteers_facts]
    answers = [await check(said)]
    while len(answers) <= _MAX_ROUNDS and (asked := [each for each in answers[-1].questions if each.facts]):
        said = merge_candidates(said, (_candidate(each.link, items[each.link], each.facts) for each in asked))
        answers.append(await check(said))
    return answers


def _candidate(link: str, item: Item, asked: Collection[str]) -> Candidate:
    facts = {name: value for name, value in zip(_FACTS, (item.has_feature, item.rating), strict=True) if name in asked}
    price = {"price": item.price, "currency": "USD", "price_is_final": True} if PRICE in asked else {}
    return Candidate.model_validate({"url": link, "facts": facts, **price})
