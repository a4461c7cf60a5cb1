"""Makes the adapter for a search API that the config file declares."""

import glob
from functools import partial
from typing import Any

from debiasproxy.config.providers import DeclaredProvider
from debiasproxy.model.hits import Role
from debiasproxy.providers.common.adapter import BARE_LIST_KEY, USUAL_LINKS, USUAL_TEXTS, Endpoint, Listing, Provider
from debiasproxy.providers.common.field_roles import FieldRoles
from debiasproxy.providers.common.generic_query import GenericQuery
from debiasproxy.providers.common.meta_tags import INFORMATIVE_TAGS

_USUAL_KEY_HEADERS = "Authorization", "X-API-Key", "Api-Key", "X-Auth-Token", "X-Subscription-Token"


def declared_provider(name: str, table: DeclaredProvider) -> Provider:
    """Returns the adapter for one `[providers.NAME]` table."""
    text, *other_texts = (table.text_field,) if table.text_field else USUAL_TEXTS
    listing = Listing(
        table.results or BARE_LIST_KEY,
        text,
        tuple(other_texts),
        text_is_optional=bool(other_texts),
        title=table.title_field or "title",
        link=(table.url_field,) if table.url_field else USUAL_LINKS,
    )
    endpoint = Endpoint(
        table.method or "POST GET",
        timeout=55,
        is_search=True,
        upstream_path=table.path,
        takes_forms=True,
        query_fields=(table.query_field,),
        listings=(listing,),
        is_bare_list=not table.results,
        is_declared=True,
        field_roles=field_roles_for(listing),
    )
    route = "/" + "/".join(filter(None, table.path.split("/")))  # as a request's path is matched
    key_headers = (table.key_header,) if table.key_header else () if table.key_field else _USUAL_KEY_HEADERS
    signature = {f"{table.results}.{field}" for field in (text, *other_texts) if table.results}
    return Provider(
        name,
        table.url,
        {route: endpoint},
        error_body=lambda message, status: {"error": message},
        key_headers=key_headers,
        key_fields=(table.key_field,) if table.key_field else (),
        key_scheme=table.key_scheme,
        key_in_body=bool(table.key_field) and table.method == "POST",
        needs_key=bool(table.key_header or table.key_field),
        forwarded_headers=tuple(each for each in table.headers if each.lower() not in map(str.lower, key_headers)),
        signature_keys=tuple(signature - {"results.content"}),  # which is all that Tavily's answers have to show
        from_generic_query=partial(_from_generic_query, route, table),
        lacks_filters=("dates", "phrases"),
    )


def field_roles_for(listing: Listing) -> FieldRoles:
    """Gives the named fields their roles, whatever their keys suggest: `_source.body` names no source."""
    fields = (*listing.link, listing.title, listing.text)
    holders = [key for field in fields for key in field.split(".")[:-1]] + listing.path.split(".")

    def keys(*fields: str) -> str:
        return " ".join(".".join(map(glob.escape, field.split(".")[-2:])) for field in fields)

    return FieldRoles(
        roles={
            Role.LINK: keys(*listing.link),
            Role.TITLE: keys(listing.title),
            Role.TEXT: keys(listing.text, *holders),
            Role.AUTHOR: "author authors byline",
        },
        html="*html* *Html* *HTML*",
        source_names=("site_name", "siteName", "source", "source.name"),
        page_keys=("meta tags", " ".join([INFORMATIVE_TAGS, *(keys(field.rpartition(".")[2]) for field in fields)])),
    )


def _from_generic_query(route: str, table: DeclaredProvider, search: GenericQuery) -> tuple[str, dict[str, Any]]:
    keys = [table.query_field] if table.method == "GET" else table.query_field.split(".")
    return route, _with_value(table.extra_fields, keys, search.query)


def _with_value(fields: Any, keys: list[str], value: str) -> dict[str, Any]:
    """Returns a copy of `fields` with the value at the end of `keys`."""
    fields = fields if isinstance(fields, dict) else {}
    return {**fields, keys[0]: _with_value(fields.get(keys[0]), keys[1:], value) if keys[1:] else value}
