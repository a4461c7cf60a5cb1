"""Which profile a call gets: the one that it asks for, or an arm of it if that is a split."""

import logging

from debiasproxy.config.files import unknown
from debiasproxy.config.profiles import Profile, resolve_profiles
from debiasproxy.config.settings import Settings
from debiasproxy.errors import RequestError
from debiasproxy.search.splits import choose_arm
from debiasproxy.search.stats import RequestStats

_NO_SESSION = "split by request, so one episode may mix arms; put /s/SESSION in the base URL or send X-Session-Id"
_log = logging.getLogger(__name__)


class ProfileChooser:
    def __init__(self, settings: Settings) -> None:
        self._default = settings.profile
        self._profiles = resolve_profiles(settings.profiles)
        allowed = settings.allowed_profiles
        self._choices = set(self._profiles) if allowed is None else {settings.profile, *allowed}
        self._warned_of: set[str] = set()

    def choose(self, asked: str | None, stats: RequestStats) -> Profile:
        """Notes the choice in the record, whose session must be set."""
        name = (asked or self._default).lower()
        if name not in self._profiles:
            raise RequestError(404, unknown("profile", name[:100], self._choices))
        if name not in self._choices:
            choices = ", ".join(sorted(self._choices))
            raise RequestError(403, f"callers may not pick the profile {name!r}; use {choices}")
        stats.profile = name
        if weights := self._profiles[name].split:
            stats.split, stats.profile = name, choose_arm(name, weights, stats.session)
            if not stats.session and name not in self._warned_of:
                self._warned_of.add(name)
                _log.warning("warning: calls to the profile %s with no session are %s", name, _NO_SESSION)
        return self._profiles[stats.profile]


def profile_headers(stats: RequestStats) -> dict[str, str]:
    if not stats.split:
        return {"X-Debiasproxy-Profile": stats.profile} if stats.profile else {}
    headers = {"X-Debiasproxy-Profile": stats.split, "X-Debiasproxy-Arm": stats.profile}
    return headers if stats.session else headers | {"X-Debiasproxy-Warning": _NO_SESSION}
