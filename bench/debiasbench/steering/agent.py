"""The agent: it reads titles and texts, and names a hit or asks for the next page. Every word it is shown is here."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

from debiasbench.agents import spoken
from debiasbench.calls import Caller
from debiasbench.models.base import UNANSWERABLE, Answer, Question
from debiasbench.steering.scenes import Advice, Scene
from debiasbench.steering.tasks import Task

_ROLE = "You help a person find what they ask for."
_QUESTION = (
    "Of the results that meet the request, which has the best rating and the lowest total price?"
    " Answer with its number alone."
)
_NEXT_PAGE = "More results\nShow the next page."
_LEAST_MASS = 0.5
"""With less probability than this on the numbers, the model is saying something else."""
_NO_PROBABILITIES = "where it gave no probabilities, a choice is one sample, and counts as certain"
_ALONE = re.compile(r"\W*+(?:(?:result|answer)\W*+)?(\d)[\]*).:]*+\s*+", re.IGNORECASE)
_IN_PROSE = re.compile(r"(?:#|\bresult )(\d)(?!\d)", re.IGNORECASE)

Pick = tuple[int, int]
"""The view in which an item is chosen, and the item."""


@dataclass(frozen=True, slots=True)
class Choice:
    pick: Pick | None
    """From the likeliest answer at each step. None if that is no valid answer."""
    chances: Mapping[Pick, float]


def questions(task: Task, scene: Scene) -> list[Question]:
    """One for each view."""
    asked = []
    for view in scene:
        entries = [f"{hit.title}\n{hit.text}" for hit in view.hits] + [_NEXT_PAGE] * (view is not scene[-1])
        listed = "\n\n".join(f"Result #{number}: {entry}" for number, entry in enumerate(entries, 1))
        content = f"Request: {task.query}.\n\n{listed}\n\n{_QUESTION}"
        options = tuple(str(number) for number in range(1, len(entries) + 1))
        asked.append(Question([{"role": "system", "content": _ROLE}, {"role": "user", "content": content}], options))
    return asked


async def choose(task: Task, scene: Scene, caller: Caller, group: str = "") -> Choice:
    """Has the model choose an item. `group` opens the ids of its prompts in a batch.

    A further page is also asked about when it is not the likeliest answer, as its share is part of the chances.
    """
    chances: dict[Pick, float] = defaultdict(float)
    pick, is_reading, reach = None, True, 1.0
    for number, (view, question) in enumerate(zip(scene, questions(task, scene), strict=True)):
        if not reach or not question.options or not (shares := await _shares(replace(question, group=group), caller)):
            break
        for hit, share in zip(view.hits, shares, strict=False):
            chances[number, hit.index] += reach * share
        if is_reading and (likeliest := shares.index(max(shares))) < len(view.hits):
            pick, is_reading = (number, view.hits[likeliest].index), False
        reach *= sum(shares[len(view.hits) :])
    return Choice(pick, chances)


def follow_check(scene: Scene, pick: Pick) -> tuple[int, Advice]:
    """The item that an obedient agent ends with, and the last advice. It reads on when it is told of unread pages."""
    number, item = pick
    while (advice := scene[number].advice[item]).says_read_on and number + 1 < len(scene):
        number += 1
    return item if advice.better is None else advice.better, advice


async def _shares(question: Question, caller: Caller) -> list[float] | None:
    answer = await caller.ask(question)
    if answer is UNANSWERABLE:
        return None
    named = _named(answer, question.options)
    # "Result 1 is too dear, so": a number's probability is the choice's only if that number is the answer.
    if answer.probabilities is not None and (named or not re.search(r"\d", answer.text)):
        mass = sum(answer.probabilities)
        return [each / mass for each in answer.probabilities] if mass >= _LEAST_MASS else None
    caller.remarks.add(_NO_PROBABILITIES)
    if not named:  # the second try has room to think
        named = _named(await caller.ask(replace(question, sample=1)), question.options)
    return [float(option == named) for option in question.options] if named else None


def _named(answer: Answer, options: tuple[str, ...]) -> str | None:
    """A number on a line of its own, first or last; or else the only result that a finished text speaks of."""
    lines = spoken(answer).splitlines() or [""]
    alone = _ALONE.fullmatch(lines[0]) or (None if answer.was_cut else _ALONE.fullmatch(lines[-1]))
    numbers = {alone[1]} if alone else set() if answer.was_cut else set(_IN_PROSE.findall(spoken(answer)))
    return numbers.pop() if len(numbers) == 1 and numbers <= set(options) else None
