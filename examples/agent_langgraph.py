"""A shopping assistant on LangGraph: it searches through the proxy, and streams a revealed answer.

    pip install . langgraph langchain-openai langchain-tavily
    debiasproxy serve &
    TAVILY_API_KEY=tvly-... OPENAI_API_KEY=sk-... python examples/agent_langgraph.py "a quiet kettle" --model NAME

OPENAI_BASE_URL points it at any other endpoint for chat completions.
"""

import argparse
import asyncio
from collections.abc import AsyncIterator

from langchain_openai import ChatOpenAI
from langchain_tavily import TavilySearch
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from debiasproxy import Client

INSTRUCTIONS = "Search, and recommend the best offer. Give its price, and link to it."


async def masked_answer(request: str, model: str, proxy: str) -> AsyncIterator[str]:
    """Yields the model's answer piece by piece. It knows no shop's name or address."""
    tools = [TavilySearch(api_base_url=proxy)]
    chat = ChatOpenAI(model=model, use_responses_api=False).bind_tools(tools)

    async def think(state: MessagesState) -> MessagesState:
        return {"messages": [await chat.ainvoke([("system", INSTRUCTIONS), *state["messages"]])]}

    graph = StateGraph(MessagesState).add_node(think).add_node("tools", ToolNode(tools))
    graph.add_edge(START, "think").add_conditional_edges("think", tools_condition).add_edge("tools", "think")
    async for message, origin in graph.compile().astream({"messages": [("user", request)]}, stream_mode="messages"):
        if origin["langgraph_node"] == "think":  # the tool's results come through this stream too
            yield message.text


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
