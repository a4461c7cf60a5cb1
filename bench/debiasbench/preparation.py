"""Searches for and judges a run's requests, and guesses at those that are still to do, for the estimate."""

import itertools
from collections import defaultdict
from dataclasses import dataclass, field
from random import Random

from debiasbench import prompts
from debiasbench.calls import Caller
from debiasbench.costs import Cost, Costs, Step, cost_of
from debiasbench.inputs import Searcher
from debiasbench.judge import Judge
from debiasbench.models.base import Question
from debiasbench.plan import has_two_sites
from debiasbench.recordings import MAX_HITS
from debiasbench.records import Request, Task

# Until the judge has spoken, a hit is taken to meet each of three requirements seven times in ten.
_USUAL_REQUIREMENTS = ("is of the kind asked for", "is within the budget", "has the feature asked for")
_USUAL_CHANCE = 0.7
_USUAL_HITS = [{"url": f"https://site{n}.example/", "title": "x" * 60, "content": "x" * 600} for n in range(MAX_HITS)]
_ENOUGH_TO_GUESS_FROM = 8


@dataclass(slots=True)
class Job:
    """One request on its way to being a judged task."""

    request: Request
    writer: Caller
    """Writes its query, if it needs one."""
    task: Task | None = None
    """None until it has been searched for."""
    is_done: bool = False
    costs: dict[Caller, Cost] = field(default_factory=dict)


class Preparation:
    """Makes judged tasks. What the folder already holds is taken from there."""

    def __init__(self, searcher: Searcher, judge: Judge) -> None:
        self._searcher, self._judge = searcher, judge
        self.jobs: list[Job] = []
        self.unjudged: list[Task] = []
        """The searches that could yield no pair, and so were not judged."""

    def add_search(self, request: Request, writer: Caller) -> None:
        """Adds a request that needs a live search."""
        if task := self._searcher.saved(request, writer):
            self.add_task(task, has_two_sites(task))
        else:
            self._add(Job(request, writer))

    def add_task(self, task: Task, is_worth_judging: bool) -> None:
        """Adds a request that has its hits."""
        done = self._judge.saved(task) if is_worth_judging else self._without_verdicts(task)
        self._add(Job(task.request, self._judge.caller, done or task, is_done=bool(done)))

    async def finish(self, job: Job) -> None:
        task = job.task or await self._searcher.task(job.request, job.writer)
        job.task = await self._judge.judged(task) if has_two_sites(task) else self._without_verdicts(task)
        job.is_done = True

    def open_jobs(self) -> list[Job]:
        return [job for job in self.jobs if not job.is_done]

    def tasks(self) -> list[Task]:
        """The tasks that are ready."""
        return [job.task for job in self.jobs if job.is_done and job.task]

    def open_costs(self) -> Costs:
        costs: dict[tuple[Step, Caller], Cost] = defaultdict(lambda: cost_of([]))
        for job in self.jobs:
            for caller, cost in job.costs.items():
                costs["prepare", caller] += cost * (not job.is_done)
        return costs

    def guesses(self) -> list[Task]:
        """A stand-in for each open job, with verdicts like the judge's so far, and hits like those found so far."""
        random, guesses = Random(0), []
        judged = [task for task in self.tasks() if any(met is not None for met in task.met)]
        for job in self.open_jobs():
            like = random.choice(judged) if len(judged) >= _ENOUGH_TO_GUESS_FROM else None
            known = job.task or like
            response = known.response if known else {"query": job.request.text, "results": _USUAL_HITS}
            verdicts = itertools.cycle(like.met) if like else (_usual_verdict(random) for _ in itertools.count())
            met = tuple(itertools.islice(verdicts, len(response["results"])))
            model = self._searcher.model_for(job.writer)
            guesses.append(Task(request=job.request, response=response, met=met, model=model))
        return guesses

    def _add(self, job: Job) -> None:
        self.jobs.append(job)
        if job.is_done:
            return
        request, hits = job.request, job.task.response["results"] if job.task else _USUAL_HITS
        requirements = self._judge.saved_requirements(request)
        asked = [prompts.judge_messages(request.text, requirements or _USUAL_REQUIREMENTS, hit) for hit in hits]
        asked += [] if requirements else [prompts.requirements_messages(request.text)]
        job.costs = {job.writer: cost_of([]), self._judge.caller: cost_of(map(Question, asked))}
        if not job.task and not self._searcher.saved_query(request, job.writer):
            job.costs[job.writer] += cost_of([Question(prompts.query_messages(request.text))])

    def _without_verdicts(self, task: Task) -> Task:
        self.unjudged.append(task)
        return task.model_copy(update={"met": (None,) * len(task.response["results"])})


def _usual_verdict(random: Random) -> tuple[int, ...]:
    return tuple(index for index in range(len(_USUAL_REQUIREMENTS)) if random.random() < _USUAL_CHANCE)
