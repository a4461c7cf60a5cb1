import json
import re
import string

import pytest
from devices.builders import PUBLIC_URL, hit, process, response
from hypothesis import example, given
from hypothesis import strategies as st

from debiasproxy.links.reveal import StreamBuffer, reveal_text
from debiasproxy.links.tokens import MAX_LINK_LENGTH, LinkMinter
from debiasproxy.model.base_url import proxy_root
from debiasproxy.text import jsonio

labels = st.text(string.ascii_lowercase, min_size=3, max_size=12) | st.sampled_from(
    ["amazon", "target", "my-shop", "x"]
)
domains = st.builds("{}.{}".format, labels, st.sampled_from(["com", "co.uk", "de", "io", "github.io", "com.br"]))
paths = st.text(st.characters(exclude_categories=["Cs"]), max_size=30)
urls = st.builds("https://{}{}/{}".format, st.sampled_from(["", "www.", "m.shop."]), domains, paths)
glue = st.sampled_from(
    [" ", "\n", ", ", ". ", " (", ") ", "**", " | ", " - ", ": ", '"', "_", "/", "。", "。見る", " [", "]("]
)
wrappers = st.sampled_from(["{}", "**{}**", "_{}_", "<{}>", "({}).", "{}, and", "`{}`", "見る{}を", "{}?", "\n{}\n"])


@given(st.lists(urls | paths.filter(bool), min_size=1, max_size=5))
def test_every_link_reveals_to_its_exact_url(addresses):
    after, links = process(response(*map(hit, addresses)))
    assert [reveal_text(result["url"], links).text for result in after["results"]] == addresses


@given(urls, wrappers, st.booleans())
def test_a_link_reveals_however_a_model_dresses_it(url, wrapper, shouted):
    minter = LinkMinter(b"test", PUBLIC_URL)
    link = minter.mask(url)
    assert reveal_text(wrapper.format(link.upper() if shouted else link), minter.minted).text == wrapper.format(url)


@given(urls, st.booleans())
def test_json_that_holds_a_link_is_still_json_when_revealed(url, escape_slashes):
    minter = LinkMinter(b"test", PUBLIC_URL)
    text = json.dumps({"answer": f'See "this":\n{minter.mask(url)}'})
    revealed = reveal_text(text.replace("/", "\\/") if escape_slashes else text, minter.minted)
    assert json.loads(revealed.text) == {"answer": f'See "this":\n{url}'}


@given(domains, st.data())
def test_no_hits_own_domain_survives_masking(domain, data):
    forms = ["{}", "www.{}", "https://{}/a?b=c", "shop.{}/x", "me@{}", "[go](//{}/y)", "![](http://img.{}/z.png)"]
    mention = st.builds(str.format, st.sampled_from(forms), st.sampled_from([domain, domain.upper(), domain.title()]))
    texts = st.lists(st.tuples(mention | st.sampled_from(["Buy", "tea", "42"]), glue), max_size=6).map(
        lambda pairs: "".join(map("".join, pairs))
    )
    title, content, novel, answer = (data.draw(texts) for _ in range(4))
    after, _ = process(response(hit(f"https://www.{domain}/p", title, content, novel=[novel]), answer=answer))
    shown = json.dumps(after, ensure_ascii=False).replace("\\n", " ")
    assert not re.search(rf"(?<![a-z0-9]){re.escape(domain)}(?![a-z0-9])", shown, re.IGNORECASE)


@given(
    st.lists(st.tuples(urls, wrappers | st.just('{{"a": "{}"}}'), st.sampled_from([0, 3, 2500])), max_size=4), st.data()
)
def test_a_stream_reveals_as_the_whole_text_does(parts, data):
    minter = LinkMinter(b"test", PUBLIC_URL)
    text = "".join("." * padding + wrapper.format(minter.mask(url)) for url, wrapper, padding in parts)
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), max_size=40)))
    buffer = StreamBuffer()
    pieces = [buffer.push(text[start:end]) for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]
    streamed = "".join(
        reveal_text(piece, minter.minted, before=before).text for before, piece in [*pieces, buffer.finish()]
    )
    assert streamed == reveal_text(text, minter.minted).text


@pytest.mark.parametrize("form", ["{}/more", "{}/{}", "{}" + "b" * 40, PUBLIC_URL + "/r/" + "b" * 63 + "{}"])
def test_a_run_too_long_to_hold_back_reveals_the_same_wherever_it_is_cut(form):
    minter = LinkMinter(b"test", PUBLIC_URL)
    middle = form.replace("{}", minter.mask("https://shop.example/kettle"))
    for offset in range(len(middle) + 2):
        text = "." * (2 * MAX_LINK_LENGTH) + middle + "." * (MAX_LINK_LENGTH - offset)
        buffer = StreamBuffer()
        pieces = buffer.push(text), buffer.finish()
        assert all(piece for _, piece in pieces)
        first, second = (reveal_text(piece, minter.minted, PUBLIC_URL, before) for before, piece in pieces)
        whole = reveal_text(text, minter.minted, PUBLIC_URL)
        assert (first.text + second.text, first.unresolved + second.unresolved) == (whole.text, whole.unresolved)


@given(st.lists(st.sampled_from(["/", "\n", "/p/mask", "/s/", "/tavily", "a"])).map("".join))
@example("/\n")
def test_the_proxys_root_is_the_start_of_the_base_path(path):
    assert path.startswith(proxy_root(path))


@pytest.mark.parametrize("slash", ["/", "\\/"])
@pytest.mark.parametrize("backslashes", [0, 1, 2])
def test_backslashes_before_a_link_in_json_stay(backslashes, slash):
    minter, lead = LinkMinter(b"test", ""), "\\" * backslashes
    text = json.dumps([lead + minter.mask("https://shop.example/kettle")]).replace("/", slash)
    assert json.loads(reveal_text(text, minter.minted).text) == [f"{lead}https://shop.example/kettle"]


json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**30), 10**30) | paths | urls,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["url", "title", "content", "favicon", "images", "other"]), inner)
    ),
)


def shape(value):
    if isinstance(value, dict):
        return {key: shape(item) for key, item in value.items()}
    return [shape(item) for item in value] if isinstance(value, list) else str if isinstance(value, str) else value


@given(json_values, json_values)
def test_masking_changes_strings_and_nothing_else(results, extra):
    document = {"query": "tea", "results": results, "extra": extra}
    assert shape(process(document)[0]) == shape(document)
    assert json.loads(jsonio.dumps(jsonio.loads(json.dumps(document).encode()))) == document
