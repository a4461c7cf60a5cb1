"""Whether a few words are a site's name, judged by how they resemble its domain."""

import re
from functools import lru_cache

from debiasproxy.stages.naming.identity import Identity
from debiasproxy.stages.naming.words import FUNCTION_WORDS, key_of, sound_of, words_of

MAX_WORDS = 9
_PUBLIC_SUFFIXES = frozenset({"gov", "go", "gob", "gouv", "govt", "gc", "mil", "int", "edu", "ac", "org", "or"})
_INSTITUTION = re.compile(
    r"\b(?:(?:Office|City|County|State|Government|School|Board|House) of|Department|Ministry|Bureau|Universi\w+"
    r"|College|Agency|Administration|Commission|Council|Institut\w*|Library|Association|Federation|Foundation"
    r"|Alliance|Minist[eè]r\w+|وزارة|جامعة)\b"
    r"|(?:[부청처]|[별역]시|대학교|위원회|협회|재단|연구원|[省庁局部]|大[学學])$"
)
_CAPITALISED_WORD = r"[A-Z][\w'’]{0,30}+"


def is_name(words: list[str], identity: Identity) -> bool:
    """The words are the name and no more: "The Verge", "Amazon UK", "B&H Photo Video"."""
    keys = {name.key for name in identity.names} | _spelt_domains(identity)
    if any("".join(core) in keys for core in _cores(words, identity)):
        return True
    return identity.infers and len(words) > 1 and _abbreviates(key_of(identity.site.label), words, identity)


def is_domain(words: list[str], identity: Identity) -> bool:
    return "".join(words).removeprefix("www") in _spelt_domains(identity) and len(words) > 1


def suggests_name(words: list[str], identity: Identity) -> bool:
    """A looser test, for the end of a title, where a site's name is what one expects."""
    if not identity.infers:
        return False
    label = key_of(identity.site.label)
    subdomains = {key_of(part) for part in identity.site.subdomains if len(part) > 3}
    for core in map("".join, _cores(words, identity)):
        if core in identity.book.places or core in identity.book.site_words:
            continue
        if core in subdomains or (len(core) >= max(4, len(label) * 0.55) and core in label):
            return True
        if len(core) >= 3 and label.startswith(core) and is_filler(label.removeprefix(core), identity):
            return True
        if not core.isascii() and len(sound := sound_of(label)) >= 3 and sound_of(core) == sound:
            return True
    return False


def is_institution(text: str, identity: Identity) -> bool:
    """A public body's domain seldom resembles its name: "Ministry of Foreign Affairs" at mofa.go.kr."""
    is_public = not _PUBLIC_SUFFIXES.isdisjoint(identity.site.suffix.split("."))
    return identity.infers and is_public and _INSTITUTION.search(text) is not None


def words_beside_name(words: list[str], identity: Identity) -> tuple[list[str], list[str]] | None:
    """The words before and after the longest name among `words`, if there is one."""
    keys = {name.key for name in identity.names}
    for length in range(len(words), 0, -1):
        for start in range(len(words) - length + 1):
            if "".join(words[start : start + length]) in keys:
                return words[:start], words[start + length :]
    return None


def is_filler(word: str, identity: Identity) -> bool:
    book, site = identity.book, identity.site
    own_words = (*site.subdomains, *site.suffix.split("."), *(name.key for name in identity.names if name.is_listed))
    return word in FUNCTION_WORDS or word in book.site_words or word in book.places or word in own_words


def long_names_in(text: str, identity: Identity) -> list[str]:
    """Runs of capitalised words that the domain shortens: "Los Angeles Times" for latimes.com."""
    label = key_of(identity.site.label)
    if len(label) < 3 or not label.isascii() or not label[0].isalpha() or label in identity.book.ordinary_words:
        return []
    found = []
    for run in _capitalised_runs(label[0].upper()).finditer(text):
        parts = run[0].split(" ")
        for end in range(len(parts), 1, -1):
            phrase = " ".join(parts[:end])
            phrase = phrase if label.endswith("s") else re.sub(r"['’]s$", "", phrase)
            if parts[end - 1].lower() not in (*FUNCTION_WORDS, "&") and _spells(label, words_of(phrase)):
                # Three initials are too easily met by chance, unless the text itself pairs them with the words.
                if len(label) > 3 or text.startswith(f" ({label.upper()})", run.start() + len(phrase)):
                    found.append(phrase)
                break
    return found


@lru_cache(maxsize=26)
def _capitalised_runs(initial: str) -> re.Pattern[str]:
    return re.compile(rf"{initial}(?<!\w.)[\w'’]{{0,30}}+(?: (?:{_CAPITALISED_WORD}|(?:of|for|and|the|on)\b|&)){{1,7}}")


def _spells(label: str, words: list[str]) -> bool:
    """Each word gives its initial or the whole of itself, and together they give the label."""
    if not words:
        return not label
    word, rest = words[0], words[1:]
    pieces = {word, word[0]} | ({""} if word in FUNCTION_WORDS else set())
    return any(label.startswith(piece) and _spells(label[len(piece) :], rest) for piece in pieces)


def _abbreviates(label: str, words: list[str], identity: Identity) -> bool:
    """Like `_spells`, but a word may give any beginning of itself, and filler may give nothing."""
    reached = {(0, 0)}  # how much of the label is spelt, and by how many words
    for word in words:
        reached = (reached if is_filler(word, identity) else set()) | {
            (spelt + length, min(used + 1, 2))
            for spelt, used in reached
            for length in range(1, min(len(word), len(label)) + 1)
            if label.startswith(word[:length], spelt)
        }
    rests = [label[spelt:] for spelt, used in reached if used == 2]
    return any(not rest or (len(rest) > 1 and is_filler(rest, identity)) for rest in rests)


def _cores(words: list[str], identity: Identity) -> list[list[str]]:
    """The words, and what is left as filler is peeled from their ends."""
    starts, ends = [0], [len(words)]
    while starts[-1] < len(words) - 1 and is_filler(words[starts[-1]], identity):
        starts.append(starts[-1] + 1)
    while ends[-1] > 1:
        if ends[-1] > 2 and "".join(words[ends[-1] - 2 : ends[-1]]) in identity.book.places:
            ends.append(ends[-1] - 2)
        elif is_filler(words[ends[-1] - 1], identity):
            ends.append(ends[-1] - 1)
        else:
            break
    return [words[start:end] for start in starts for end in ends if start < end]


def _spelt_domains(identity: Identity) -> frozenset[str]:
    return _keys_of_domains((identity.site.host.removeprefix("www."), *identity.domains))


@lru_cache(maxsize=8192)
def _keys_of_domains(domains: tuple[str, ...]) -> frozenset[str]:
    return frozenset(key_of(domain.replace("*", "com")) for domain in domains)
