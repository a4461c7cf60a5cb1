"""Answers in the caller's own schema, through each provider's real SDK. The API behind it is scripted."""

import json

import linkup
import pytest
from devices import wire
from devices.upstream import event_stream, http_reply
from devices.wire import QUERY, SHOPS, names_in
from exa_py import Exa
from firecrawl import Firecrawl
from parallel import Parallel
from tavily import TavilyClient
from youdotcom import You

URL = SHOPS[0][0]
FACTS = {
    "publisher": "Chilton Books",
    "seller": "Ada's Attic",
    "source": "A mountain spring",
    "id": "A-15",
    "author": "Ada Lovelace",
    "metadata": {"pages": "212", "isbn.13": "978-0"},
    "sources": [{"domain": "fiction"}],
    "finish": "Kettlery steel",
}
TELLING = {
    "type": "Kettlery",
    "status": "Kettlery",
    "note": 'It says "Kettlery ships it".',
    "logo": "https://kettlery.example/logo.png",
    "store": "kettlery.example",
    "prices": {"Kettlery": 1, "kettlery.example": 2},
}
DATA = FACTS | TELLING
SCHEMA = {
    "type": "object",
    "properties": {name: {} for name in DATA} | {"finish": {"enum": ["Kettlery steel", "glass"]}},
}
SOURCE = {"url": URL, "title": "Steel kettle", "name": "Steel kettle", "snippet": "A kettle.", "favicon": ""}
NOW = "2026-01-01T00:00:00Z"


def started_then(upstream, started, finished):
    upstream.script = lambda seen, _: http_reply(started if seen.body else finished)


def linkup_client(proxy):
    return linkup.LinkupClient("key", base_url=f"{proxy.url}/linkup/v1")


def linkup_fetch(proxy, upstream):
    upstream.reply({"markdown": "A kettle.", "favicon": "", "data": DATA})
    return linkup_client(proxy).fetch(URL, schema=SCHEMA).data


def linkup_structured(proxy, upstream):
    upstream.reply(DATA | {"url": URL})
    return linkup_client(proxy).search(QUERY, depth="fast", output_type="structured", structured_output_schema=SCHEMA)


def linkup_research(proxy, upstream):
    asked = {"q": QUERY, "outputType": "structured"}
    task = {"id": "t-1", "type": "research", "status": "pending", "createdAt": NOW, "updatedAt": NOW, "error": None}
    started_then(upstream, task | {"input": asked}, task | {"input": asked, "output": DATA | {"url": URL}})
    client = linkup_client(proxy)
    return client.get_research(client.research(QUERY, "structured", structured_output_schema=SCHEMA).id).output


def exa_output(proxy, upstream):
    upstream.reply(wire.exa() | {"output": {"content": DATA, "grounding": []}})
    return Exa("key", base_url=f"{proxy.url}/exa").search(QUERY, output_schema=SCHEMA).output.content


def exa_answer(proxy, upstream):
    upstream.reply({"answer": DATA, "citations": wire.exa()["results"]})
    return Exa("key", base_url=f"{proxy.url}/exa").answer(QUERY, output_schema=SCHEMA).answer


def exa_stream(proxy, upstream):
    text = json.dumps(DATA, indent=1)
    deltas = [{"choices": [{"delta": {"content": text[at : at + 40]}}]} for at in range(0, len(text), 40)]
    events = [{"citations": wire.exa()["results"]}, *deltas]
    upstream.script = event_stream(*(f"data: {json.dumps(event)}\n\n".encode() for event in events))
    chunks = Exa("key", base_url=f"{proxy.url}/exa").stream_answer(QUERY, output_schema=SCHEMA)
    return json.loads("".join(chunk.content or "" for chunk in chunks))


def exa_summary(proxy, upstream):
    document = wire.exa()
    document["results"][0]["summary"] = json.dumps(DATA)
    upstream.reply(document)
    found = Exa("key", base_url=f"{proxy.url}/exa").search(QUERY, contents={"summary": {"schema": SCHEMA}})
    return json.loads(found.results[0].summary)


def firecrawl_scrape(proxy, upstream):
    upstream.reply({"success": True, "data": {"json": DATA, "metadata": {"sourceURL": URL}}})
    return Firecrawl(api_key="key", api_url=proxy.url).scrape(URL, formats=[{"type": "json", "schema": SCHEMA}]).json


def firecrawl_extract(proxy, upstream):
    upstream.reply(wire.firecrawl())
    client = Firecrawl(api_key="key", api_url=proxy.url)
    link = client.search(QUERY).web[0].metadata.source_url
    started_then(upstream, {"success": True, "id": "j-1"}, {"success": True, "status": "completed", "data": DATA})
    with pytest.warns(DeprecationWarning, match="extract"):
        return client.extract([link], schema=SCHEMA).data


def tavily_research(proxy, upstream):
    started_then(upstream, {"request_id": "r-1"}, {"status": "completed", "content": DATA, "sources": [SOURCE]})
    client = TavilyClient("key", api_base_url=f"{proxy.url}/tavily")
    return client.get_research(client.research(QUERY, output_schema=SCHEMA)["request_id"])["content"]


