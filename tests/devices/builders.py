"""Made-up responses, and the pipeline without a server around it."""

import copy
import re
from functools import cache

from debiasproxy.config.profiles import BUILT_IN
from debiasproxy.links.tokens import LinkMinter
from debiasproxy.pipeline import run_pipeline
from debiasproxy.providers import PROVIDERS
from debiasproxy.providers.common.reader import read_results
from debiasproxy.rules import load_rules
from debiasproxy.stages.context import Context

PUBLIC_URL = "http://127.0.0.1:8787"
MASKED_LINK = re.compile(r"http://127\.0\.0\.1:\d+/r/[a-z2-7]{16}")
KETTLE_URL = "https://www.kettlery.example/steel%20kettle?size=1.7"
built_in_rules = cache(load_rules)


def hit(url=KETTLE_URL, title="Steel kettle | Kettlery", content="Kettlery ships it today.", **fields):
    return {"url": url, "title": title, "content": content, "score": 0.5, **fields}


def response(*hits, query="kettle", **fields):
    return {"query": query, "answer": None, "images": [], "results": list(hits) or [hit()], **fields}


def process(document, profile="mask", rules=None):
    """Returns the edited copy, and its links by token."""
    document, minter = copy.deepcopy(document), LinkMinter(b"test", PUBLIC_URL)
    rules = rules or built_in_rules()
    results = read_results(document, PROVIDERS["tavily"].endpoints["/search"], document["query"], document, rules)
    profile = BUILT_IN[profile] if isinstance(profile, str) else profile
    run_pipeline(results, Context(profile, rules, minter))
    return document, minter.minted


def without_links(text):
    """A text with only the words of its masked Markdown links."""
    return re.sub(rf"\[([^]]*)\]\({MASKED_LINK.pattern}\)", r"\1", text)


def masked_field(name, host, text, query="kettle", **fields):
    """One field of one hit after `mask`, with each masked link written as <the URL behind it>."""
    document, links = process(
        response(hit(f"https://{host}/a/page", **{"title": "", name: text, **fields}), query=query)
    )
    return MASKED_LINK.sub(lambda link: f"<{links[link[0][-16:]]}>", document["results"][0][name])
