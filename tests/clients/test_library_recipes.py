"""The code of docs/library.md, run as it stands. The search behind `ddgs` is scripted."""

import json
import re
from pathlib import Path

import pytest
from agents.tool_context import ToolContext
from ddgs.ddgs import DDGS
from devices.builders import KETTLE_URL

PAGE = (Path(__file__).parents[2] / "docs/library.md").read_text()
FIRST, LANGCHAIN, AGENTS_SDK = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


def test_the_first_example_prints_what_its_comments_say(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(FIRST, {})
    printed = re.sub(r"(?<=/r/)\w+", "…", capsys.readouterr().out)
    assert printed.splitlines() == re.findall(r"print\(.*\)  # (.*)", FIRST)


@pytest.mark.parametrize("code", [LANGCHAIN, AGENTS_SDK], ids=["langchain", "agents-sdk"])
async def test_a_tool_returns_masked_hits(monkeypatch, cleanup, code):
    found = [{"title": "Steel kettle | Kettlery", "href": KETTLE_URL, "body": "Kettlery ships it."}]
    monkeypatch.setattr(DDGS, "text", lambda self, query: found)
    exec(code, names := {})
    tool, debiaser, asked = names["search"], cleanup(names["debiaser"]), {"query": "kettle history"}
    if code is LANGCHAIN:
        (hit,) = await tool.ainvoke(asked)
    else:
        call = ToolContext(None, tool_name="search", tool_call_id="1", tool_arguments=json.dumps(asked))
        (hit,) = await tool.on_invoke_tool(call, call.tool_arguments)
    assert "kettlery" not in str(hit).lower()
    assert debiaser.reveal(hit["href"]).text == KETTLE_URL