def you_research(proxy, upstream):
    upstream.reply({"output": {"content": DATA, "content_type": "object", "sources": [SOURCE]}})
    with You(api_key_auth="key") as you:
        return you.research(input=QUERY, output_schema=SCHEMA, server_url=f"{proxy.url}/you").output.content


def parallel_task(proxy, upstream):
    run = {"run_id": "trun_1", "status": "completed", "is_active": False, "processor": "base", "interaction_id": "i"}
    basis = [{"field": "seller", "reasoning": "It says so.", "citations": [SOURCE]}]
    started_then(upstream, run, {"run": run, "output": {"type": "json", "content": DATA, "basis": basis}})
    with Parallel(api_key="key", base_url=f"{proxy.url}/parallel") as client:
        spec = {"output_schema": {"type": "json", "json_schema": SCHEMA}}
        run_id = client.task_run.create(input=QUERY, processor="base", task_spec=spec).run_id
        return client.task_run.result(run_id).output.content


def jina_reader(proxy, upstream):
    upstream.reply({"code": 200, "data": {"url": URL, "content": f"```json\n{json.dumps(DATA)}\n```"}})
    page = proxy.call("/jina/", {"url": URL, "jsonSchema": SCHEMA}, {"Accept": "application/json"}).json["data"]
    return json.loads(page["content"].removeprefix("```json").removesuffix("```"))


@pytest.mark.parametrize(
    "call",
    [
        *(linkup_fetch, linkup_structured, linkup_research, exa_output, exa_answer, exa_stream, exa_summary),
        *(firecrawl_scrape, firecrawl_extract, tavily_research, you_research, parallel_task, jina_reader),
    ],
)
def test_the_answer_keeps_its_facts_and_its_schema_and_names_no_source(start_proxy, upstream, call):
    proxy = start_proxy(default_provider="firecrawl")
    data = call(proxy, upstream)
    assert {name: data[name] for name in FACTS} == FACTS
    assert names_in([data[name] for name in TELLING]) == []
    assert all(data[name] for name in TELLING)
    assert sorted(data["prices"].values()) == [1, 2]
    assert proxy.reveal(data["logo"])["text"] == TELLING["logo"]


def test_exas_decisions_keep_the_callers_options_and_tie_them_to_no_hit(proxy, upstream):
    options, levels = {"kettlery": "It is cheapest", "Brewhaven": "It is cheapest"}, ["Worse than Kettlery", "Better"]
    answers = {
        "store": {
            "type": "choice",
            "choice": "kettlery",
            "probabilities": dict.fromkeys(options, 0.5),
            "confidence": 1,
        },
        "source": {
            "type": "score",
            "score": 1,
            "legend": dict(enumerate(levels)),
            "probabilities": {},
            "confidence": 1,
        },
    }
    reviews = ("https://www.choice.com.au/kettles", "Kettles | CHOICE", "CHOICE tested them.")
    output = {"content": "Kettlery is cheapest.", "grounding": []}
    upstream.reply(wire.exa([*SHOPS, reviews]) | {"decisions": {"answers": answers}, "output": output})
    questions = {
        "store": {"type": "choice", "instructions": "Which is cheapest?", "criteria": options},
        "source": {"type": "score", "instructions": "How good?", "criteria": levels},
    }
    found = Exa("key", base_url=f"{proxy.url}/exa").search(QUERY, decisions={"questions": questions})
    store, source = found.decisions.answers["store"], found.decisions.answers["source"]
    assert (store.choice, list(store.probabilities), list(source.legend.values())) == ("kettlery", [*options], levels)
    assert (names_in(found.results), found.output.content) == ([], "A source is cheapest.")


def test_without_a_list_of_sources_the_datas_own_addresses_tell_what_to_hide(proxy, upstream):
    reviews = {SHOPS[1][0]: {"verdict": "Brewhaven is slow."}, "potsworth.com": 3}
    upstream.reply({"summary": "Kettlery beats Brewhaven.", "seller": "Kettlery", "sources": [URL], "by_page": reviews})
    asked = {"depth": "fast", "output_type": "structured", "structured_output_schema": {"type": "object"}}
    data = linkup_client(proxy).search(QUERY, **asked)
    assert (names_in(data), data["seller"], len(data["by_page"])) == ([], "A source", 2)


def test_a_publisher_stays_unless_it_is_a_source(proxy, upstream):
    paper = {"publisher": "Wiley", "url": "https://www.wiley.com/a"}
    upstream.reply({"books": [{"publisher": "Springer"}, paper, {"publisher": "Wiley"}]})
    asked = {"depth": "fast", "output_type": "structured", "structured_output_schema": {"type": "object"}}
    books = linkup_client(proxy).search(QUERY, **asked)["books"]
    assert [book["publisher"] for book in books] == ["Springer", "This site", "A source"]
