"""Masked links: making them, and finding them in text."""

import hashlib
import itertools
import re

from debiasproxy.model.sites import host_of, is_loopback

TOKEN_LENGTH = 16
TOKEN = re.compile(f"[a-z2-7]{{{TOKEN_LENGTH}}}")
_BASE32_PAIRS = ["".join(pair) for pair in itertools.product("abcdefghijklmnopqrstuvwxyz234567", repeat=2)]

# Some JSON writers escape every slash. Each part is bounded, so that a scan takes linear time and a
# stream can tell how much to hold back.
_SLASH = r"\\?/"
_HOST_AFTER_SCHEME = r"[\w.-]{1,253}+|\[[0-9a-f:.]{2,45}\]"
_WORD_START = r"(?:(?<![a-z0-9\\])|(?<=\\[nrt]))"
_HOST_ALONE = r"(?:[a-z0-9][a-z0-9-]{0,62}+\.){1,6}[a-z0-9-]{1,63}+|localhost|[a-z][a-z0-9-]{0,62}+(?=:\d)"
LINK = re.compile(
    rf"""
    (?P<origin>
        (?: https?:{_SLASH}{_SLASH}(?:{_HOST_AFTER_SCHEME}) | {_WORD_START}(?:{_HOST_ALONE}) )
        (?::\d{{1,5}})?
        (?:{_SLASH}[\w.~%-]{{1,64}}+){{0,6}}?
    )?
    {_SLASH}r{_SLASH}(?P<token>[a-z0-9]{{1,40}}+)(?![a-z0-9])
    (?:{_SLASH}(?![\w/\\%~-]))?
    """,
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
LINK_AND_QUERY = re.compile(LINK.pattern + r"(?:\?(?P<query>[\w%.~+-]{1,64}+=[\w%.~+=&-]{0,190}(?<!\.)))?", LINK.flags)
"""A link with the parameters that a model may add to it, such as ?utm_source=x."""
MAX_LINK_LENGTH = 1280
PAGE_FOLDER = "/page"
"""Under `page_links`, a link is PUBLIC_URL/page/r/TOKEN, which LINK finds like any other."""
UNKNOWN_LINK = "this link is unknown or has expired; copy it exactly from a search result, or search again"


class LinkMinter:
    """Masks URLs for one response, and remembers them in `minted`, which must be saved before it is sent."""

    def __init__(self, secret: bytes, public_url: str) -> None:
        self._keyed = hashlib.blake2b(key=hashlib.sha256(secret).digest(), digest_size=TOKEN_LENGTH * 5 // 8)
        self._prefix = f"{public_url}/r/"
        self.minted: dict[str, str] = {}
        self.names: dict[str, str] = {}
        """By token, the name of the link's site or seller, where it is known."""
        self.recent: list[str] = []
        """Each token is added to this list, which masking points at that of the hit in hand."""

    def mask(self, url: str, seller: str = "") -> str:
        """Returns the masked link. Several sellers may share one URL, so each gets a link of its own."""
        digest = self._keyed.copy()
        digest.update((f"{url}\0{seller}" if seller else url).encode())
        token = _base32(digest.digest())
        self.minted[token] = url
        self.recent.append(token)
        if seller:
            self.names[token] = seller
        return self._prefix + token

    def leads_to_masked_link(self, token: str) -> bool:
        """Whether the URL that was minted as this token is itself one of the proxy's links."""
        url = self.minted.get(token, "")
        return bool(tokens_in(url)) and is_proxy_host(host_of(url), self._prefix)


def _base32(digest: bytes) -> str:
    """Writes ten bytes in base 32. The standard library's encoder takes five times as long as the rest of minting."""
    bits, pairs = int.from_bytes(digest), _BASE32_PAIRS
    high, low = bits >> 40, bits & 0xFF_FFFF_FFFF
    return (
        f"{pairs[high >> 30]}{pairs[high >> 20 & 1023]}{pairs[high >> 10 & 1023]}{pairs[high & 1023]}"
        f"{pairs[low >> 30]}{pairs[low >> 20 & 1023]}{pairs[low >> 10 & 1023]}{pairs[low & 1023]}"
    )


def may_hold_link(text: str) -> bool:
    """Whether a scan with LINK, which is far slower than this, could find anything."""
    return "/" in text and ("/r/" in text or "/R/" in text or ("\\" in text and ("/r\\/" in text or "/R\\/" in text)))


def token_of(link: re.Match[str]) -> str:
    return link["token"].lower()


def with_query(url: str, link: re.Match[str]) -> str:
    """The URL behind a match of LINK_AND_QUERY, with any added parameters after its own and before its fragment."""
    if not link["query"]:
        return url
    address, mark, fragment = url.partition("#")
    joint = "" if address.endswith(("?", "&")) else "&" if "?" in address else "?"
    return address + joint + link["query"] + mark + fragment


def tokens_in(text: str) -> set[str]:
    """The well-formed tokens in a text: those worth asking the store about."""
    tokens = map(token_of, LINK.finditer(text)) if may_hold_link(text) else ()
    return {token for token in tokens if TOKEN.fullmatch(token)}


def link_host(link: re.Match[str]) -> str:
    return host_of("//" + (link["origin"] or "").replace("\\", "").rpartition("//")[2])


def is_proxy_host(host: str, public_url: str) -> bool:
    return bool(host) and (host == host_of(public_url) or is_loopback(host))
