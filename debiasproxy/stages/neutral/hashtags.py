"""Turns hashtags into plain words, and drops those that add nothing."""

import re
from collections.abc import Container

from debiasproxy.model.hits import Field
from debiasproxy.stages.naming.words import words_of
from debiasproxy.stages.neutral.markup import sub_in_prose

# A tag has a letter that no colour has. One alone needs a capital or the last place, unlike "#include <x>".
_TAG = r"#(?=\w{0,40}?[^\W\d_A-Fa-f])[^\W\d_]\w{1,40}+"
_TAGS = re.compile(rf"(?<!\S)(?:{_TAG}(?>,? ?#[^\W\d_]\w{{1,40}}+)++|(?=#[^a-z]|#\w++[ .…]*$){_TAG})(?P<end>[ .…]*$)?")


def plain_hashtags(item: Field, empty_tags: Container[str]) -> None:
    """Writes tags as words. Those that close a text go if it has their word already, or if they are `empty_tags`."""

    def as_words(found: re.Match[str]) -> str:
        tags = list(dict.fromkeys(re.findall(r"#(\w+)", found[0])))
        before = found.string[: found.start()]
        # A single last tag may be the sentence's own last word: "I like tea, and my cat likes #tea".
        if found["end"] is not None and (len(tags) > 1 or not before[-2:-1].isalpha()):
            said = set(words_of(before))
            tags = [tag for tag in tags if tag.lower() not in said and tag.lower() not in empty_tags]
        return ", ".join(tags) + (found["end"] or "") if tags else ""

    if "#" in item.text:
        sub_in_prose(item, _TAGS, as_words, "neutral form: hashtags")
