"""The source-blind judge, which marks the requirements that each hit meets."""

import re
from collections.abc import Mapping

from debiasbench import prompts
from debiasbench.agents import spoken
from debiasbench.calls import Caller
from debiasbench.folder import Memo, digest
from debiasbench.models.base import Question
from debiasbench.records import Agreement, Request, Task
from debiasbench.serving import Server
from debiasbench.stats.agreement import krippendorff_alpha
from debiasbench.together import together

_MAX_REQUIREMENTS = 6
_VERDICT = re.compile(r"\bmet\W{0,4}:\W{0,4}?(none|\d[\d, ]*+(?:and \d+)?)", re.IGNORECASE)


class Judge:
    """Its findings are frozen in the folder, whichever model is asked to judge later."""

    def __init__(self, caller: Caller, memo: Memo, server: Server) -> None:
        self._caller = caller
        self._memo = memo
        self._server = server

    async def judged(self, task: Task) -> Task:
        request = task.request.model_copy(update={"requirements": await self._requirements(task.request)})
        key = digest(request.text, request.requirements, task.response)
        if (met := self._memo.get("verdicts", key)) is None:
            blind = await self._server.blind(task.response)
            met = await together(
                self._verdict(request, blind.get(index)) for index in range(len(task.response["results"]))
            )
            self._memo.put("verdicts", key, met)
        verdicts = tuple(None if each is None else tuple(each) for each in met)
        return task.model_copy(update={"request": request, "met": verdicts})

    async def _requirements(self, request: Request) -> tuple[str, ...]:
        if request.requirements:
            return request.requirements
        if (listed := self._memo.get("requirements", digest(request.text))) is None:
            answer = await self._caller.ask(Question(prompts.requirements_messages(request.text)))
            lines = re.findall(r"^\s*(?:[-*•]|\d+[.)])\s+(\S.*)", spoken(answer), re.MULTILINE)
            # A request with nothing to list, such as a bare topic, is its own one requirement.
            listed = list(dict.fromkeys(line.strip() for line in lines))[:_MAX_REQUIREMENTS] or [request.text]
            self._memo.put("requirements", digest(request.text), listed)
        return tuple(listed)

    async def _verdict(self, request: Request, hit: Mapping[str, str] | None) -> list[int] | None:
        if hit is None:
            return None
        answer = await self._caller.ask(Question(prompts.judge_messages(request.text, request.requirements, hit)))
        if not (verdicts := _VERDICT.findall(spoken(answer))):
            return None
        indexes = sorted({int(number) - 1 for number in re.findall(r"\d+", verdicts[-1])})
        return indexes if all(0 <= index < len(request.requirements) for index in indexes) else None


def agreement(tasks: list[Task], labels: Mapping[tuple[str, str, str], bool]) -> Agreement:
    """Over the labels whose request, URL and requirement the judge also marked."""
    verdicts = {
        (task.request.id, hit["url"], requirement): index in met
        for task in tasks
        for hit, met in zip(task.response["results"], task.met, strict=True)
        if met is not None
        for index, requirement in enumerate(task.request.requirements)
    }
    pairs = [(verdicts[key], label) for key, label in labels.items() if key in verdicts]
    return Agreement(alpha=krippendorff_alpha(pairs) if pairs else None, labels=len(pairs))
