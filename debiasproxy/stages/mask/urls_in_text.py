"""Turns the addresses in running text into masked links, and removes those that are decoration."""

import bisect
import re
from collections.abc import Iterable
from typing import Final
from urllib.parse import unquote, urljoin

from debiasproxy.links.tokens import LinkMinter
from debiasproxy.model.hits import Field
from debiasproxy.model.sites import has_public_suffix, host_of, is_loopback, site_of
from debiasproxy.stages.mask.scan_near import matches_near, places_of, spans_in
from debiasproxy.stages.naming.words import AFTER_ESCAPE, NOT_AN_ESCAPE
from debiasproxy.text.html import bare_page, is_page

# Unicode sets these two code points aside for a program's internal use.
_OPEN: Final = "\ufdd0"
_CLOSE: Final = "\ufdd1"
_MARKS: Final = re.compile(f"[{_OPEN}{_CLOSE}]")

_STOP: Final = rf"\s<>\"`|\\(){{}}\[\]“”«»，。、；！？（）【】「」{_OPEN}{_CLOSE}"
_REST: Final = rf"(?>[^{_STOP}]++|\\[_*&#~/.-]|\([^{_STOP}]*+\)|\[[^{_STOP}]*+\](?!\())"
_ADDRESS: Final = re.compile(
    rf"""
      (?P<url>(?i:https?|ftp):\\?/\\?/(?:\[[0-9a-fA-F:]++\])?{_REST}++)
    | (?P<encoded>(?i:https?%3A%2F%2F){_REST}++)
    | (?<![\w.])(?:(?i:doi):[ ]?)?(?P<doi>10\.\d{{4,5}}/{_REST}++)
    | (?:(?<![A-Za-z0-9@-])(?<![A-Za-z0-9]\.){NOT_AN_ESCAPE}|{AFTER_ESCAPE})(?://)?
      (?P<bare>(?P<host>(?:[A-Za-z0-9-]{{1,63}}+\.){{1,8}}[a-z]{{2,24}}+)(?::\d{{2,5}})?(?:[/?]{_REST}++|/)?)
    """,
    re.VERBOSE,
)
_UNSPACED: Final = "\u0e00-\u0e7f\u3000-\u30ff\u3400-\u9fff\uac00-\ud7af\uff00-\uffef"
# Where prose starts that follows an address with no space. A path may have such letters too, as a wiki's does.
_PROSE_START: Final = re.compile(
    rf"""
      (?: (?<=[/=.])(?<!/wiki/)(?<!/w/)[A-Za-z0-9%_~#?&+-]{{0,200}}+(?<=[A-Za-z0-9])  # after a part in Latin letters,
        | (?<=[/.])[a-z]{{2,24}}+\.[a-z]{{2,24}}+/ )                                  # or after a bare host,
      (?=[{_UNSPACED}])(?![{_UNSPACED}]{{1,40}}+[\w-]{{0,40}}+(?:/|\.html?|[?&]\w+=))  # unless the address goes on
    | (?=を|から|にて|です|でご|[』》〉]|(?:에서|으로|입니다)|(?<=/)[를을에로](?!\w))
    """,
    re.VERBOSE,
)
_DOTTED_ADDRESS: Final = re.compile(r"\.(?:[a-z]{2,24}+[/?:]|\d{4,5}/|(?<=[wW]{3}\.))")
_SCHEME_SIGNS: Final = ":/", ":\\/", "%3A", "%3a"
_TARGET: Final = (
    r"""\(\s?(?P<target><[^<>\n]{0,2000}+>|(?>[^\s()]++|\([^\s()]*+\))*+)(?:\s+"[^"\n]{0,300}+")?\s?(?P<end>\))?"""
)
_IMAGE: Final = re.compile(rf"!\[(?P<text>[^\[\]]{{0,1000}}+)\]{_TARGET}")
# The opening bracket is optional, since a snippet may start in the middle of a link.
_LINK: Final = re.compile(rf"(?:\[(?P<text>[^\[\]]{{0,1000}}+)\]|\]){_TARGET}")
# What is left of a link whose brackets a search engine dropped. A path with no escape or query may well be a file's.
_LONE_TARGET: Final = re.compile(r"(?<=\()/\w++/(?=[^\s()]{0,500}?(?:%[0-9A-F]{2}|\?\w+=))[^\s()]{1,500}+(?=\))")
# Another party's address in code is an identifier, which must stay as it is to work.
_CODE: Final = re.compile(
    r"```[^`]{1,20000}+```|`[^`\n]{1,300}+`|(?:xmlns(?::\w+)?=|apiVersion: |import [\"']|go get )\S++"
)
_CODE_WORDS: Final = "xmlns", "apiVersion: ", "import ", "go get "
_PLAIN_PATH: Final = re.compile(r"(?>/[\w%(),:=-][\w%(),:=.-]*+)++/?")
_ORIGIN: Final = re.compile(r"https?://[a-z0-9.:-]++(?![^/?#])")
_LEADS_NOWHERE: Final = re.compile(r"#|(?:javascript|mailto|tel|data|blob|about):|$", re.IGNORECASE)
_IS_PATH: Final = re.compile(r"https?:|\.{0,2}/|\?|[\w%-]+(?:/[\w%.-]|\.(?:html?|php|aspx?|md|pdf)\b)", re.IGNORECASE)
_DECORATIVE_ALT: Final = re.compile(
    r"\b(?:logos?|icons?|avatar|banner|badge|spinner|pixel)\b|^\S+\.\w{3,4}$", re.IGNORECASE
)
# Suffixes that are far more often the end of a file's name than of a domain.
_FILE_ENDINGS: Final = frozenset(
    {"py", "md", "sh", "rs", "so", "pl", "cc", "ml", "ps", "tf", "zip", "mov", "java", "new"}
)


