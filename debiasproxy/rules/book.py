"""All the rules in force, arranged for look-up by host."""

import fnmatch
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any

from debiasproxy.model.sites import Site
from debiasproxy.rules.house_style import compiled_styles
from debiasproxy.rules.neutral import NeutralRules
from debiasproxy.rules.price_hints import PriceHints
from debiasproxy.rules.schema import FactWords, RulesFile, SiteEntry
from debiasproxy.rules.steering import SteeringRules

_DEFAULTS = SiteEntry()


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """A site's entry, and where it was written."""

    file: str
    domain: str
    rules: SiteEntry

    def cite(self, key: str) -> str:
        return f'{self.file}: sites."{self.domain}".{key}'


class SiteRules:
    """Every entry that covers a host, from the most general to the most particular."""

    __slots__ = ("_deciders", "entries")

    def __init__(self, entries: tuple[Entry, ...]) -> None:
        self.entries = entries
        self._deciders = {key: entry for entry in entries for key in entry.rules.model_fields_set}

    def decider(self, key: str) -> Entry | None:
        """The entry that has the last word on a single-valued key."""
        return self._deciders.get(key)

    def value(self, key: str) -> Any:
        entry = self._deciders.get(key)
        return getattr(entry.rules if entry else _DEFAULTS, key)

    def each(self, key: str) -> list[tuple[Any, str]]:
        """The items of a list-valued key from all entries, each with its citation."""
        return [(item, entry.cite(key)) for entry in self.entries for item in getattr(entry.rules, key)]


class RuleBook:
    """The rules of all files. Later files add to earlier ones, and override their single values."""

    def __init__(self, files: Mapping[str, RulesFile], ordinary_words: frozenset[str]) -> None:
        self._files = list(files.values())
        self.ordinary_words = ordinary_words
        self.site_words = frozenset(word.lower() for file in files.values() for word in file.words.site)
        self.places = frozenset(
            place.lower().replace(" ", "") for file in files.values() for place in file.words.places
        )
        self.venue_words = frozenset(word.lower() for file in files.values() for word in file.words.venues)
        self.fact_words = {
            key: [word for file in files.values() for word in getattr(file.facts, key)]
            for key in FactWords.model_fields
        }
        self.outlet_words = frozenset(word.lower() for file in files.values() for word in file.words.outlets)
        self.prices = PriceHints.merged(file.prices for file in files.values())
        self.tracking = parameter_pattern(name for file in files.values() for name in file.tracking)
        styles = {label: file.styles for label, file in files.items()}
        self.title_styles, self.text_styles = compiled_styles(styles, "styles")
        self.neutral = NeutralRules(files)
        self.steering = SteeringRules({label: file.steering for label, file in files.items()})

        self._entries: dict[str, list[Entry]] = defaultdict(list)
        for label, file in files.items():
            for domain, rules in file.sites.items():
                if file.kind and not rules.kind:
                    rules = rules.model_copy(update={"kind": file.kind})
                self._entries[domain].append(Entry(label, domain, rules))
        self._sisters: dict[str, list[str]] = defaultdict(list)
        for domain, entries in self._entries.items():
            for sister in {sister for entry in _inherited(entries) for sister in entry.rules.also}:
                self._sisters[sister].append(domain)
        every = [entry.rules for entries in self._entries.values() for entry in entries]
        self.actions = frozenset(rules.action for rules in every)
        """Those that any site has. With no "block" or "keep" among them, no hit need be looked up for one."""
        self.shows_any_kind = any(rules.show_kind for rules in every)
        # Hosts with the same entries share one object, and so whatever is compiled from it.
        self._site_rules = cache(SiteRules)
        self.for_site = lru_cache(maxsize=2048)(self._for_site)

    def __len__(self) -> int:
        return len(self._entries)

    @cached_property
    def version(self) -> str:
        """A hash of what the rules say, whatever their files are called."""
        text = "\n".join(file.model_dump_json(exclude_unset=True) for file in self._files)
        return hashlib.blake2b(text.encode(), digest_size=6).hexdigest()

    def domain_named(self, name: str) -> str:
        """The domain of the site that has this name, in any letter case. It is empty if there is none."""
        return self._domains_by_name.get(name.strip().lower().removeprefix("the "), "")

    @cached_property
    def _domains_by_name(self) -> dict[str, str]:
        return {
            name.lower().removeprefix("the "): domain.replace("*", "com")
            for domain, entries in reversed(self._entries.items())
            for entry in entries
            for name in (*entry.rules.common_names, *entry.rules.names)
        }

    def _for_site(self, site: Site) -> SiteRules:
        labels = site.host.split(".")
        keys = [".".join(labels[start:]) for start in reversed(range(len(labels)))]
        if not site.platform and (site.suffix in ("com", "net", "org") or len(labels[-1]) == 2):
            keys.insert(0, site.domain.partition(".")[0] + ".*")
        domains = [domain for key in keys for domain in (*self._sisters.get(key, ()), key)]
        # An entry may be reached twice ("shop.*" and "shop.com"). It ranks where it is the more particular.
        ranked = reversed(dict.fromkeys(reversed(domains)))
        return self._site_rules(_inherited([entry for domain in ranked for entry in self._entries.get(domain, ())]))


def parameter_pattern(names: Iterable[str]) -> re.Pattern[str]:
    """Matches a query parameter's whole name. `*` in a name stands for anything."""
    return re.compile("|".join(map(fnmatch.translate, names)) or "(?!)", re.IGNORECASE)


def _inherited(entries: list[Entry]) -> tuple[Entry, ...]:
    start = max((index for index, entry in enumerate(entries) if not entry.rules.inherit), default=0)
    return tuple(entries[start:])
