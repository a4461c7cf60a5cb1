"""Gives each key of a response a role. Most are plain from their spelling, so an adapter lists only the others."""

import fnmatch
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from debiasproxy.model.hits import Role, SteeringKind

_KEY_READ = 64
_KEYS_KEPT = 100
_SELF_EVIDENT = (
    (
        Role.SOURCE,
        r".*(favicon|logo)s?(url|src)?|(source|site)?icons?(url)?"
        r"|(og)?(source|site|website|publisher|seller|merchant|store)(name)?"
        r"|.*domains?|host(name)?|netloc|breadcrumbs?|(html)?(display(ed)?|formatted|pretty|visible)(url|link)",
    ),
    (Role.LINK, r".*(url|link|href|uri|image|thumbnail)s?|src"),
    (Role.TITLE, r".*title|name|headline"),
)


@dataclass(frozen=True, slots=True, eq=False)
class FieldRoles:
    """The keys of one provider whose meaning is not plain from their spelling.

    Keys are listed with spaces between, each as `key` or `parent.key`, where `*` stands for anything.
    """

    roles: Mapping[Role, str] = field(default_factory=dict)
    """The keys of each role; the first match wins. Within a source, all is a source unless it is listed here."""
    never_masked: str = ""
    """The provider's own codes and tokens, which a site's name could resemble. An address there is still masked."""
    html: str = ""
    steering: Mapping[SteeringKind, str] = field(default_factory=dict)
    source_names: tuple[str, ...] = ()
    """Paths in a hit that give the name of its site or seller."""
    engine_links: re.Pattern[str] | None = None
    """Links that lead to the search engine, and so do not tell whose offer a hit is."""
    shown_link: str = ""
    """The field with the address that the engine shows for such a link."""
    callers_schema: str = ""
    """Keys that may hold an answer in the caller's own schema, which `callers_data.py` reads."""
    schema_terms: str = ""
    """The provider's own words among the keys and the values there."""
    references: tuple[str, ...] = ()
    """Keys whose value, if it is an id such as "arxiv:1706.03762", names its source. It becomes a masked link."""
    page_keys: tuple[str, str] = ("", "")
    """An object whose keys a page chose itself, and those of them that are common enough to tell nothing."""
    text_keys: tuple[str, ...] = ()
    """Objects whose keys are a page's words, such as its links by their anchor texts."""
    lists_sources: Callable[[dict[str, Any]], bool] | None = None
    """Tells an object that is only a list of sellers."""


class FieldInfo(NamedTuple):
    role: Role
    is_listed: bool
    is_never_masked: bool
    is_html: bool
    steering: SteeringKind | None
    is_pages_own: bool
    is_callers: bool
    is_plain: bool
    """Whether the reader needs only its role, as for most keys."""


class FieldInfos(dict[str, FieldInfo]):
    """The meaning of any key of the objects that stand under one key."""

    def __init__(self, field_roles: FieldRoles, parent: str) -> None:
        self._field_roles, self._parent = field_roles, parent

    def __missing__(self, key: str) -> FieldInfo:
        info = _field_info(self._field_roles, self._parent, key[-_KEY_READ:])
        if "." in key:  # an object keyed by address or domain
            return info._replace(is_plain=False)
        if len(key) <= _KEY_READ and len(self) < _KEYS_KEPT:
            self[key] = info
        return info


def field_infos_under(field_roles: FieldRoles, parent: str) -> FieldInfos:
    return _field_infos_under(field_roles, parent[-_KEY_READ:])


_field_infos_under = lru_cache(maxsize=512)(FieldInfos)


@lru_cache(maxsize=8192)
def _field_info(field_roles: FieldRoles, parent: str, key: str) -> FieldInfo:
    def is_among(keys: str) -> bool:
        return bool(keys and _pattern(keys).match(f"{parent}\n{key}"))

    listed = next((role for role, keys in field_roles.roles.items() if is_among(keys)), None)
    plain = re.sub(r"[\W_]", "", key).lower()
    role = listed or next((role for role, pattern in _SELF_EVIDENT if re.fullmatch(pattern, plain)), Role.TEXT)
    steering = next((kind for kind, keys in field_roles.steering.items() if is_among(keys)), None)
    is_never_masked, (holder, common) = is_among(field_roles.never_masked), field_roles.page_keys
    is_pages_own = bool(holder) and parent == holder and not is_never_masked and not is_among(common)
    is_plain = not (is_never_masked or is_pages_own or steering or role is Role.SOURCE)
    is_callers, is_html = is_among(field_roles.callers_schema), is_among(field_roles.html)
    is_plain = is_plain and not (is_callers or key in field_roles.references or parent in field_roles.text_keys)
    return FieldInfo(role, listed is not None, is_never_masked, is_html, steering, is_pages_own, is_callers, is_plain)


@lru_cache(maxsize=256)
def _pattern(keys: str) -> re.Pattern[str]:
    globs = (key.replace(".", "\n", 1) if "." in key else f"*\n{key}" for key in keys.split())
    return re.compile("|".join(map(fnmatch.translate, globs)))
