"""`debiasproxy demo`"""

import asyncio
import json
import signal
import tempfile
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import aiohttp
import typer

from debiasproxy.cli.display import literal, side_by_side, stacked, terminal
from debiasproxy.client import Client
from debiasproxy.config.settings import Settings

if TYPE_CHECKING:
    from rich.text import Text


def demo(
    in_browser: Annotated[bool, typer.Option("--open", help="Show it in the inspector, in your browser.")] = False,
) -> None:
    """Search through the proxy with no key and no network, and show before and after."""
    with tempfile.TemporaryDirectory(prefix="debiasproxy-demo-") as folder, suppress(KeyboardInterrupt):
        asyncio.run(_demo(Path(folder), in_browser))
    terminal().print("\nNext: run `debiasproxy serve`, and set your search client's base URL to http://127.0.0.1:8787")


async def _demo(folder: Path, in_browser: bool) -> None:
    # Imported here, so that the other commands do not wait for them.
    from debiasproxy.cli.replay_server import replaying
    from debiasproxy.debiaser import Debiaser
    from debiasproxy.server.process.sockets import listen
    from debiasproxy.server.process.startup import serving

    recorded = json.loads(Path(__file__).with_name("demo_responses.json").read_bytes())
    responses = {response["query"]: json.dumps(response).encode() for response in recorded["responses"]}
    console = terminal()
    console.print(literal(f"The search API here is a replay. {recorded['note']}\n", "italic"))

    async with replaying(lambda search: responses[search["query"]]) as replay_url, aiohttp.ClientSession() as session:
        store, upstream = str(folder / "links.db"), {"tavily": replay_url}
        settings = Settings(port=0, upstream=upstream, store=store, page_fetch=False, inspect=in_browser)
        listeners = listen(settings)

        async def search(profile: str, query: str) -> Any:
            url = f"{listeners.url}/s/made-up-demo/p/{profile}/search"
            async with session.post(url, json={"query": query}, raise_for_status=True) as response:
                return await response.json()

        debiaser = Debiaser.from_settings(settings)
        async with serving(settings, debiaser.rules, listeners, use_forward_proxy=False):
            if in_browser:
                for response in reversed(recorded["responses"]):  # the inspector opens on the latest
                    debiaser.explain(response)  # compiles its rules, which would otherwise count as the search's time
                    await search("full", response["query"])
                await _open_and_wait(f"{listeners.url}/inspect")
                return
            for query in responses:
                before, after = await search("off", query), await search("full", query)
                table = side_by_side(f"Search: {query}", "without the proxy", "what the agent sees")
                if before["answer"]:
                    table.add_row(literal(before["answer"]), literal(after["answer"]))
                for pair in zip(before["results"], after["results"], strict=True):
                    table.add_row(*map(_hit, pair))
                view = after["debias"]["counterfactual"]
                console.print(table)
                console.print(literal(f"Beside the hits: {', '.join(view['sources'])}. {view['note']}\n"))

            answer = f"Start with [this one]({after['results'][0]['url']})."
            table = side_by_side("The way back", "an answer as an agent might write it", "revealed for the person")
            table.add_row(literal(answer), literal((await Client(listeners.url).areveal(answer)).text))
            console.print(table)


async def _open_and_wait(url: str) -> None:
    stop = asyncio.Event()
    with suppress(NotImplementedError):  # Windows
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    print(f"The inspector is at {url}\nPress Ctrl-C to stop.", flush=True)
    # With some browsers, this call lasts until the window is closed.
    threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    await stop.wait()


def _hit(hit: dict[str, Any]) -> "Text":
    return stacked([literal(hit["title"], "bold"), literal(hit["url"], "cyan"), literal(hit["content"])])
