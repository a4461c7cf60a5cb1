"""Refusing a request for one page of a blocked site. In a list of hits, the block stage simply removes it."""

from debiasproxy.errors import RequestError
from debiasproxy.model.hits import Results
from debiasproxy.model.sites import host_of, site_of
from debiasproxy.model.wrapped_urls import real_site
from debiasproxy.providers.common.json_paths import values_at
from debiasproxy.rules import RuleBook
from debiasproxy.search.request import RestoredSearch
from debiasproxy.stages.block import blocking_rule

BLOCKED = "this site is blocked by the proxy's rules"


def refuse_blocked_address(search: RestoredSearch, rules: RuleBook) -> None:
    """Raises RequestError if the page asked for, or one that a job is to read, is blocked, before it is billed."""
    endpoint = search.request.endpoint
    if not (search.request.profile.block and endpoint.url_fields):
        return
    if endpoint.task_at or any(each.is_page for each in endpoint.listings):
        fields = search.restored.fields
        for url in (url for name in endpoint.url_fields for url in values_at(fields, name) if isinstance(url, str)):
            if blocking_rule(site_of(host_of(url)), rules) or blocking_rule(real_site(url), rules):
                raise RequestError(403, BLOCKED)


def refuse_blocked_page(results: Results) -> None:
    """Raises RequestError if the answer is one page that has been removed, as after a redirect to a blocked site."""
    if any(hit.removed_by and hit.is_result and not isinstance(hit.parent, list) for hit in results.hits):
        raise RequestError(403, BLOCKED)
