"""A profile says which stages a response goes through."""

from collections.abc import Mapping
from typing import Literal

from debiasproxy.userfiles import Table, unknown


class Profile(Table):
    extends: str = "off"
    """The profile whose switches this one starts from."""
    block: bool = False
    normalise: bool = False
    mask_links: bool = False
    mask_text: bool = False
    show_kind: bool = False
    prices: bool = False
    counterfactual: bool | Literal["inline"] = False
    strip_site_filters: bool = False

    @property
    def masks(self) -> bool:
        return self.mask_links or self.mask_text

    @property
    def edits_responses(self) -> bool:
        return self.block or self.normalise or self.masks or self.show_kind or self.prices


BUILT_IN: Mapping[str, Profile] = {
    "off": Profile(),
    "normalise": Profile(block=True, normalise=True),
    "mask": Profile(block=True, mask_links=True, mask_text=True),
    "full": Profile(block=True, mask_links=True, mask_text=True, prices=True, counterfactual=True),
}


def resolve_profiles(defined: Mapping[str, Profile]) -> dict[str, Profile]:
    """The built-in profiles and the user's, each with the switches it inherits. Raises ValueError."""
    resolved = dict(BUILT_IN)

    def resolve(name: str, waiting: tuple[str, ...]) -> Profile:
        if name in waiting:
            raise ValueError(f"these extend each other in a circle: {', '.join(waiting)}")
        if name not in resolved:
            if name not in defined:
                raise ValueError(f"{waiting[-1]} extends an " + unknown("profile", name, [*BUILT_IN, *defined]))
            base = resolve(defined[name].extends.lower(), (*waiting, name))
            resolved[name] = base.model_copy(update=defined[name].model_dump(exclude_unset=True))
        return resolved[name]

    for name in defined:
        if name in BUILT_IN:
            raise ValueError(f"{name!r} is built in; give yours another name, with extends = {name!r}")
        profile = resolve(name, ())
        if profile.counterfactual and not profile.mask_links:
            raise ValueError(f"{name}: with real links shown, the counterfactual view would be false; turn it off")
    return resolved
