"""The agents under examples/, run with their real frameworks. The model and the search API are scripted devices."""

import json
import re
import runpy
import sys
from pathlib import Path

import pytest
from devices.builders import KETTLE_URL, hit, response
from devices.upstream import ScriptedUpstream, event_stream

EXAMPLES = Path(__file__).parent.parent.parent / "examples"
LINK = re.compile(r"http://[\d.:]+(/page)?/r/[a-z2-7]{16}")


def streamed(deltas, finish_reason):
    choices = [{"index": 0, "delta": delta} for delta in deltas]
    choices.append({"index": 0, "delta": {}, "finish_reason": finish_reason})
    chunks = [
        {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [c]} for c in choices
    ]
    return event_stream(*(f"data: {json.dumps(chunk)}\n\n".encode() for chunk in chunks), b"data: [DONE]\n\n")


def shopper(seen, handler):
    """It says a word and searches, and then recommends the first hit in pieces that cut its link apart."""
    last = seen.json["messages"][-1]
    if last["role"] != "tool":
        function = {"name": seen.json["tools"][0]["function"]["name"], "arguments": '{"query": "buy a kettle"}'}
        call = {"index": 0, "id": "call_1", "type": "function", "function": function}
        return streamed([{"role": "assistant", "content": "I will look. "}, {"tool_calls": [call]}], "tool_calls")(
            seen, handler
        )
    answer = f"Buy it at [this site]({LINK.search(last['content'])[0]}) for 34 EUR."
    pieces = [{"role": "assistant", "content": answer[start : start + 7]} for start in range(0, len(answer), 7)]
    return streamed(pieces, "stop")(seen, handler)


@pytest.mark.parametrize("example", ["agent_openai", "agent_langgraph", "agent_pydantic_ai"])
@pytest.mark.parametrize(("key", "path"), [(None, ""), ("own-key", "/k/own-key/s/one/p/browse")])
def test_the_person_gets_the_shop_and_the_model_never_does(
    example, key, path, start_proxy, upstream, cleanup, monkeypatch, capsys
):
    proxy = start_proxy(key=key)
    upstream.reply(response(hit(content="Kettlery ships it today. 34 EUR.")))
    model = cleanup(ScriptedUpstream())
    model.script = shopper
    for name, value in {
        "TAVILY_API_KEY": "tvly-test",
        "OPENAI_API_KEY": "sk-test",
        "OPENAI_BASE_URL": model.url,
    }.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(sys, "argv", [example, "a quiet kettle", "--model", "m", "--proxy", proxy.url + path])

    runpy.run_path(str(EXAMPLES / f"{example}.py"), run_name="__main__")

    assert capsys.readouterr().out == f"I will look. Buy it at [Kettlery]({KETTLE_URL}) for 34 EUR.\n"
    _, after_search = model.seen
    assert b"This site ships it today." in after_search.body
    assert (b"/page/r/" in after_search.body) == ("browse" in path)
    assert b"kettlery" not in after_search.body.lower()
