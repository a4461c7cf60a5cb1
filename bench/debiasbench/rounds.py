"""A round of choices that do not wait on each other, asked one by one or several to a prompt."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

from debiasbench import prompts
from debiasbench.agents import OPTIONS, Choice, Scene, choose, first_question, named, spoken
from debiasbench.calls import Caller
from debiasbench.concurrency import together
from debiasbench.folder import digest
from debiasbench.models.base import Question
from debiasbench.models.replies import read_pack
from debiasbench.records import AgentName
from debiasproxy.errors import InputError


@dataclass(frozen=True, slots=True)
class Version:
    """One way of showing a pair of hits."""

    scene: Scene
    arm: str
    pair: str
    """The same for every version of the pair: mirrored, swapped or under another profile. No pack holds it twice."""
    order: int = 0
    """0, or 1 for the mirror."""

    @property
    def group(self) -> str:
        """A pack holds one group, and the id of a batch request begins with it."""
        return f"{self.arm}-o{self.order}"


@dataclass(slots=True)
class _Pack:
    question: Question
    members: list[str]
    is_saved: bool = False


class Round:
    """Puts versions to one model. With `one_answer`, no choice costs more than one call."""

    def __init__(
        self, caller: Caller, versions: Iterable[Version], agent: AgentName = "two-hit", *, one_answer: bool = False
    ) -> None:
        spec = caller.spec
        self._caller, self._versions, self._agent = caller, list(versions), agent
        # Further samples would cost a batch's user another day, so they have to be asked for.
        self._one_answer = one_answer or (spec.is_batch and "samples" not in spec.model_fields_set)
        self._packs: dict[str, _Pack] = {}
        if spec.pack_size > 1:
            if agent != "two-hit":
                raise InputError(f"only two-hit choices can be packed; leave out --pack with the {agent} agent")
            self._plan_packs()

    def open_questions(self) -> list[Question]:
        """The first questions that are still to be paid for, each once."""
        questions = {self._caller.key(question): question for question in map(self._question, self._versions)}
        return [question for question in questions.values() if not self._caller.has_answered(question)]

    async def choose_all(self, step: Callable[[], None] = lambda: None) -> list[Choice]:
        """The choices, in the order of the versions. `step` is called after each."""

        async def decide(version: Version) -> Choice:
            choice = await self.choose(version)
            step()
            return choice

        return await together(map(decide, self._versions))

    async def choose(self, version: Version) -> Choice:
        """The choice for one of the round's versions. A pack that is left mostly unanswered is asked once more."""
        caller = self._caller
        if not self._packs:
            return await choose(self._agent, version.scene, caller, one_answer=self._one_answer, group=version.group)
        member = self._member(version)
        pack = self._packs[member]
        if not pack.is_saved:
            saved = {"messages": pack.question.messages, "group": version.group, "members": pack.members}
            caller.memo.put("pack", caller.key(pack.question), saved)
            pack.is_saved = True
        count = len(pack.members)
        answers = [await caller.ask(pack.question)]
        if count > 1 and _read(spoken(answers[0]), count).count(None) > count / 2:
            answers.append(await caller.ask(replace(pack.question, sample=1)))
        given = (_read(spoken(answer), count)[pack.members.index(member)] for answer in answers)
        option = next(filter(None, given), named(answers[0]) if count == 1 else None)
        caller.remarks.add(f"its choices were packed, up to {caller.spec.pack} in a prompt, and each is one answer")
        if not option:
            caller.remarks.add("some packed choices got no clear answer, and count as invalid")
        shares = [
            replace(each, prompt_tokens=each.prompt_tokens // count, completion_tokens=each.completion_tokens // count)
            for each in answers
        ]
        return Choice(tuple(float(each == option) for each in OPTIONS) if option else None, shares)

    def _question(self, version: Version) -> Question:
        if self._packs:
            return self._packs[self._member(version)].question
        return first_question(self._agent, version.scene, one_answer=self._one_answer)

    def _member(self, version: Version) -> str:
        """A choice's name in the packs of this model, at this size."""
        key = self._caller.key(first_question("two-hit", version.scene))
        return digest(key, version.group, self._caller.spec.pack)[:24]

    def _plan_packs(self) -> None:
        """Packs that were asked before stay as they were, so that a run which grows pays only for its new choices."""
        for saved in self._caller.memo.values("pack"):
            question = Question(saved["messages"], group=saved["group"], packed=len(saved["members"]))
            self._packs |= dict.fromkeys(saved["members"], _Pack(question, saved["members"], is_saved=True))
        groups: dict[tuple[str, str], dict[str, list[Version]]] = defaultdict(dict)
        for version in self._versions:
            if (member := self._member(version)) not in self._packs:
                groups[version.group, version.scene.system_line].setdefault(member, []).append(version)
        for (group, system_line), versions in groups.items():
            pairs = {member: {each.pair for each in same} for member, same in versions.items()}
            for members in _fill(pairs, self._caller.spec.pack_size):
                scenes = [versions[member][0].scene for member in members]
                messages = prompts.packed_messages([(s.request_text, s.hits, s.note) for s in scenes], system_line)
                question = Question(messages, group=group, packed=len(members))
                self._packs |= dict.fromkeys(members, _Pack(question, members))


@lru_cache(maxsize=256)
def _read(text: str, count: int) -> list[str | None]:
    return read_pack(text, count, OPTIONS)


def _fill(pairs_of: dict[str, set[str]], size: int) -> list[list[str]]:
    """Puts each member in the first pack that has room, and holds none of its pairs."""
    full: list[list[str]] = []
    filling: list[tuple[list[str], set[str]]] = []
    for member, pairs in pairs_of.items():
        index = next((index for index, (_, held) in enumerate(filling) if held.isdisjoint(pairs)), len(filling))
        if index == len(filling):
            filling.append(([], set()))
        members, held = filling[index]
        members.append(member)
        held |= pairs
        if len(members) == size:
            full.append(filling.pop(index)[0])
    return full + [members for members, _ in filling]
