"""Turns Markdown and HTML into plain lines. A mark that could as well be arithmetic or code is left alone."""

import html
import re
from collections.abc import Callable

from debiasproxy.model.hits import Field
from debiasproxy.stages.neutral.tables import TABLE_LINE, table_flattener

# Most patterns here open with their mark, and only then look back at what stands before it. `re` finds a mark at the
# start of a pattern some twenty times faster than it tries a look-behind at every character.
_CODE_LINE = re.compile(
    r"\n(?:>>> |\$ [a-z]|def \w+\(|class \w+[(:]|import [\w.]+$|from [\w.]+ import |#include ?[<\"]"
    r"|(?<=:\n) {2,8}[a-z_]{1,40}\b[ (.]"
    r"|#!/|(?:sudo|cd|git|pip3?|npm|npx|yarn|apt|apt-get|brew|curl|wget|docker|kubectl|mkdir|chmod) [a-z~./-]"
    r"|(?:export )?[A-Za-z_][\w.]{0,40}+ ?= ?\S|[a-z_][\w-]{0,40}+:.*+\n {0,8}[a-z_][\w-]{0,40}:(?!//))",
    re.MULTILINE,
)
_CODE_LINE_END = re.compile(r"(?:\);|[{}])[ \t]{0,4}\n")
_JSON = re.compile(r'\s*+[\[{\s]{1,20}+"[^"\n]{0,200}" ?[:,]')
_TAB_COLUMNS = re.compile(r"\t(?<=\S\t)(?:\t|[^\t\n]++\t)")
_INLINE_CODE = re.compile(r"`[^`\n]{1,300}`")
_TARGET = r"""\((?:(?:https?:|mailto:|[/#])(?>[^\s()]|\([^\s()]{0,99}\)){0,999}+(?: "[^"\n]{0,300}")?)?\)"""
_RUN_ON_BULLET = re.compile(r" \* (?<!\d \* )(?=[A-Z][a-z]|\*\*)")
_SUBHEADING = re.compile(r"(#(?<![^\n]#)#{0,4}) ([^\n#]{1,200}+)\n{1,3}\1# ")
_HEADING = re.compile(
    r"#(?:(?<!\S#)(?:#{1,5}[ \t]+| (?=\*{0,2}[A-Z][a-z]))|(?:(?<![^\n]#)|(?<=\* #)) (?![a-z]))",
)
_ESCAPE = re.compile(r"\\(?:(?<=[^\W_].)(?=_[^\W_])|(?<=[.,].)(?=\[\d)|(?<=\[\d.)(?=\])|(?<=\[\d\d.)(?=\]))")
_STARRED = re.compile(
    r"(\*(?<![\w*)'%/]\*)(?!(?<=\d \*)\*?\w{1,9}\*{1,2} \d)\*{0,2})"
    r"(?P<inner>[^\s*.][^*\n]{0,300}+)(?<![\s(/])\1(?![\w*])"
)
_STAR_IN_LINE = re.compile(r"\*(?:(?<=[a-z)][.!?:] \*)|(?<=  \*)|(?<=\* \*)|(?<!\S\*)(?=  )) +")
_RULER = re.compile(r"(?<!\S)[=-]{4,}+(?!\S)|^(?:[-=_]{3,}|\*{6,})$", re.MULTILINE)
_TAG = re.compile(r"<(strong|em|mark)>(?=.*</\1>)|<[bi]>(?=[^<]{1,200}</[bi]>)|</(?:strong|em|mark|[bi])>", re.DOTALL)
_ENTITY = re.compile(r"&(?:amp(?!;#?\w{1,8};)|nbsp|quot|apos|[lr][sd]quo|hellip|#39|#x27);")
# A sign is no bullet: "- ¥500", "> USD 50".
_BULLET = re.compile(r"^[ \t]{0,8}(?:[*•] +|[->] ++(?![\d$¢-¥₠-₿¼-¾⅐-⅞.]|[A-Z]{3} ?\d))", re.MULTILINE)
_BULLET_LINE = re.compile(r"\n[ \t]{0,8}[*•>-] ")
_BREAK_IN_NUMBER = re.compile(r"<br(?<=\d<br) ?/?>(?=\d)")
_BREAK_TAG = re.compile(r"<br ?/?>")
_IMAGE = re.compile(rf"!\[[^\[\]]{{0,300}}\]{_TARGET}")
_LINK = re.compile(rf"\[(?<!\w\[)(?P<inner>(?>[^\[\]]|\[\w{{1,4}}\\?\]){{0,300}}+)\]{_TARGET}")
_UNDERLINED = re.compile(r"_(?<!\S_)(?P<inner>[^\W_][^_\n]{0,200}+)(?<!\s)_(?!\w)")
_Replacement = str | Callable[[re.Match[str]], str]


