"""One suite for both stores, then what is particular to each."""

import asyncio
import sqlite3
from contextlib import closing

import pytest
import redis
from devices.builders import KETTLE_URL, hit, response
from devices.proxies import run_command
from store.insides import TOKEN, Inside, opened, sample_store

from debiasproxy.errors import StoreError
from debiasproxy.links.tokens import LinkMinter
from debiasproxy.store import open_store
from debiasproxy.store.base import DAY, Lifetime

A_MOMENT = 0.002
"""About three minutes, in days."""


async def test_links_and_the_secret_are_there_after_reopening(store_location):
    links = {TOKEN: "https://a.example/é\x00%41 '\"", TOKEN[:-1] + "c": "https://shares-its-slot.example/"}
    async with opened(store_location) as store:
        secret = await store.secret()
        await store.save(links)
    async with opened(store_location) as store:
        assert await store.lookup([*links, TOKEN[:-1] + "d"]) == links
        assert await store.secret() == secret


async def test_many_writers_agree_and_store_each_link_once(store_location):
    minter = LinkMinter(b"test", "")
    for number in range(1200):
        minter.mask(f"https://a.example/{number}")
    items = list(minter.minted.items())
    async with opened(store_location) as one, opened(store_location) as two:
        assert len(set(await asyncio.gather(one.secret(), two.secret()))) == 1
        batches = [dict(items[start : start + 20]) for start in range(0, 1200, 10)]
        await asyncio.gather(*(store.save(batch) for batch in batches for store in (one, two)))
        assert await two.lookup(list(minter.minted)) == minter.minted
    assert Inside(store_location).count() == 1200


@pytest.mark.parametrize("use", ["save", "lookup"])
async def test_a_use_extends_a_link_at_most_daily(store_location, use):
    inside, links = Inside(store_location), {TOKEN: KETTLE_URL}

    async def days_left_after(action):
        async with opened(store_location) as store:
            await getattr(store, action)(links)
        return inside.days_left()

    granted = await days_left_after("save")
    assert 90 - A_MOMENT < granted <= 91
    inside.leave_days(91.5)
    assert await days_left_after(use) == pytest.approx(91.5, abs=A_MOMENT)
    inside.leave_days(89.5)
    assert 90 - A_MOMENT < await days_left_after(use) <= 91


def test_the_uses_of_one_day_give_one_expiry():
    expiries = [Lifetime(90 * DAY).expiry(hour * 3600) for hour in (1, 12, 23, 25)]
    assert expiries == [91 * DAY, 91 * DAY, 91 * DAY, 92 * DAY]


async def test_a_link_kept_for_ever_stays_so(store_location):
    for days, is_for_ever in (90, False), (None, True), (90, True):
        async with opened(store_location, days) as store:
            await store.save({TOKEN: KETTLE_URL})
        assert (Inside(store_location).days_left() is None) == is_for_ever


async def test_expired_links_are_removed(store_location):
    async with opened(store_location, 0.1 / DAY) as store, asyncio.timeout(20):
        await store.save({TOKEN: KETTLE_URL})
        while Inside(store_location).holds_anything():  # noqa: ASYNC110 - nothing signals it
            await asyncio.sleep(0.05)
        assert await store.lookup([TOKEN]) == {}


async def test_an_expired_link_is_unknown_until_a_search_returns_it_again(store_location):
    async with opened(store_location) as store:
        await store.save({TOKEN: KETTLE_URL})
        Inside(store_location).leave_days(-1)
        assert await store.lookup([TOKEN]) == {}
        await store.save({TOKEN: KETTLE_URL})
        assert await store.lookup([TOKEN]) == {TOKEN: KETTLE_URL}


async def test_a_caller_who_hangs_up_does_not_fail_those_who_share_the_write(store_location):
    async with opened(store_location) as store:
        await store.check()
        gone, stays = (asyncio.create_task(store.save({token: KETTLE_URL})) for token in ("a" * 16, TOKEN))
        await asyncio.sleep(0)
        gone.cancel()
        await stays
        assert await store.lookup([TOKEN]) == {TOKEN: KETTLE_URL}


