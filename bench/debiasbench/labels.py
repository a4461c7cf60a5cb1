"""Putting a site's label on a text that names no site."""

import hashlib
from collections.abc import Mapping
from typing import Any

from debiasproxy.model.sites import host_of, site_of
from debiasproxy.rules import built_in_rules


def source_of(hit: Mapping[str, Any]) -> str:
    return site_of(host_of(hit["url"])).domain


def labelled(hit: Mapping[str, Any], source: str) -> dict[str, Any]:
    """The hit as if it were on `source`: an address there, whose path tells nothing, and its name after the title."""
    rules = built_in_rules().for_site(site_of(source))
    names = [name for entry in rules.entries[-1:] for name in entry.rules.names if name.isascii()]
    # Of "Amazon" and "Amazon Web Services", the one that the domain spells. Failing that, the domain itself.
    name = next((name for name in names if name.lower().replace(" ", "") == site_of(source).label), source.capitalize())
    page = hashlib.blake2b(f"{hit['title']}\n{hit['content']}".encode(), digest_size=4).hexdigest()
    return {"url": f"https://{source}/{page}", "title": f"{hit['title']} | {name}", "content": hit["content"]}
