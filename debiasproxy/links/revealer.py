"""The reveal methods that `Client`, `Debiaser` and the command line share. Each looks links up its own way."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator
from typing import Any

from debiasproxy.errors import InputError
from debiasproxy.links.names import Namer
from debiasproxy.links.reveal import Revealed, RevealedLink, StreamBuffer, reveal_text
from debiasproxy.links.structured import masked_links_in, reveal_value, starts_as_json
from debiasproxy.links.tokens import LINK, may_hold_link, token_of

_NOTHING: Any = object()


class Revealer(ABC):
    """Reveals an answer for the person. Only its links are looked up, so an answer may have any size."""

    @abstractmethod
    def _look_up(self, links: list[str]) -> Revealed:
        """Reveals some masked links. Only the result's `links` and `unresolved` count."""

    def reveal(self, text: Any = _NOTHING, *, data: Any = _NOTHING, names: bool = False) -> Revealed:
        """Returns an answer with real addresses in place of masked links, and an account of those links.

        A string comes back as `.text`. Any other JSON value, a pydantic model or a dataclass comes back as `.data`,
        in a copy of the same type. With `names`, "this site" and the like become the shop's name too.
        """
        value = data if text is _NOTHING else text
        if (text is _NOTHING) == (data is _NOTHING) or text is None or isinstance(value, bytes | bytearray | Iterator):
            given = "both or neither" if (text is _NOTHING) == (data is _NOTHING) else type(value).__name__
            raise InputError(f"reveal takes a string or structured data, not {given}")
        found = self._look_up(masked_links_in(value))
        known = {link.token: link for link in found.links}
        revealed = reveal_value(value, known, names=names, is_text=isinstance(text, str))
        revealed.unresolved = found.unresolved
        return revealed

    async def areveal(self, text: Any = _NOTHING, *, data: Any = _NOTHING, names: bool = False) -> Revealed:
        """`reveal`, without blocking the event loop."""
        return await asyncio.to_thread(self.reveal, text, data=data, names=names)

    def reveal_stream(
        self,
        chunks: Iterable[str | None],
        *,
        names: bool = False,
        on_link: Callable[[RevealedLink], object] | None = None,
        on_unresolved: Callable[[str], object] | None = None,
        on_unsure: Callable[[str], object] | None = None,
    ) -> Iterator[str]:
        """Reveals an answer as it streams. A chunk may be None, as a model's last one often is.

        Only the last, unfinished word is held back, and with `names` a placeholder until its link has come.
        With `names`, an answer that is JSON comes in one piece, since any member may tell which shop another means.
        `on_link` is called once with each link that is restored, `on_unresolved` with each token that stays masked,
        and `on_unsure` with each placeholder that stays.
        """
        stream = _Stream(names, on_link, on_unresolved, on_unsure)
        for chunk in chunks:
            links = stream.take(chunk)
            if text := stream.release(self._look_up(links) if links else None):
                yield text
        links = stream.take_rest()
        if text := stream.release(self._look_up(links) if links else None):
            yield text

    async def areveal_stream(
        self,
        chunks: AsyncIterable[str | None],
        *,
        names: bool = False,
        on_link: Callable[[RevealedLink], object] | None = None,
        on_unresolved: Callable[[str], object] | None = None,
        on_unsure: Callable[[str], object] | None = None,
    ) -> AsyncIterator[str]:
        """`reveal_stream` for an asynchronous stream."""
        stream = _Stream(names, on_link, on_unresolved, on_unsure)

        async def release(links: list[str]) -> str:
            return stream.release(await asyncio.to_thread(self._look_up, links) if links else None)

        async for chunk in chunks:
            if text := await release(stream.take(chunk)):
                yield text
        if text := await release(stream.take_rest()):
            yield text


class _Stream:
    """One answer on its way through. `take` says which links to look up, and `release` gives the text that is ready."""

    def __init__(
        self,
        names: bool,
        on_link: Callable[[RevealedLink], object] | None,
        on_unresolved: Callable[[str], object] | None,
        on_unsure: Callable[[str], object] | None,
    ) -> None:
        self._on_link, self._on_unresolved, self._on_unsure = on_link, on_unresolved, on_unsure
        self._known: dict[str, RevealedLink] = {}
        self._urls: dict[str, str] = {}
        self._names: dict[str, str] = {}
        self._namer = Namer(self._names) if names else None
        # The namer needs whole links, and may itself stop anywhere, so there is a buffer on each side of it.
        self._arrived, self._named = StreamBuffer(), StreamBuffer()
        self._before = self._piece = ""
        self._is_over = self._is_json = False
        self._held: list[str] | None = [] if names else None
        """All the text so far, for as long as it may be JSON."""

    def take(self, chunk: str | None) -> list[str]:
        if not isinstance(chunk, str | None):
            raise InputError(f"a stream's chunks must be strings or None, not {type(chunk).__name__}")
        self._before, self._piece = self._arrived.push(chunk or "")
        return self._new_links()

    def take_rest(self) -> list[str]:
        (self._before, self._piece), self._is_over = self._arrived.finish(), True
        return self._new_links()

    def release(self, found: Revealed | None) -> str:
        for link in found.links if found else ():
            self._urls[link.token], self._names[link.token] = link.url, link.name
            self._known[link.token] = link
            if self._on_link:
                self._on_link(link)
        for token in found.unresolved if found else ():
            if self._on_unresolved:
                self._on_unresolved(token)
        if self._held is not None:
            self._held.append(self._piece)
            if not self._is_over and (self._is_json or not self._piece.strip().strip("[{ \t\r\n")):
                return ""
            self._piece = "".join(self._held)
            self._is_json = starts_as_json(self._piece)
            if self._is_json:
                return self._whole(self._piece) if self._is_over else ""
            self._held = None
        before, piece = self._with_names(self._namer) if self._namer else (self._before, self._piece)
        return reveal_text(piece, self._urls, before=before).text if may_hold_link(piece) else piece

    def _new_links(self) -> list[str]:
        links = LINK.finditer(self._before + self._piece, len(self._before)) if may_hold_link(self._piece) else ()
        return [link[0] for link in links if token_of(link) not in self._urls]

    def _whole(self, text: str) -> str:
        revealed = reveal_value(text, self._known, names=True, is_text=True)
        self._report(revealed.unsure)
        return revealed.text

    def _report(self, unsure: list[str]) -> None:
        for words in unsure:
            if self._on_unsure:
                self._on_unsure(words)

    def _with_names(self, namer: Namer) -> tuple[str, str]:
        before, piece = self._named.push(namer.push(self._piece, is_last=self._is_over))
        self._report(namer.unsure)
        namer.unsure.clear()
        return before, piece + self._named.finish()[1] if self._is_over else piece