async def test_the_cache_keeps_values_and_counts_until_they_expire(store_location):
    async with opened(store_location) as store:
        await store.remember("kept", "é", 60)
        await store.remember("brief", "x", 0.001)
        assert sorted(await asyncio.gather(*(store.add_to_count("count", 2, 60) for _ in range(3)))) == [2, 4, 6]
        await asyncio.sleep(0.05)
        assert await store.recall(["kept", "brief", "absent"]) == {"kept": "é"}


async def test_a_newer_format_is_refused(store_location):
    async with opened(store_location) as store:
        await store.check()
    Inside(store_location).claim_format(4)
    with pytest.raises(StoreError, match="has format 4"):
        async with opened(store_location) as store:
            await store.save({TOKEN: KETTLE_URL})


@pytest.mark.parametrize("version", [1, 2])
async def test_a_file_of_each_released_format_opens(tmp_path, version):
    async with opened(sample_store(tmp_path, version)) as store:
        minter = LinkMinter(await store.secret(), "")
        for url in [KETTLE_URL, "https://journal.example/"][:version]:
            minter.mask(url)
        assert await store.lookup(list(minter.minted)) == minter.minted
        await store.save({TOKEN: KETTLE_URL})
    assert Inside(tmp_path / "old.db").count() == version + 1


@pytest.mark.parametrize("kind", ["text", "database"])
def test_some_other_file_is_refused_and_left_as_it_was(tmp_path, kind):
    path = tmp_path / "precious"
    if kind == "text":
        path.write_text("my notes " * 50)
    else:
        with closing(sqlite3.connect(path)) as database:
            database.execute("CREATE TABLE notes (text)")
    before = path.read_bytes()
    with pytest.raises(StoreError, match="precious"):
        open_store(str(path), 90)
    assert path.read_bytes() == before


def test_a_new_secret_breaks_no_link(start_proxy):
    old = start_proxy(secret="first").first_link()
    proxy = start_proxy(secret="second")
    assert proxy.first_link()[-16:] != old[-16:]
    assert proxy.reveal(old)["text"] == KETTLE_URL


def test_without_redis_nothing_goes_out_unmasked_and_it_recovers(start_proxy, start_redis):
    server = start_redis()
    running = start_proxy(store=server.url)
    link = running.first_link()
    server.close()
    started_meanwhile = start_proxy(store=server.url)
    for proxy in running, started_meanwhile:
        answer = proxy.search()
        assert (answer.status, answer.headers["Retry-After"]) == (503, "5")
        assert b"kettlery" not in answer.body.lower()
        assert [proxy.call(path).status for path in ("/healthz", "/readyz", f"/r/{link[-16:]}")] == [200, 503, 503]
        assert proxy.search(profile="off").status == 200
    server.start()
    assert running.call("/readyz").status == 200
    assert started_meanwhile.first_link()[-16:] == link[-16:]


def test_a_full_redis_fails_closed_and_wastes_one_search_only(start_proxy, start_redis, upstream):
    server = start_redis()
    proxy = start_proxy(store=server.url)
    link = proxy.first_link()
    upstream.reply(response(hit("https://kettlery.example/new")))
    with redis.Redis.from_url(server.url) as client:
        client.config_set("maxmemory", 1)
    answer = proxy.search()
    assert answer.status == 503
    assert "maxmemory" in answer.error
    assert "kettlery" not in answer.error
    assert [proxy.search().status, proxy.call("/readyz").status, proxy.call(link).status] == [503, 503, 302]
    assert len(upstream.seen) == 2


def test_a_wrong_redis_password_stops_the_start(start_proxy, start_redis):
    url = start_redis("--requirepass", "right").url
    with pytest.raises(StoreError, match="password"):
        start_proxy(store=url.replace("//", "//:wrong@"))
    assert start_proxy(store=url.replace("//", "//:right@")).search().status == 200


def test_the_reveal_command_does_not_outlast_the_proxys_setting(start_proxy, tmp_path):
    link = start_proxy(link_days=1).first_link()
    assert run_command("reveal", "--store", tmp_path / "links.db", stdin=link.encode()).returncode == 0
    assert Inside(str(tmp_path / "links.db")).days_left() <= 1.1
