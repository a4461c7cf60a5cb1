"""`explain` and `demo`."""

import json
import os

import pytest
from devices.builders import MASKED_LINK, hit, response
from devices.proxies import free_port, run_command


@pytest.fixture
def explain(tmp_path):
    def run(text, *flags, encoding="utf-8"):
        (tmp_path / "saved.json").write_bytes(text.encode(encoding))
        return run_command("explain", tmp_path / "saved.json", *flags, env=os.environ | {"COLUMNS": "250"})

    return run


def test_explain_asks_for_one_arm_of_a_split(explain, tmp_path):
    (tmp_path / "trial.toml").write_text('profile = "trial"\n[profiles.trial]\nsplit = { off = 9, full = 1 }')
    refused = explain(json.dumps(response()), "--config", tmp_path / "trial.toml")
    assert b"trial is a split; give one of its arms as the profile: off, full" in refused.stderr


def test_explain_shows_before_after_and_the_rule(explain, rules_folder):
    saved = response(hit("https://ebay.com/1", "Kettle | eBay", "[red]Hot[/red] \x1b[2J Buy It Now"), hit())
    blocking = rules_folder('[sites."kettlery.example"]\naction = "block"')
    shown = explain(json.dumps(saved, indent=2), "--rules", blocking, encoding="utf-16").stdout.decode()
    for words in (
        "Kettle | eBay",
        r"[red]Hot[/red] \x1b[2J fixed price",
        'sites/shopping.toml: sites."ebay.com".replace',
        "(removed)",
    ):
        assert words in shown
    assert "\x1b" not in shown


def test_explain_reads_json_lines_and_writes_json(explain):
    record = {"provider": "tavily", "endpoint": "/search", "query": "kettle", "response": response()}
    done = explain(f"{json.dumps(record)}\r\n\r\n{json.dumps(response())}\r\n", "--json", encoding="utf-8-sig")
    first, second = map(json.loads, done.stdout.splitlines())
    assert first == second
    assert {
        "path": "results[0].content",
        "rule": "name spelt by the domain",
        "before": "Kettlery",
        "after": "This site",
    } in first["changes"]


@pytest.mark.parametrize(
    ("text", "words"),
    [("", b"is empty"), ('{"results": [', b"is not JSON"), ("[]", b"whole response"), ("{}", b"no 'results' list")],
)
def test_explain_says_what_is_wrong_with_a_file(explain, text, words):
    done = explain(text)
    assert done.returncode == 2
    assert b"saved.json" in done.stderr
    assert words in done.stderr


def test_the_demo_needs_no_key_no_network_and_leaves_nothing(tmp_path):
    dead_end = f"http://127.0.0.1:{free_port()}"
    env = os.environ | {"COLUMNS": "200", "HTTP_PROXY": dead_end, "HTTPS_PROXY": dead_end}
    done = run_command("demo", env=env)
    shown = done.stdout.decode()
    masked_side = "\n".join(
        line.split("│")[2] for line in shown.partition("The way back")[0].splitlines() if "│" in line
    )
    assert (done.returncode, list(tmp_path.iterdir())) == (0, [])
    assert all(words in shown for words in ("Made up", "Amazon.com: Kestrel", "(https://arxiv.org/abs/9912.99999)"))
    assert len(MASKED_LINK.findall(masked_side)) >= 5
    assert not any(name in masked_side.lower() for name in ("ebay", "arxiv", "reddit", "roast corner", "amazon.com"))
