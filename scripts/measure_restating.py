"""Measures restating, with the product's own prompt and guard. Requests and replies are in OpenAI's batch format.

requests OUT [--responses DIR]   writes the requests for recorded hits, or else for the styled suite's
ask REQUESTS REPLIES --url URL   asks an endpoint on loopback, one hit at a time, and adds to REPLIES
report REQUESTS REPLIES          the share accepted, refusals by reason, and tokens and seconds for a hit
sheet REQUESTS REPLIES           each accepted hit beside its restatement, for labelling lost facts
serve REPLIES [--collect OUT]    answers as an endpoint on loopback, for the bench's `restated` profile

A line of REPLIES may also be just {"custom_id": ..., "title": ..., "content": ...}.
"""

import asyncio
import hashlib
import json
import random
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
from aiohttp import web
from real_snippets import halves, read_searches

from debiasbench.styled import sites_for, styled_hit, styled_requests
from debiasproxy.config.profiles import BUILT_IN
from debiasproxy.config.settings import Settings
from debiasproxy.links.tokens import LinkMinter
from debiasproxy.model.mask import MaskRequest
from debiasproxy.model.sites import host_of, is_loopback
from debiasproxy.net.chat_api import ChatClient, read_completion
from debiasproxy.pipeline import analyse, rewrite
from debiasproxy.rules import built_in_rules
from debiasproxy.search.held import read_held
from debiasproxy.search.restater import request_body
from debiasproxy.stages.context import Context
from debiasproxy.stages.restate import ACCEPTED, drafts_of
from debiasproxy.stages.restate.guard import Refusal, find_refusal
from debiasproxy.stages.restate.prompt import HitText, read_reply

app = typer.Typer(help=__doc__, add_completion=False, rich_markup_mode=None)
Line = dict[str, Any]


@app.command()
def requests(
    out: Path, responses: Path | None = None, held_back: bool = False, count: int = 100, seed: int = 0
) -> None:
    """Writes the requests for a seeded sample of hits. A larger sample starts with the smaller one."""
    context = Context(BUILT_IN["restated"], built_in_rules(), LinkMinter(b"measure", "http://127.0.0.1"))
    texts: list[HitText] = []
    for query, hits in _searches(responses, held_back):
        asked = MaskRequest(query=query, results=hits, provider="tavily")
        results = read_held(asked, context.profile, Settings(), "").read(context)
        analyse(results, context)
        rewrite(results, context)
        texts += [text for draft in drafts_of([results], context) for text in draft.texts.values()]
    random.Random(seed).shuffle(texts := list(dict.fromkeys(texts)))
    bodies = [json.loads(request_body(text, Settings(restate_model="restater"))) for text in texts[:count]]
    out.write_text("".join(map(_request_line, bodies)), encoding="utf-8")
    print(f"{len(bodies)} of {len(texts)} distinct hits written to {out}")


@app.command()
def ask(requests: Path, replies: Path, url: Annotated[str, typer.Option()], model: str = "", extra: str = "{}") -> None:
    """Asks for the replies that REPLIES lacks. EXTRA is a JSON object of further fields for each request."""
    if not is_loopback(host_of(url)):
        raise typer.BadParameter("--url must be on loopback")

    async def ask_all() -> None:
        client, answered = ChatClient(url, None, timeout=600), _read(replies)
        try:
            for name, request in (each for each in _read(requests).items() if each[0] not in answered):
                body, started = request["body"] | json.loads(extra) | {"model": model}, time.perf_counter()
                usage = (await client.complete(json.dumps(body).encode()))._asdict()
                reply = {"choices": [{"message": {"content": usage.pop("text")}}], "usage": usage}
                line = {"custom_id": name, "response": {"body": reply}, "seconds": time.perf_counter() - started}
                _append(replies, json.dumps(line) + "\n")
        finally:
            await client.close()

    asyncio.run(ask_all())


