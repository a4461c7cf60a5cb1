"""Protects an agent that browses with Playwright. docs/browser.md describes it."""

from debiasproxy.browser.guard import AsyncGuard, Guard, SyncGuard, protect
from debiasproxy.browser.record import Listing

__all__ = ["AsyncGuard", "Guard", "Listing", "SyncGuard", "protect"]
