"""Addresses in running text become masked links, or go if they are decoration."""

import bisect
import re
from urllib.parse import unquote, urljoin

from debiasproxy.links.tokens import LinkMinter
from debiasproxy.model.hits import Change, Field
from debiasproxy.model.sites import has_public_suffix, host_of, is_loopback
from debiasproxy.stages.mask.scan_near import matches_near, places_of
from debiasproxy.stages.naming.words import AFTER_ESCAPE, NOT_AN_ESCAPE
from debiasproxy.text.html import bare_page, is_page

# Unicode sets these two code points aside for a program's internal use.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
_MARKS = re.compile(f"[{_OPEN}{_CLOSE}]")
_PLACEHOLDER = re.compile(rf"{_OPEN}(\d+){_CLOSE}")

_STOP = rf"\s<>\"`|\\(){{}}\[\]“”«»，。、；！？（）【】「」{_OPEN}{_CLOSE}"
_REST = rf"(?:[^{_STOP}]++|\\[_*&#~/.-]|\([^{_STOP}]*+\)|\[[^{_STOP}]*+\](?!\())"
_ADDRESS = re.compile(
    rf"""
      (?P<url>(?i:https?|ftp):\\?/\\?/(?:\[[0-9a-fA-F:]++\])?{_REST}++)
    | (?P<encoded>(?i:https?%3A%2F%2F){_REST}++)
    | (?<![\w.])(?:(?i:doi):[ ]?)?(?P<doi>10\.\d{{4,5}}/{_REST}++)
    | (?:(?<![A-Za-z0-9@-])(?<![A-Za-z0-9]\.){NOT_AN_ESCAPE}|{AFTER_ESCAPE})(?://)?
      (?P<bare>(?P<host>(?:[A-Za-z0-9-]{{1,63}}+\.){{1,8}}[a-z]{{2,24}}+)(?::\d{{2,5}})?(?:[/?]{_REST}++|/)?)
    """,
    re.VERBOSE,
)
_DOTTED_ADDRESS = re.compile(r"\.(?:[a-z]{2,24}+[/?:]|\d{4,5}/|(?<=[wW]{3}\.))")
_SCHEME_SIGNS = ":/", ":\\/", "%3A", "%3a"
_TARGET = (
    r"""\(\s?(?P<target><[^<>\n]{0,2000}+>|(?:[^\s()]++|\([^\s()]*+\))*+)(?:\s+"[^"\n]{0,300}+")?\s?(?P<end>\))?"""
)
_IMAGE = re.compile(rf"!\[(?P<text>[^\[\]]{{0,1000}}+)\]{_TARGET}")
# The opening bracket is optional, since a snippet may start in the middle of a link.
_LINK = re.compile(rf"(?:\[(?P<text>[^\[\]]{{0,1000}}+)\]|\]){_TARGET}")
# What is left of a link whose brackets a search engine dropped. A path with no escape or query may well be a file's.
_LONE_TARGET = re.compile(r"(?<=\()/\w++/(?=[^\s()]{0,500}?(?:%[0-9A-F]{2}|\?\w+=))[^\s()]{1,500}+(?=\))")
# Another party's address in code is an identifier, which must stay as it is to work.
_CODE = re.compile(r"```[^`]{1,20000}+```|`[^`\n]{1,300}+`|(?:xmlns(?::\w+)?=|apiVersion: |import [\"']|go get )\S++")
_CODE_WORDS = "xmlns", "apiVersion: ", "import ", "go get "
_PLAIN_PATH = re.compile(r"(?:/[\w%(),:=-][\w%(),:=.-]*+)++/?")
_ORIGIN = re.compile(r"https?://[a-z0-9.:-]++(?![^/?#])")
_LEADS_NOWHERE = re.compile(r"#|(?:javascript|mailto|tel|data|blob|about):|$", re.IGNORECASE)
_IS_PATH = re.compile(r"https?:|\.{0,2}/|\?|[\w%-]+(?:/[\w%.-]|\.(?:html?|php|aspx?|md|pdf)\b)", re.IGNORECASE)
_DECORATIVE_ALT = re.compile(r"\b(?:logos?|icons?|avatar|banner|badge|spinner|pixel)\b|^\S+\.\w{3,4}$", re.IGNORECASE)
# Suffixes that are far more often the end of a file's name than of a domain.
_FILE_ENDINGS = frozenset({"py", "md", "sh", "rs", "so", "pl", "cc", "ml", "ps", "tf", "zip", "mov", "java", "new"})


