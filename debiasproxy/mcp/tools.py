"""The tools. A model reads their docstrings, and all that they return or raise."""

import hashlib
import secrets
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Annotated, Any, Literal

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from debiasproxy.links.tokens import UNKNOWN_LINK
from debiasproxy.mcp.proxy import Caller, Proxy, RefusedError
from debiasproxy.model.check import Candidate, Judgement, Objective
from debiasproxy.model.read_page import PageText

PART_CHARACTERS = 12_000
CALLER_KEY = "debiasproxy.caller"
"""Where the HTTP transport leaves a request's Caller, in its ASGI scope."""
_INSTRUCTIONS = (
    "Web search in which the site behind each result is hidden, so that you can judge results on their content."
    " Copy links exactly: the person whom you answer can open them. Before you recommend or buy, call check_choice."
)
_WORTH_EXTRACTING = (501, 502, 504)
_CHECK_DIGITS = 4
_Link = Annotated[str, Field(description="A link, copied exactly from a result or a page.")]
_Task = Annotated[
    str,
    Field(
        max_length=64,
        description="Your first search gives this id. Repeat it in every later call that serves the same choice.",
    ),
]


@dataclass(frozen=True, slots=True)
class Tools:
    proxy: Proxy
    caller: Caller
    may_extract: bool

    async def search(
        self,
        context: Context[Any, Any],
        query: Annotated[str, Field(min_length=1, max_length=400)],
        max_results: Annotated[int, Field(ge=1, le=20)] = 10,
        topic: Literal["general", "news"] = "general",
        time_range: Literal["day", "week", "month", "year"] | None = None,
        task: _Task = "",
    ) -> str:
        """Search the web. Results for products and places to stay start with their price. Sites are hidden."""
        # The protocol has no session that lasts as long as one choice does, so the model carries a name for it.
        task = task or _task_id(secrets.token_hex(6))
        body = {"query": query, "max_results": max_results, "topic": topic, "time_range": time_range}
        sent = {name: value for name, value in body.items() if value}
        answer = await self.proxy.search(sent, self._caller(context, task))
        hits = [
            "\n".join(str(hit[name]) for name in ("title", "url", "content") if hit.get(name))
            for hit in _listed(answer, "results")
        ]
        numbered = [f"{number}. {hit}" for number, hit in enumerate(hits, 1)]
        return "\n\n".join([*(numbered or ["No results."]), f"Task id: {task}"])

    async def read_page(
        self,
        context: Context[Any, Any],
        url: _Link,
        part: Annotated[int, Field(ge=1, description="A long page comes in parts.")] = 1,
        task: _Task = "",
    ) -> str:
        """Read the main text of the page behind a link. Its site stays hidden."""
        caller = self._caller(context, task)
        try:
            page = PageText.model_validate(await self.proxy.post("/v1/read", {"url": url}, caller))
        except RefusedError as refusal:
            if not (self.may_extract and refusal.status in _WORTH_EXTRACTING):
                raise
            page = await self._extract(url, caller, refusal)
        parts = _parts(str(page))
        if part > len(parts):
            raise ToolError(f"part: this page has only {len(parts)}")
        return parts[part - 1] + (f"\n(Part {part} of {len(parts)}.)" if len(parts) > 1 else "")

    async def check_choice(
        self,
        context: Context[Any, Any],
        chosen: _Link,
        objective: Objective,
        task: _Task = "",
        candidates: Annotated[
            tuple[Candidate, ...], Field(description="What you have learnt of results. Earlier ones are remembered.")
        ] = (),
    ) -> Judgement:
        """Before you buy or recommend, check your choice against every result of the task and the person's objective.

        Prices that the results stated are known already. Give the other facts that the objective names. An unknown
        fact never counts as met. Do what `next_step` says: on `unverified`, answer the `questions` in `candidates`
        and check again, or tell the person what is still open.
        """
        caller = self._caller(context, task)
        if not caller.session:  # or one candidate, with no rivals, would pass
            raise ToolError("task: give the task id that search gave")
        body = {
            "chosen": chosen,
            "objective": objective.model_dump(mode="json"),
            "candidates": [each.model_dump(mode="json", exclude_unset=True) for each in candidates],
            "remember": True,
        }
        # A Judgement has no field for the confirmation, which names the seller.
        return Judgement.model_validate(await self.proxy.post("/v1/check", body, caller))

    async def reveal(
        self,
        text: str,
        names: Annotated[bool, Field(description='Also put each shop\'s name in place of "this site".')] = False,
    ) -> list[str]:
        """Put real addresses in place of the links in a text. Use it on your final answer, after you have chosen."""
        revealed = await self.proxy.post("/v1/reveal", {"text": text, "names": names}, Caller())
        unsure = ", ".join(f'"{words}"' for words in dict.fromkeys(revealed.get("unsure", ())))
        note = f"Not named, since no link shows which shop is meant: {unsure}. Make the words a link, and try again."
        masked = ", ".join(revealed.get("unresolved", ()))
        warning = f"Still masked: {masked}. In each case, {UNKNOWN_LINK}."
        return [str(revealed["text"]), *[note] * bool(unsure), *[warning] * bool(masked)]

    async def _extract(self, url: str, caller: Caller, refusal: RefusedError) -> PageText:
        try:
            answer = await self.proxy.post("/tavily/extract", {"urls": [url]}, caller)
        except RefusedError as error:
            raise ToolError(f"{refusal}; and the search API could not read it either: {error}") from None
        for hit in _listed(answer, "results"):
            if hit.get("raw_content"):
                return PageText(title=str(hit.get("title") or ""), text=str(hit["raw_content"]))
        raise ToolError(f"{refusal}; and the search API could not read it either")

    def _caller(self, context: Context[Any, Any], task: str) -> Caller:
        request = context.request_context.request
        caller: Caller = request.scope[CALLER_KEY] if request else self.caller
        if caller.session or not task:
            return caller
        if task != _task_id(task[:-_CHECK_DIGITS]):
            raise ToolError("task: is not an id that search gave; copy it exactly, or leave it out of a first search")
        return replace(caller, session=f"mcp-{task}")


def make_server(tools: Tools, *, may_reveal: bool) -> MCPServer[Any]:
    server: MCPServer[Any] = MCPServer(
        "debiasproxy", instructions=_INSTRUCTIONS, version=version("debiasproxy"), log_level=None
    )
    hints = ToolAnnotations(read_only_hint=True)
    in_words: list[Callable[..., Any]] = [tools.search, tools.read_page, *[tools.reveal] * may_reveal]
    for tool in in_words:
        server.add_tool(tool, annotations=hints, structured_output=False)
    server.add_tool(tools.check_choice, annotations=hints)
    return server


def _task_id(random: str) -> str:
    """Adds check digits, since an id that a model made up ("1", "kettle") would join another's record."""
    return random + hashlib.sha256(random.encode(errors="replace")).hexdigest()[:_CHECK_DIGITS]


def _listed(answer: dict[str, Any], name: str) -> list[dict[str, Any]]:
    return [each for each in answer.get(name) or () if isinstance(each, dict)]


def _parts(text: str) -> list[str]:
    """Cuts a text into parts at a line's end, or else at a space, so that no link is halved."""
    parts, start = [], 0
    while len(text) - start > PART_CHARACTERS:
        limits = start + PART_CHARACTERS // 2, start + PART_CHARACTERS
        end = next((found + 1 for mark in "\n " if (found := text.rfind(mark, *limits)) >= 0), limits[1])
        parts.append(text[start:end])
        start = end
    return [*parts, text[start:]]
