import pytest
from devices.builders import KETTLE_URL, hit, response
from devices.proxies import Caller, free_port, run_command

from debiasproxy import Client, ClientError
from debiasproxy.links.reveal import reveal_text

TOKEN, OTHER = "abcdefgh234567ab", "bbcdefgh234567ab"
URLS = {TOKEN: "https://shop.example/a"}


@pytest.mark.parametrize(
    "link",
    [
        f"http://127.0.0.1:8787/r/{TOKEN}",
        f"http://127.0.0.1:8787/r/{TOKEN}/",
        f"https://links.firm.example/go/r/{TOKEN}",
        f"http://[::1]:8787/r/{TOKEN}",
        f"127.0.0.1:8787/r/{TOKEN}",
        f"debiasproxy:8787/r/{TOKEN}",
        f"/r/{TOKEN}",
    ],
)
def test_a_link_is_found_on_any_host(link):
    assert reveal_text(f"See [{link}]({link}).", URLS).text == "See [https://shop.example/a](https://shop.example/a)."


@pytest.mark.parametrize("damaged", [TOKEN[:-1], TOKEN + "a", TOKEN.replace("2", "1"), TOKEN[:5], OTHER])
def test_a_damaged_token_is_reported_and_never_guessed(damaged):
    text = f"http://127.0.0.1:8787/r/{damaged}."
    revealed = reveal_text(text, URLS)
    assert (revealed.text, revealed.links, revealed.unresolved) == (text, [], [damaged])


def test_a_subreddit_is_not_taken_for_a_lost_link():
    assert reveal_text("https://www.reddit.com/r/learnprogramming and /r/tea", URLS).unresolved == []


def test_it_works_in_one_pass():
    urls = {TOKEN: f"https://a.example/r/{OTHER}", OTHER: "https://b.example/"}
    assert reveal_text(f"/r/{TOKEN}", urls).text == f"https://a.example/r/{OTHER}"


def test_a_url_does_not_break_the_markdown_link_around_it():
    assert reveal_text(f"[x](/r/{TOKEN})", {TOKEN: "https://a.example/b c)"}).text == "[x](<https://a.example/b c)>)"


def test_the_route_gives_text_links_and_unresolved(proxy):
    link = proxy.first_link()
    assert proxy.reveal(f"{link}, {link} and {proxy.url}/r/{OTHER}") == {
        "text": f"{KETTLE_URL}, {KETTLE_URL} and {proxy.url}/r/{OTHER}",
        "links": [{"token": link[-16:], "url": KETTLE_URL, "site": "kettlery.example", "name": "Kettlery"}],
        "unresolved": [OTHER],
    }


@pytest.mark.parametrize("body", [b"not json", b"[]", b"{}", b'{"text": 5}'])
def test_the_route_refuses_other_bodies(proxy, body):
    answer = proxy.call("/v1/reveal", body)
    assert answer.status == 400
    assert "body" in answer.error


def test_a_click_goes_to_the_exact_url(proxy):
    link = proxy.first_link()
    for path in link, f"/R/{link[-16:].upper()}":
        answer = proxy.call(path)
        assert (answer.status, answer.headers["Location"]) == (302, KETTLE_URL)


def test_a_url_cannot_add_a_header_to_the_redirect(proxy, upstream):
    upstream.reply(response(hit("https://a.example/é%C3%A9\r\nSet-Cookie: a=b")))
    answer = proxy.call(proxy.first_link())
    assert answer.headers["Location"] == "https://a.example/%C3%A9%C3%A9%0D%0ASet-Cookie:%20a=b"
    assert "Set-Cookie" not in answer.headers


def test_a_click_on_anything_else_gets_a_plain_explanation(proxy, upstream):
    upstream.reply(response(hit("javascript:alert(1)")))
    for path, words in (proxy.first_link(), b"not a web page"), (f"/r/{OTHER}", b"unknown"), ("/r/%3Cb%3E", b"unknown"):
        answer = proxy.call(path)
        assert (answer.status, answer.headers.get_content_type()) == (404, "text/plain")
        assert words in answer.body


def test_the_links_port_serves_links_alone(start_proxy):
    proxy = start_proxy(links_port=0, public_url="https://firm.example/go/")
    public = Caller(proxy.listeners.links.getsockname()[1])
    link = proxy.search(headers={"Host": "other.example"}).json["results"][0]["url"]
    assert link.startswith("https://firm.example/go/r/")
    assert [public.call(f"{folder}/{link[-16:]}").status for folder in ("/r", "/go/r")] == [302, 302]
    others = public.search(), public.call("/v1/reveal", {"text": link}), public.call("/metrics")
    assert [answer.status for answer in others] == [404, 404, 404]


def test_the_client_takes_the_search_clients_base_url(proxy):
    revealed = Client(f"{proxy.url}/s/one/p/mask/tavily/").reveal(f"**{proxy.first_link()}**")
    assert (revealed.text, revealed.links[0].site) == (f"**{KETTLE_URL}**", "kettlery.example")


async def test_the_client_reveals_a_stream_cut_anywhere(proxy):
    text, lost = f"Buy {proxy.first_link()}. Not {proxy.url}/r/{OTHER}", []
    expected = f"Buy {KETTLE_URL}. Not {proxy.url}/r/{OTHER}"
    pieces = list(Client(proxy.url).reveal_stream(text, on_unresolved=lost.append))
    assert (pieces[0], "".join(pieces), lost) == ("Buy ", expected, [OTHER])

    async def chunks():
        for character in text:
            yield character

    assert "".join([piece async for piece in Client(proxy.url).areveal_stream(chunks())]) == expected


def test_the_client_says_what_went_wrong(start_proxy):
    proxy = start_proxy(key="open-sesame")
    assert Client(proxy.url, key="open-sesame").reveal("hi").text == "hi"
    with pytest.raises(ClientError, match="needs its own key") as refusal:
        Client(proxy.url).reveal("hi")
    assert refusal.value.status == 401
    with pytest.raises(ClientError, match="no answer from the proxy"):
        Client(f"http://127.0.0.1:{free_port()}").reveal("hi")


@pytest.mark.parametrize("way", ["--store", "--url"])
def test_the_command_changes_the_links_and_no_other_byte(proxy, tmp_path, way):
    source = tmp_path / "links.db" if way == "--store" else proxy.url
    text = b"\xef\xbb\xbfcaf\xe9\r\n%s\r\nno newline"
    done = run_command("reveal", way, source, stdin=text % proxy.first_link().encode())
    assert (done.returncode, done.stdout) == (0, text % KETTLE_URL.encode())
    done = run_command("reveal", way, source, stdin=f"{proxy.first_link()} /r/{OTHER}".encode("utf-16"))
    assert (done.returncode, done.stdout.decode("utf-16")) == (1, f"{KETTLE_URL} /r/{OTHER}")
    assert OTHER.encode() in done.stderr


def test_the_command_does_not_invent_an_empty_store(tmp_path):
    done = run_command("reveal", "--store", tmp_path / "typo.db")
    assert done.returncode == 2
    assert b"no link store" in done.stderr
    assert not (tmp_path / "typo.db").exists()
