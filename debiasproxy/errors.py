"""Every error that the package raises on purpose. Each message is fit to show to a user as it is."""


class DebiasProxyError(Exception):
    """The root of the tree."""


class InputError(DebiasProxyError):
    """A setting, a rule or a file is wrong."""


class StoreError(DebiasProxyError):
    """The link store cannot be used."""


class StoreUnreachableError(StoreError):
    """The link store does not answer now, and may do so later."""


class RequestError(DebiasProxyError):
    """One request to the proxy cannot be served."""

    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.headers = headers or {}


class ClientError(DebiasProxyError):
    """The Python client got no usable answer. `status` is None if the proxy was not reached."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def drop_tracebacks(error: BaseException) -> None:
    """Frees the frames, and the bodies in them, of an error that has been dealt with.

    An error that is kept on a stream or in a variable forms a cycle with the frames that it passed through. Python's
    collector is started by a count of objects, whatever their size, so a few failed requests could hold many megabytes.
    """
    chain, seen = [error], set()
    while chain:
        if id(each := chain.pop()) not in seen:
            seen.add(id(each))
            each.__traceback__ = None
            chain += [earlier for earlier in (each.__cause__, each.__context__) if earlier is not None]
