"""Infers which dollar a page means, when neither its markup nor its address says."""

import re

from debiasproxy.text.html_page import HtmlPage

_STATES = (
    "A[KLRZ]|C[AOT]|D[CE]|FL|GA|HI|I[ADLN]|K[SY]|LA|M[ADEINOST]|N[CDEHJMVY]|O[HKR]|PA|RI|S[CD]|T[NX]|UT|V[AT]|W[AIVY]"
)
# Each pattern starts with a literal, which keeps a search of the whole page quick.
_SIGNS = {
    "USD": (rf", (?:{_STATES}),? \d{{5}}\b", r"United States|U\.S\.", r"USA\b", r"USPS", r"USD\b", r"California",
            r"(?:ontiguous|ontinental|ower 48)\b", r"Do Not Sell"),
    "CAD": (r" [A-Z]\d[A-Z] ?\d[A-Z]\d\b", r"Canada Post|Canada-wide|cross Canada", r"HST\b", r"CAD\b", r"Canadian"),
    "AUD": (r" (?:NSW|VIC|QLD|WA|SA|TAS|ACT),? \d{4}\b", r"Australia[ -](?:Post|[wW]ide)", r"ABN\b", r"AUD\b", r"\+61",
            r"GST\b"),
    "NZD": (r"NZ[ -](?:Post|[wW]ide)", r"NZD\b", r"\+64", r"Auckland|Christchurch", r"GST\b"),
    "SGD": (r"Singapore \d{6}", r"SGD\b", r"\+65", r"[iI]slandwide"),
    "HKD": (r"HKD\b", r"\+852", r"Kowloon"),
}  # fmt: skip
_PATTERNS = {code: [re.compile(sign) for sign in signs] for code, signs in _SIGNS.items()}
_MAX_CHARACTERS = 40_000


def dollar_of(page: HtmlPage) -> str | None:
    """The currency with the most signs in the text: an address, a carrier, a tax, a phone code.

    Templates everywhere say en-US, so that is one sign, and only of a page in English. Any other dollar needs two.
    """
    if page.locale[:2].lower() not in ("", "en"):
        return None
    text = page.tree.text(separator=" ")
    if len(text) > _MAX_CHARACTERS:
        text = " ".join(text.split())
        text = text[: _MAX_CHARACTERS // 2] + text[_MAX_CHARACTERS // 2 :][-_MAX_CHARACTERS // 2 :]
    votes = {code: sum(bool(sign.search(text)) for sign in signs) for code, signs in _PATTERNS.items()}
    votes["USD"] += (
        page.locale[3:].upper() == "US"
        or any("en_US" in script.text or "en-US" in script.text for script in page.scripts)
        or page.tree.css_first("[hreflang=en-US i], [href*='/en_US/'], [src*='/en_US/']") is not None
    )
    first, second = sorted(votes, key=lambda code: -votes[code])[:2]
    if first == "USD":  # one stray sign of another country, such as a word in a menu, does not undo one of its own
        return first if votes[first] > votes[second] or votes[first] == 1 else None
    return first if votes[first] > max(votes[second], 1) else None
