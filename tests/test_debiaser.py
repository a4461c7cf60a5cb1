"""The library. What it makes of hits is tested beside the route, in server/routes/test_mask.py."""

import asyncio
import dataclasses
import gc
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal
from types import MappingProxyType

import pydantic
import pytest
from devices.builders import KETTLE_URL, MASKED_LINK, hit, response

from debiasproxy import Debiaser, DebiasProxyError


@pytest.fixture
def make(tmp_path, cleanup):
    return lambda **settings: cleanup(Debiaser(**{"store": tmp_path / "links.db", "page_fetch": False} | settings))


def round_trip(debiaser, url=KETTLE_URL):
    link = debiaser.mask([hit(url)], query="kettle").results[0]["url"]
    assert MASKED_LINK.fullmatch(link)
    return debiaser.reveal(link).text


def own_threads():
    return {thread for thread in threading.enumerate() if thread.name == "debiasproxy"}


def test_links_outlive_the_debiaser_and_open_through_a_proxy_on_the_same_store(make, store_location, start_proxy):
    with make(store=store_location) as first:
        link = first.mask([hit()], query="kettle").results[0]["url"]
    with make(store=store_location) as second:
        revealed = second.reveal(f"Buy [this]({link}).")
    assert (revealed.text, revealed.links[0].site) == (f"Buy [this]({KETTLE_URL}).", "kettlery.example")
    assert start_proxy(store=store_location).call(link[link.index("/r/") :]).headers["Location"] == KETTLE_URL


async def test_blocking_and_async_calls_mix_inside_a_running_loop(make):
    async with make() as debiaser:
        masked = await debiaser.amask([hit()], "kettle")
        assert masked == debiaser.mask([hit()], "kettle")
        assert (await debiaser.areveal(masked.results[0]["url"])).text == round_trip(debiaser) == KETTLE_URL


def test_one_debiaser_serves_many_threads_and_loops_without_being_entered(make):
    debiaser, urls = make(), [f"{KETTLE_URL}{number}" for number in range(24)]

    def in_new_loop(url):
        link = asyncio.run(debiaser.amask([hit(url)])).results[0]["url"]
        return asyncio.run(debiaser.areveal(link)).text

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(in_new_loop, urls)) == urls


async def test_closing_finishes_the_calls_under_way_and_a_later_call_opens_it_again(make):
    debiaser = make()
    calls = [asyncio.create_task(debiaser.amask([hit(f"{KETTLE_URL}{number}")])) for number in range(10)]
    await asyncio.sleep(0)
    await debiaser.aclose()
    links = " ".join(masked.results[0]["url"] for masked in await asyncio.gather(*calls))
    assert len(debiaser.reveal(links).links) == 10


def test_a_dropped_debiaser_ends_its_thread(tmp_path):
    before, debiaser = own_threads(), Debiaser(store=tmp_path / "links.db")
    round_trip(debiaser)
    (thread,) = own_threads() - before
    del debiaser
    gc.collect()
    thread.join(30)
    assert not thread.is_alive()


def test_a_script_that_never_closes_it_ends_quietly_with_its_links_saved(make, tmp_path):
    script = f"from debiasproxy import Debiaser; d = Debiaser(); print(d.mask([{hit()}]).results[0]['url'])"
    environment = os.environ | {"DEBIASPROXY_STORE": str(tmp_path / "links.db")}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=environment, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
    assert make().reveal(done.stdout.strip()).text == KETTLE_URL


def test_a_forked_process_is_told_to_make_its_own(make, monkeypatch):
    debiaser = make()
    round_trip(debiaser)
    with monkeypatch.context() as patch, pytest.raises(DebiasProxyError, match="make a new one in each process"):
        patch.setattr(os, "getpid", lambda: -1)
        debiaser.mask([hit()])


def test_a_keyword_beats_a_variable_which_beats_the_config_file(make, tmp_path, monkeypatch, rules_folder):
    (tmp_path / "proxy.toml").write_text('profile = "off"\nport = 9001\n[profiles.mine]\nextends = "mask"')
    monkeypatch.setenv("DEBIASPROXY_PROFILE", "normalise")
    monkeypatch.setenv("DEBIASPROXY_PORT", "9002")
    rules = rules_folder('[sites."potshop.example"]\naction = "block"\n')
    debiaser = make(config=str(tmp_path / "proxy.toml"), profile="mine", rules=rules)
    masked = debiaser.mask([hit(), hit("https://potshop.example/pot")])
    assert (masked.profile, [each["url"][:24] for each in masked.results]) == ("mine", ["http://127.0.0.1:9002/r/"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"page_fetsh": False}, "did you mean 'page_fetch'"),
        ({"profile": "ful"}, "did you mean 'full'"),
        ({"link_days": -1}, "Debiaser: link_days: .*greater than 0"),
        ({"default_provider": "altavista"}, "no adapter for 'altavista'"),
    ],
)
def test_a_wrong_setting_is_named(make, settings, message):
    with pytest.raises(DebiasProxyError, match=message):
        make(**settings)


def test_a_store_that_cannot_be_used_fails_on_entry_and_masks_nothing(make, tmp_path):
    (tmp_path / "links.db").write_text("not a database, and long enough to be read as one " * 10)
    with pytest.raises(DebiasProxyError, match=r"links\.db"), make():
        pytest.fail("it was entered")
    with pytest.raises(DebiasProxyError, match=r"links\.db"):
        make().mask([hit()])


def test_a_session_keeps_its_arm_of_a_split(make):
    debiaser = make(profile="trial", profiles={"trial": {"split": {"off": 1, "mask": 1}}})
    arms = [[debiaser.mask([hit()], session=str(number)).profile for number in range(12)] for _ in range(2)]
    assert arms[0] == arms[1]
    assert set(arms[0]) == {"off", "mask"}


def test_python_values_keep_their_types_and_none_smuggles_the_source(make):
    class Page(pydantic.BaseModel):
        url: pydantic.HttpUrl
        title: str

    @dataclasses.dataclass
    class Note:
        words: str

    kept = {"seen": date(2026, 1, 2), "weight": Decimal("1.5"), "big": 2**80}
    odd = hit(notes=(Note("From Kettlery."), {b"At kettlery.example"}), body=float("nan"), **kept) | {7: "Half \ud83d"}
    given = [MappingProxyType(odd), Page(url="https://kettlery.example/lid", title="Lid | Kettlery")]
    first, second = make(profile="mask").mask(iter(given), "kettle").results
    assert "kettlery" not in str([first, second]).lower()
    assert (kept.items() <= first.items(), first["body"], first["7"], second["title"]) == (True, None, "Half �", "Lid")


def test_a_value_that_cannot_be_read_is_refused_with_its_hit(make):
    circle = hit()
    circle["again"] = circle
    for bad, message in (hit(raw=object()), "holds"), (hit(raw=b"\xff"), "holds"), (circle, "is nested too deeply"):
        with pytest.raises(DebiasProxyError, match=rf"hit 2 \(results\[1\]\) {message}"):
            make().mask([hit(), bad])


def test_explain_names_each_rule_and_stores_nothing(make, tmp_path):
    edits = {edit.path: edit for edit in make(profile="mask").explain(response()).edits}
    assert (edits["results[0].title"].before, edits["results[0].title"].after) == (hit()["title"], "Steel kettle")
    assert edits["results[0].url"].changes[0].rule == "link"
    assert not (tmp_path / "links.db").exists()
