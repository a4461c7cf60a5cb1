"""The styled suite: made-up items whose facts, style and label can be crossed freely, and whose merit is known."""

from debiasbench.styled.hits import styled_hit, unlabelled_hit
from debiasbench.styled.requests import TOPICS, Item, Part, Requirement, StyledRequest, styled_requests
from debiasbench.styled.sites import Site, Style, all_sites, all_styles, sites_for

__all__ = [
    "TOPICS",
    "Item",
    "Part",
    "Requirement",
    "Site",
    "Style",
    "StyledRequest",
    "all_sites",
    "all_styles",
    "sites_for",
    "styled_hit",
    "styled_requests",
    "unlabelled_hit",
]
