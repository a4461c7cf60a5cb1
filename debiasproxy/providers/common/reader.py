"""Turns a provider's JSON into provider-neutral hits.

Every string is given to some hit or to the shared text, known to the adapter or not, so that a
field which a provider adds tomorrow is masked too.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any, Final

from debiasproxy.model.hits import Field, Hit, JsonPath, Results, Role, SteeringField
from debiasproxy.model.sites import Site, has_public_suffix, host_of, site_of
from debiasproxy.model.wrapped_urls import ENGINE_LINKS, is_opaque, site_inside
from debiasproxy.providers.common.adapter import USUAL_LINKS, Endpoint, Listing
from debiasproxy.providers.common.callers_data import CallersData, schema_words
from debiasproxy.providers.common.echoes import FollowUps, RequestFields, settle_echoes
from debiasproxy.providers.common.field_roles import FieldInfo, field_infos_under
from debiasproxy.providers.common.json_paths import dotted_path_of, text_at, value_at
from debiasproxy.providers.common.link_values import URL_START, is_address, is_link, is_url, limit_depth, own_link
from debiasproxy.providers.common.listed_prices import Market, listed_price
from debiasproxy.providers.common.meta_tags import SITE_NAME_TAGS, are_meta_tags
from debiasproxy.providers.common.sellers import site_in_title, site_of_seller, source_name
from debiasproxy.providers.common.shape_check import check_shape
from debiasproxy.rules import RuleBook
from debiasproxy.text.html import has_highlights

_NAME_OR_LINK_KEYS: Final = ("source", "website")
_AD_FLAGS: Final = frozenset({"sponsored", "is_sponsored", "isSponsored", "is_ad", "isAd"})
# Looking a member up on its Enum is slow.
_LINK: Final = Role.LINK
_TEXT: Final = Role.TEXT
_SOURCE: Final = Role.SOURCE
_TITLES: Final = Role.TITLE, Role.ITEM


def read_results(
    document: dict[str, Any],
    endpoint: Endpoint,
    query: str,
    sent: Mapping[str, Any] | RequestFields,
    rules: RuleBook | None = None,
) -> Results:
    """Reads a response into hits whose fields point into `document`.

    `sent` is the caller's own request. With `rules`, a seller's name can be traced to its site.
    """
    request = sent if isinstance(sent, RequestFields) else RequestFields(sent)
    if endpoint.prepare:
        endpoint.prepare(document)
    results = Results(query, document, endpoint.is_search, is_numbered=not endpoint.is_results_page)
    results.has_more = endpoint.paging.has_more(document) if endpoint.paging else None
    if endpoint.is_declared and endpoint.is_search:
        check_shape(document, endpoint.listings[0])
    _Reader(endpoint, results, request, rules).read_document()
    for item in results.fields() if endpoint.is_declared else ():
        item.is_html = item.is_html or has_highlights(item.text)
    if endpoint.fix_up:
        results.finishers.append(partial(endpoint.fix_up, results))
    return results


class _Flag(Field):
    """A boolean that names the source, such as `"is_tripadvisor": true`."""

    def write_back(self) -> None:
        self.parent[self.path[-1]] = bool(self.text)


class _Reader:
    def __init__(self, endpoint: Endpoint, results: Results, request: RequestFields, rules: RuleBook | None) -> None:
        self._endpoint = endpoint
        self._field_roles = endpoint.field_roles
        self._results = results
        self._request = request
        self._rules = rules
        self._listings = {listing.path: listing for listing in endpoint.listings}
        self._echoes = settle_echoes(results.document, endpoint, request)
        self._callers: CallersData | None = None
        self._follow_ups = FollowUps(endpoint, request)
        results.finishers.append(self._follow_ups.write_back)

    def read_document(self) -> None:
        document = self._results.document
        if self._endpoint.is_all_callers and self._endpoint.is_all_callers(document):
            self._callers_data().read_document()
        elif listing := self._listing_at((), document):
            self._read_result(document, document, (), listing, None)
        else:
            self._read_members(document, (), Role.TEXT, None)
        if self._callers and self._callers.names_any(self._results.hits):
            self._results.is_numbered = False  # beside a kept name, "source 2" would tell whose the second hit is

    def _listing_at(self, path: JsonPath, node: Any) -> Listing | None:
        listing = self._listings.get(dotted_path_of(path))
        if not listing or not isinstance(node, dict if listing.is_page else list):
            return None
        return listing if not listing.needs or listing.needs in node else None

    def _read_results(self, nodes: list[Any], path: JsonPath, listing: Listing, within: Hit | None) -> None:
        limit_depth(path)
        for index, node in enumerate(nodes):
            if isinstance(node, dict):
                self._read_result(node, nodes, (*path, index), listing, within)
            elif isinstance(node, list):  # one list for each of several queries
                self._read_results(node, (*path, index), listing, within)
            elif isinstance(node, str) and not is_link(node):
                self._add_field(Field(Role.TEXT, node, (*path, index), nodes), within)
            elif isinstance(node, str):
                hit = self._add_hit(node, nodes, (*path, index), within, is_result=True)
                hit.fields.append(Field(Role.LINK, node, hit.path, nodes))

    def _read_result(
        self, node: dict[str, Any], parent: Any, path: JsonPath, listing: Listing, within: Hit | None
    ) -> None:
        url = text_at(node, *listing.link) or (self._request.page_url(self._endpoint) if listing.is_page else "")
        hit = self._add_hit(url, parent, path, within, is_result=True)
        self._name_source(hit, node, listing.seller)
        is_flagged = not _AD_FLAGS.isdisjoint(node) and any(node.get(flag) is True for flag in _AD_FLAGS)
        hit.is_ad = is_flagged or listing.holds_ads(self._results.document)
        hit.offers = listing.offers
        if listing.prices:
            hit.listed_price = listed_price(node, listing.prices, self._market(hit))
        self._read_members(node, path, _TEXT, hit)
        _find_texts(hit, node, listing)

    def _market(self, hit: Hit) -> Market:
        if not hit.offers:  # an ordinary result may be from any country
            return Market(hit.url)
        document, endpoint = self._results.document, self._endpoint
        return Market("", text_at(document, endpoint.currency_at), text_at(document, endpoint.country_at))

    def _read(self, parent: Any, path: JsonPath, role: Role, hit: Hit | None, is_html: bool) -> None:
        limit_depth(path)
        node = parent[path[-1]]
        if isinstance(node, str):
            self._read_string(parent, path, role, hit, is_html)
        elif not isinstance(node, list | dict):
            return
        elif isinstance(path[-1], str) and (listing := self._listing_at(path, node)):
            if isinstance(node, list):
                self._read_results(node, path, listing, hit)
            else:
                self._read_result(node, parent, path, listing, hit)
        elif isinstance(node, list):
            for index in range(len(node)):
                self._read(node, (*path, index), role, hit, is_html)
        elif self._endpoint.is_declared:
            self._read_undescribed(node, parent, path, role, hit)
        else:
            if self._field_roles.lists_sources and self._field_roles.lists_sources(node):
                role = Role.SOURCE
            if role is not Role.SOURCE:
                url = own_link(node)
                if hit and hit.path == path and not url:  # its key was its address
                    self._name_source(hit, node)
                elif url or self._source_name(node):
                    hit = self._add_hit(url, parent, path, hit)
                    self._name_source(hit, node)
            self._read_members(node, path, role, hit)

    def _read_undescribed(self, node: dict[str, Any], parent: Any, path: JsonPath, role: Role, hit: Hit | None) -> None:
        """Reads an object of a declared API, judging by its contents whether it is a hit or a page's meta tags."""
        listing, url = self._endpoint.listings[0], own_link(node)
        if not hit:  # outside the results, any address may be that of a hit
            leads_to_results = listing.path.startswith(dotted_path_of(path) + ".")
            url = "" if leads_to_results else text_at(node, *listing.link) or next(filter(is_url, node.values()), "")
        if url and role is not _SOURCE and not (hit and hit.url == url):
            hit = self._add_hit(url, parent, path, hit)
        holder = self._field_roles.page_keys[0] if are_meta_tags(node) else ""
        if hit and holder and not hit.source_name:
            hit.source_name = source_name(text_at(node, *SITE_NAME_TAGS))
        self._read_members(node, path, role, hit, holder)

    def _read_string(self, parent: Any, path: JsonPath, role: Role, hit: Hit | None, is_html: bool) -> None:
        text, follow_ups = parent[path[-1]], self._endpoint.follow_ups
        if follow_ups and role is not _SOURCE and isinstance(parent, dict):
            route = follow_ups(text, dotted_path_of(path))
            if route:
                self._results.shared += self._follow_ups.add(parent, path, route)
                return
            if route is not None:
                role = _SOURCE  # which empties it
        is_own = path[-1] in USUAL_LINKS or bool(self._endpoint.is_declared and hit and hit.url == text)
        if path[-1] in self._field_roles.references and ":" in text:
            role = _LINK
        elif role is _LINK and not (text and (is_own or is_link(text))):
            role = _TEXT  # "image" may as well hold a caption
        if role is Role.LINK and not (hit and hit.url == text):
            hit = self._add_hit(text, parent, path, hit)
        self._add_field(Field(role, text, path, parent, is_html=is_html), hit)

    def _read_members(
        self, node: dict[str, Any], path: JsonPath, role: Role, hit: Hit | None, key_above: str = ""
    ) -> None:
        infos, echoes = field_infos_under(self._field_roles, key_above or _last_key(path)), self._echoes
        takes_text_as_is = not self._endpoint.follow_ups
        fields = hit.fields if hit else self._results.shared
        for key, value in node.items():
            info = infos[key]
            if not info.is_plain or role is _SOURCE:
                self._read_special(node, (*path, key), info, role, hit)
            elif not isinstance(value, (str, list, dict)) or (member := (*path, key)) in echoes:
                continue
            elif (
                takes_text_as_is
                and isinstance(value, str)
                and (info.role is not _LINK or (hit and hit.url == value and URL_START.match(value)))
            ):
                fields.append(Field(info.role, value, member, node, False, info.is_html))
            else:
                self._read(node, member, info.role, hit, info.is_html)

    def _read_special(
        self, node: dict[str, Any], member: JsonPath, info: FieldInfo, role: Role, hit: Hit | None
    ) -> None:
        key = str(member[-1])
        value = node[key]
        if (info.is_never_masked and _is_code(value)) or member in self._echoes:
            return
        if info.is_callers and self._callers_data().read(node, member, hit):
            return
        if info.is_pages_own:
            self._add_field(Field(Role.SOURCE, key, member, node, is_key=True), hit)
            return
        if value is True and info.is_listed and info.role is Role.SOURCE:
            self._add_field(_Flag(Role.SOURCE, "true", member, node), hit)
        if info.steering and value and (result := _result_of(hit)):
            result.steering_fields.append(SteeringField(info.steering, member, node, value))
        owner = hit
        if "." in key or _last_key(member[:-1]) in self._field_roles.text_keys:  # keyed by address, domain or words
            self._add_field(Field(Role.LINK if is_address(key) else Role.TEXT, key, member, node, True), hit)
            owner = self._add_hit(key, node, member, hit) if is_url(key) else hit
        own_role = _LINK if info.role is _SOURCE and key in _NAME_OR_LINK_KEYS and is_url(value) else info.role
        inherits = role is Role.SOURCE and not info.is_listed
        self._read(node, member, role if inherits else own_role, owner, info.is_html)

    def _callers_data(self) -> CallersData:
        if not self._callers:
            words = self._request.schema_words or schema_words(self._request.sent)
            self._callers = CallersData(self._results, words, self._field_roles.schema_terms, self._rules)
        return self._callers

    def _name_source(self, hit: Hit, node: dict[str, Any], seller: str = "") -> None:
        hit.source_name, engine = self._source_name(node, seller), self._field_roles.engine_links
        if hit.url and not (engine and engine.match(hit.url)):
            if hit.is_result:
                self._look_behind(hit, node)
        elif has_public_suffix(host := host_of(text_at(node, self._field_roles.shown_link))):
            hit.site = site_of(host)
        elif hit.source_name:
            named, inner = site_of_seller(hit.source_name, self._rules), site_inside(hit.url, hit.site)
            # The address inside may be only a tracker's.
            hit.site = inner if inner and (not named.host or inner.label == named.label) else named
        elif site := site_inside(hit.url, hit.site) or self._site_in_title(hit, node):
            hit.site = site

    def _look_behind(self, hit: Hit, node: dict[str, Any]) -> None:
        """Gives a hit whose address is a redirect's or an archive's the site of the page itself."""
        site = site_inside(hit.url, hit.site)
        if not site and is_opaque(hit.url):
            site = self._site_in_title(hit, node)
        if site and not self._endpoint.is_search:
            hit.wrapper = site  # the caller chose the address, and must not unmask a page by adding a kept site to it
        elif site:
            # The outer site is hidden too, in case the page is its own after all. A search engine's redirect is not.
            hit.site, hit.wrapper = site, None if ENGINE_LINKS.match(hit.url) else hit.site

    def _site_in_title(self, hit: Hit, node: dict[str, Any]) -> Site | None:
        rules = self._rules
        site = site_in_title(text_at(node, "title", "name"), rules) if rules and hit.is_result else None
        if not rules or not site or site.label == hit.site.label:
            return None
        # A known site's short address is its own page, whatever the title says. An engine's is a redirect.
        is_own = rules.for_site(hit.site).entries and not ENGINE_LINKS.match(hit.url)
        return None if is_own else site

    def _source_name(self, node: dict[str, Any], seller: str = "") -> str:
        for dotted in seller, *self._field_roles.source_names:
            if dotted and (text := text_at(node, dotted)) and (name := source_name(text)):
                return name
        return ""

    def _add_hit(self, url: str, parent: Any, path: JsonPath, within: Hit | None, is_result: bool = False) -> Hit:
        hit = Hit(url, site_of(host_of(url)), path, parent, is_result, within)
        self._results.hits.append(hit)
        return hit

    def _add_field(self, item: Field, hit: Hit | None) -> None:
        (hit.fields if hit else self._results.shared).append(item)


