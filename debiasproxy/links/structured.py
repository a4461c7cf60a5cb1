"""Reveals a text or structured output: any JSON value, a pydantic model or a dataclass."""

import copy
import dataclasses
import json
import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from pydantic import AnyUrl, BaseModel

from debiasproxy.errors import InputError
from debiasproxy.links.cues import ARTICLE
from debiasproxy.links.names import Namer
from debiasproxy.links.passage import IMAGE_KEY
from debiasproxy.links.placeholders import MISSING_NAME, PLACEHOLDER, SELLER_KEY
from debiasproxy.links.reveal import Revealed, RevealedLink, reveal_text
from debiasproxy.links.tokens import LINK_AND_QUERY, may_hold_link, token_of, tokens_in

_JSON_START = re.compile(r'\s*[\[{"]')
_JSON_DOCUMENT = re.compile(r'\s*+[\[{][\s\[{]*+"')
_STRING_OR_NULL = re.compile(r'"(?>[^"\\]++|\\.)*+"|null', re.DOTALL)
_ADDRESS = re.compile(r"https?://\S+", re.IGNORECASE)
_LINK_KEYS = "url", "link", "href"
_OTHER_ITEM_KEY = re.compile(
    r"alt(?![a-z])|alternat|other|another|runner|second|compet|compar|backup|avoid|worst|cheaper|dearer", re.IGNORECASE
)
_QUALIFIED_LINK_KEY = re.compile(r"(.+?)[_ -]?(?:url|link|href)")


class _Members(list[tuple[str, Any]]):
    """An object of a JSON text, with its members in their order, and any repeated key."""


def starts_as_json(text: str) -> bool:
    """Whether a text opens an object or an array of strings, so that its structure will decide its names."""
    return _JSON_DOCUMENT.match(text) is not None


def masked_links_in(value: Any) -> list[str]:
    """Returns what has the shape of a masked link in a value's strings, each once."""
    found: dict[str, None] = {}

    def note(text: str) -> str:
        if may_hold_link(text):
            found.update(dict.fromkeys(link[0] for link in LINK_AND_QUERY.finditer(text)))
        return text

    _Walk(lambda text, owner: note(text), {}).whole(value)
    return list(found)


def reveal_value(
    value: Any, known: Mapping[str, RevealedLink], public_url: str = "", *, names: bool, is_text: bool
) -> Revealed:
    """Reveals the links that are `known`, by token, and with `names` the placeholders. `value` is left as it is."""
    by_token = {token: link.name for token, link in known.items()} if names else {}
    links: dict[str, RevealedLink] = {}
    unresolved: dict[str, None] = {}
    unsure: list[str] = []

    def reveal(text: str, owner: str) -> str:
        if names:
            namer = Namer(by_token, owner)
            text = namer.push(text, is_last=True)
            unsure.extend(namer.unsure)
        if not may_hold_link(text):
            return text
        urls = {token: known[token].url for token in tokens_in(text) if token in known}
        revealed = reveal_text(text, urls, public_url)
        links.update((link.token, known[link.token]) for link in revealed.links)
        unresolved.update(dict.fromkeys(revealed.unresolved))
        return revealed.text

    # Without names nothing depends on a text's structure, and one pass changes no byte but those of its links.
    is_plain = is_text and not (names and starts_as_json(value))
    done = reveal(value, "") if is_plain else _Walk(reveal, by_token).whole(value)
    text, data = (done, None) if is_text else ("", done)
    return Revealed(text=text, data=data, links=list(links.values()), unresolved=list(unresolved), unsure=unsure)


