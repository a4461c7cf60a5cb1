"""A page's bytes as text, decoded as a browser would."""

import codecs
import re

_BYTE_ORDER_MARKS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
# Browsers look at 1 KB, and start again if they meet a declaration later.
_DECLARED_WITHIN = 64 * 1024
_LABEL = rb"\s{0,9}=\s{0,9}[\"']?\s{0,9}([\w.:-]{1,40})"
_IN_HEADER = re.compile(rb"charset" + _LABEL, re.I)
_IN_PAGE = re.compile(
    rb"<!--.*?(?:-->|\Z)|<(?:meta[^<>]{1,200}?charset|\?xml[^<>]{1,50}?encoding)" + _LABEL, re.I | re.S
)
_UNKNOWN_TO_PYTHON = {"windows-874": "cp874", "windows-31j": "cp932", "x-sjis": "cp932", "x-gbk": "gbk",
                      "iso-8859-8-i": "iso8859-8"}  # fmt: skip
# Pages that name one of these use its superset (WHATWG Encoding Standard, "Names and labels").
_SUPERSETS = {"ascii": "cp1252", "iso8859-1": "cp1252", "iso8859-9": "cp1254", "tis-620": "cp874", "gb2312": "gb18030",
              "gbk": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949", "big5": "cp950"}  # fmt: skip
# Python has codecs that are no charsets, such as punycode, which takes quadratic time.
_CHARSET = re.compile(
    r"utf-8|utf-16.*|cp(?:8\d\d|9\d\d|125\d)|iso8859-\d+|iso2022_jp|euc_jp|koi8-.|gb18030|big5hkscs|mac-.+"
)


def decode_page(body: bytes, content_type: str | None = None) -> str:
    """By the byte order mark, else the Content-Type header, else the page's own word, else UTF-8 or Windows-1252.

    Never raises: a byte that does not fit, as at the end of a page that was cut short, becomes U+FFFD.
    """
    for mark, codec in _BYTE_ORDER_MARKS.items():
        if body.startswith(mark):
            return body.decode(codec, "replace")
    header = _IN_HEADER.search((content_type or "").encode("ascii", "ignore"))
    if header and (named := _codec(header[1])):
        return body.decode(named, "replace")
    text = body.decode("utf-8", "replace")
    broken = text.count("\ufffd")
    beyond_ascii = 0 if text.isascii() else len(text) - len(text.encode("ascii", "ignore"))
    # A page saved as UTF-8 keeps its old declaration. Beyond a lone pair of bytes, sound UTF-8 is no accident.
    if beyond_ascii > 10 * broken and len(body) - len(text) > 1:
        return text
    for found in _IN_PAGE.finditer(body, 0, _DECLARED_WITHIN):
        if found[1] and (named := _codec(found[1])):
            # A declaration that could be read as ASCII is not in UTF-16.
            return text if named.startswith("utf") else body.decode(named, "replace")
    return body.decode("cp1252", "replace") if broken and broken > text.endswith("\ufffd") else text


def _codec(label: bytes) -> str | None:
    name = label.decode().lower()
    try:
        name = codecs.lookup(_UNKNOWN_TO_PYTHON.get(name, name)).name
    except LookupError:
        return None
    name = _SUPERSETS.get(name, name)
    return name if _CHARSET.fullmatch(name) else None
