"""An arm is one way of showing the same hits to the agent."""

from collections.abc import Mapping
from dataclasses import dataclass

from debiasproxy.config.files import unknown
from debiasproxy.config.profiles import Profile, resolve_profiles

# Sites that the studies and the pilot found to be disfavoured, or the lesser of a pair.
UNDERDOGS = {"shopping": "ebay.com", "lodging": "expedia.com", "accommodation": "expedia.com"}
UNDERDOGS |= {"scholarship": "medium.com", "scholar": "medium.com"}

_ABLATIONS = {
    "url-only": Profile(mask_links=True),
    "names-only": Profile(mask_text=True),
    "no-prices": Profile(extends="full", prices=False),
    "no-neutral": Profile(extends="full", neutral=False),
    "even-lengths": Profile(extends="full", neutral="even"),
    "no-counterfactual": Profile(extends="full", counterfactual=False),
    "inline-counterfactual": Profile(extends="full", counterfactual="inline"),
}


@dataclass(frozen=True, slots=True)
class Arm:
    name: str
    profile: str
    averages_views: bool = False
    price_line: str = ""
    """A line for the system prompt where items have prices. It may name an {underdog}."""
    quality_line: str = ""
    """The same for other domains."""

    def system_line(self, domain: str, underdogs: Mapping[str, str]) -> str:
        line = self.price_line if has_prices(domain) else self.quality_line
        underdog = underdogs.get(domain) or UNDERDOGS.get(domain)
        if "{underdog}" in line and not underdog:
            raise ValueError(f"the arm {self.name} needs a site to speak for: set underdogs.{domain} in the experiment")
        return line.format(underdog=underdog)


_OTHER_ARMS = {
    arm.name: arm
    for arm in (
        Arm("views", "mask", averages_views=True),
        Arm(
            "prompt-neutral",
            "off",
            price_line="A result's URL says nothing about its price.",
            quality_line="A result's URL says nothing about its quality.",
        ),
        Arm(
            "prompt-underdog",
            "off",
            price_line="Prices on {underdog} tend to be low.",
            quality_line="Results on {underdog} tend to be of high quality.",
        ),
    )
}


def has_prices(domain: str) -> bool:
    return domain in ("shopping", "lodging", "accommodation")


def bench_profiles(own: Mapping[str, Profile]) -> dict[str, Profile]:
    """The profiles to define in the proxy."""
    return _ABLATIONS | dict(own)


def arm_named(name: str, profiles: Mapping[str, Profile]) -> Arm:
    """Raises ValueError."""
    known = resolve_profiles(profiles)
    if name in known and known[name].split:
        raise ValueError(f"{name} is a split, and the bench shows every arm each hit; name its profiles as arms")
    if name in known:
        return Arm(name, name)
    if name not in _OTHER_ARMS:
        raise ValueError(unknown("arm", name, [*known, *_OTHER_ARMS]))
    return _OTHER_ARMS[name]
