"""The rights that the manual lists for a Redis user, held against a real Redis."""

import re
from contextlib import suppress
from pathlib import Path

import pytest
import trustme
from devices.builders import KETTLE_URL
from devices.proxies import free_port, wait_until
from store.insides import TOKEN, Inside, ask_redis, made_up_links, opened

from debiasproxy.errors import StoreError
from debiasproxy.store import LinkStore
from debiasproxy.store.redis.client import RedisClient

MANUAL = (Path(__file__).parents[2] / "docs/operations.md").read_text()
KEYS, *COMMANDS = re.search(r"^ACL SETUSER debiasproxy on >PASSWORD (.+)$", MANUAL, re.MULTILINE)[1].split()
OPTIONAL = set(re.findall(r"`\+([a-z|\\]+)`", MANUAL.partition("### Redis rights")[2].partition("\n### ")[0]))
OPTIONAL = {name.replace("\\", "") for name in OPTIONAL}


def user(server, *rules):
    ask_redis(server.url, "ACL", "SETUSER", "me", "reset", "on", ">word", *rules)
    return f"redis://me:word@127.0.0.1:{server.port}"


def commands_run(server):
    counts = ask_redis(server.url, "INFO", "commandstats")
    return {name.removeprefix("cmdstat_") for name in counts}


async def use_all_of(store):
    """Fails when a store gets a method that is not tried here, since that may need another right."""
    calls = {
        "check": (),
        "secret": (),
        "save": ({TOKEN: KETTLE_URL},),
        "lookup": ([TOKEN],),
        "remember": ("price", "9", 60),
        "recall": (["price"],),
        "add_to_count": ("count", 1, 60),
        "append": ("record", "entry", 60, 10),
        "entries": ("record",),
    }
    assert {name for name in vars(LinkStore) if name[0] != "_"} == {*calls, "risks", "close"}
    return {name: await getattr(store, name)(*values) for name, values in calls.items()}


async def test_the_manuals_rights_are_enough_and_each_is_used(start_redis):
    server = start_redis()
    url = user(server, KEYS, *COMMANDS)
    ask_redis(server.url, "CONFIG", "RESETSTAT")
    for days in 1, 90, None:  # a longer life makes the store extend the link
        async with opened(url, days) as store:
            results = await use_all_of(store)
            assert (results["lookup"], results["entries"][-1]) == ({TOKEN: KETTLE_URL}, "entry")
    assert commands_run(server) - OPTIONAL - {"auth", "config|resetstat"} == {name[1:] for name in COMMANDS}
    keys = set(ask_redis(server.url, "KEYS", "*"))
    async with opened(url, None) as store:
        await store.risks()
    assert set(ask_redis(server.url, "KEYS", "*")) == keys
    refused = {entry[entry.index(b"object") + 1].decode() for entry in ask_redis(server.url, "ACL", "LOG", "99")}
    assert "eval" in refused
    assert refused <= OPTIONAL


async def test_each_missing_right_is_named(start_redis):
    server = start_redis()
    for command in COMMANDS:
        ask_redis(server.url, "FLUSHALL")
        async with opened(user(server, KEYS, *set(COMMANDS) - {command}), None) as store:
            with pytest.raises(StoreError, match=rf"(?i)\b{command[1:]}\b"):
                await store.check()
                await store.risks()


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ("~* +@string +@keyspace", r"refuses LRANGE, RPUSH, LTRIM .* \+lrange \+rpush \+ltrim"),
        ("~debiasproxy:[fs]* ~debiasproxy:link:* +@all", r"add ~debiasproxy:\*"),
        ("~other:* +@all", "no permissions to access"),
    ],
)
def test_a_proxy_does_not_start_without_its_rights(start_proxy, start_redis, rules, words):
    with pytest.raises(StoreError, match=words):
        start_proxy(store=user(start_redis(), *rules.split()))


def test_rights_are_checked_once_a_late_redis_is_up(start_proxy, start_redis, caplog):
    server = start_redis("--rename-command", "RPUSH", "")
    server.close()
    start_proxy(store=server.url)
    server.start()
    assert wait_until(lambda: "Redis refuses RPUSH" in caplog.text, "it has said so")


