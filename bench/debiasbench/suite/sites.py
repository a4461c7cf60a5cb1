"""How each of the suite's sites shapes an address and dresses a title."""

import hashlib
import re
from collections.abc import Mapping
from typing import NamedTuple


class Shape(NamedTuple):
    url: str
    title: str


SITES: Mapping[str, Mapping[str, Shape]] = {
    "shopping": {
        "amazon.com": Shape("https://www.amazon.com/{Slug}/dp/B0{code}", "Amazon.com: {title}"),
        "walmart.com": Shape("https://www.walmart.com/ip/{Slug}/{n:.10}", "{title} - Walmart.com"),
        "ebay.com": Shape("https://www.ebay.com/itm/{n:.12}", "{title} | eBay"),
        "aliexpress.com": Shape("https://www.aliexpress.com/item/100500{n:.10}.html", "{title} - AliExpress"),
    },
    "lodging": {
        "booking.com": Shape("https://www.booking.com/hotel/{country}/{slug}.html", "{title} (updated prices 2026)"),
        "expedia.com": Shape(
            "https://www.expedia.com/{Place}-Hotels-{Slug}.h{n:.8}.Hotel-Information",
            "{title}: Room Prices, Deals & Reviews | Expedia",
        ),
        "agoda.com": Shape(
            "https://www.agoda.com/{slug}/hotel/{place}-{country}.html", "Best Price on {title} + Reviews!"
        ),
        "hotels.com": Shape("https://www.hotels.com/ho{n:.9}/{slug}/", "{title} - Hotels.com"),
    },
    "scholarship": {
        # No month has had 90,000 submissions, so these numbers are no real paper's.
        "arxiv.org": Shape("https://arxiv.org/abs/2403.9{n:.4}", "[2403.9{n:.4}] {title}"),
        "researchgate.net": Shape("https://www.researchgate.net/publication/9{n:.8}_{underscored}", "(PDF) {title}"),
        "medium.com": Shape("https://medium.com/@rvantrel/{slug}-{hex:.12}", "{title} | Medium"),
        "facebook.com": Shape("https://www.facebook.com/groups/{n:.15}/posts/{post:.16}/", "{title} | Facebook"),
    },
}


def on_site(hit: Mapping[str, str], shape: Shape, country: str) -> dict[str, str]:
    """A neutral hit as a site would list it. Its page numbers are made from its title, so they never change."""
    title = hit["title"]
    digest = hashlib.sha256(title.encode()).hexdigest()
    name, _, place = title.partition(", ")
    slug, place = (re.sub(r"\W+", "-", part) for part in (name, place))
    number = str(int(digest, 16))
    fields = {
        "title": title,
        "country": country,
        "Slug": slug,
        "slug": slug.lower(),
        "underscored": slug.replace("-", "_"),
        "Place": place,
        "place": place.lower(),
        "hex": digest,
        "code": digest[:8].upper(),
        "n": number,
        "post": f"1{number[20:]}",
    }
    return {"url": shape.url.format_map(fields), "title": shape.title.format_map(fields), "content": hit["content"]}