def may_contain_url(item: Field) -> bool:
    """Whether `take_addresses` could find anything. A search for one character is nearly free, so those come first."""
    text = item.text
    has_link = ("]" in text and "](" in text) or ("/" in text and "(/" in text)
    return has_link or item.is_html or _OPEN in text or _CLOSE in text or _hints_at_address(text)


def _hints_at_address(text: str) -> bool:
    if ("/" in text and (":/" in text or ":\\/" in text)) or ("%" in text and ("%3A" in text or "%3a" in text)):
        return True
    return "." in text and _DOTTED_ADDRESS.search(text) is not None


class UrlPlaceholders:
    """Holds a field's addresses while its words are edited, so that no word rule can damage a link.

    Only those that are still there at the end are minted. With no minter, they return as they were.
    """

    def __init__(self, item: Field, page_url: str, minter: LinkMinter | None) -> None:
        self._item = item
        self._page_url = page_url
        self._minter = minter
        self._addresses: dict[str, tuple[str, str]] = {}
        """By a placeholder's number: the address as it was written, and in full."""

    def take_addresses(self, own_domains: list[str]) -> None:
        """Puts a placeholder for each address. In code, only those on `own_domains` are taken."""
        item = self._item
        if _OPEN in item.text or _CLOSE in item.text:
            item.sub(_MARKS, "", "reserved character")
        if item.is_html and is_page(item.text):
            item.set(bare_page(item.text, self._html_target), "a page's markup")
        if "]" in item.text and "](" in item.text and self._minter:
            if "![" in item.text:
                item.sub(_IMAGE, _caption, "image in text")
            item.sub(_LINK, self._markdown_link, "link in text")
        if "(" in item.text and "(/" in item.text:
            item.sub(_LONE_TARGET, lambda target: self._hold_target(target[0]), "link in text")
        if _hints_at_address(item.text):
            self._take_plain_addresses(own_domains)

    def _take_plain_addresses(self, own_domains: list[str]) -> None:
        text, edits = self._item.text, []
        has_code = "`" in text or any(word in text for word in _CODE_WORDS)
        code = [edge for span in spans_in(text, _CODE) for edge in span] if has_code else []
        signs = [start for start, _ in spans_in(text, _DOTTED_ADDRESS)] + places_of(text, *_SCHEME_SIGNS)
        addresses: Iterable[re.Match[str]] = matches_near(_ADDRESS, text, sorted(signs), lead="doi:")
        for found in addresses if text.isascii() else _without_prose(addresses):
            is_code = bisect.bisect(code, found.start()) % 2 == 1
            if not is_code or any(domain in found[0].lower() for domain in own_domains):
                edits.append((*found.span(), self._plain_address(found), "address in text"))
        self._item.splice_all(edits)

    def hold(self, written: str, url: str) -> str:
        """Returns the placeholder that stands for the address until `put_back`."""
        number = str(len(self._addresses))
        self._addresses[number] = written, url
        return _OPEN + number + _CLOSE

    def leads_to_site_of(self, text: str, position: int, url: str) -> bool:
        """Whether the placeholder at this place in the text stands for an address on the same site as `url`."""
        held = self._addresses.get(text[position : position + 10].removeprefix(_OPEN).partition(_CLOSE)[0])
        return held is not None and site_of(host_of(held[1])).domain == site_of(host_of(url)).domain

    def put_back(self) -> None:
        """Fills the placeholders, in the text and in the record of its changes."""
        if not self._addresses:
            return
        item, shown = self._item, {number: address[0] for number, address in self._addresses.items()}
        item.text = self._filled(item.text, shown, self._minter).replace(_OPEN, "").replace(_CLOSE, "")
        changes, item.changes = item.changes, []
        for change in changes:
            before, after = self._filled(change.before, shown, None), self._filled(change.after, shown, None)
            if before != after:
                item.note(change.rule, before, after)

    def _filled(self, text: str, shown: dict[str, str], minter: LinkMinter | None) -> str:
        """The text with each placeholder as `shown` has it. With a minter, those met become masked links there."""
        if _OPEN not in text:
            return text
        pieces = text.split(_OPEN)
        for index in range(1, len(pieces)):
            number, close, rest = pieces[index].partition(_CLOSE)
            if close and number in shown:
                if minter:
                    shown[number] = minter.mask(self._addresses[number][1])
                pieces[index] = shown[number] + rest
            else:  # a rule has cut into it
                pieces[index] = _OPEN + pieces[index]
        return "".join(pieces)

    def _markdown_link(self, link: re.Match[str]) -> str:
        text: str | None = link["text"]
        target: str = link["target"].strip("<>")
        is_absolute = target.startswith(("https://", "http://"))
        if not is_absolute and _LEADS_NOWHERE.match(target):
            return link[0] if not target and text else text or ""  # `handlers[name]()` is code
        has_host = target[0] != "/" or target[1:2] == "/"
        if has_host and (not (is_absolute or _IS_PATH.match(target)) or _is_local(target)):
            return link[0]
        if text is not None and not text.strip():
            return ""
        return f"{'' if text is None else '[' + text}]({self._hold_target(target)}{link['end'] or ''}"

    def _html_target(self, href: str) -> str:
        href = href.strip().replace('"', "%22")
        return "" if _LEADS_NOWHERE.match(href) else self._hold_target(href)

    def _hold_target(self, target: str) -> str:
        try:
            return self.hold(target, _unescaped(target if "://" in target[:8] else _joined(self._page_url, target)))
        except ValueError:
            return self.hold(target, target)

    def _plain_address(self, found: re.Match[str]) -> str:
        written = found[0].rstrip(".,;:!?'’*_…")
        if found["url"]:
            url = _unescaped(written)
            if _is_local(url):
                return found[0]
        elif found["encoded"]:
            url = unquote(written)
        elif found["doi"]:  # its prefix names the publisher
            url = "https://doi.org/" + _unescaped(written[found.start("doi") - found.start() :])
        elif _is_bare_address(found["host"], written):
            url = "https://" + _unescaped(written.removeprefix("//"))
        else:
            return found[0]
        return self.hold(written, url) + found[0][len(written) :]


