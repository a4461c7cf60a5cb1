"""A page's meta tags, which some search APIs pass on as an object with one key for each tag.

A page makes up its own tags, and their names and values give its site away. Only the standard ones that say something
about the item are kept.
"""

import re
from typing import Any

INFORMATIVE_TAGS = (
    "title description author language lang url link href date *[Tt]ime *_date"
    " og:title og:description og:url og:image og:price:* product:price:* product:availability product:condition"
    " product:brand citation_title citation_author citation_abstract"
)
"""In the notation of `FieldRoles`."""
SITE_NAME_TAGS = ("og:site_name", "application-name")
_STANDARD_TAG = re.compile(r"viewport|theme-color|(?:og|twitter|fb|al):.+|(?:msapplication|apple-mobile)-.+")


def are_meta_tags(node: dict[str, Any]) -> bool:
    return any(map(_STANDARD_TAG.fullmatch, node))
