"""A real Chromium whose requests are all answered from a dict of pages, so that a test can have several sites."""

import pytest
from playwright.sync_api import sync_playwright

from debiasproxy.browser import protect


class Web:
    """A protected context with one tab."""

    def __init__(self, context, **options):
        self.context, self.pages, self.requests, self.errors = context, {}, [], []
        context.route("**/*", self._serve)
        context.on("weberror", lambda error: self.errors.append(error.error))
        self.guard = protect(context, **options)
        self.tab = context.new_page()

    def add(self, url, body, headers=None):
        self.pages[url] = (f"<!doctype html><meta charset=utf-8>{body}", headers or {})

    def open(self, url, body=None, headers=None):
        """Goes to a page, and returns its accessibility tree."""
        if body is not None:
            self.add(url, body, headers)
        self.tab.goto(url)
        return self.tree()

    def tree(self):
        self.guard.settled(self.tab, 30)
        return self.tab.locator("body").aria_snapshot()

    def prices(self):
        return {each.title: each.price and str(each.price.amount) for each in self.guard.listings}

    def _serve(self, route):
        self.requests.append((route.request.method, route.request.url))
        body, headers = self.pages.get(route.request.url, ("", {}))
        route.fulfill(body=body, headers={"Content-Type": "text/html", **headers})


@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(**chromium)


@pytest.fixture(scope="module")
def _shared_web(browser):
    return Web(browser.new_context())


@pytest.fixture
def web(_shared_web):
    _shared_web.guard.forget()
    _shared_web.requests.clear()
    _shared_web.errors.clear()
    return _shared_web


@pytest.fixture
def web_with(browser):
    return lambda **options: Web(browser.new_context(), **options)
