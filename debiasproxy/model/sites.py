"""Tells which site an address belongs to."""

import ipaddress
import re
from contextlib import suppress
from functools import lru_cache
from typing import Final, NamedTuple

import tldextract

from debiasproxy.text.case import lowered

_split = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)
# Looser than urlsplit, which raises on some addresses that search APIs return and reads "shop.com/x" as a path.
_HOST: Final = re.compile(
    r"\s*(?:(?:[A-Za-z][A-Za-z0-9+-]*+:)?//+|(?i:https?):/?)?(?:[^/?#@\s]*+@)?"
    r"\[?((?<=\[)[0-9A-Fa-f:.]+(?=\])|[a-z.\w-]{1,253})"
)


class Site(NamedTuple):
    """A host in parts. For `m.shop.example.co.uk`, the domain is `example.co.uk` and the label `example`."""

    host: str
    domain: str
    label: str
    subdomains: tuple[str, ...]
    suffix: str
    platform: str
    """The domain that hosts many owners' sites (`github.io`), if the site is on one."""


def host_of(address: str) -> str:
    """The lower-case host of a URL, with or without a scheme; empty for a relative or hopeless one."""
    found = _HOST.match(address)
    host = lowered(found[1]).strip(".") if found else ""
    return host if "." in host or ":" in host or "//" in address[:10] else ""


@lru_cache(maxsize=2048)
def site_of(host: str) -> Site:
    parts = _split(host)
    if parts.suffix and parts.domain:
        subdomains, label, suffix = parts.subdomain.split("."), parts.domain, parts.suffix
    elif "." in host and not _ip_address(host):
        # A suffix that the list lacks (.example, .internal), or a host that is itself a suffix (gov.uk).
        *subdomains, label, suffix = host.split(".")
    else:
        return Site(host, host, "" if _ip_address(host) else host, (), "", "")
    platform = parts.suffix if parts.is_private and parts.domain else ""
    return Site(host, f"{label}.{suffix}", unicode_host(label), tuple(filter(None, subdomains)), suffix, platform)


def has_public_suffix(host: str) -> bool:
    return bool(_split(host).suffix)


def unicode_host(host: str) -> str:
    """A host as a page writes it: `bücher.de` for `xn--bcher-kva.de`."""
    if "xn--" in host:
        with suppress(UnicodeError):
            return host.encode("ascii").decode("idna")
    return host


def is_within(host: str, domain: str) -> bool:
    return host == domain or host.endswith("." + domain)


def is_loopback(host: str) -> bool:
    address = _ip_address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def _ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    if not host[-1:].isdigit() and ":" not in host:
        return None
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
