"""The words that stand for a shop or a site in an answer: the proxy's own, and those that a model makes of them."""

import re
from typing import NamedTuple


class _Wording(NamedTuple):
    """How a language says "this shop" and "Seller: not named". Each part is a pattern."""

    this: str
    shop: str
    missing: str


# A model answers in its user's language, and translates the placeholders.
_TRANSLATIONS = (
    _Wording("est[ea] ", "sitio(?: web)?|tienda|vendedor|site|loja", "(?:no|não) (?:indicad|especificad|informad)[oa]"),
    _Wording("ce |cette ", "site(?: web)?|vendeur|marchand|boutique", "non (?:indiqué|précisé)e?"),
    _Wording("diese[mnr]? ", "Shop|Website|Webseite|Händler|Anbieter|Verkäufer", "nicht (?:genannt|angegeben)"),
    _Wording("questo ", "sito(?: web)?|negozio|venditore", "non (?:indicato|specificato)"),
    _Wording("deze ", "site|website|winkel|webshop|verkoper", "niet (?:vermeld|genoemd)"),
    _Wording("это(?:т|м|го) ", "сайт[еа]?|магазин[еа]?|продав(?:ец|ца)", "не указан"),
)
# In these, a preposition or a particle may be joined to the words.
_UNSPACED_TRANSLATIONS = (
    _Wording("هذا |ذلك ", "المتجر|الموقع|البائع|المصدر", "غير (?:مذكور|محدد|معروف|موضح)"),
    _Wording("この", "サイト|ショップ|ストア|販売店", "不明|記載なし"),
    _Wording("该|此|这个|这家", "网站|商店|店铺|商家|卖家", "未(?:注明|提供|显示|知)"),
    _Wording(r"(?<!\w)이 ", "사이트|쇼핑몰|판매자|판매처", "미표기|정보 없음"),
)


def _any_of(patterns: list[str]) -> str:
    """Joins patterns for use in a verbose one, where a bare space would count for nothing."""
    return "(?:" + "|".join(patterns).replace("[ ]", " ").replace(" ", "[ ]") + ")"


def _this_shop(wordings: tuple[_Wording, ...]) -> str:
    return _any_of([f"(?:{each.this})(?:{each.shop})" for each in wordings])


_ALL = _TRANSLATIONS + _UNSPACED_TRANSLATIONS
_SHOP = (
    r"(?:(?:online|booking)[ ])?(?:(?:web)?site|shop|store|seller|retailer|merchant|vendor|platform|provider|source)"
)
_KIND = (
    "(?:(?:hotel|flight|travel|tour|package|holiday|vacation|rental|ticket|price|comparison|deals?|review"
    "|shopping|retail|resale|auction|classifieds?|marketplace)[ -])"
)
"""What a website may be for. Any word would not do: "this heritage site" is a place."""
_LABEL = _any_of([f"{_SHOP}(?: name)?", *(each.shop for each in _ALL)])
_MISSING = _any_of(
    [
        "(?:(?:name )?not (?:named|listed|specified|shown|given|provided|stated|identified|disclosed)"
        "|unnamed|unknown|unspecified)(?: in the (?:search )?(?:listing|results?))?",
        *(each.missing for each in _ALL),
    ]
)
_NO_NAME = f"(?:(?:{_KIND}{{0,2}}{_SHOP},?[ ])?{_MISSING})?"
_KEY = r"(?:source|seller|shop|store|site|retailer|merchant|vendor)(?:_?name)?"
_SPACE = r"[ \u00a0\u202f]"
_WORD_START = r"(?:(?<![\w/.@-])|(?<=\\[nrt])|(?<=\W_))"
_WORD_END = r"(?![^\W_]|-)"
_AFTER_PREPOSITION = r"(?:(?<=\b(?:at|on|by)[ ])|(?<=\b(?:from|with)[ ])|(?<=\bvisit[ ]))"
_NO_NOUN_FOLLOWS = (
    r"(?![ ](?!(?:\w+[^\Ws]s|\w{3,}(?:ed|ing|ly)|is|had|and|or|but|for|at|in|on|to|with|from|if|as|also|only|can"
    r"|will|may|that|which|here|too|now|today|first|instead|before|because|link|page)\b)[a-z]{2})"
)
"""In "this platform bed" and "this shop vacuum", no shop is meant."""

