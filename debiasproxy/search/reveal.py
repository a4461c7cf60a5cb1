"""Revealing with the link store: each link's URL and name, and then the answer that holds them."""

from collections.abc import Collection
from functools import partial
from typing import Any

from debiasproxy.links.names import plain_name
from debiasproxy.links.reveal import Revealed, RevealedLink, domain_of
from debiasproxy.links.structured import masked_links_in, reveal_value
from debiasproxy.links.tokens import tokens_in
from debiasproxy.model.sites import host_of, site_of
from debiasproxy.model.wrapped_urls import ENGINE_LINKS, site_inside
from debiasproxy.rules import RuleBook
from debiasproxy.search.threads import executor_for_size
from debiasproxy.stages.naming.display_name import listed_name
from debiasproxy.store import LinkStore
from debiasproxy.store.targets import unpack


async def reveal_answer(
    value: Any, size: int, store: LinkStore, rules: RuleBook, public_url: str, *, names: bool, is_text: bool
) -> Revealed:
    """Reveals a text or structured data of roughly `size` bytes."""
    run = executor_for_size(size)
    known = await known_links(await run(lambda: tokens_in("\n".join(masked_links_in(value)))), store, rules)
    return await run(partial(reveal_value, value, known, public_url, names=names, is_text=is_text))


async def look_up(links: list[str], store: LinkStore, rules: RuleBook, public_url: str) -> Revealed:
    """Reveals some masked links, for a `Revealer` that has the store at hand."""
    text = "\n".join(links)
    return await reveal_answer(text, len(text), store, rules, public_url, names=False, is_text=True)


async def known_links(tokens: Collection[str], store: LinkStore, rules: RuleBook) -> dict[str, RevealedLink]:
    known = {}
    for token, target in (await store.lookup(tokens)).items():
        url, name = unpack(target)
        name = plain_name(name or _name_from_address(url, rules))
        known[token] = RevealedLink(token=token, url=url, site=domain_of(url), name=name)
    return known


def _name_from_address(url: str, rules: RuleBook) -> str:
    """The name of a link that was saved with none. A search engine's redirect gets none: its host is not the shop."""
    outer = site_of(host_of(url))
    if not (inner := site_inside(url, outer)) and ENGINE_LINKS.match(url):
        return ""
    return listed_name(inner or outer, rules) or (inner or outer).domain
