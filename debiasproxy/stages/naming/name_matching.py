"""Judges whether a few words are a site's name, by how they resemble its domain."""

import re
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Final

from anyascii import anyascii

from debiasproxy.stages.naming.site_names import SiteNames
from debiasproxy.stages.naming.words import FUNCTION_WORDS, is_latin, key_of, sound_of, words_of

MAX_WORDS: Final = 9
_PUBLIC_SUFFIXES: Final = frozenset({"gov", "go", "gob", "gouv", "govt", "gc", "mil", "int", "edu", "ac", "org", "or"})
_INSTITUTION: Final = re.compile(
    r"\b(?:(?:Office|City|County|State|Government|School|Board|House) of|Department|Ministry|Bureau|Universi\w+"
    r"|College|Agency|Administration|Commission|Council|Institut\w*|Library|Association|Federation|Foundation"
    r"|Alliance|Minist[eè]r\w+|وزارة|جامعة)\b"
    r"|(?:[부청처]|[별역]시|대학교|위원회|협회|재단|연구원|[省庁局部]|大[学學])$"
)
_KANA: Final = re.compile("[\u3040-\u30ff]+")
_SIMILAR: Final = 0.8
_TEXT_SEARCHED_FOR_NAMES: Final = 20_000
_CAPITALISED_WORD: Final = r"[A-Z][\w'’]{0,30}+"


def is_name(words: list[str], site_names: SiteNames) -> bool:
    """Whether the words are the name and no more: "The Verge", "Amazon UK", "B&H Photo Video"."""
    for core in _cores(words, site_names):
        if core in site_names.keys or core in site_names.domain_keys:
            return True
    return site_names.infers and len(words) > 1 and _abbreviates(site_names.label, words, site_names)


def is_domain(words: list[str], site_names: SiteNames) -> bool:
    return len(words) > 1 and "".join(words).removeprefix("www") in site_names.domain_keys


def suggests_name(words: list[str], site_names: SiteNames) -> bool:
    """Whether the words resemble the name loosely, which is enough at the end of a title."""
    if not site_names.infers:
        return False
    label = site_names.label
    subdomains = [key_of(part) for part in site_names.site.subdomains if len(part) > 3]
    for core in _cores(words, site_names):
        if core in site_names.book.places or core in site_names.book.site_words:
            continue
        if core in subdomains or (len(core) >= max(4, len(label) * 0.55) and core in label):
            return True
        if len(core) >= 3 and label.startswith(core) and is_filler(label.removeprefix(core), site_names):
            return True
        if core.endswith(label) and extends_label(core, site_names):
            return True
        if not core.isascii() and sounds_like_domain(core, site_names):
            return True
    # One word of two or three may be enough: "दैनिक भास्कर" at bhaskar.com.
    is_short_phrase = 1 < len(words) <= 3 and len(label) > 5 and not "".join(words).isascii()
    return is_short_phrase and any(not is_latin(word) and _transliterates(word, label) for word in words)


def sounds_like_domain(key: str, site_names: SiteNames) -> bool:
    """Whether a name in another script, with or without a last word such as "news", is what the domain spells."""
    label = site_names.label
    if len(sound := sound_of(label)) >= 3 and sound_of(key) == sound:
        return True
    if len(key) > len(label) + 6 or len(label) < 3 or is_latin(key):
        return False
    if _transliterates(key, label) or _transliterates(key.removesuffix(outlet_word(key, site_names)), label):
        return True
    # Japanese reads a Chinese character in many ways, so only the kana can be compared: "食べログ" at tabelog.com.
    kana = _KANA.search(key)
    if not kana or not 0 < len(key) - len(kana[0]) <= 2 or len(part := sound_of(kana[0])) < 3:
        return False
    return sound.endswith(part) if key.endswith(kana[0]) else key.startswith(kana[0]) and sound.startswith(part)


def extends_label(key: str, site_names: SiteNames) -> bool:
    """Whether a word is the label after the start of a subdomain: "CiNii" at cir.nii.ac.jp."""
    start = key.removesuffix(site_names.label)
    if not 0 < len(start) < len(key) or key in site_names.book.ordinary_words:
        return False
    return any(part.startswith(start) for part in site_names.site.subdomains if part != "www")


def outlet_word(key: str, site_names: SiteNames) -> str:
    """The longest word for a kind of site that ends a name in another script, such as 新闻 (news). It may be empty."""
    for start in range(2, len(key)):
        if key[start:] in site_names.book.outlet_words:
            return key[start:]
    return ""


@lru_cache(maxsize=512)
def _transliterates(key: str, label: str) -> bool:
    """Whether the label is close to the key in Latin letters, or is the initials of its Chinese syllables."""
    latin = anyascii(key)
    if len(key) == len(label) > 2 and "".join(filter(str.isupper, latin)).lower() == label:
        return True
    latin = key_of(latin)
    is_as_long = len(label) > 3 and 2 * min(len(latin), len(label)) >= _SIMILAR * (len(latin) + len(label))
    return is_as_long and SequenceMatcher(None, latin, label).ratio() >= _SIMILAR


