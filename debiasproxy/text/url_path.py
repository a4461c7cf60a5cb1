"""The path of a URL, in a form that can be compared."""

import re

_PATH = re.compile(r"(?:[a-z]+:)?(?://[^/?#]*)?([^?#]*)")


def path_of(address: str) -> str:
    """Returns the path in lower case, without a closing slash. Unlike `urlsplit`, it never raises."""
    found = _PATH.match(address.strip().lower())
    return found[1].rstrip("/") if found else ""
