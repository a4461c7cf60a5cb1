"""Takes API keys out of an answer that repeats them, as one does when it quotes the request's URL or headers."""

import html
import json
import re
from collections.abc import Iterable
from urllib.parse import quote

_NEVER_A_WORD = 20
"""A key of this many characters cannot turn up in a page's text by chance."""
_NEEDS_NO_ESCAPE = re.compile(r"[A-Za-z0-9_.-]+")
_USUAL_NAMES = "key", "token", "authorization"
_AFTER_NAME = rb"""[\\"']{0,2}(?:[=:]|%(?:25)?3[ad]|\\u003d)[\\"' \[]{0,4}"""
_SCHEME = rb"bearer(?:[ +]|%20)"
_VALUE_END = rb"(?![\w-]|\.\w)"


class Redactor:
    """Replaces keys with a label, however a URL, JSON or HTML has escaped them.

    A short key may also be a word, such as "test". It is replaced only as the value of a name that ends in one of
    `names` or the usual ones. The empty name stands for any.
    """

    def __init__(self, keys: Iterable[str], label: str, names: Iterable[str] = ()) -> None:
        self._label, self._names = label.encode(), names
        self._spellings = {spelling: len(key) >= _NEVER_A_WORD for key in keys if key for spelling in _spellings(key)}

    def __bool__(self) -> bool:
        return bool(self._spellings)

    def may_be_in(self, text: bytes) -> bool:
        return any(map(text.__contains__, self._spellings))

    def redact(self, text: bytes, *, anywhere: bool = False) -> bytes:
        """Returns the text without the keys. With `anywhere`, a short key is treated as a long one."""
        for spelling, is_long in self._spellings.items():
            if is_long or anywhere:
                text = text.replace(spelling, self._label)
            elif spelling in text:
                names = "|".join(map(re.escape, (*_USUAL_NAMES, *self._names))).encode()
                named = b"((?i:(?:%b)%b|%b))%b%b" % (names, _AFTER_NAME, _SCHEME, re.escape(spelling), _VALUE_END)
                text = re.sub(named, lambda found: found[1] + self._label, text)
        return text

    def unfinished_key(self, text: bytes) -> bytes:
        """Returns the longest end of a text that more text could turn into a long key."""
        starts = (
            spelling[:length]
            for spelling, is_long in self._spellings.items()
            for length in range(1, min(len(spelling), len(text) + 1))
            if is_long and spelling[length - 1] == text[-1]
        )
        return max(filter(text.endswith, starts), key=len, default=b"")


def _spellings(key: str) -> list[bytes]:
    """Lists the ways in which encoders write a key, the longest first."""
    if _NEEDS_NO_ESCAPE.fullmatch(key):
        return [key.encode()]
    key = key.encode(errors="replace").decode()
    in_urls = {quote(key, safe=safe) for safe in ("", "/", "/=", "!*'()", "/?:@!$'()*,;")}
    in_urls |= {re.sub("%..", lambda escape: escape[0].lower(), each) for each in in_urls}
    forms = {key, html.escape(key), *in_urls, *(quote(each, safe="") for each in in_urls)}
    forms |= {json.dumps(each)[1:-1] for each in forms}
    forms |= {each.replace("/", r"\/") for each in forms}
    for signs, escape in ("[&<>]", r"\u{:04x}"), ("[&<>=']", r"\u{:04x}"), ("[&<>+']", r"\u{:04X}"):  # Go, Gson, .NET
        forms.add("".join(escape.format(ord(each)) if re.match(signs, each) else each for each in key))
    return [form.encode() for form in sorted(forms, key=len, reverse=True)]
