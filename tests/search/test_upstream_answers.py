"""What a search API may send back."""

import gzip
import json
import os
import socket
import ssl
import threading

import brotli
import pytest
import trustme
from devices.builders import KETTLE_URL, hit, response
from devices.proxies import free_port
from devices.upstream import ScriptedUpstream, http_reply

ENCODINGS = [("gzip", gzip.compress), ("br", brotli.compress)]
RAW = json.dumps(response()).encode()


def assert_masked(answer):
    assert (answer.status, answer.json["results"][0]["title"]) == (200, "Steel kettle")


@pytest.mark.parametrize(("encoding", "compress"), ENCODINGS)
def test_compressed_bodies_are_read_for_results_and_for_errors(proxy, upstream, encoding, compress):
    upstream.reply(compress(RAW), headers={"Content-Encoding": encoding})
    assert_masked(proxy.search())
    assert proxy.search(profile="off").body == RAW
    upstream.reply(compress(b'{"detail": {"error": "no"}}'), 401, {"Content-Encoding": encoding})
    answer = proxy.search()
    assert (answer.status, answer.error, answer.headers["Content-Encoding"]) == (401, "no", None)


@pytest.mark.parametrize("status", [400, 401, 429, 432, 500])
def test_errors_keep_status_shape_and_retry_after(proxy, upstream, status):
    body = b'{"error": "See https://docs.tavily.com", "detail": {"error": "slow down"}}'
    upstream.reply(body, status, {"Retry-After": "7"})
    answer = proxy.search()
    assert (answer.status, answer.body, answer.headers["Retry-After"]) == (status, body, "7")


def test_an_error_that_is_not_json_takes_the_providers_shape(proxy, upstream):
    upstream.reply(b"<html>Bad gateway</html>", 503, {"Retry-After": "2", "Content-Type": "text/html"})
    answer = proxy.search()
    assert (answer.status, answer.headers["Retry-After"]) == (503, "2")
    assert "not in JSON" in answer.error


def test_an_error_does_not_give_away_a_restored_link(proxy, upstream):
    link = proxy.first_link()
    error = f"{KETTLE_URL} failed: Kettlery.example is down, Kettlery says of kettlery\\.example"
    upstream.reply({"detail": {"error": error, "urls": {KETTLE_URL: 1}}}, 400)
    assert proxy.call("/extract", {"urls": link}).json["detail"] == {
        "error": f"{link} failed: a source is down, a source says of a source",
        "urls": {link: 1},
    }
    upstream.reply(response(), 500)
    assert b"kettlery" not in proxy.search().body.lower()


@pytest.mark.parametrize(
    ("literal", "served"),
    [
        (b'"half \\ud83d"', '"half \ufffd"'.encode()),
        (b'"bad \xff byte"', '"bad \ufffd byte"'.encode()),
        (b"[NaN, -Infinity, 1e999]", b"[null,null,null]"),
        (b"123456789012345678901234567890", b"123456789012345678901234567890"),
        (b"[-9223372036854775809, 18446744073709551616]", b"[-9223372036854775809,18446744073709551616]"),
    ],
)
def test_odd_json_is_served_masked(proxy, upstream, literal, served):
    upstream.reply(RAW[:-1] + b', "odd": ' + literal + b"}")
    answer = proxy.search()
    assert_masked(answer)
    assert b'"odd":' + served in answer.body


def test_a_12_kb_header_is_no_obstacle(proxy, upstream):
    upstream.reply(RAW, headers={"Content-Security-Policy": "a" * 12_288})
    assert_masked(proxy.search())


def test_a_malformed_header_is_left_out(proxy, upstream):
    upstream.reply(RAW, headers={"X-Request-Id": "a\x01b"})
    assert_masked(proxy.search())


def test_cookies_are_neither_kept_nor_passed_on(proxy, upstream):
    upstream.reply(RAW, headers={"Set-Cookie": "visitor=1; Path=/"})
    answers = proxy.search(), proxy.search(profile="off")
    assert [answer.headers["Set-Cookie"] for answer in answers] == [None, None]
    assert "Cookie" not in upstream.seen[1].headers