def is_institution(text: str, site_names: SiteNames) -> bool:
    """Whether text names a public body, on such a body's domain: "Ministry of Foreign Affairs" at mofa.go.kr."""
    is_public = not _PUBLIC_SUFFIXES.isdisjoint(site_names.site.suffix.split("."))
    return site_names.infers and is_public and _INSTITUTION.search(text) is not None


def words_beside_name(words: list[str], site_names: SiteNames) -> tuple[list[str], list[str]] | None:
    """The words before and after the longest name among `words`, if there is one."""
    joined = "".join(words)
    if not (keys := [key for key in site_names.keys if key in joined]):
        return None
    for length in range(len(words), 0, -1):
        for start in range(len(words) - length + 1):
            if "".join(words[start : start + length]) in keys:
                return words[:start], words[start + length :]
    return None


def is_filler(word: str, site_names: SiteNames) -> bool:
    return word in site_names.fillers or word in site_names.own_words


def long_names_in(text: str, label: str) -> list[str]:
    """The runs of capitalised words that a domain's label shortens: "Los Angeles Times" for latimes.com."""
    text = text[:_TEXT_SEARCHED_FOR_NAMES]
    runs: list[str] = _capitalised_runs(label[0].upper()).findall(text)
    names: list[str] = []
    for run in dict.fromkeys(runs) if len(runs) > 1 else runs:
        name = _opening_that_spells(label, run)
        # Three initials are too easily met by chance, unless the text itself pairs them with the words.
        if name and name not in names and (len(label) > 3 or f"{name} ({label.upper()})" in text):
            names.append(name)
    return names


@lru_cache(maxsize=26)
def _capitalised_runs(initial: str) -> re.Pattern[str]:
    further = rf"{_CAPITALISED_WORD}|(?:of|for|and|the|on)\b|&"
    return re.compile(rf"{initial}(?<!\w.)[\w'’]{{0,30}}+(?: (?:{further})){{1,7}}")


def _opening_that_spells(label: str, run: str) -> str:
    """The longest opening of a run, of two words or more, whose words spell the label. Empty if there is none."""
    parts, rests, longest = run.split(" "), [label], ""
    for index, part in enumerate(parts):
        last = part if label.endswith("s") or not part.endswith(("'s", "’s")) else part[:-2]
        before, rests = rests, _rests_after(part, rests)
        if index and "" in (rests if last == part else _rests_after(last, before)) and _may_end_a_name(part):
            longest = " ".join([*parts[:index], last])
        if not rests:
            break
    return longest


def _may_end_a_name(part: str) -> bool:
    return part != "&" and part.lower() not in FUNCTION_WORDS


def _rests_after(part: str, rests: list[str]) -> list[str]:
    """What may be left of a label once each word has given its initial, the whole of itself or, if slight, nothing."""
    for word in words_of(part):
        left = rests.copy() if word in FUNCTION_WORDS else []
        for rest in rests:
            if rest.startswith(word[0]):
                left.append(rest[1:])
                if len(word) > 1 and rest.startswith(word):
                    left.append(rest[len(word) :])
        rests = left if len(left) < 3 else list(set(left))
    return rests


def _abbreviates(label: str, words: list[str], site_names: SiteNames) -> bool:
    """Whether the words spell the label, if each may give any beginning of itself, and filler may give nothing."""
    if words[0][0] != label[:1] and not is_filler(words[0], site_names):
        return False
    reached = {(0, 0)}  # how much of the label is spelt, and by how many words
    for word in words:
        further = set(reached) if is_filler(word, site_names) else set()
        for spelt, used in reached:
            length = 1
            while length <= len(word) and label.startswith(word[:length], spelt):
                further.add((spelt + length, min(used + 1, 2)))
                length += 1
        if not (reached := further):
            return False
    rests = [label[spelt:] for spelt, used in reached if used == 2]
    return any(not rest or (len(rest) > 1 and is_filler(rest, site_names)) for rest in rests)


def _cores(words: list[str], site_names: SiteNames) -> list[str]:
    """The words run together, and what is left as filler is peeled from their ends."""
    if len(words) == 1:
        return words
    starts, ends = [0], [len(words)]
    while starts[-1] < len(words) - 1 and is_filler(words[starts[-1]], site_names):
        starts.append(starts[-1] + 1)
    while ends[-1] > 1:
        if ends[-1] > 2 and "".join(words[ends[-1] - 2 : ends[-1]]) in site_names.book.places:
            ends.append(ends[-1] - 2)
        elif is_filler(words[ends[-1] - 1], site_names):
            ends.append(ends[-1] - 1)
        else:
            break
    return ["".join(words[start:end]) for start in starts for end in ends if start < end]
