"""Whether a few words are a site's name, judged by how they resemble its domain."""

import re
from functools import lru_cache

from debiasproxy.rules import RuleBook
from debiasproxy.stages.naming.site_names import SiteNames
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


def is_name(words: list[str], identity: SiteNames) -> bool:
    """The words are the name and no more: "The Verge", "Amazon UK", "B&H Photo Video"."""
    for core in _cores(words, identity):
        if core in identity.keys or core in identity.domain_keys:
            return True
    return identity.infers and len(words) > 1 and _abbreviates(identity.label, words, identity)


def is_domain(words: list[str], identity: SiteNames) -> bool:
    return len(words) > 1 and "".join(words).removeprefix("www") in identity.domain_keys


def suggests_name(words: list[str], identity: SiteNames) -> bool:
    """A looser test, for the end of a title, where a site's name is what one expects."""
    if not identity.infers:
        return False
    label = identity.label
    subdomains = [key_of(part) for part in identity.site.subdomains if len(part) > 3]
    for core in _cores(words, identity):
        if core in identity.book.places or core in identity.book.site_words:
            continue
        if core in subdomains or (len(core) >= max(4, len(label) * 0.55) and core in label):
            return True
        if len(core) >= 3 and label.startswith(core) and is_filler(label.removeprefix(core), identity):
            return True
        if not core.isascii() and len(sound := sound_of(label)) >= 3 and sound_of(core) == sound:
            return True
    return False


def is_institution(text: str, identity: SiteNames) -> bool:
    """A public body's domain seldom resembles its name: "Ministry of Foreign Affairs" at mofa.go.kr."""
    is_public = not _PUBLIC_SUFFIXES.isdisjoint(identity.site.suffix.split("."))
    return identity.infers and is_public and _INSTITUTION.search(text) is not None


def words_beside_name(words: list[str], identity: SiteNames) -> tuple[list[str], list[str]] | None:
    """The words before and after the longest name among `words`, if there is one."""
    joined = "".join(words)
    if not (keys := [key for key in identity.keys if key in joined]):
        return None
    for length in range(len(words), 0, -1):
        for start in range(len(words) - length + 1):
            if "".join(words[start : start + length]) in keys:
                return words[:start], words[start + length :]
    return None


def is_filler(word: str, identity: SiteNames) -> bool:
    return word in _common_fillers(identity.book) or word in identity.own_words


@lru_cache(maxsize=8)
def _common_fillers(book: RuleBook) -> frozenset[str]:
    return FUNCTION_WORDS | book.site_words | book.places


def long_names_in(text: str, identity: SiteNames) -> list[str]:
    """Runs of capitalised words that the domain shortens: "Los Angeles Times" for latimes.com."""
    label, found = identity.label, []
    for run in _capitalised_runs(label[0].upper()).finditer(text) if identity.may_shorten_name else ():
        if not _may_start_to_spell(label, run[0]):
            continue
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
    further = rf"{_CAPITALISED_WORD}|(?:of|for|and|the|on)\b|&"
    return re.compile(rf"{initial}(?<!\w.)[\w'’]{{0,30}}+(?: (?:{further})){{1,7}}")


def _may_start_to_spell(label: str, phrase: str) -> bool:
    """A quick look at the first words, at which nearly every phrase fails."""
    rests = [label]
    for word in phrase.lower().split(" "):
        if not (word.isalnum() and word.isascii()) or "" in rests:
            return True
        rests = _rests_after(word, rests)
        if not rests:
            return False
    return "" in rests


def _rests_after(word: str, rests: list[str]) -> list[str]:
    """What may be left of a label once a word has given its initial, the whole of itself or, if slight, nothing."""
    left = rests.copy() if word in FUNCTION_WORDS else []
    for rest in rests:
        if rest[:1] == word[0]:
            left.append(rest[1:])
            if len(word) > 1 and rest.startswith(word):
                left.append(rest[len(word) :])
    return left if len(left) < 3 else list(set(left))


def _spells(label: str, words: list[str]) -> bool:
    """Each word gives its initial or the whole of itself, and together they give the label."""
    rests = [label]
    for word in words:
        rests = _rests_after(word, rests)
    return "" in rests


def _abbreviates(label: str, words: list[str], identity: SiteNames) -> bool:
    """Like `_spells`, but a word may give any beginning of itself, and filler may give nothing."""
    if words[0][0] != label[:1] and not is_filler(words[0], identity):
        return False
    reached = {(0, 0)}  # how much of the label is spelt, and by how many words
    for word in words:
        further = set(reached) if is_filler(word, identity) else set()
        for spelt, used in reached:
            length = 1
            while length <= len(word) and label.startswith(word[:length], spelt):
                further.add((spelt + length, min(used + 1, 2)))
                length += 1
        if not (reached := further):
            return False
    rests = [label[spelt:] for spelt, used in reached if used == 2]
    return any(not rest or (len(rest) > 1 and is_filler(rest, identity)) for rest in rests)


def _cores(words: list[str], identity: SiteNames) -> list[str]:
    """The words run together, and what is left as filler is peeled from their ends."""
    if len(words) == 1:
        return words
    fillers, own = _common_fillers(identity.book), identity.own_words
    has_filler_at_an_end = words[0] in fillers or words[-1] in fillers or words[0] in own or words[-1] in own
    if not has_filler_at_an_end and words[-2] + words[-1] not in identity.book.places:
        return ["".join(words)]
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
    return ["".join(words[start:end]) for start in starts for end in ends if start < end]