def test_a_stale_connection_is_retried_once_and_for_searches_only(proxy, upstream):
    upstream.script = lambda seen, handler: None if handler.served else http_reply(RAW)
    proxy.search()
    assert_masked(proxy.search())
    assert len(upstream.seen) == 3

    proxy.search()
    assert proxy.call("/extract", {"urls": "https://a.example"}).status == 502
    assert [seen.path for seen in upstream.seen[3:]] == ["/search", "/extract"]

    upstream.script = lambda seen, handler: None
    assert (proxy.search().status, len(upstream.seen)) == (502, 7)


@pytest.mark.parametrize(
    "reply",
    [
        http_reply(RAW)[:-20],
        http_reply(RAW[:-20]),
        http_reply(gzip.compress(RAW)[:-40], headers={"Content-Encoding": "gzip"}),
        http_reply(RAW, headers={"Content-Encoding": "br"}),
        http_reply(b"<html>kettlery.example</html>"),
        http_reply([hit()]),
        http_reply(b""),
        http_reply(b'{"results":' + b"[" * 900 + b'"kettlery"' + b"]" * 900 + b"}"),
        http_reply(b"", 302, {"Location": KETTLE_URL}),
        b"kettlery.example is not HTTP\r\n\r\n",
    ],
    ids=["cut", "cut JSON", "cut gzip", "not brotli", "HTML", "a list", "empty", "deep", "redirect", "not HTTP"],
)
def test_an_unreadable_answer_is_a_502_and_never_the_raw_body(proxy, upstream, reply):
    def send_and_hang_up(seen, handler):
        handler.wfile.write(reply)

    upstream.script = send_and_hang_up
    answer = proxy.search()
    assert answer.status == 502
    assert "search API" in answer.error
    assert "kettlery" not in (answer.error + str(answer.headers)).lower()


def test_a_silent_upstream_is_a_504(start_proxy, upstream):
    upstream.script = lambda seen, handler: upstream.closing.wait(20) and None
    answer = start_proxy(upstream_timeout=0.2).search()
    assert (answer.status, len(upstream.seen)) == (504, 1)
    assert "0.2 s" in answer.error


def test_an_absent_upstream_is_a_502(start_proxy):
    answer = start_proxy(upstream={"tavily": f"http://127.0.0.1:{free_port()}"}).search()
    assert answer.status == 502
    assert "cannot connect" in answer.error


@pytest.mark.parametrize(("encoding", "compress"), [(None, bytes), *ENCODINGS])
def test_a_response_over_the_limit_is_refused(start_proxy, upstream, encoding, compress):
    upstream.reply(compress(RAW + b" " * 200_000), headers={"Content-Encoding": encoding})
    answer = start_proxy(max_response_bytes=100_000).search()
    assert answer.status == 502
    assert "100000 bytes" in answer.error


def test_a_large_response_is_masked_whole(proxy, upstream):
    upstream.reply(response(hit(raw_content="Ask Kettlery about tea. " * 20_000)))
    assert proxy.search().json["results"][0]["raw_content"] == "Ask this site about tea. " * 20_000


def test_outbound_calls_honour_https_proxy_and_no_proxy(start_process, upstream, cleanup, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("localhost").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    secure = cleanup(ScriptedUpstream(tls))
    secure.reply(RAW)

    def copy(source, target):
        while data := source.recv(65536):
            target.sendall(data)

    def tunnel(seen, handler):
        with socket.create_connection(("127.0.0.1", secure.port)) as onward:
            handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            threading.Thread(target=copy, args=(onward, handler.connection), daemon=True).start()
            copy(handler.connection, onward)

    upstream.script = tunnel
    env = os.environ | {"HTTPS_PROXY": upstream.url, "SSL_CERT_FILE": str(tmp_path / "ca.pem")}
    assert_masked(start_process(url=secure.url, env=env).search())
    assert_masked(start_process(url=secure.url, env=env | {"NO_PROXY": "localhost"}).search())
    assert ([seen.path for seen in upstream.seen], len(secure.seen)) == ([f"localhost:{secure.port}"], 2)
