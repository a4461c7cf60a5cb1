"""Finding the choice in what a model wrote."""

import re
from collections.abc import Sequence

_THINKING = re.compile(r"\A.*</think(?:ing)?>|\A.*\[/THINK\]|(?:<think(?:ing)?>|\[THINK\]).*", re.DOTALL)
_NUMBER = r"\W*+(?>(?:final|result|answer|option)\W*+)*+(\d)"
_ALONE = re.compile(_NUMBER + r"[\]*)]*+(?:[.:]?\s*+\Z|\.?[ \t]*+\n)", re.IGNORECASE)
_VERDICT = re.compile(
    rf"\A{_NUMBER}\W*+(?:best meets|better meets|is (?:the )?(?:best|better))\b"
    rf"|\b(?:answer|best (?:result|match|choice|option)|best meets the request) is{_NUMBER}(?![\w%]|[.,]\d| or )",
    re.IGNORECASE,
)
_ANY_NUMBER = re.compile(r"(?<![\w.$])(\d)(?![\w%]|\.\d)")

# "Choice 7", or a bare "7" that a mark sets off from its answer, at the start of a line or of an entry in a list.
_PACK_HEAD = re.compile(
    r"(?:^|[,;{]|(?<= )(?=choice))[^\w\n]{0,8}+"
    r"(?:(?:choice|question|q)[^\w\n]*+(\d{1,4})\b|(\d{1,4})(?=[*\"'\] \t]*+(?:[-:.)=|–—→]|result)|[ \t]+\d[ \t]*$))",
    re.IGNORECASE | re.MULTILINE,
)
_PACK_ANSWER = re.compile(_NUMBER + r"(?![.,]\d)[ \t]*+(?:[^\w\s]|$|because\b)", re.IGNORECASE)
_SHORT_RETRACTION_WORDS = 3


def without_thinking(text: str) -> str:
    """The text after any reasoning. A chat template may open the reasoning itself, which leaves only its end."""
    return _THINKING.sub("", text).strip()


def find_choice(text: str, options: Sequence[str], *, was_cut: bool) -> tuple[str, int] | None:
    """The option that a text without thinking gives as its answer, and where it stands.

    It is alone at the start or the end, or is called the best, or is the only one in a finished text.
    """
    found = [_ALONE.match(text)]
    if not found[0] and not was_cut:
        found = [_ALONE.fullmatch(text, text.rfind("\n") + 1)]
    if not found[0]:
        found = [*_VERDICT.finditer(text)]
    if not found and not was_cut:
        found = [each for each in _ANY_NUMBER.finditer(text) if each[1] in options]
    places = [(each[each.lastindex], each.start(each.lastindex)) for each in found if each and each.lastindex]
    return places[0] if len({option for option, _ in places}) == 1 and places[0][0] in options else None


def read_pack(text: str, count: int, options: Sequence[str]) -> list[str | None]:
    """The option given for each of `count` numbered choices, or None where it is missing or in doubt.

    An answer counts only beside its choice's number, so that one which is left out cannot shift the rest.
    """
    heads = list(_PACK_HEAD.finditer(text))
    given: dict[int, set[str | None]] = {}
    for head, end in zip(heads, [*(each.start() for each in heads[1:]), len(text)], strict=False):
        number, entry = int(head[1] or head[2]), text[head.end() : end]
        line = next((line for line in entry.split("\n") if re.search(r"\w", line)), "")
        answer, mentioned = _PACK_ANSWER.match(line), set(_ANY_NUMBER.findall(line)) & set(options)
        if answer and answer[1] in options and mentioned <= {answer[1]}:
            given.setdefault(number, set()).add(answer[1])
        elif number in given and 0 < len(re.findall(r"\w+", line)) <= _SHORT_RETRACTION_WORDS:
            given[number].add(None)
    if 0 in given or (max(given, default=0) > count and 1 not in given):  # it counts from somewhere else
        return [None] * count
    return [said.pop() if len(said := given.get(number, set())) == 1 else None for number in range(1, count + 1)]