def may_contain_url(item: Field) -> bool:
    """Whether `take_addresses` could find anything. A search for one character is nearly free, so those come first."""
    text = item.text
    has_link = ("]" in text and "](" in text) or ("/" in text and "(/" in text)
    return has_link or item.is_html or _OPEN in text or _CLOSE in text or _hints_at_address(text)


def _hints_at_address(text: str) -> bool:
    if ("/" in text and (":/" in text or ":\\/" in text)) or ("%" in text and ("%3A" in text or "%3a" in text)):
        return True
    return _DOTTED_ADDRESS.search(text) is not None


class UrlPlaceholders:
    """Holds a field's addresses while its words are edited, so that no word rule can damage a link.

    Only those that are still there at the end are minted. With no minter, they return as they were.
    """

    def __init__(self, item: Field, page_url: str, minter: LinkMinter | None) -> None:
        self._item = item
        self._page_url = page_url
        self._minter = minter
        self._addresses: list[tuple[str, str]] = []

    def take_addresses(self, own_domains: list[str]) -> None:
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
        has_code = "`" in text or any(map(text.__contains__, _CODE_WORDS))
        code = [edge for span in _CODE.finditer(text) for edge in span.span()] if has_code else []
        signs = [sign.start() for sign in _DOTTED_ADDRESS.finditer(text)] + places_of(text, *_SCHEME_SIGNS)
        for found in matches_near(_ADDRESS, text, sorted(signs), lead="doi:"):
            is_code = bisect.bisect(code, found.start()) % 2 == 1
            if not is_code or any(domain in found[0].lower() for domain in own_domains):
                edits.append((*found.span(), self._plain_address(found), "address in text"))
        self._item.splice_all(edits)

    def hold(self, written: str, url: str) -> str:
        """Returns the placeholder that stands for the address until `put_back`."""
        self._addresses.append((written, url))
        return f"{_OPEN}{len(self._addresses) - 1}{_CLOSE}"

    def put_back(self) -> None:
        if not self._addresses:
            return
        shown = [written for written, _ in self._addresses]
        if self._minter:
            for index in map(int, _PLACEHOLDER.findall(self._item.text)):
                shown[index] = self._minter.mask(self._addresses[index][1])

        def filled(text: str) -> str:
            if _OPEN not in text:
                return text
            pieces = _PLACEHOLDER.split(text)
            pieces[1::2] = map(shown.__getitem__, map(int, pieces[1::2]))
            return "".join(pieces)

        self._item.text = filled(self._item.text).replace(_OPEN, "").replace(_CLOSE, "")
        changes = [Change(rule, filled(before), filled(after)) for rule, before, after in self._item.changes]
        self._item.changes = [change for change in changes if change.before != change.after]

    def _markdown_link(self, link: re.Match[str]) -> str:
        text, target = link["text"], link["target"].strip("<>")
        if _LEADS_NOWHERE.match(target):
            return link[0] if not target and text else text or ""  # `handlers[name]()` is code
        has_host = target[0] != "/" or target[1:2] == "/"
        if has_host and (not _IS_PATH.match(target) or is_loopback(host_of(target))):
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
            if is_loopback(host_of(url)):  # a tutorial's http://localhost:8000 is no source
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


def _joined(page_url: str, target: str) -> str:
    """Most targets are plain paths, for which `urljoin` would take longer than all else that is done with a link."""
    origin = _ORIGIN.match(page_url) if _PLAIN_PATH.fullmatch(target) else None
    return origin[0] + target if origin else urljoin(page_url, target)


def _is_bare_address(host: str, written: str) -> bool:
    """A domain alone is a name, and a third party's name stays. With `www.` or a path it is an address."""
    has_path = len(written.removeprefix("//").rstrip("/")) > len(host)
    is_address = host.lower().startswith("www.") or (has_path and host.rpartition(".")[2] not in _FILE_ENDINGS)
    return is_address and has_public_suffix(host.lower())


def _caption(image: re.Match[str]) -> str:
    caption = re.sub(r"^Image(?: \d+)?(?::\s*|$)", "", image["text"].strip())
    return "" if _DECORATIVE_ALT.search(caption) else caption


def _unescaped(url: str) -> str:
    return re.sub(r"\\(.)", r"\1", url) if "\\" in url else url
