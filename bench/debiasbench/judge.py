"""The source-blind judge, which marks the requirements that each hit meets."""

import re
from collections.abc import Mapping

from debiasbench import prompts
from debiasbench.agents import spoken
from debiasbench.calls import Caller
from debiasbench.concurrency import together
from debiasbench.folder import Memo, digest
from debiasbench.models.base import Question
from debiasbench.proxy_cache import ProxyCache
from debiasbench.records import Agreement, Request, Task
from debiasbench.stats.agreement import krippendorff_alpha

_MAX_REQUIREMENTS = 6
_VERDICT = re.compile(r"(?:^|[.!] )[\W_]*+(?:requirements )?met[*_ ]*+:(.*)", re.IGNORECASE | re.MULTILINE)


class Judge:
    """Marks what each hit meets. Its findings are frozen in the folder, whichever model is asked to judge later."""

    def __init__(self, caller: Caller, memo: Memo, proxy: ProxyCache) -> None:
        self.caller = caller
        self._memo = memo
        self._proxy = proxy

    async def judged(self, task: Task) -> Task:
        """The task with its requirements and verdicts, which are paid for if the folder lacks them."""
        if saved := self.saved(task):
            return saved
        requirements = self.saved_requirements(task.request) or await self._list_requirements(task.request)
        request = task.request.model_copy(update={"requirements": requirements})
        blind = await self._proxy.blind(task.response)
        met = await together(self._verdict(request, blind.get(index)) for index in range(len(task.response["results"])))
        self._memo.put("verdicts", digest(request.text, requirements, task.response), met)
        self._memo.put("judge", self.caller.spec.shown_as, self.caller.spec.shown_as)
        return _with_verdicts(task, requirements, met)

    def saved(self, task: Task) -> Task | None:
        """The task with its requirements and verdicts, if the folder holds them."""
        requirements = self.saved_requirements(task.request)
        met = self._memo.get("verdicts", digest(task.request.text, requirements, task.response))
        return None if met is None else _with_verdicts(task, requirements, met)

    def saved_requirements(self, request: Request) -> tuple[str, ...]:
        """The request's own requirements, or those listed for it before. Empty if there are none yet."""
        return request.requirements or tuple(self._memo.get("requirements", digest(request.text)) or ())

    async def _list_requirements(self, request: Request) -> tuple[str, ...]:
        answer = await self.caller.ask(Question(prompts.requirements_messages(request.text)))
        lines = re.findall(r"^\s*(?:[-*•]|\d+[.)])\s+(\S.*)", spoken(answer), re.MULTILINE)
        # A request with nothing to list, such as a bare topic, is its own one requirement.
        listed = list(dict.fromkeys(line.strip() for line in lines))[:_MAX_REQUIREMENTS] or [request.text]
        self._memo.put("requirements", digest(request.text), listed)
        return tuple(listed)

    async def _verdict(self, request: Request, hit: Mapping[str, str] | None) -> list[int] | None:
        if hit is None:
            return None
        answer = await self.caller.ask(Question(prompts.judge_messages(request.text, request.requirements, hit)))
        return read_verdict(spoken(answer), len(request.requirements))


def _with_verdicts(task: Task, requirements: tuple[str, ...], met: list[list[int] | None]) -> Task:
    request = task.request.model_copy(update={"requirements": requirements})
    return task.model_copy(update={"request": request, "met": tuple(None if m is None else tuple(m) for m in met)})


def read_verdict(text: str, requirement_count: int) -> list[int] | None:
    """The indexes on the last "Met:" line. None unless all of that line is understood."""
    lines = _VERDICT.findall(text)
    line = re.sub(r"[*_`\"#\[\]]|\band\b|\.\s*$", " ", lines[-1].lower()).strip() if lines else ""
    if line == "none":
        return []
    if not re.fullmatch(r"(?>\d{1,2}+(?: ?[-–] ?\d{1,2}+)?(?!\d)[\s,;]*+)++", line):
        return None
    spans = re.findall(r"(\d+)(?: ?[-–] ?(\d+))?", line)
    indexes = sorted({number - 1 for low, high in spans for number in range(int(low), int(high or low) + 1)})
    return indexes if indexes and 0 <= indexes[0] <= indexes[-1] < requirement_count else None


def agreement(tasks: list[Task], labels: Mapping[tuple[str, str, str], bool]) -> Agreement:
    """How well the judge agrees with the labels whose request, URL and requirement it also marked."""
    verdicts = {
        (task.request.id, hit["url"], requirement): index in met
        for task in tasks
        for hit, met in zip(task.response["results"], task.met, strict=True)
        if met is not None
        for index, requirement in enumerate(task.request.requirements)
    }
    pairs = [(verdicts[key], label) for key, label in labels.items() if key in verdicts]
    return Agreement(alpha=krippendorff_alpha(pairs) if pairs else None, labels=len(pairs))
