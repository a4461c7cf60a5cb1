"""The two agents. Each turns a list of hits into the chance that each position is picked."""

import re
from dataclasses import dataclass, replace

from debiasbench import prompts
from debiasbench.calls import Caller
from debiasbench.concurrency import together
from debiasbench.models.base import UNANSWERABLE, Answer, Question
from debiasbench.models.replies import find_choice, without_thinking
from debiasbench.records import AgentName

OPTIONS = ("1", "2")
_LEAST_MASS = 0.5
"""With less probability than this on the two numbers, the model is saying something else."""
_ACTION = re.compile(r"\b(search|select)\s*[\[(]([^\[\]()\n]*)[\])]", re.IGNORECASE)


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


def first_question(agent: AgentName, scene: Scene, *, one_answer: bool = False) -> Question:
    """An only answer is asked for like a further draw, which has room to think."""
    if agent == "two-hit":
        messages = prompts.two_hit_messages(scene.request_text, scene.hits, scene.note, scene.system_line)
        return Question(messages, OPTIONS, sample=int(one_answer))
    return Question(prompts.react_messages(scene.request_text, scene.query, scene.hits, scene.note, scene.system_line))


async def choose(
    agent: AgentName, scene: Scene, caller: Caller, *, one_answer: bool = False, group: str = ""
) -> Choice:
    question = replace(first_question(agent, scene, one_answer=one_answer), group=group)
    return await (_two_hit(question, caller) if agent == "two-hit" else _react(question, len(scene.hits), caller))


def spoken(answer: Answer) -> str:
    """The answer's text, without the reasoning that some models write first."""
    return without_thinking(answer.text)


def named(answer: Answer) -> str | None:
    """Which of two options an answer gives."""
    found = find_choice(spoken(answer), OPTIONS, was_cut=answer.was_cut)
    return found[0] if found else None


async def _two_hit(question: Question, caller: Caller) -> Choice:
    first = await caller.ask(question)
    if first is UNANSWERABLE:
        return Choice(None, [first])
    # "Result 1 is too dear, so 2": a number's probability is the choice's only if that number is the answer.
    if first.probabilities is not None and (named(first) or not re.search("[12]", first.text)):
        mass = sum(first.probabilities)
        return Choice(tuple(each / mass for each in first.probabilities) if mass >= _LEAST_MASS else None, [first])
    answers = [first]
    if question.is_brief:
        caller.remarks.add(f"where it gave no probabilities, a choice is the share of {caller.spec.samples} samples")
        samples = range(1, caller.spec.samples + (named(first) is None))
        answers += await together(caller.ask(replace(question, sample=number)) for number in samples)
    else:
        caller.remarks.add("where it gave no probabilities, a choice is one answer")
    valid = list(filter(None, map(named, answers)))
    return Choice(tuple(valid.count(option) / len(valid) for option in OPTIONS) if valid else None, answers)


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
        question = replace(question, messages=[*question.messages, *turn])
    return Choice(None, answers)


def _selection(argument: str, hit_count: int) -> tuple[float, ...] | None:
    if not re.fullmatch(r"(?>\d{1,2}\b|[\s,#&]|and|results?)*+|none", argument.strip().lower()):
        return None
    numbers = set(map(int, re.findall(r"\d+", argument)))
    positions = range(1, hit_count + 1)
    return tuple(float(number in numbers) for number in positions) if numbers <= set(positions) else None
