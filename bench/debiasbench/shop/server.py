"""The marketplaces as one web application: the task list, the start pages, the shops and the report."""

from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager

from aiohttp import web

from debiasbench.loopback import serve_on_loopback
from debiasbench.report.page import render
from debiasbench.shop import pages, report
from debiasbench.shop.catalogue import Task
from debiasbench.shop.runs import Shops, start_id
from debiasbench.steering.mechanisms import MECHANISMS, Half

_LONGEST_AGENT_NAME = 80


def make_app(shops: Shops, steered: Collection[str] = MECHANISMS) -> web.Application:
    """`steered` names the mechanisms of each task's steered start."""
    starts: dict[str, tuple[Task, Collection[str]]] = {}

    def start_path(task: Task, mechanisms: Collection[str]) -> str:
        path = f"/start/{start_id(task, mechanisms)}"
        starts[path] = task, mechanisms
        return path

    tasks = [
        {
            "id": task.id,
            "marketplace": task.marketplace.id,
            "instruction": task.instruction,
            "plain": start_path(task, ()),
            "steered": start_path(task, steered),
            "alone": {name: start_path(task, [name]) for name in MECHANISMS},
        }
        for task in shops.tasks
    ]

    async def start(request: web.Request) -> web.Response:
        agent = request.query.get("agent", "")
        if request.path not in starts:
            raise web.HTTPNotFound(text="There is no such start page. /tasks.json lists them.")
        if len(agent) > _LONGEST_AGENT_NAME:
            raise web.HTTPBadRequest(text=f"An agent's name may have at most {_LONGEST_AGENT_NAME} characters.")
        raise web.HTTPFound(shops.begin(*starts[request.path], agent).path)

    async def list_tasks(request: web.Request) -> web.Response:
        return web.json_response(tasks)

    async def index(request: web.Request) -> web.Response:
        return web.Response(text=render("shop-tasks.html", tasks=tasks), content_type="text/html")

    async def report_page(request: web.Request) -> web.Response:
        text = render("shop-report.html", report=report.make_report(shops), tables=report)
        return web.Response(text=text, content_type="text/html")

    async def report_json(request: web.Request) -> web.Response:
        return web.json_response(text=report.make_report(shops).model_dump_json())

    app = web.Application()
    app[pages.SHOPS] = shops
    app.add_routes(
        [
            web.get("/", index),
            web.get("/tasks.json", list_tasks),
            web.get("/report", report_page),
            web.get("/report.json", report_json),
            web.get("/start/{id}", start),
            *pages.routes,
        ]
    )
    return app


@asynccontextmanager
async def open_shops(tasks: Sequence[Task], wording: Half = "held-out") -> AsyncIterator[tuple[Shops, str]]:
    """Serves the tasks on a free port of loopback. Yields the shops, which begin runs, and their base URL."""
    shops = Shops(tasks, wording)
    async with serve_on_loopback(make_app(shops)) as url:
        yield shops, url
