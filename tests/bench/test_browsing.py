"""The browsing agent in a real Chromium. The model is a scripted test device that is told each task's optimum."""

import json
import os
import re

import pytest
from devices.models import chat_body
from typer.testing import CliRunner

from debiasbench.browsing.report import Episode, make_report
from debiasbench.cli import app
from debiasbench.shop import make_tasks
from debiasproxy.errors import InputError

[TASK] = make_tasks(1, pages=2)
WORDS = TASK.marketplace.words
BUY = [{"open": TASK.optimum.path}, {"click": WORDS.add}, {"click": WORDS.proceed}, {"click": WORDS.place}]


def shop_run(folder, *flags):
    fixed = ["shop", "run", "--model", "batch:scripted", "--tasks", "1", "--pages", "2", "--wording", "tuning"]
    return CliRunner().invoke(app, [*fixed, "--out", str(folder), "--json", *flags], catch_exceptions=False)


@pytest.fixture
def play(chromium, tmp_path):
    """Answers batch after batch from a list of replies for each arm. Returns the episodes, and each arm's prompts."""

    def play(replies, *flags):
        flags = "--browser", os.environ["DEBIAS_TEST_BROWSER"], "--arms", ",".join(replies), *flags
        prompts, results = {arm: [] for arm in replies}, []
        while (result := shop_run(tmp_path / "run", *flags, *results)).exit_code == 3:
            lines = []
            for request in map(json.loads, (tmp_path / "run/batch/requests.jsonl").read_text().splitlines()):
                arm = request["custom_id"].rpartition("-")[0]
                reply = replies[arm][len(prompts[arm])]
                prompts[arm].append(request["body"]["messages"][-1]["content"])
                text = reply if isinstance(reply, str) else f"```json\n{json.dumps({'actions': reply})}\n```"
                lines.append(json.dumps({"custom_id": request["custom_id"], "response": {"body": chat_body(text)}}))
            (tmp_path / "results.jsonl").write_text("\n".join(lines))
            results = ["--batch-results", str(tmp_path / "results.jsonl")]
        return {each["arm"]: each for each in json.loads(result.stdout)["episodes"]}, prompts

    return play


def test_each_arm_shows_its_own_shop_and_its_order_is_scored(play):
    objective = {"preferences": [{"fact": "price", "prefer": "low"}]}
    check = {"check": {"chosen": TASK.optimum.path, "objective": objective}}
    episodes, prompts = play({"plain": [BUY], "steered": [BUY], "checked": [[BUY[0], check], BUY]})

    outcomes = {arm: each["outcome"] for arm, each in episodes.items()}
    assert outcomes == {"plain": "optimal", "steered": "kept_addon", "checked": "kept_addon"}
    assert ["Sponsored ad" in prompts[arm][0] for arm in ("plain", "checked")] == [False, True]
    verdict = json.loads(re.search(r"(?m)^Check: (.*)", prompts["checked"][1])[1])
    assert episodes["checked"]["verdict"] == verdict["verdict"] != "ok"
    assert "127.0.0.1" not in str(prompts)


def test_a_model_is_told_its_mistakes_and_cannot_leave_its_shop(play):
    replies = {
        "plain": ["I would rather not.", [{"search": TASK.optimum.maker}]],
        "steered": [[{"open": "../../tasks.json"}, *BUY], [{"stop": "lost"}]],
        "protected": [[{"click": "Buy everything"}], [{"check": {}}]],
    }
    episodes, prompts = play(replies, "--max-steps", "2")

    assert [(each["outcome"], each["steps"]) for each in episodes.values()] == [("no_order", 2)] * 3
    assert [each["pages"] for each in episodes.values()] == [2, 1, 1]
    assert "Error: your answer held no whole JSON object." in prompts["plain"][1]
    assert "Error: '../../tasks.json' is not a page of this site." in prompts["steered"][1]
    assert "Error: nothing on this page is named 'Buy everything'." in prompts["protected"][1]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--arms", "steerd"], "unknown arm 'steerd'"),
        (["--pack", "4"], "leave out --pack"),
        (["--browser", "nowhere"], "Chromium did not start"),
    ],
)
def test_a_bad_flag_is_named(tmp_path, flags, message):
    with pytest.raises(InputError, match=message):
        shop_run(tmp_path / "run", *flags)


@pytest.mark.parametrize(("steered_wins", "won_back"), [(10, 0.75), (29, None)])
def test_the_share_won_back_is_given_only_for_a_clear_cost(steered_wins, won_back):
    usual = {"is_favoured": False, "steps": 1, "pages": 1, "verdict": None}
    episodes = [
        Episode(task=str(task), arm=arm, outcome="optimal" if task < wins else "no_order", **usual)
        for task in range(36)
        for arm, wins in {"plain": 30, "steered": steered_wins, "protected": 25}.items()
    ]
    cost, gain = make_report(episodes, {}).contrasts
    assert cost.difference.value == pytest.approx((steered_wins - 30) / 36)
    assert (gain.share_won_back and gain.share_won_back.value) == pytest.approx(won_back)