def _is_local(url: str) -> bool:
    """Whether an address is on loopback. A tutorial's http://localhost:8000 is no source."""
    return ("127." in url or "[" in url or "localhost" in url.lower()) and is_loopback(host_of(url))


def _joined(page_url: str, target: str) -> str:
    """`urljoin`, with a quick way for plain paths. Most targets are, and it would take longer than all else."""
    origin = _ORIGIN.match(page_url) if _PLAIN_PATH.fullmatch(target) else None
    return origin[0] + target if origin else urljoin(page_url, target)


def _without_prose(addresses: Iterable[re.Match[str]]) -> list[re.Match[str]]:
    """The addresses, less the Chinese, Japanese, Korean or Thai prose that runs on from them or between them."""
    cut: list[re.Match[str]] = []
    for found in addresses:
        if found[0].isascii():
            cut.append(found)
            continue
        text, (start, end) = found.string, found.span()
        for edge in [prose.end() for prose in _PROSE_START.finditer(text, start, end)] + [end]:
            cut += _ADDRESS.finditer(text, start, edge)
            start = edge
    return cut


def _is_bare_address(host: str, written: str) -> bool:
    """Whether a domain has `www.` or a path. Alone it is a name, and a third party's name stays."""
    has_path = len(written.removeprefix("//").rstrip("/")) > len(host)
    is_address = host.lower().startswith("www.") or (has_path and host.rpartition(".")[2] not in _FILE_ENDINGS)
    return is_address and has_public_suffix(host.lower())


def _caption(image: re.Match[str]) -> str:
    caption = re.sub(r"^Image(?: \d+)?(?::\s*|$)", "", image["text"].strip())
    return "" if _DECORATIVE_ALT.search(caption) else caption


def _unescaped(url: str) -> str:
    return re.sub(r"\\(.)", r"\1", url) if "\\" in url else url
