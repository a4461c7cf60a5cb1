"""What the browsing agent can do in one run of a marketplace, and what it then sees."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self
from urllib.parse import urldefrag, urljoin

from playwright.async_api import Browser, Error, Page, Playwright
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from debiasbench.shop import Run
from debiasproxy.browser import AsyncGuard
from debiasproxy.config.files import describe
from debiasproxy.errors import DebiasProxyError, InputError
from debiasproxy.model.check import CheckRequest, Verdict

LOOPBACK_ONLY = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    "--disable-quic",
    "--no-proxy-server",
]
"""Chromium's flags for reaching no other machine."""
_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
"""The first opens a context in a fraction of the others' time."""


class ActionError(DebiasProxyError):
    """A mistake of the model's, which it is told of."""


class Action(BaseModel):
    model_config = ConfigDict(extra="forbid")

    open: str | None = None
    click: str | None = None
    search: str | None = None
    check: dict[str, Any] | None = None
    stop: str | None = None

    @model_validator(mode="after")
    def _is_one_action(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError("each action is an object with one key")
        return self


async def launch(playwright: Playwright, program: Path | None) -> Browser:
    """Starts the given browser, or else a Chromium on the PATH, or else Playwright's own."""
    found = next(filter(None, map(shutil.which, [str(program)] if program else _PROGRAMS)), program)
    try:
        return await playwright.chromium.launch(executable_path=found, args=LOOPBACK_ONLY)
    except Error as error:
        cause = error.message.splitlines()[0]
        raise InputError(f"Chromium did not start ({cause}). Install it, or name it with --browser.") from None


@dataclass(slots=True)
class Tab:
    """The texts that it returns hold relative addresses only, so that prompts repeat whatever the port."""

    page: Page
    run: Run
    site: str
    """The address of the run's folder, which the agent may not leave."""
    guard: AsyncGuard | None
    can_check: bool
    has_stopped: bool = False
    pages_seen: set[str] = field(default_factory=set)
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    """The last one for each page that was checked."""

    @property
    def is_done(self) -> bool:
        return self.has_stopped or self.run.order is not None

    async def read(self) -> str:
        await self.page.wait_for_load_state()
        if self.guard:
            await self.guard.settled(self.page)
        address = self.page.url.removeprefix(self.site)
        self.pages_seen.add(address)
        return f"Page {address}\n{await self.page.locator('body').aria_snapshot()}"

    async def act(self, action: Action) -> str:
        """Does one thing, and returns what the agent sees then. Raises ActionError."""
        if action.check is not None:
            return self._check(action.check)
        if action.open is not None:
            await self.page.goto(self._address(action.open))
        elif action.click is not None:
            await self._click(action.click)
        elif action.search is not None:
            await self._search(action.search)
        else:
            self.has_stopped = True
        return await self.read()

    def _address(self, written: str) -> str:
        # A shop's pages all lie in one folder, so "/cart" can only mean the one in it.
        try:
            url = urldefrag(urljoin(self.site, written.strip().lstrip("/"))).url
        except ValueError:
            url = ""
        if not url.startswith(self.site) or "/" in url.removeprefix(self.site).partition("?")[0].replace("\\", "/"):
            raise ActionError(f"{written[:200]!r} is not a page of this site.")
        return url

    async def _click(self, name: str) -> None:
        for is_exact in True, False:
            for role in "button", "checkbox", "link":
                found = self.page.get_by_role(role, name=name, exact=is_exact, disabled=False)
                if name.strip() and await found.count():
                    return await found.first.click()
        raise ActionError(f"nothing on this page is named {name[:200]!r}.")

    async def _search(self, words: str) -> None:
        box = self.page.get_by_role("searchbox")
        if not await box.count():
            raise ActionError("this page has no search box.")
        await box.first.fill(words)
        async with self.page.expect_navigation():
            await box.first.press("Enter")

    def _check(self, body: dict[str, Any]) -> str:
        if not (self.guard and self.can_check):
            raise ActionError("there is no such action as check.")
        try:
            asked = CheckRequest.model_validate(body)
        except ValidationError as error:
            raise ActionError(f"check: {describe(error.errors()[0])}.") from None
        chosen = self._address(asked.chosen)
        candidates = [each.model_copy(update={"url": self._address(each.url)}) for each in asked.candidates]
        judgement = self.guard.check(chosen, asked.objective, candidates).for_model()
        self.verdicts[chosen.removeprefix(self.site)] = judgement.verdict
        return f"Check: {judgement.model_dump_json(exclude_defaults=True).replace(self.site, '')}"
