"""Keeps the page fetcher from connecting to addresses that are not public."""

import socket
from collections.abc import Callable, Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

from aiohttp import AddrInfoType

Connector = Callable[[AddrInfoType], socket.socket]
_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")


class NotPublicError(OSError):
    """The guard refused an address. It is an OSError, so that aiohttp goes on to a host's other addresses."""


def open_socket(address: AddrInfoType) -> socket.socket:
    family, kind, protocol, _, _ = address
    return socket.socket(family, kind, protocol)


class AddressGuard:
    """Lets through only public IP addresses, and those in the `allowed` networks."""

    def __init__(self, allowed: Sequence[IPv4Network | IPv6Network] = (), connector: Connector = open_socket) -> None:
        self._allowed = allowed
        self._connector = connector

    def check(self, host: str) -> None:
        """Raises NotPublicError unless `host` is an IP address that may be connected to."""
        try:
            address = _innermost(ip_address(host.partition("%")[0]))
        except ValueError:  # "2130706433" and the like, which the system may read as an address
            raise NotPublicError("not a plain IP address") from None
        is_public = address.is_global and not address.is_multicast
        is_public &= isinstance(address, IPv4Address) or address in _GLOBAL_UNICAST
        if not is_public and not any(address in network for network in self._allowed):
            raise NotPublicError("not a public address")

    def socket_for(self, address: AddrInfoType) -> socket.socket:
        """Checks an address and makes a socket for it.

        It runs for the very address of each connection, so no DNS answer or redirect can slip past it.
        """
        self.check(str(address[4][0]))
        return self._connector(address)


def _innermost(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 one wraps, if any, since that is where the packets go."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address.ipv4_mapped or address.sixtofour or address
