"""The limit on the links in one answer. Memory goes by their number far more than by the answer's size."""

import re

from debiasproxy.errors import RequestError
from debiasproxy.net.search_api import NO_RETRY
from debiasproxy.search.threads import executor_for_size

_SCHEME = re.compile(rb":\\?/\\?/")
_HOST_AND_PATH = re.compile(rb"\.[a-z]{2,24}+\\?/")
_RELATIVE = re.compile(rb"\]\((?!http)"), re.compile(rb'"\\?/\w')
_SHORTEST_LINK = 4
_STEP = 2**18
"""Bytes to scan at a time, since no other thread runs meanwhile."""


async def has_too_many_links(body: bytes, limit: int) -> bool:
    """Counts what looks like a link in a body's bytes, which costs a small part of parsing it."""
    return len(body) > limit * _SHORTEST_LINK and await executor_for_size(len(body))(_is_over, body, limit)


def too_many_links(limit: int) -> RequestError:
    message = f"the search API's answer has over {limit} links (max_response_links); ask for fewer pages at a time"
    return RequestError(502, message, NO_RETRY)


def _is_over(body: bytes, limit: int) -> bool:
    links = 0
    for start in range(0, len(body), _STEP):
        schemes, hosts, *relative = (
            len(pattern.findall(body, start, start + _STEP)) for pattern in (_SCHEME, _HOST_AND_PATH, *_RELATIVE)
        )
        links += max(schemes, hosts) + sum(relative)  # most whole addresses have both a scheme and a path
        if links > limit:
            return True
    return False
