"""The fetcher's guard. The resolver and the connector are injected, and neither opens a connection."""

import socket
from ipaddress import ip_network

import pytest
from aiohttp.abc import AbstractResolver

from debiasproxy.net.address_guard import AddressGuard, NotPublicError
from debiasproxy.net.page_fetcher import FetchError, PageFetcher

PUBLIC = "93.184.215.14"
PRIVATE = ["127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.1"]
PRIVATE += [
    "::1",
    "::",
    "fe80::1",
    "fd00::1",
    "ff02::1",
    "::ffff:10.0.0.1",
    "64:ff9b::a00:1",
    "2002:a00:1::",
    "::10.0.0.1",
]


class Resolver(AbstractResolver):
    def __init__(self, *addresses):
        self.addresses = addresses

    async def resolve(self, host, port=0, family=socket.AF_INET):
        return [
            {"hostname": host, "host": each, "port": port, "family": socket.AF_INET6 if ":" in each else socket.AF_INET}
            | {"proto": 0, "flags": 0}
            for each in self.addresses
        ]

    async def close(self):
        pass


async def attempt(url, *addresses):
    """Returns why the fetch failed, and the addresses that the guard let through to the connector."""
    let_through = []

    def connector(address):
        let_through.append(address[4][0])
        raise OSError("this connector opens nothing")

    fetcher = PageFetcher(AddressGuard(connector=connector), Resolver(*addresses))
    try:
        with pytest.raises(FetchError) as failure:
            await fetcher.fetch(url)
    finally:
        await fetcher.close()
    return failure.value.reason, let_through


@pytest.mark.parametrize("address", PRIVATE)
async def test_a_private_address_is_refused_by_name_and_as_a_literal(address):
    assert await attempt("http://shop.example/p", address) == ("forbidden_address", [])
    assert await attempt(f"https://{f'[{address}]' if ':' in address else address}/p") == ("forbidden_address", [])


@pytest.mark.parametrize("address", [PUBLIC, "2606:2800:21f::1"])
async def test_a_public_address_reaches_the_connector(address):
    assert await attempt("http://shop.example/p", address) == ("failed", [address])


async def test_of_a_mixed_answer_only_the_public_address_is_tried():
    assert set((await attempt("http://shop.example/p", "10.0.0.1", PUBLIC, "::1"))[1]) == {PUBLIC}


@pytest.mark.parametrize(
    "url",
    [
        "file:///etc/hosts",
        "ftp://shop.example/",
        "http://me:pw@shop.example/",
        "http://2130706433/",
        "http://[bad",
        "/p",
        "",
    ],
)
async def test_other_kinds_of_address_get_nowhere(url):
    assert (await attempt(url, PUBLIC))[1] == []


async def test_a_forward_proxy_is_not_asked_for_a_private_address(monkeypatch, upstream):
    monkeypatch.setenv("HTTP_PROXY", upstream.url)
    assert await attempt("http://shop.example/p", PUBLIC, "10.0.0.1") == ("forbidden_address", [])
    assert upstream.seen == []
    assert await attempt("http://shop.example/p", PUBLIC) == ("not_html", [])
    assert [seen.path for seen in upstream.seen] == ["http://shop.example/robots.txt", "http://shop.example/p"]


def test_an_allowed_network_opens_that_network_alone():
    guard = AddressGuard([ip_network("10.1.0.0/16")])
    guard.check("10.1.2.3")
    with pytest.raises(NotPublicError):
        guard.check("10.2.0.1")
