"""Turning bytes into text: web pages as a browser reads them, and files by their byte order mark (BOM)."""

import codecs

from w3lib.encoding import html_to_unicode, read_bom


def decode_page(body: bytes, content_type: str | None = None) -> str:
    """Decodes a web page as a browser would. A byte that does not fit becomes U+FFFD."""
    return html_to_unicode(content_type, body)[1]


def decode_text(data: bytes) -> str:
    """Decodes a file by its byte order mark, which is left out, or else as UTF-8. Raises UnicodeDecodeError."""
    encoding, bom = find_bom(data)
    return data[len(bom) :].decode(encoding)


def find_bom(start: bytes) -> tuple[str, bytes]:
    """Returns the encoding that a stream's byte order mark names, and that mark. Without one, it is UTF-8."""
    encoding, bom = read_bom(start)
    return encoding or "utf-8", bom or b""


def without_utf8_bom(data: bytes) -> bytes:
    """Drops the byte order mark from a format that is always UTF-8, and is parsed as bytes."""
    return data.removeprefix(codecs.BOM_UTF8)
