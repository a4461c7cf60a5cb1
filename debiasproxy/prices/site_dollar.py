"""Looks up which dollar a site means, where its page does not say."""

from debiasproxy.model.currencies import url_countries
from debiasproxy.model.sites import host_of, site_of
from debiasproxy.rules import RuleBook


def site_dollar(mark: str | None, url: str, rules: RuleBook) -> str | None:
    """What the rules say that a bare `$` means on this site."""
    domain = site_of(host_of(url)).domain
    codes = (code for code, domains in rules.prices.dollars.items() if domain in domains)
    return next(codes, None) if mark in ("$", "＄") and not url_countries(url) else None
