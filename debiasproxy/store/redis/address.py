"""Reading the address of a Redis store."""

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urlsplit

from redis.asyncio.connection import ConnectionPool, SSLConnection, parse_url
from redis.exceptions import RedisError

from debiasproxy.errors import StoreError

_PLAIN_FORM = "redis://[:PASSWORD@]HOST[:PORT][/DB]"
_SENTINEL_FORM = "redis+sentinel://[:PASSWORD@]HOST[:PORT],HOST[:PORT]/SERVICE[/DB]"
_SENTINEL_URL = re.compile(
    r"(?P<scheme>rediss?)\+sentinel://(?P<login>[^/?]*@|)(?P<hosts>[^/?@]+)/(?P<service>[^/?]+)(?P<rest>(/\d*)?(\?.*)?)"
)
_SENTINEL_PORT = 26379
# An address may have redis-py's other options too. They are ignored: the store sets its own timeouts and decoding.
_USED_OPTION = re.compile(r"host|port|path|db|username|password|client_name|connection_class|ssl_\w+")


@dataclass(frozen=True, slots=True, repr=False)
class RedisAddress:
    """Where Redis is, and how to log in. It holds passwords, so it has no repr."""

    options: dict[str, Any]
    """Arguments for redis-py's connections."""
    service: str = ""
    """The name under which the sentinels know the primary, if there are any."""
    sentinels: list[tuple[str, int]] = field(default_factory=list)
    sentinel_login: dict[str, str] = field(default_factory=dict)

    @property
    def uses_tls(self) -> bool:
        return self.options.get("connection_class") is SSLConnection


def parse_address(url: str) -> RedisAddress:
    """Reads and checks an address without connecting. No error quotes it."""
    is_sentinel = url.partition("://")[0].endswith("+sentinel")
    try:
        if url.startswith(("redis://", "rediss://")) and not re.fullmatch(r"/*\d*/*", urlsplit(url).path):
            raise ValueError  # redis-py would take database 0 for one that is no number
        return _sentinel_address(url) if is_sentinel else RedisAddress(_checked(dict(parse_url(url))))
    except OSError as error:
        raise StoreError(f"a certificate or key in the Redis address cannot be read: {error}") from None
    except (ValueError, TypeError, RedisError):
        form = _SENTINEL_FORM if is_sentinel else _PLAIN_FORM
        raise StoreError(f"the Redis address is malformed; write {form}") from None


def _sentinel_address(url: str) -> RedisAddress:
    if not (parts := _SENTINEL_URL.fullmatch(url)):
        raise ValueError
    options: dict[str, Any] = dict(parse_url(f"{parts['scheme']}://{parts['login']}{parts['rest']}"))
    login = {name: value for name in ("username", "password") if (value := options.pop(f"sentinel_{name}", None))}
    hosts = [urlsplit(f"//{host}") for host in parts["hosts"].split(",")]
    sentinels = [(host.hostname, host.port or _SENTINEL_PORT) for host in hosts if host.hostname]
    if len(sentinels) < len(hosts):
        raise ValueError
    return RedisAddress(_checked(options), unquote(parts["service"]), sentinels, login)


def _checked(options: dict[str, Any]) -> dict[str, Any]:
    """Returns the options that are used. Making a connection object shows an unknown one, and opens nothing."""
    connection = ConnectionPool(**options).make_connection()  # type: ignore[no-untyped-call]
    if isinstance(connection, SSLConnection):
        connection.ssl_context.get()
    return {name: value for name, value in options.items() if _USED_OPTION.fullmatch(name)}
