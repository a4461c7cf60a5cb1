"""A shopping assistant on the OpenAI Agents SDK: it searches through the proxy, and streams a revealed answer.

    pip install . openai-agents tavily-python
    debiasproxy serve &
    TAVILY_API_KEY=tvly-... OPENAI_API_KEY=sk-... python examples/agent_openai.py "a quiet kettle" --model NAME

OPENAI_BASE_URL points it at any other endpoint for chat completions.
"""

import argparse
import asyncio
from collections.abc import AsyncIterator
from typing import Any

from agents import Agent, OpenAIChatCompletionsModel, RunConfig, Runner, function_tool
from openai import AsyncOpenAI
from tavily import AsyncTavilyClient

from debiasproxy import Client

INSTRUCTIONS = "Search, and recommend the best offer. Give its price, and link to it."


async def masked_answer(request: str, model: str, proxy: str) -> AsyncIterator[str]:
    """Yields the model's answer piece by piece. It knows no shop's name or address."""

    @function_tool
    async def search(query: str) -> Any:
        """Searches the web."""
        async with AsyncTavilyClient(api_base_url=proxy) as tavily:
            return (await tavily.search(query))["results"]

    chat = OpenAIChatCompletionsModel(model, AsyncOpenAI())
    agent = Agent(name="Shopper", instructions=INSTRUCTIONS, model=chat, tools=[search])
    # Traces would go to OpenAI, whichever endpoint serves the model.
    run = Runner.run_streamed(agent, request, run_config=RunConfig(tracing_disabled=True))
    async for event in run.stream_events():
        if event.type == "raw_response_event" and event.data.type == "response.output_text.delta":
            yield event.data.delta


async def main(request: str, model: str, proxy: str) -> None:
    # Show the person this text, and keep the masked one in the model's history.
    async for piece in Client(proxy).areveal_stream(masked_answer(request, model, proxy), names=True):
        print(piece, end="", flush=True)
    print()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Recommend what to buy.")
    parser.add_argument("request")
    parser.add_argument("--model", required=True)
    parser.add_argument("--proxy", default="http://127.0.0.1:8787")
    asyncio.run(main(**vars(parser.parse_args())))
