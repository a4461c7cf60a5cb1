"""The wordings and layouts which warn that a placeholder does not mean the link near it.

A pattern that ends in \\Z is held against the text just before the placeholder or the link.
"""

import re

_LINK_TEXT = r"(?:\[[^\[\]\n]{0,80}\]\()?"
_PREPOSITION = r"(?:(?:at|on|from|with) )?"

COMPARED = re.compile(
    rf"\b(?:than(?: it is| you pay)?|unlike|versus|vs\.?|instead of|compared (?:to|with)|beats)(?: \w{{2,4}})? "
    rf"{_LINK_TEXT}\Z",
    re.IGNORECASE,
)
REJECTED = re.compile(
    rf"(?:\b(?:avoid|skip|over|not|never)|n['’]t) (?:(?:buy|order|book|use)(?:ing)? (?:it )?)?{_PREPOSITION}\Z",
    re.IGNORECASE,
)
ANOTHER = re.compile(r"\b(?:another|the other|alternative(?:ly)?|elsewhere)\b[^.!?\n]{0,120}\Z", re.IGNORECASE)
A_PLACE = re.compile(
    r"\b(?:built|stood|stands?|founded|erected|located|situated|constructed|occupie[sd]|excavated)\b[^.!?\n]{0,30}\Z"
)
A_NOUN = re.compile(r"\b(?!(?:the|and|but|with)\b)[a-z]{3,20} \Z", re.IGNORECASE)
"""In "Power source: unknown", no shop is meant."""
CONTRAST = re.compile(
    r"\b(?:another|other|others|otherwise|second|third|alternative(?:ly)?|elsewhere|whereas|while|instead|different"
    r"|or(?= (?:(?:at|on|from) )?\[?(?:this |that |\Z)))\b",
    re.IGNORECASE,
)
TURNS_TO_LINK = re.compile(rf"\b(?:but|so|however|yet)\b[^.!?:(\[|\n]{{0,60}}{_LINK_TEXT}\Z", re.IGNORECASE)
"""As in "This site has none, but [this one](LINK) does". A link that trails after a colon or in brackets is no turn."""
REFERS = re.compile(
    r"(?: \w{1,12})? (?:recommend|suggest|like|cite|quote|mention|pick|(?:link|point|refer)(?=s to))s\b"
)
ARTICLE = re.compile("review(?!s)|guide|article|roundup", re.IGNORECASE)
"""A link that is called so leads to someone who writes about the item, and not to its seller."""
ARTICLE_LINK = re.compile(rf"(?:(?:{ARTICLE.pattern})(?:\w{{0,5}}\": ?\"|\]\()|according to {_LINK_TEXT})\Z", re.I)
NUMBER_BEFORE = re.compile(r"\bsource \d{1,3},? (?:and|or) \Z", re.IGNORECASE)
NUMBER_AFTER = re.compile(r",? (?:and |or )?source \d", re.IGNORECASE)

_AMOUNT = r"\d[\d,.]{0,12}(?<=\d)"
_CURRENCY = r"(?:[$€£¥₹]|(?<![A-Za-z])(?:USD|EUR|GBP|CAD|AUD|CHF|INR|JPY|dollars|euros|pounds)\b)"
PRICE = re.compile(
    rf"(?<![\d,.])(?<!over )(?<!above )(?>{_CURRENCY} ?{_AMOUNT}|(?<!\$){_AMOUNT} ?{_CURRENCY})"
    r"(?! (?:off|less|more|fee|(?:for )?(?:shipping|delivery))\b)"
)
"""An item's price, as against a saving, a charge or the threshold for free shipping."""
PRICE_AT = re.compile(rf"({PRICE.pattern})[^\n.;$€£¥₹]{{0,15}} (?:at|on|from) \Z")

_MARKER = r"(?:[-*•+] |\**\d{1,3}[.)] |\|)"
LIST_ITEM = re.compile(rf"\s*{_MARKER}")
PROPERTY = re.compile(
    r"\s*(?:[-*•+] )?[*\[<]*(?:seller|shop|store|site|source|retailer|sold|where|buy|order|book|price|shipping"
    r"|delivery|returns|why|note|this (?:site|shop|store|seller)|link|url|view|see|https?|address|available"
    r"|(?:product )?page)\b",
    re.IGNORECASE,
)
"""A line that describes the item above it, as against one that is an item of its own."""
_ITEM_START = re.compile(rf"(?P<indent>[ \t]*)(?:(?P<bullet>{_MARKER})|(?P<row>[^,\n]*,[^\s\d])|[^:.\n]{{1,40}}:\** )")


def item_shape(line: str) -> tuple[str, str | None] | None:
    """What a line shares with the rest of its list: bullets, rows of CSV, or "Name: …". None if it is no item."""
    start = None if PROPERTY.match(line) else _ITEM_START.match(line)
    if not start:
        return None
    return start["indent"], "numbered" if (start["bullet"] or "").strip("*")[:1].isdigit() else start.lastgroup
