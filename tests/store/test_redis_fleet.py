"""Replicas that share Redis, and what the proxy makes of Redis's address and settings."""

import asyncio
import socket
import tempfile

import pytest
import trustme
from devices.builders import KETTLE_URL
from devices.proxies import free_port, wait_until
from store.cluster import Cluster, SentinelServer
from store.insides import TOKEN, Inside, ask_redis, made_up_links, opened
from store.searching import assert_fails_closed, assert_resolve, new_links, new_search

from debiasproxy.errors import StoreError
from debiasproxy.store.base import SECRET_TRUSTED_FOR
from debiasproxy.store.redis.schema import FORMAT_KEY

LINK = {TOKEN: KETTLE_URL}


@pytest.fixture
def cluster(start_redis, tmp_path):
    return Cluster(start_redis, tmp_path)


async def test_a_cluster_is_shared_while_slots_move(cluster, command, tmp_path):
    links = made_up_links(300) | LINK
    async with opened(cluster.nodes[0].url) as one, opened(cluster.nodes[1].url) as two:

        async def use(round_number):
            await asyncio.gather(one.save(links), one.append("list", str(round_number), 600, 10))
            assert await two.lookup(links) == links
            assert await two.entries("list") == [str(number) for number in range(1, round_number + 1)]
            assert [await store.add_to_count("count", 1, 600) for store in (one, two)][1] == 2 * round_number
            assert await one.recall(["count", "absent"]) == {"count": str(2 * round_number)}
            assert await one.secret() == await two.secret() == secret

        (secret,) = set(await asyncio.gather(one.secret(), two.secret()))
        await use(1)
        assert all(Inside(node.url).count() > 50 for node in cluster.nodes[:3])
        names = f"link:{TOKEN}", "list:list", "cache:count", "secret"
        moves = [cluster.begin_move(f"debiasproxy:{name}") for name in names]
        await use(2)
        for finish in moves:
            finish()
        await use(3)
        ask_redis(cluster.nodes[2].url, "CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
        assert ["allkeys-lru" in risk for risk in await one.risks()] == [True]

    exported = command("links", "export", "--store", cluster.url)
    assert exported.stderr == "links exported: 301\n"
    for node in cluster.nodes:
        ask_redis(node.url, "FLUSHALL")
    assert command("links", "import", "--store", cluster.url, stdin=exported.stdout).stderr == "links added: 301\n"
    async with opened(cluster.url) as store:
        assert (await store.lookup(links), await store.secret()) == (links, secret)


def test_proxies_on_a_cluster_outlive_the_node_in_their_address(cluster, start_forked):
    first, spare = cluster.owner_of(FORMAT_KEY), cluster.nodes[3]
    cluster.ask(spare, "REPLICATE", cluster.ask(first, "MYID"))
    one, two = start_forked(first.url), start_forked(first.url)
    links = new_links(one) | new_links(one) | new_links(one)
    assert_resolve(two, links)
    wait_until(lambda: Inside(spare.url).count() == Inside(first.url).count(), "the replica has caught up")
    first.close()
    assert_fails_closed(one)  # that node has the format's key, which every save reads
    cluster.ask(spare, "FAILOVER", "TAKEOVER")
    links |= wait_until(lambda: new_search(one)[1], "it finds the new primary")
    wait_until(lambda: two.call("/readyz").status == 200, "the other one does too")
    assert_resolve(two, links)


async def test_replicas_that_start_together_agree_on_one_key(start_redis):
    url = start_redis().url

    async def secret():
        async with opened(url) as store:
            return await store.secret()

    assert len(set(await asyncio.gather(*(secret() for _ in range(20))))) == 1


def test_a_replica_that_outlives_a_flush_saves_again_and_restores_its_key(start_proxy, start_redis):
    url = start_redis().url
    old = start_proxy(store=url)
    token = old.first_link()[-16:]
    ask_redis(url, "FLUSHALL")
    assert old.first_link()[-16:] == token
    new = start_proxy(store=url)
    assert new.call(f"/r/{token}").headers["Location"] == KETTLE_URL
    assert new.first_link()[-16:] == token


async def test_replicas_follow_one_that_made_a_new_key_after_a_flush(start_redis):
    url = start_redis().url
    async with opened(url) as busy, opened(url) as idle, opened(url) as new:
        (before,) = {await busy.secret(), await idle.secret()}
        ask_redis(url, "FLUSHALL")
        assert (after := await new.secret()) != before
        await busy.save(LINK)
        assert await busy.secret() == after
        await asyncio.sleep(SECRET_TRUSTED_FOR * 1.2)
        assert await idle.secret() == after


@pytest.mark.parametrize(
    ("flags", "warnings"),
    [
        ([], []),
        (["--appendonly", "no"], ["loses every link"]),
        (["--appendonly", "no", "--save", "60 1"], ["since its last snapshot"]),
        (["--maxmemory-policy", "volatile-lru"], ["volatile-lru"]),
        (
            ["--appendonly", "no", "--maxmemory-policy", "allkeys-lfu", "--rename-command", "CONFIG", ""],
            ["appendonly yes", "allkeys-lfu"],
        ),
        (["--rename-command", "INFO", "", "--rename-command", "CLUSTER", ""], ["does not tell"]),
    ],
)
def test_settings_that_lose_links_are_warned_of_at_start(start_proxy, start_redis, caplog, flags, warnings):
    proxy = start_proxy(store=start_redis(*flags).url)
    given = [message for message in caplog.messages if message.startswith("warning")]
    assert all(words in message for words, message in zip(warnings, given, strict=True))
    assert proxy.search().status == 200


@pytest.mark.parametrize("is_up", [True, False])
def test_several_workers_warn_once_and_log_no_password(start_process, start_redis, is_up):
    server = start_redis("--appendonly", "no", "--requirepass", "top@secret")
    if not is_up:
        server.close()
    proxy = start_process("--workers", 2, "--store", f"{server.url}?password=top@secret")
    if not is_up:
        server.start()
    wait_until(lambda: "loses every link" in proxy.log and f"kept in {server.url}\n" in proxy.log, "it has warned")
    wait_until(lambda: proxy.search().status == 200, "it serves")
    assert (proxy.log.count("loses every link"), "secret" in proxy.log) == (1, False)


def test_surviving_a_power_cut_needs_a_redis_that_flushes(start_proxy, start_redis, caplog):
    server = start_redis()
    with pytest.raises(StoreError, match="must be set to appendfsync always"):
        start_proxy(store=server.url, survive_power_cut=True)
    ask_redis(server.url, "CONFIG", "SET", "appendfsync", "always")
    proxy = start_proxy(store=server.url, survive_power_cut=True)
    assert proxy.search().status == 200
    server.close()
    server.start()  # with its old setting
    assert "appendfsync always" in proxy.search().error

    server.close()
    start_proxy(store=start_redis("--rename-command", "CONFIG", "").url, survive_power_cut=True)
    assert "survive_power_cut cannot be checked" in caplog.text


@pytest.mark.skipif(not hasattr(socket, "AF_UNIX"), reason="uses a Unix socket")
async def test_tls_users_databases_and_unix_sockets(start_redis, tmp_path):
    authority, port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(trusted := tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(own := tmp_path / "redis.pem")
    with tempfile.TemporaryDirectory() as short:  # a socket's path has a low limit
        flags = f"--tls-port {port} --tls-cert-file {own} --tls-key-file {own} --tls-auth-clients no"
        user = "--user me on >p@ss ~debiasproxy:* +@all -@dangerous"
        server = start_redis(*flags.split(), *user.split(), "--unixsocket", f"{short}/redis")
        async with opened(f"rediss://me:p%40ss@127.0.0.1:{port}/3?ssl_ca_certs={trusted}") as store:
            await store.save(LINK)
        async with opened(f"unix://{short}/redis?db=3") as store:
            assert await store.lookup(LINK) == LINK
    assert Inside(server.url).count() == 0
    for url, problem in {
        f"rediss://127.0.0.1:{port}": "certificate verify failed",
        f"rediss://127.0.0.1:{port}?ssl_ca_certs={tmp_path}/absent": "cannot be read",
        f"redis://127.0.0.1:{server.port}/99": "no database of the number",
        f"redis://127.0.0.1:{server.port}?colour=red": "malformed",
    }.items():
        with pytest.raises(StoreError, match=problem):
            async with opened(url) as store:
                await store.check()


async def test_something_that_is_not_redis_is_named(upstream):
    async with opened(f"redis://127.0.0.1:{upstream.port}") as store:
        with pytest.raises(StoreError, match="is not Redis"):
            await store.check()


@pytest.mark.parametrize("query", ["", "?decode_responses=true&protocol=3&socket_timeout=0.000001"])
async def test_a_user_who_may_run_no_scripts_and_an_address_with_other_options(start_redis, query):
    server = start_redis("--user", "default", "on", "nopass", "~*", "+@all", "-@scripting")
    async with opened(server.url + query) as store:
        await store.save(LINK)
        assert await store.lookup(LINK) == LINK
        ask_redis(server.url, "CONFIG", "SET", "maxmemory", 1)
        for write in store.save({"a" * 16: KETTLE_URL}), store.append("list", KETTLE_URL, 60, 10):
            with pytest.raises(StoreError, match=r"^Redis cannot be used: command not allowed when used memory"):
                await write


def test_a_proxy_follows_a_sentinel_failover(start_redis, start_forked, tmp_path, cleanup):
    flags = "--requirepass", "p@ss", "--masterauth", "p@ss", "--repl-diskless-sync-delay", "0", "--appendonly", "no"
    primary = start_redis(*flags)
    replica = start_redis(*flags, "--replicaof", "127.0.0.1", str(primary.port))
    inside = Inside(f"redis://:p%40ss@127.0.0.1:{replica.port}/2")
    wait_until(lambda: ask_redis(f"{replica.url}?password=p@ss", "INFO")["master_link_status"] == "up", "it replicates")
    (config := tmp_path / "sentinel.conf").write_text(
        f"requirepass watchword\nsentinel monitor links 127.0.0.1 {primary.port} 1\nsentinel auth-pass links p@ss\n"
        "sentinel down-after-milliseconds links 1000\nsentinel failover-timeout links 2000\n"
    )
    sentinel = cleanup(SentinelServer(config))
    hosts = f"127.0.0.1:{free_port()},127.0.0.1:{sentinel.port}"  # the first is down
    proxy = start_forked(f"redis+sentinel://:p%40ss@{hosts}/links/2?sentinel_password=watchword")
    links = new_links(proxy)
    wait_until(lambda: inside.count() == len(links), "the replica has caught up")
    primary.close()
    assert "Redis cannot be reached" in assert_fails_closed(proxy)
    links |= wait_until(lambda: new_search(proxy)[1], "it finds the new primary")
    assert_resolve(proxy, links)
    assert inside.count() == len(links)
    assert f"kept in redis+sentinel://{hosts}/links/2\n" in proxy.log
    assert not any(password in proxy.log for password in ("p@ss", "p%40ss", "watchword"))


@pytest.mark.parametrize(
    ("rest", "problem"),
    [
        ("", "malformed; write redis.sentinel"),
        (",/links", "malformed"),
        ("x/links", "malformed"),
        ("/links/first", "malformed"),
        ("/links?colour=red", "malformed"),
        ("/links?sentinel_password=hidden", "no sentinel names a working primary for 'links'"),
    ],
)
async def test_a_faulty_sentinel_address_is_explained(rest, problem):
    with pytest.raises(StoreError, match=problem) as caught:
        async with opened(f"redis+sentinel://:hidden@127.0.0.1:{free_port()}{rest}") as store:
            await store.check()
    assert "hidden" not in str(caught.value)
