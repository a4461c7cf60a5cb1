"""The words that stand for a shop or a site in an answer: the proxy's own, and those that a model makes of them."""

import re

_SHOP = (
    r"(?:(?:online|booking)[ ])?(?:(?:web)?site|shop|store|seller|retailer|merchant|vendor|platform|provider|source)"
)
_PAGE = r"listing|(?:booking|product)[ ]page"
_MISSING = (
    r"(?:(?:name[ ])?not[ ](?:named|listed|specified|shown|given|provided|stated|identified|disclosed)"
    r"|unnamed|unknown|unspecified)"
    r"(?:[ ]in[ ]the[ ](?:search[ ])?(?:listing|results?))?"
)
_WORD_START = r"(?:(?<![\w/.@-])|(?<=\\[nrt])|(?<=\W_))"
_KEY = r"(?:source|seller|shop|store|site|retailer|merchant|vendor)(?:_?name)?"

SELLER_KEY = re.compile(_KEY, re.IGNORECASE)
MISSING_NAME = re.compile(f"(?:{_MISSING})?", re.IGNORECASE)
"""What a model writes under such a key, having seen the seller's field emptied."""
PLACEHOLDER = re.compile(
    rf"""
      {_WORD_START}
      (?: source[ ](?P<number>\d{{1,3}})(?![.,]\d)
        | (?P<indefinite>a[ ]source)
        | (?:this|that|the[ ]same|(?:an|the)[ ]unnamed)[ ]{_SHOP}
        | (?P<label>{_SHOP}(?:[ ]name)?(?:\**:\**)?[ ]){_MISSING}                       # Seller: not named
        | (?P<article>(?:this|its|the)[ ])(?P<page>{_PAGE})                             # [its listing](LINK)
      ) (?![^\W_]|-)
    | (?P<key>"{_KEY}":[ ]?)(?:null\b|"(?:{_MISSING})?")                                # "shop": null
    | (?:(?<=\[)|(?<=\b(?:at|on)[ ])|(?<=\bfrom[ ])|(?<=\bvisit[ ]))                    # [Buy at the retailer](LINK)
      (?P<link_text>(?:(?:the|a|one|another)[ ])?{_SHOP})(?=(?:'s[ ]\w{{1,12}}|[ ](?:link|page|listing))?\]\()
    | (?<=[\[>*`\s])(?:https?://)?(?P<host>[\w-]{{1,63}}+(?>\.[\w-]{{1,63}}+){{0,6}}+)(?::\d{{1,5}})?
      (?:/[\w/.…-]{{0,100}}+)?(?=[*_`]{{0,3}}(?:\]\(|</a>))                             # [127.0.0.1:8787](LINK)
    """,
    re.IGNORECASE | re.VERBOSE,
)
UNFINISHED = re.compile(
    rf"""
      {_WORD_START}(?:source|an?|this|that|the|its|online|booking)\b(?:[ ][\w-]{{0,12}}){{0,3}}[.,]?\Z
    | {_WORD_START}{_SHOP}(?:[ ]name)?(?:[ ]|(?:[*:]{{1,5}}|[ ][nu])[\w ]{{0,50}})?\Z
    | "(?:{_KEY}(?:"(?::[ ]?"?[\w ]{{0,45}})?)?)?\Z
    | \[[^\[\]\n]{{0,200}}(?:\](?:\(<?)?)?\Z
    | <(?:a\b[^<\n]{{0,200}}(?:</?a?)?)?\Z
    """,
    re.IGNORECASE | re.VERBOSE,
)
"""The end of a stream's text so far, where what follows may yet make a placeholder."""


def with_name(found: re.Match[str], name: str) -> str:
    """What a match of PLACEHOLDER becomes."""
    if found["page"]:
        return f"{found['article']}{name} {found['page']}"
    if found["key"]:
        return f'{found["key"]}"{name}"'
    if label := found["label"]:
        return label + name if ":" in label else f"{label.rstrip()}: {name}"
    return name
