"""The order of the hits, where a ranking can be bought."""

import hashlib

from debiasproxy.model.hits import Hit


def shuffled(hits: list[Hit], query: str) -> list[Hit]:
    """Each hit's place comes from the query and the hit alone, so the provider's order leaves no trace."""
    seed = " ".join(query.casefold().split())

    def place(hit: Hit) -> tuple[bytes, str]:
        # Not the address, whose tracking parameters change from call to call.
        name = hit.title.text if hit.title and hit.title.text else hit.url
        words = "\n".join((seed, hit.site.host, hit.source_name, name))
        return hashlib.blake2b(words.encode(errors="replace"), digest_size=8).digest(), hit.url

    return sorted(hits, key=place)