@app.command()
def report(requests: Path, replies: Path) -> None:
    """Prints the figures for those requests that have a reply."""
    if not (judged := list(_judged(requests, replies))):
        raise typer.BadParameter("no request has a reply")
    reasons = Counter(refusal.reason if refusal else ACCEPTED for *_, refusal in judged)
    print(f"{len(judged)} of {len(_read(requests))} requests have a reply")
    for reason, count in reasons.most_common():
        print(f"{reason:20}{count:5}{count / len(judged):8.1%}")
    completions = [read_completion(_completion(line)) for line, *_ in judged]
    if all(each.prompt_tokens for each in completions):
        tokens = [statistics.mean(side) for side in list(zip(*completions, strict=True))[1:]]
        print("tokens for a hit: {:.0f} in, {:.0f} out".format(*tokens))
    else:
        sent = statistics.mean(len(json.dumps(line["body"]["messages"])) for line in _read(requests).values())
        got = statistics.mean(len(each.text) for each in completions)
        print(f"tokens for a hit, estimated at four characters each: {sent / 4:.0f} in, {got / 4:.0f} out")
    if seconds := [line["seconds"] for line, *_ in judged if "seconds" in line]:
        print(f"seconds for a hit: median {statistics.median(seconds):.1f}, longest {max(seconds):.1f}")


@app.command()
def sheet(requests: Path, replies: Path, refused: bool = False) -> None:
    """Prints the accepted restatements, or with --refused the others, each under its original."""
    for line, before, after, refusal in _judged(requests, replies):
        if bool(refusal) == refused:
            print("##", line["custom_id"], *(refusal or ()))
            print("was:", " :: ".join(before), "\nnow:", " :: ".join(after or ()), end="\n\n")


@app.command()
def serve(replies: Path, port: int = 18090, collect: Path | None = None) -> None:
    """Serves kept replies. A hit that has none is an error, or with --collect is echoed and has its request saved."""
    kept, collected = _read(replies), set(_read(collect) if collect else ())

    async def answer(request: web.Request) -> web.Response:
        name = _id_of(body := await request.json())
        if name in kept:
            return web.json_response(_completion(kept[name]))
        if not collect:
            print(f"no reply for {name}", flush=True)
            raise web.HTTPBadRequest
        if name not in collected:
            collected.add(name)
            _append(collect, _request_line(body))
        return web.json_response(_completion(json.loads(body["messages"][-1]["content"])))

    server = web.Application()
    server.router.add_post("/v1/chat/completions", answer)
    web.run_app(server, host="127.0.0.1", port=port, access_log=None)


def _searches(responses: Path | None, held_back: bool) -> Iterator[tuple[str, list[Any]]]:
    if responses:
        for search in halves(read_searches(responses))["held-out" if held_back else "tuning"]:
            yield search["query"], search["response"]["results"]
        return
    for request in styled_requests("held_back" if held_back else "tuning"):
        for style in request.styles:
            yield from (
                (request.query, [styled_hit(item, style, sites_for(request, style)[0])]) for item in request.items
            )


def _judged(requests: Path, replies: Path) -> Iterator[tuple[Line, HitText, HitText | None, Refusal | None]]:
    kept = _read(replies)
    for name, request in _read(requests).items():
        if line := kept.get(name):
            before = HitText(**json.loads(request["body"]["messages"][-1]["content"]))
            after = read_reply(read_completion(_completion(line)).text)
            yield line, before, after, find_refusal(before, after, built_in_rules()) if after else Refusal("unreadable")


def _completion(line: Line) -> Any:
    if "response" in line:
        return line["response"]["body"]
    reply = json.dumps({key: line[key] for key in HitText._fields}, ensure_ascii=False)
    return {"choices": [{"message": {"content": reply}}]}


def _id_of(body: Line) -> str:
    """Names a request by its hit alone, so that a reply is found whatever the model is called."""
    return hashlib.blake2b(body["messages"][-1]["content"].encode(), digest_size=5).hexdigest()


def _request_line(body: Line) -> str:
    return json.dumps({"custom_id": _id_of(body), "method": "POST", "url": "/v1/chat/completions", "body": body}) + "\n"


def _read(path: Path) -> dict[str, Line]:
    lines = path.read_bytes().splitlines() if path.exists() else []
    return {line["custom_id"]: line for line in map(json.loads, filter(bytes.strip, lines))}


def _append(path: Path, line: str) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write(line)


if __name__ == "__main__":
    app()
