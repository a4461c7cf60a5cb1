"""Makes a page safe to parse: takes its scripts out, and cuts it off where parsing would turn slow.

HTML's tree-building rules take quadratic time on deep nesting, unclosed formatting tags and long lists of attributes
(20,000 nested `<b a=N>` take lexbor over a second). One linear pass finds where that would begin.
"""

import re
from dataclasses import dataclass, field

MAX_CHARACTERS = 8 * 2**20
_MAX_TAGS = 50_000
_MAX_DEPTH = 400
_MAX_UNCLOSED_FORMATTING = 60
_MAX_REOPENED = 300_000
_MAX_ROOTS = 20
_MAX_ATTRIBUTES = 120

# An element that holds only text is matched whole, which saves a third of the steps.
_TAG = re.compile(
    r"""<(?:!--|(/?[a-zA-Z][^ \t\n\f\r/>]*+)([^>=]*+(?>=\s*+(?>"[^"]*+"|'[^']*+')?+[^>=]*+)*+)>?([^<]*+</\1>)?)""",
    re.A,
)
_ATTRIBUTE = re.compile(r"""[^\s/=]++(?>\s*+=\s*+(?:"[^"]*+"|'[^']*+'|\S*+))?+""", re.A)
_RAW_TEXT_ENDS = {
    name: re.compile(rf"</{name}(?![^\s/>])[^>]*+>?", re.I | re.A)
    for name in ("script", "style", "title", "textarea", "iframe", "noscript", "noembed", "noframes", "xmp")
}
_SCRIPT = re.compile(r"<script([^>]*+)>?", re.I)
_COMMENT_END = re.compile(r"--!?>")


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_VOID = _names("area base br col embed hr img input link meta param source track wbr")
# Start tags, and the open elements that they end.
_ENDS = {"p": ("p",), "a": ("a",), "option": ("option",), "li": ("p", "li"), "tr": ("p", "td", "th", "tr")}
_ENDS |= dict.fromkeys(("dt", "dd"), ("p", "dt", "dd")) | dict.fromkeys(("td", "th"), ("p", "td", "th"))
_DRAWING = _names(
    "svg g defs symbol use path rect circle ellipse line polygon polyline stop lineargradient clippath mask"
)
_TABLE_PARTS = _names("table tbody tr td th")
_FORMATTING = _names("b big code em font i nobr s small strike strong tt u")
_TRACKED = _FORMATTING | _names("svg math html body")
_BOUNDARIES = _names("table template object applet marquee select")
_BLOCKS = _BOUNDARIES | _names(
    "div section article aside header footer nav main ul ol dl button center figure fieldset form "
    "p li dt dd h1 h2 h3 h4 h5 h6"
)


@dataclass(frozen=True, slots=True)
class Script:
    attributes: str
    """As written, in lower case."""
    text: str


@dataclass(slots=True)
class LimitedHtml:
    """A page's HTML that is safe to parse, with the title and the scripts that were taken out of it."""

    html: str = ""
    title: str = ""
    scripts: list[Script] = field(default_factory=list)


def limit_html(html: str) -> LimitedHtml:
    """Splits a page into its scripts, its title, and as much of its HTML as can be parsed quickly.

    The parser gets no comment and no raw text, so it cannot find tags there that were not counted.
    """
    html = html[:MAX_CHARACTERS]
    limited, nesting = LimitedHtml(), _Nesting()
    kept: list[str] = []
    kept_to = position = 0
    for _ in range(_MAX_TAGS):
        if not (tag := _TAG.search(html, position)):
            position = len(html)
            break
        name, attributes, rest = tag.groups("")
        name = name.lower()
        if name and name not in _RAW_TEXT_ENDS and (len(attributes) < 2 * _MAX_ATTRIBUTES or _is_modest(attributes)):
            if name[0] == "/":
                nesting.close(name[1:])
            elif not nesting.open(name, attributes, bool(rest)):
                break
            position = tag.end()
            continue
        position = tag.end() - len(rest)
        if not name or name == "script" or (name in _RAW_TEXT_ENDS and not attributes.endswith("/")):
            end = _RAW_TEXT_ENDS[name].search(html, position) if name else _COMMENT_END.search(html, tag.start() + 2)
            text = html[position : end.start() if end else len(html)]
            position = end.end() if end else len(html)
            if name == "script":
                limited.scripts.append(Script(attributes.lower(), text))
            elif name == "title" and not limited.title:
                limited.title = text[:500]
        kept += html[kept_to : tag.start()], "<!---->"
        kept_to = position
    limited.html = "".join([*kept, html[kept_to:position]])
    # Scripts cost the parser nothing, so those past the cut are kept.
    while len(limited.scripts) < _MAX_TAGS and (tag := _SCRIPT.search(html, position)):
        if not (end := _RAW_TEXT_ENDS["script"].search(html, tag.end())):
            break
        limited.scripts.append(Script(tag[1].lower(), html[tag.end() : end.start()]))
        position = end.end()
    return limited


def _is_modest(attributes: str) -> bool:
    return len(_ATTRIBUTE.findall(attributes)) <= _MAX_ATTRIBUTES


class _Nesting:
    """A cautious model of the parser's open elements: in doubt, an element stays open."""

    def __init__(self) -> None:
        self._open = [""]
        self._formatting: list[tuple[str, str]] = []
        self._foreign = self._roots = self._reopened = 0

    def close(self, name: str) -> None:
        if self._open[-1] == name and name not in _TRACKED:
            self._open.pop()
            return
        if name in _FORMATTING and (alike := [each for each in self._formatting if each[0] == name]):
            self._formatting.remove(alike[-1])
        if name in self._open:
            stoppers = () if name in _TABLE_PARTS else _BOUNDARIES if name in _BLOCKS else _BLOCKS
            for index in reversed(range(len(self._open))):
                if self._open[index] == name:
                    del self._open[index:]
                    break
                if self._open[index] in stoppers or self._open[index] == "table":
                    break
        if self._foreign:
            self._foreign = "svg" in self._open or "math" in self._open

    def open(self, name: str, attributes: str, is_closed: bool) -> bool:
        """Whether the page is still sound with this start tag."""
        # The parser reopens each unclosed formatting element in every later paragraph, but at most three alike.
        self._reopened += len(self._formatting)
        if is_closed and name not in _TRACKED:
            return self._reopened <= _MAX_REOPENED
        if self._foreign:
            if name in _DRAWING and attributes.endswith("/") and self._open[-1] in _DRAWING:
                return True
        elif name in _VOID:
            return self._reopened <= _MAX_REOPENED
        elif name in _ENDS:
            while self._open[-1] in _ENDS[name]:
                self._open.pop()
        if name in _TRACKED:
            self._foreign |= name in ("svg", "math")
            self._roots += name in ("html", "body")  # each adds its attributes to those of the first
            if name in _FORMATTING and self._formatting.count((name, attributes)) < 3:
                self._formatting.append((name, attributes))
            if self._roots > _MAX_ROOTS or len(self._formatting) > _MAX_UNCLOSED_FORMATTING:
                return False
        self._open.append(name)
        if is_closed:
            self.close(name)
        return len(self._open) <= _MAX_DEPTH and self._reopened <= _MAX_REOPENED
