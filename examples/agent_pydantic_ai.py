"""A shopping assistant on pydantic-ai: it searches through the proxy, and streams a revealed answer.

    pip install . 'pydantic-ai-slim[openai,tavily]'
    debiasproxy serve &
    TAVILY_API_KEY=tvly-... OPENAI_API_KEY=sk-... python examples/agent_pydantic_ai.py "a quiet kettle" --model NAME

OPENAI_BASE_URL points it at any other endpoint for chat completions.
"""

import argparse
import asyncio
from collections.abc import AsyncIterator

from pydantic_ai import Agent
from pydantic_ai.common_tools.tavily import tavily_search_tool
from pydantic_ai.models.openai import OpenAIChatModel
from tavily import AsyncTavilyClient

from debiasproxy import Client

INSTRUCTIONS = "Search, and recommend the best offer. Give its price, and link to it."


async def masked_answer(request: str, model: str, proxy: str) -> AsyncIterator[str]:
    """Yields the model's answer piece by piece. It knows no shop's name or address."""
    async with AsyncTavilyClient(api_base_url=proxy) as tavily:
        agent = Agent(OpenAIChatModel(model), instructions=INSTRUCTIONS, tools=[tavily_search_tool(client=tavily)])
        # `run_stream` would take any words that come before a search for the whole answer.
        async with agent.iter(request) as run:
            async for node in run:
                if Agent.is_model_request_node(node):
                    async with node.stream(run.ctx) as response:
                        async for piece in response.stream_text(delta=True):
                            yield piece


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