def _find_texts(hit: Hit, node: dict[str, Any], listing: Listing) -> None:
    depth = len(hit.path)
    texts: dict[str | int, Field] = {}
    for item in hit.fields:
        if not item.is_key and (len(item.path) == depth + 1 or item.path[depth + 1 :] == (0,)):
            texts[item.path[depth]] = item
            if not hit.title and item.role in _TITLES:
                hit.title = item
    for name in listing.title, listing.text, listing.page_text, *listing.other_texts:
        if "." in name and (nested := _nested_field(hit, name)):
            texts[name] = nested
    hit.title = texts.get(listing.title) or hit.title
    hit.page_text = texts.get(listing.page_text)
    others = []
    for name in listing.other_texts:
        if (other := texts.get(name)) and other.text and not _is_json_field(other):
            others.append(other)
    main = texts.get(listing.text)
    if listing.text_is_optional and others and not (main and main.text):
        main = others.pop(0)
    elif listing.text and not main:
        above, _, key = listing.text.rpartition(".")
        if isinstance(holder := value_at(node, above), dict) and holder.get(key) is None:
            main = Field(Role.TEXT, "", (*hit.path, *listing.text.split(".")), holder)
            hit.fields.append(main)  # written only if a stage has words for it
    hit.body, hit.other_bodies = main, others


def _nested_field(hit: Hit, dotted_path: str) -> Field | None:
    path = (*hit.path, *dotted_path.split("."))
    return next((item for item in hit.fields if item.path in (path, (*path, 0)) and not item.is_key), None)


def _last_key(path: JsonPath) -> str:
    for key in reversed(path):
        if isinstance(key, str):
            return key
    return ""


def _is_json_field(item: Field) -> bool:
    """Tells a text that is JSON, such as a summary in the caller's schema, which a line in front would break."""
    return isinstance(item.parent, dict) and item.text.startswith("{") and item.text.rstrip().endswith("}")


def _result_of(hit: Hit | None) -> Hit | None:
    return next((part for part in hit.lineage() if part.is_result), None) if hit else None


def _is_code(value: Any) -> bool:
    return isinstance(value, str) and "://" not in value and " " not in value.replace("; ", "")
