"""Bytes to text."""

import pytest

from debiasproxy.text.decoding import decode_page


@pytest.mark.parametrize(
    ("text", "codec", "header"),
    [
        ("9 €", "utf-8", None),
        ("9 € each", "cp1252", None),
        ("9 €", "utf-16", "text/html; charset=koi8-r"),
        ("9 €", "utf-8-sig", "text/html; charset=koi8-r"),
        ("<meta charset=utf-8>9 руб", "cp1251", 'text/html; Charset="Windows-1251"'),
        ("<meta charset='Shift_JIS'>①980円", "cp932", "text/html"),
        ('<meta http-equiv="Content-Type" content="text/html; charset=iso-8859-1">9 €', "cp1252", None),
        ("<!-- <meta charset=koi8-r> --><meta charset=gb2312>99元", "gbk", None),
        ("<meta charset=utf-16>9 USD", "ascii", None),
        ("<meta charset=punycode>9 USD", "ascii", "text/html; charset=base64"),
    ],
)
def test_decodes(text: str, codec: str, header: str | None) -> None:
    assert decode_page(text.encode(codec), header) == text


def test_a_page_cut_inside_a_character_stays_utf_8() -> None:
    assert decode_page("9 € or 8 €".encode()[:-1]) == "9 € or 8 \ufffd"