SELLER_KEY = re.compile(_KEY, re.IGNORECASE)
MISSING_NAME = re.compile(_NO_NAME, re.IGNORECASE)
"""What a model writes under such a key, having seen the seller's field emptied."""
PLACEHOLDER = re.compile(
    rf"""
      {_WORD_START}
      (?: source{_SPACE}\#?(?P<number>\d{{1,3}})(?![.,]\d)
        | (?P<indefinite>a[ ]source)(?![ ]\d)
        | this{_SPACE}site
        | (?:this|(?-i:That)|{_AFTER_PREPOSITION}that|the[ ]same|the[ ]unnamed)[ ]{_SHOP}{_NO_NOUN_FOLLOWS}
        | (?P<unnamed>an[ ]unnamed[ ]{_SHOP}){_NO_NOUN_FOLLOWS}
        | (?P<translated>{_this_shop(_TRANSLATIONS)})
        | (?P<label>{_LABEL}(?:\**[ ]?[:：]\**[ ]?|[ ])){_MISSING}                       # Seller: not named
        | (?:(?<=\[)|{_AFTER_PREPOSITION})                                               # [Buy at the retailer](LINK)
          (?!(?<=on[ ])site)(?P<ordinary>(?:(?:the|its|a|one|another)[ ])?{_SHOP})
          (?=(?:'s[ ]\w{{1,12}}|[ ](?:link|page|listing))?\]\(|:|[ ]at[ ](?:this|http)|[ ]here)
        | (?P<article>(?:this|its|the)[ ](?=listing|\w+[ ]page)|this[ ](?={_KIND})|the[ ]official[ ]
                     |(?<=\[)(?:an?|this)[ ])
          (?P<noun>listing|(?:booking|product)[ ]page                                    # [its listing](LINK)
                  |{_KIND}{{0,2}}{_SHOP}(?![ ]\d){_NO_NOUN_FOLLOWS})
      ) {_WORD_END}
    | (?P<unspaced>{_this_shop(_UNSPACED_TRANSLATIONS)})
    | (?P<key>"{_KEY}":[ ]?)(?:null\b|"{_NO_NAME}")                                      # "shop": null
    | (?<=[\[>*`\s])(?:https?://)?(?P<host>[a-z0-9_-]{{1,63}}+(?>\.[\w-]{{1,63}}+){{0,6}}+)(?::\d{{1,5}})?
      (?:/[\w/.…-]{{0,100}}+)?(?=[*_`]{{0,3}}(?:\]\(|</a>))                              # [127.0.0.1:8787](LINK)
    """,
    re.IGNORECASE | re.VERBOSE,
)
UNFINISHED = re.compile(
    rf"""
      {_WORD_START}(?:source|an?|one|another|this|that|the|its|online|booking)\b(?:{_SPACE}[\w\#-]{{0,12}}){{0,4}}[.,]?\Z
    | (?:{_WORD_START}{_any_of([each.this for each in _TRANSLATIONS])}
        |{_any_of([each.this for each in _UNSPACED_TRANSLATIONS])})[\w ]{{0,12}}\Z
    | {_WORD_START}{_LABEL}(?:[ ]?[*:：]{{1,5}}[\w ]{{0,50}}|(?:[ ]\w{{0,12}}){{0,6}})\Z
    | "(?:{_KEY}(?:"(?::[ ]?"?[\w ,-]{{0,80}})?)?)?\Z
    | \[[^\[\]\n]{{0,200}}(?:\](?:\(<?)?)?\Z
    | <(?:a\b[^<\n]{{0,200}}(?:</?a?)?)?\Z
    | \w{{1,12}}\Z                                # a word in another script may itself be unfinished
    """,
    re.IGNORECASE | re.VERBOSE,
)
"""The end of a stream's text so far, where what follows may yet make a placeholder."""


def with_name(found: re.Match[str], name: str) -> str:
    """What a match of PLACEHOLDER becomes."""
    if article := found["article"]:
        if article.lower() in ("a ", "an "):
            article = article[0] + ("n " if name[0].lower() in "aeio" else " ")
        return f"{article}{name} {found['noun']}"
    if found["key"]:
        return f'{found["key"]}"{name}"'
    if label := found["label"]:
        return label + name if ":" in label or "：" in label else f"{label.rstrip()}: {name}"
    return name
