"""The rules of the neutral form, from all files together."""

import re
from collections.abc import Mapping

from debiasproxy.rules.house_style import compiled_styles
from debiasproxy.rules.schema import RulesFile

_NOT_LETTERS = re.compile(r"[\W_]+")
_ASCII_MARKS = bytes(code for code in range(128) if not chr(code).isalnum() and chr(code) != "\n")


class NeutralRules:
    def __init__(self, files: Mapping[str, RulesFile]) -> None:
        self.navigation = {
            letters_of(phrase): f"{label}: neutral.navigation"
            for label, file in files.items()
            for phrase in file.neutral.navigation
        }
        """The rule to cite for each phrase, by its letters."""
        self.hashtags = frozenset(tag.lower().lstrip("#") for file in files.values() for tag in file.neutral.hashtags)
        tables = {label: file.neutral.patterns for label, file in files.items()}
        self.titles, self.text = compiled_styles(tables, "neutral.patterns")


def letters_of(text: str) -> str:
    return _NOT_LETTERS.sub("", text.casefold()) or text


def letters_of_lines(lines: list[str]) -> list[str]:
    """The `letters_of` each line, found several times faster than one by one."""
    encoded = "\n".join(lines).casefold().encode(errors="replace")
    keys = encoded.translate(None, _ASCII_MARKS).decode().split("\n")
    return [key if key.isalnum() else _NOT_LETTERS.sub("", key) or line for key, line in zip(keys, lines, strict=True)]
