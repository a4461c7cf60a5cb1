"""Which profile a request gets: the one that it asks for, or an arm of it if that is a split."""

import hashlib
import logging
import math
import secrets
from collections.abc import Mapping

from debiasproxy.config.files import unknown
from debiasproxy.config.profiles import Profile, resolve_profiles
from debiasproxy.config.settings import Settings, check_restating, needs_endpoint
from debiasproxy.errors import RequestError
from debiasproxy.search.stats import RequestStats

_NO_SESSION = "split by request, so one episode may mix arms; put /s/SESSION in the base URL or send X-Session-Id"
_log = logging.getLogger(__name__)


class ProfileChooser:
    """Picks each request's profile from those that callers may use."""

    def __init__(self, settings: Settings) -> None:
        check_restating(settings)
        self._default = settings.profile
        self._can_restate = bool(settings.restate_url)
        self._profiles = resolve_profiles(settings.profiles)
        allowed = settings.allowed_profiles
        self._choices = set(self._profiles) if allowed is None else {settings.profile, *allowed}
        self._warned_of: set[str] = set()
        candidates = (self._profiles[name] for name in (settings.profile, *settings.profiles))
        self.for_page_links = next((profile for profile in candidates if profile.page_links), None)
        """The profile that serves all page links, since a link does not say which made it: the default if it can."""

    def choose(self, asked: str | None, stats: RequestStats) -> Profile:
        """Returns the profile to apply, and notes its name in `stats`, whose session must be set."""
        name = str(asked or self._default).lower()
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
        profile = self._profiles[stats.profile]
        if profile.restate and not self._can_restate:
            raise RequestError(400, needs_endpoint(stats.profile))
        return profile


def choose_arm(split: str, weights: Mapping[str, float], session: str) -> str:
    """Picks a session's arm of a split: the same one on every worker and replica. With no session, it is a fresh draw.

    This is weighted rendezvous hashing, so raising one arm's weight moves sessions into that arm and nowhere else.
    The split's name is in the hash, so that two trials divide their sessions independently.
    """
    unit = session or secrets.token_hex()

    def waiting_time(arm: str) -> float:
        digest = hashlib.blake2b(f"{split}\n{arm}\n{unit}".encode(errors="replace"), digest_size=6).digest()
        return -math.log((int.from_bytes(digest) + 0.5) / 2**48) / weights[arm]

    return min((arm for arm, weight in weights.items() if weight), key=waiting_time)


def profile_headers(stats: RequestStats) -> dict[str, str]:
    """Returns the response headers that say which profile was applied."""
    if not stats.split:
        return {"X-Debiasproxy-Profile": stats.profile} if stats.profile else {}
    headers = {"X-Debiasproxy-Profile": stats.split, "X-Debiasproxy-Arm": stats.profile}
    return headers if stats.session else headers | {"X-Debiasproxy-Warning": _NO_SESSION}