class _Walk:
    """Copies a value with each string changed, keeping its types.

    `change` also gets the string's owner: the name of the link of the object that it is a part of, if that has one.
    """

    def __init__(self, change: Callable[[str, str], str], names: Mapping[str, str]) -> None:
        self._change, self._names = change, names

    def whole(self, value: Any) -> Any:
        try:
            return self._value(value, "")
        except RecursionError:
            raise InputError("the data to reveal is nested too deeply") from None

    def _value(self, value: Any, owner: str) -> Any:
        if isinstance(value, str):
            return value if (changed := self._string(value, owner)) == value else changed  # an Enum stays one
        if isinstance(value, _Members):
            return _Members(self._members(value, owner))
        if isinstance(value, Mapping):
            members = self._members(list(value.items()), owner)
            # Two sellers' links may have one URL. As keys they then stay masked, or one member would be lost.
            keys = dict(members) if len(dict(members)) == len(value) else value
            return dict(zip(keys, (member for _, member in members), strict=True))
        if isinstance(value, list | tuple | set | frozenset | deque):
            # Each object of a list is an item of its own, which has its own link or none.
            is_of_shops = owner and sum(isinstance(item, str) and _is_placeholder(item) for item in value) > 1
            items = [self._value(item, owner if isinstance(item, str) and not is_of_shops else "") for item in value]
            return getattr(value, "_make", type(value))(items)
        if isinstance(value, AnyUrl):
            with suppress(ValueError):  # a link may stand for an e-mail address
                return type(value)(self._change(str(value), owner))
        if isinstance(value, BaseModel):
            return self._with_fields(value, list(value), owner)
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            fields = [(field.name, getattr(value, field.name)) for field in dataclasses.fields(value)]
            return self._with_fields(value, fields, owner)
        return value

    def _with_fields(self, value: Any, fields: list[tuple[str, Any]], owner: str) -> Any:
        pairs = zip(fields, self._members(fields, owner), strict=True)
        changed = {name: new for (name, old), (_, new) in pairs if new is not old and new != old}
        if isinstance(value, BaseModel):
            return value.model_copy(update=changed)
        value = copy.copy(value)
        for name, new in changed.items():
            object.__setattr__(value, name, new)  # it may be frozen
        return value

    def _members(self, members: list[tuple[Any, Any]], outer_owner: str) -> list[tuple[Any, Any]]:
        links = self._links(members) if self._names else []
        own = _owner(links)
        qualified = {found[1]: name for key, name in links if (found := _QUALIFIED_LINK_KEY.fullmatch(key))}
        changed = []
        for key, value in members:
            is_named = isinstance(key, str)
            new_key = self._change(key, "") if is_named and may_hold_link(key) else key
            owner = outer_owner if own is None else own
            if is_named and _OTHER_ITEM_KEY.match(key):  # "runner_up" is not about the object's own link
                owner = ""
            elif is_named and qualified.get(key.lower(), owner) != owner:  # "review" has its "review_url"
                owner = qualified[key.lower()]
            is_missing = value is None or (isinstance(value, str) and MISSING_NAME.fullmatch(value))
            is_slot = own and owner and is_named and is_missing and SELLER_KEY.fullmatch(key)
            changed.append((new_key, owner if is_slot else self._value(value, owner)))
        return changed

    def _links(self, members: list[tuple[Any, Any]]) -> list[tuple[str, str]]:
        """The key and the name of each of an object's links. One that is unmasked or left empty has no name."""
        links = []
        for key, value in ((str(key).lower(), value) for key, value in members if not IMAGE_KEY.search(str(key))):
            for item in value if isinstance(value, list | tuple) else [value]:
                text = str(item).strip() if isinstance(item, str | AnyUrl) else ""
                if link := LINK_AND_QUERY.fullmatch(text):
                    links.append((key, self._names.get(token_of(link), "")))
                elif _ADDRESS.fullmatch(text) or (key in _LINK_KEYS and not item):
                    links.append((key, ""))
        return links

    def _string(self, text: str, owner: str) -> str:
        """Changes a string. If it is JSON, as a tool call's arguments are, only its own strings change."""
        parsed = None
        if _JSON_START.match(text):
            with suppress(ValueError, RecursionError):
                parsed = json.loads(text, object_pairs_hook=_Members, parse_int=float, strict=False)
        if parsed is None:
            return self._change(text, owner)
        pairs = zip(_strings(parsed), _strings(self._value(parsed, owner)), strict=True)

        def literal(found: re.Match[str]) -> str:
            old, new = next(pairs)
            return found[0] if new == old else json.dumps(new, ensure_ascii="\\u" in found[0])

        return _STRING_OR_NULL.sub(literal, text)


def _owner(links: list[tuple[str, str]]) -> str | None:
    """The name of an object's own link, "" if its links disagree or are a review's, and None if it has none."""
    names = {name for key, name in links if key in _LINK_KEYS}
    names = names or {"" if ARTICLE.search(key) else name for key, name in links}
    return None if not names else names.pop() if len(names) == 1 else ""


def _is_placeholder(text: str) -> bool:
    return PLACEHOLDER.fullmatch(text) is not None


def _strings(parsed: Any) -> Iterator[str | None]:
    """The keys, strings and nulls of a parsed JSON text, in the order in which they are written."""
    if isinstance(parsed, str | None):
        yield parsed
    elif isinstance(parsed, list | tuple):
        for item in parsed:
            yield from _strings(item)
