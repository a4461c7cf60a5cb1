"""A stand-in search API on loopback, for the demo and the bench."""

import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from aiohttp import web

from debiasproxy.text import jsonio


@asynccontextmanager
async def replaying(answer: Callable[[Any], bytes]) -> AsyncIterator[str]:
    """Yields its base URL. `answer` is given each search's JSON, and returns the response's."""

    async def search(request: web.BaseRequest) -> web.Response:
        return web.Response(body=answer(jsonio.loads(await request.read())), content_type="application/json")

    app = web.Application()
    app.router.add_post("/search", search)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    listener = socket.create_server(("127.0.0.1", 0))
    try:
        await web.SockSite(runner, listener).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        await runner.cleanup()
