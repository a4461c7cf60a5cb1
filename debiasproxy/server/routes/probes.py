"""GET /healthz, /readyz and /metrics: what an orchestrator and Prometheus ask."""

from importlib.metadata import version

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST

from debiasproxy.errors import StoreError
from debiasproxy.search.links import check_store
from debiasproxy.server.bodies import json_response
from debiasproxy.server.incoming import Incoming, Server

VERSION = version("debiasproxy")


async def answer_healthz(incoming: Incoming, server: Server) -> web.Response:
    return json_response({"status": "ok", "version": VERSION})


async def answer_readyz(incoming: Incoming, server: Server) -> web.Response:
    try:
        await check_store(server.services)
    except StoreError as error:  # this route needs no key, so the cause goes to the log alone
        incoming.stats.note_store_error(error)
        return json_response({"status": "the link store cannot be used"}, 503)
    return json_response({"status": "ok"})


async def answer_metrics(incoming: Incoming, server: Server) -> web.Response:
    return web.Response(body=server.metrics.render(), headers={"Content-Type": CONTENT_TYPE_LATEST})
