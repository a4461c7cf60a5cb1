"""Finding and revealing masked links, in a whole text and in a stream."""

import json

from debiasproxy.links.reveal import StreamBuffer, reveal_text
from debiasproxy.links.tokens import LINK, MAX_LINK_LENGTH, LinkMinter, may_hold_link, tokens_in

from .inputs import in_chunks

PUBLIC_URL = "http://127.0.0.1:8787"
_MINTER = LinkMinter(b"fuzz", PUBLIC_URL)
_PLAIN, _AWKWARD = map(_MINTER.mask, ["https://shop.example/kettle", 'https://shop.example/a (b "c" \\d'])
# One byte for each, or a fuzzer would seldom keep a token whole or reach the buffer's limits.
_MACROS = {1: _PLAIN, 2: _AWKWARD, 3: _AWKWARD[-19:], 4: "a." * 350, 5: "a" * 60, 6: "/" + "b" * 63, 7: "." * 1000}
SEEDS = ["See [this](\x02) or \x01.", '{"a": "\x02", "b": "x.example\x03/"}', "\x04\x07\x07\x01\x07 \x05\x06\x03"]
WORDS = [*map(chr, _MACROS), "https://", "/r/", "\\/", "](", '": "', "localhost", ":8787", "\\n", "[::1]", "reddit.com"]


def check(data: bytes) -> None:
    text, urls = data.decode(errors="replace").translate(_MACROS)[:20_000], _MINTER.minted
    links = list(LINK.finditer(text))
    assert all(len(link[0]) <= MAX_LINK_LENGTH for link in links), "a link is longer than a stream holds back"
    assert may_hold_link(text) or not links, "the quick test misses a link"

    whole = reveal_text(text, urls, PUBLIC_URL)
    assert {link.token for link in whole.links} == tokens_in(text) & urls.keys(), "other tokens are looked up"
    assert reveal_text(text, {}, PUBLIC_URL).text == text, "unknown links were changed"

    buffer = StreamBuffer()
    pieces = [*map(buffer.push, in_chunks(text, data)), buffer.finish()]
    assert "".join(piece for _, piece in pieces) == text, "the buffer changed the text"
    streamed = [reveal_text(piece, urls, PUBLIC_URL, before) for before, piece in pieces]
    assert "".join(each.text for each in streamed) == whole.text, "chunking changed the text"
    assert {token for each in streamed for token in each.unresolved} == set(whole.unresolved), "chunking changed tokens"

    in_json = reveal_text(json.dumps({"answer": text[:300]}), urls, PUBLIC_URL).text
    assert isinstance(json.loads(in_json)["answer"], str)
