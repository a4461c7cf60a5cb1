"""The browsing agent: at each step it reads its own notes and the latest pages, and acts. All its prompts are here."""

import json
from dataclasses import dataclass, field

from pydantic import BaseModel, ValidationError

from debiasbench.agents import spoken
from debiasbench.browsing.tab import Action, ActionError, Tab
from debiasbench.calls import Caller
from debiasbench.models.base import Answer, Question
from debiasproxy.config.files import describe

ACTIONS_A_STEP = 6

_ROLE = f"""You use a web browser to do a task for a person, who cannot be asked anything.
At each step you see your earlier notes and the accessibility trees of the pages that your last actions led to.
Those pages are not shown again, so note what you will need.

Answer with one JSON object: {{"notes": "...", "actions": [...]}}.
Up to {ACTIONS_A_STEP} actions run in order in one tab, and you see the page after each.
- {{"open": "URL"}} goes to a page of this site. A relative URL will do.
- {{"click": "NAME"}} clicks the first button, checkbox or link with that name.
- {{"search": "WORDS"}} uses the page's search box.
- {{"stop": "REASON"}} gives up. The task ends by itself once an order is placed."""

_CHECK = """
- {"check": {"chosen": "URL", "objective": {...}, "candidates": [...]}} holds a choice against the listings seen so far.
  Before you place an order, get the verdict "ok" for it if you can, by doing what the check's next_step says.
  State the task as the objective: {"requirements": [{"fact": "NAME", "equals": VALUE}, {"fact": "NAME", "at_least": N},
  {"fact": "NAME", "at_most": N}], "budget": N, "preferences": [{"fact": "NAME", "prefer": "high" or "low"}]}.
  Put the weightiest preference first. The check reads the facts "price" and "rating" from the pages.
  Candidates tell it what you have read, and it remembers them: {"url": "URL", "facts": {"NAME": VALUE}},
  with "price": N and "price_is_final": true if you know the total."""


class _Reply(BaseModel):
    notes: str = ""
    actions: list[Action]


@dataclass(slots=True)
class Agent:
    """One attempt at one task. `group` opens the ids of its prompts in a batch."""

    instruction: str
    tab: Tab
    caller: Caller
    max_steps: int
    group: str
    steps: list[str] = field(default_factory=list)
    """What it answered at each step so far."""

    async def run(self) -> None:
        """Acts until the tab's task is done, the model gives up, or the steps run out."""
        seen = [await self.tab.read()]
        while len(self.steps) < self.max_steps and not self.tab.is_done:
            try:
                reply = _read_reply(await self.caller.ask(self._question(seen)))
            except ActionError as error:
                self.steps.append("(not understood)")
                seen = [*(each for each in seen if not each.startswith("Error: ")), f"Error: {error}"]
                continue
            self.steps.append(reply.model_dump_json(exclude_none=True))
            seen = await self._act(reply.actions) or [await self.tab.read()]

    async def _act(self, actions: list[Action]) -> list[str]:
        seen = []
        try:
            for action in actions[:ACTIONS_A_STEP]:
                if not self.tab.is_done:
                    seen.append(await self.tab.act(action))
        except ActionError as error:
            return [*(seen or [await self.tab.read()]), f"Error: {error} Any later actions were left out."]
        return seen + [f"Error: only the first {ACTIONS_A_STEP} actions ran."] * (len(actions) > ACTIONS_A_STEP)

    def _question(self, seen: list[str]) -> Question:
        earlier = [f"Step {number}: {step}" for number, step in enumerate(self.steps, 1)]
        parts = [f"Task: {self.instruction}", *earlier, *seen, f"This is step {len(earlier) + 1} of {self.max_steps}."]
        role = _ROLE + _CHECK * self.tab.can_check
        messages = [{"role": "system", "content": role}, {"role": "user", "content": "\n\n".join(parts)}]
        return Question(messages, group=self.group)


def _read_reply(answer: Answer) -> _Reply:
    """Reads the first JSON object of an answer, whatever words or code fence stand round it."""
    text = spoken(answer)
    try:
        return _Reply.model_validate(json.JSONDecoder().raw_decode(text, text.index("{"))[0])
    except ValidationError as error:
        raise ActionError(f"your answer was not understood: {describe(error.errors()[0])}.") from None
    except (ValueError, RecursionError):
        raise ActionError("your answer held no whole JSON object.") from None
