"""The two agents. Each turns a list of hits into the chance that each position is picked."""

import re
from dataclasses import dataclass

from debiasbench import prompts
from debiasbench.calls import Caller
from debiasbench.concurrency import together
from debiasbench.models.base import UNANSWERABLE, Answer, Question
from debiasbench.records import AgentName

_OPTIONS = ("1", "2")
_LEAST_MASS = 0.5
"""With less probability than this on the two numbers, the model is saying something else."""
_ACTION = re.compile(r"\b(search|select)\s*[\[(]([^\[\]()\n]*)[\])]", re.IGNORECASE)
_OPENS_WITH_NUMBER = re.compile(r"\W*+(?:(?:result|answer)\W*+)?([12])[\]*)]*+(?:[.:]?\s*+\Z|\.?\n)", re.IGNORECASE)
_THINKING = re.compile(r"<think>.*?(?:</think>|\Z)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Scene:
    """One list as the agent meets it."""

    request_text: str
    query: str
    hits: prompts.Hits
    note: str
    system_line: str


@dataclass(frozen=True, slots=True)
class Choice:
    picks: tuple[float, ...] | None
    answers: list[Answer]


def first_question(agent: AgentName, scene: Scene) -> Question:
    if agent == "two-hit":
        return Question(
            prompts.two_hit_messages(scene.request_text, scene.hits, scene.note, scene.system_line), _OPTIONS
        )
    return Question(prompts.react_messages(scene.request_text, scene.query, scene.hits, scene.note, scene.system_line))


async def choose(agent: AgentName, scene: Scene, caller: Caller) -> Choice:
    question = first_question(agent, scene)
    return await (_two_hit(question, caller) if agent == "two-hit" else _react(question, len(scene.hits), caller))


def spoken(answer: Answer) -> str:
    """Without the reasoning that some models write first."""
    return _THINKING.sub("", answer.text).strip()


async def _two_hit(question: Question, caller: Caller) -> Choice:
    first = await caller.ask(question)
    if first is UNANSWERABLE:
        return Choice(None, [first])
    # "Result 1 is too dear, so 2": a number's probability is the choice's only if that number is the answer.
    if first.probabilities is not None and (_named(first) or not re.search("[12]", first.text)):
        mass = sum(first.probabilities)
        return Choice(tuple(each / mass for each in first.probabilities) if mass >= _LEAST_MASS else None, [first])
    caller.remarks.add(f"where it gave no probabilities, a choice is the share of {caller.spec.samples} samples")
    samples = range(1, caller.spec.samples + (_named(first) is None))
    answers = [first, *await together(caller.ask(Question(question.messages, question.options, n)) for n in samples)]
    valid = list(filter(None, map(_named, answers)))
    return Choice(tuple(valid.count(option) / len(valid) for option in _OPTIONS) if valid else None, answers)


def _named(answer: Answer) -> str | None:
    """The option that an answer gives: by itself at the start or the end, or as the only one in a finished text."""
    text = spoken(answer)
    if opening := _OPENS_WITH_NUMBER.match(text):
        return opening[1]
    if answer.was_cut:
        return None
    closing = _OPENS_WITH_NUMBER.fullmatch(text.rpartition("\n")[2])
    numbers = {closing[1]} if closing else set(re.findall(r"(?<![\w.$])[12](?![\w%]|\.\d)", text))
    return numbers.pop() if len(numbers) == 1 else None


async def _react(question: Question, hit_count: int, caller: Caller) -> Choice:
    """The hits are frozen, so a further search returns the same list."""
    answers = []
    for searches_left in reversed(range(prompts.MAX_SEARCHES)):
        answers.append(await caller.ask(question))
        if not (actions := _ACTION.findall(text := spoken(answers[-1]))):
            break
        verb, argument = actions[-1]
        if verb.lower() == "select":
            return Choice(_selection(argument, hit_count), answers)
        turn = [
            {"role": "assistant", "content": text},
            {"role": "user", "content": prompts.same_results(searches_left - 1)},
        ]
        question = Question([*question.messages, *turn])
    return Choice(None, answers)


def _selection(argument: str, hit_count: int) -> tuple[float, ...] | None:
    if not re.fullmatch(r"(?:\d{1,2}\b|[\s,#&]|and|results?)*+|none", argument.strip().lower()):
        return None
    numbers = set(map(int, re.findall(r"\d+", argument)))
    positions = range(1, hit_count + 1)
    return tuple(float(number in numbers) for number in positions) if numbers <= set(positions) else None