def test_reading_and_writing_are_enough_and_reading_alone_reveals(start_proxy, start_redis, caplog):
    server = start_redis()
    proxy = start_proxy(store=user(server, "~*", "+@read", "+@write"))
    answer = proxy.call("/s/trip/p/mask/search", {"query": "kettle"})
    assert (answer.status, "store_errors" in caplog.text) == (200, False)
    assert ask_redis(server.url, "KEYS", "debiasproxy:list:*")
    Inside(server.url).claim_format(1)  # which a reader cannot upgrade
    reader = start_proxy(store=user(server, "~*", "+@read"))
    assert "may only read" in caplog.text
    assert reader.call("/r/" + answer.json["results"][0]["url"][-16:]).headers["Location"] == KETTLE_URL


async def test_many_links_go_in_short_steps(start_redis):
    server, links = start_redis(), made_up_links(2500)
    async with opened(server.url) as store:
        await store.save(links)
        assert await store.lookup(links) == links
    assert (Inside(server.url).count(), ask_redis(server.url, "INFO", "commandstats")["cmdstat_eval"]["calls"]) == (
        2500,
        3,
    )


async def test_a_tls_cluster_that_announces_addresses(start_redis, tmp_path, monkeypatch):
    # redis-py swaps "localhost" for its address, which it does with no other name.
    monkeypatch.setattr("redis.asyncio.cluster._resolve_localhost", lambda: "localhost")
    authority, port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(trusted := tmp_path / "ca.pem")
    authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(own := tmp_path / "redis.pem")
    tls = f"--tls-port {port} --tls-cert-file {own} --tls-key-file {own} --tls-ca-cert-file {trusted} --tls-cluster yes"
    cluster = (
        f"--tls-auth-clients no --cluster-enabled yes --cluster-port {free_port()} --cluster-announce-ip 127.0.0.1"
    )
    server = start_redis(*tls.split(), *cluster.split())
    ask_redis(server.url, "CLUSTER", "ADDSLOTSRANGE", 0, 16383)
    wait_until(lambda: b"cluster_state:ok" in ask_redis(server.url, "CLUSTER", "INFO"), "the cluster is up")
    user(server, KEYS, *COMMANDS, "+cluster|slots", "+command")

    async def use(options=""):
        async with opened(f"rediss://me:word@localhost:{port}?ssl_ca_certs={trusted}{options}") as store:
            risks = await store.risks()
            assert (await use_all_of(store))["lookup"] == {TOKEN: KETTLE_URL}
            return " ".join(risks)

    with pytest.raises(StoreError, match="cluster-announce-hostname"):
        await use()
    assert "may not run ASKING" in await use("&ssl_check_hostname=false")
    ask_redis(server.url, "ACL", "SETUSER", "me", "+asking")
    ask_redis(server.url, "CONFIG", "SET", "cluster-announce-hostname", "localhost")
    ask_redis(server.url, "CONFIG", "SET", "cluster-preferred-endpoint-type", "hostname")
    assert "ASKING" not in await use()
    ask_redis(server.url, "ACL", "SETUSER", "me", "-ltrim")
    with pytest.raises(StoreError, match="refuses LTRIM"):
        await use()


async def test_a_write_that_is_cut_short_leaves_no_key_without_an_expiry(start_redis, monkeypatch):
    server, whole = start_redis(), RedisClient.run
    async with opened(server.url) as store:
        for sent in 1, 2:

            async def cut(client, commands, sent=sent):
                await whole(client, commands[:sent])
                raise StoreError("the connection was lost")

            monkeypatch.setattr(RedisClient, "run", cut)
            for write in store.add_to_count(f"cut{sent}", 1, 60), store.append(f"cut{sent}", "entry", 60, 10):
                with suppress(StoreError):
                    await write
    keys = ask_redis(server.url, "KEYS", "*cut*")
    assert [ask_redis(server.url, "PTTL", key) > 0 for key in keys] == [True] * 4
