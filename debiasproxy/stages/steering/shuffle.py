"""Shuffles the hits, since a place in a marketplace's ranking can be bought."""

import hashlib

from debiasproxy.model.hits import Hit


def shuffled(hits: list[Hit], query: str) -> list[Hit]:
    """The hits, ordered by a hash of the query and each hit, so that the provider's order leaves no trace."""
    seed = " ".join(query.casefold().split())

    def place(hit: Hit) -> tuple[bytes, str]:
        # Not the address, whose tracking parameters change from call to call.
        name = hit.title.text if hit.title and hit.title.text else hit.url
        words = "\n".join((seed, hit.site.host, hit.source_name, name))
        return hashlib.blake2b(words.encode(errors="replace"), digest_size=8).digest(), hit.url

    return sorted(hits, key=place)
