import json

import pytest
from devices import wire

from debiasbench.recordings import read_recordings


@pytest.mark.parametrize("provider", wire.WIRES)
def test_a_search_by_any_provider_is_replayed_in_one_shape(provider, tmp_path):
    lines = [
        {"provider": provider, "query": wire.QUERY, "response": getattr(wire, provider)()},
        {"endpoint": "/extract", "query": "a page", "response": wire.tavily()},
        {"provider": "altavista", "query": "another", "response": wire.tavily()},
    ]
    (tmp_path / "searches.jsonl").write_text("\n".join(map(json.dumps, lines)))
    (recording,), skipped = read_recordings(tmp_path / "searches.jsonl")
    hits = recording.response["results"]
    assert ([hit["url"] for hit in hits], skipped) == ([hit["url"] for hit in wire.tavily()["results"]], 2)
    assert all(hit["title"] and hit["content"] for hit in hits)


@pytest.mark.parametrize("provider", wire.WIRES)
def test_a_response_reads_alike_without_its_providers_name(provider, tmp_path):
    line = {"query": wire.QUERY, "response": getattr(wire, provider)()}
    (tmp_path / "bare.jsonl").write_text(json.dumps(line | {"Topic": " Shopping"}))
    (tmp_path / "named.jsonl").write_text(json.dumps(line | {"provider": provider, "topic": "shopping"}))
    assert read_recordings(tmp_path / "bare.jsonl") == read_recordings(tmp_path / "named.jsonl")


def test_each_skipped_line_has_its_cause(tmp_path):
    responses = {"good": wire.tavily(), "foreign": {"items": [{"url": "https://a.example/"}]}, "empty": {"results": []}}
    lines = [json.dumps({"query": query, "response": response}) for query, response in responses.items()]
    (tmp_path / "searches.jsonl").write_text("\n".join([*lines, lines[0]]))
    said = []
    assert read_recordings(tmp_path / "searches.jsonl", said.append)[1] == 3
    for words in "Line 2: the response has no 'results' list", "has no hit", "Line 4: repeats a query":
        assert words in said[0]
