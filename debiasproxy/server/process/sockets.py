"""Opens the sockets that the proxy listens on, and works out the address that its links carry."""

import errno
import socket
import sys
from dataclasses import dataclass
from typing import Any

from debiasproxy.config.settings import Settings
from debiasproxy.errors import InputError

BACKLOG = 4096
# On one socket, whichever worker wakes first takes a whole burst of connections. Linux can deal them out evenly
# over a socket for each. Other systems have the same option, but do not spread by it.
SPREADS_CONNECTIONS = sys.platform == "linux"


@dataclass(frozen=True, slots=True)
class Listeners:
    """The main socket, the one for links if there is one, and the URLs at which they are reached."""

    main: socket.socket
    links: socket.socket | None
    url: str
    public_url: str

    def close(self) -> None:
        self.main.close()
        if self.links:
            self.links.close()


def listen(settings: Settings, *, for_workers: bool = False) -> Listeners:
    """Binds the proxy's ports.

    Call it before anything else starts, so that a port in use is one clear error, and workers can share it.
    """
    main = _bind(settings.host, settings.port, "--port")
    if for_workers and SPREADS_CONNECTIONS:  # bound alone first, or it could join another proxy on the port
        with main:
            family, address = main.family, main.getsockname()
        main = worker_socket(family, address)
        main.listen(BACKLOG)
    links = None
    if settings.links_port is not None:
        try:
            links = _bind(settings.links_host or settings.host, settings.links_port, "--links-port")
        except InputError:
            main.close()
            raise
    return Listeners(main, links, _url(main), settings.public_url or _url(links or main))


def worker_socket(family: socket.AddressFamily, address: tuple[Any, ...]) -> socket.socket:
    """Binds a socket that shares its port with the other workers'. It gets no caller until it listens."""
    listener = socket.socket(family)
    for option in socket.SO_REUSEADDR, socket.SO_REUSEPORT:
        listener.setsockopt(socket.SOL_SOCKET, option, 1)
    if family == socket.AF_INET6:
        listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, address[0] != "::")
    listener.bind(address)
    return listener


def _bind(host: str, port: int, flag: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=BACKLOG, dualstack_ipv6=host == "::")
    except (OSError, ValueError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise InputError(
                f"port {port} on {host} is in use. Stop what uses it, or pick another with {flag}."
            ) from None
        raise InputError(f"cannot listen on {host} port {port}: {getattr(error, 'strerror', None) or error}") from None


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{host}:{port}"