def _inner(found: re.Match[str]) -> str:
    return found["inner"]


def _unescaped(found: re.Match[str]) -> str:
    return html.unescape(found[0])


def _run_in_heading(found: re.Match[str]) -> str:
    return f"{found[1]} {found[2].rstrip(': ')}: "


def _bullet(found: re.Match[str]) -> str:
    """Turns a bullet into a line break. Beside lines that start with a plus, a minus marks a drawback, and stays."""
    return found[0] if "-" in found[0] and "\n+ " in f"\n{found.string}" else "\n"


def looks_like_code(text: str) -> bool:
    """Whether a text is code or data, whose line breaks and punctuation must stay."""
    if _JSON.match(text) or ("\t" in text and _TAB_COLUMNS.search(text)) or ("`" in text and "```" in text):
        return True
    if "\n" not in text and not text.startswith((">>>", "$ ")):
        return False
    if ("{" in text or "}" in text or ");" in text) and _CODE_LINE_END.search(text):
        return True
    return _CODE_LINE.search(f"\n{text}") is not None


def flatten_markup(body: Field) -> None:
    """Removes a snippet's Markdown and HTML, and leaves plain lines.

    Each step is tried only if the text has its mark, so that plain snippets cost next to nothing.
    """
    if "*" in body.text and "=" not in body.text and len(_RUN_ON_BULLET.findall(body.text)) > 2:
        sub_in_prose(body, _RUN_ON_BULLET, "\n", "neutral form: list")
    _flatten_inline(body)
    _flatten_blocks(body)
    if "*" in body.text:
        sub_in_prose(body, _STARRED, _inner, "neutral form: emphasis")
    if "_" in body.text:
        sub_in_prose(body, _UNDERLINED, _inner, "neutral form: emphasis")


def _flatten_inline(body: Field) -> None:
    if "<" in body.text:
        for pattern, replacement in (_TAG, ""), (_BREAK_IN_NUMBER, "\n"), (_BREAK_TAG, " "):
            sub_in_prose(body, pattern, replacement, "neutral form: HTML")
    if "&" in body.text:
        sub_in_prose(body, _ENTITY, _unescaped, "neutral form: HTML")
    if "]" in body.text and "](" in body.text:
        sub_in_prose(body, _IMAGE, "", "neutral form: image")
        sub_in_prose(body, _LINK, _inner, "neutral form: link")
    if "\\" in body.text:
        sub_in_prose(body, _ESCAPE, "", "neutral form: escape")


def _flatten_blocks(body: Field) -> None:
    if "|" in body.text:
        sub_in_prose(body, TABLE_LINE, table_flattener(body.text), "neutral form: table")
    if "#" in body.text:
        sub_in_prose(body, _SUBHEADING, _run_in_heading, "neutral form: heading")
        sub_in_prose(body, _HEADING, "\n", "neutral form: heading")
    for mark in "-=_*":
        if mark in body.text and mark * 3 in body.text:
            sub_in_prose(body, _RULER, "\n", "neutral form: ruler")
            break
    if "*" in body.text:
        sub_in_prose(body, _STAR_IN_LINE, "\n", "neutral form: list")
    if _BULLET_LINE.search(f"\n{body.text}"):
        sub_in_prose(body, _BULLET, _bullet, "neutral form: list")


def sub_in_prose(item: Field, pattern: re.Pattern[str], replacement: _Replacement, rule: str) -> None:
    """Replaces a pattern as `Field.sub` does, except between backticks."""
    if "`" not in item.text:
        item.sub(pattern, replacement, rule)
        return
    code = {index for found in _INLINE_CODE.finditer(item.text) for index in range(*found.span())}

    def outside_code(found: re.Match[str]) -> str:
        if found.start() in code or ("|" in found[0] and any("|" in each for each in _INLINE_CODE.findall(found[0]))):
            return found[0]
        return replacement if isinstance(replacement, str) else replacement(found)

    item.sub(pattern, outside_code, rule)
