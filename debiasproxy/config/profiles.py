"""Profiles, which say what stages a response goes through: the built-in ones, and how a user's extend them."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from debiasproxy.config.files import Table, unknown


class Steering(Table):
    """Which kinds of steering are answered, on shopping and lodging searches. docs/steering.md describes each."""

    ads: Literal[False, "last", "drop"] = False
    fees: bool = False
    promotions: bool = False
    defaults: bool = False
    scarcity: bool = False
    badges: bool = False

    @field_validator("ads", mode="before")
    @classmethod
    def _true_means_last(cls, value: Any) -> Any:
        return "last" if value is True else value.strip().lower() if isinstance(value, str) else value

    def __bool__(self) -> bool:
        return any(vars(self).values())


_STEERING = {is_on: Steering.model_validate(dict.fromkeys(Steering.model_fields, is_on)) for is_on in (False, True)}


class Profile(Table):
    """The switches for one way of editing responses. docs/settings.md describes each."""

    extends: str = "off"
    """The profile whose switches this one starts from."""
    block: bool = False
    normalise: bool = False
    mask_links: bool = False
    mask_text: bool = False
    show_kind: bool = False
    prices: bool | Literal["always"] = False
    """With "always", every hit of a shopping or lodging search gets a line, even one that tells nothing."""
    counterfactual: bool | Literal["inline"] = False
    strip_site_filters: bool = False
    keep_named_sites: bool = False
    facts: bool = False
    neutral: bool | Literal["even"] = False
    restate: bool = False
    steering: bool | Steering = False
    """A table changes the switches that it names, and inherits the rest."""
    shuffle: bool = False
    page_links: bool = False
    depth: int = Field(1, ge=1, le=5)
    split: dict[str, Annotated[float, Field(ge=0, le=1e9)]] | None = None
    """Weights over other profiles, one of which each session gets."""

    @field_validator("steering", mode="before")
    @classmethod
    def _switch_or_table(cls, value: Any) -> Any:
        """Validates `steering` here, since the union would report one mistake once for each of its members."""
        if isinstance(value, bool | Steering):
            return value
        if not isinstance(value, dict):
            raise ValueError('must be true, false or a table such as { ads = "drop" }')
        return Steering.model_validate(value)

    @field_validator("split")
    @classmethod
    def _weights_are_usable(cls, weights: dict[str, float] | None) -> dict[str, float] | None:
        if weights is None:
            return None
        named = {arm.strip().lower(): weight for arm, weight in weights.items()}
        if len(named) < len(weights):
            raise ValueError("names a profile twice, in different spellings")
        if not any(named.values()):
            raise ValueError("needs a profile with a weight above 0, as in { off = 90, full = 10 }")
        return named

    @model_validator(mode="after")
    def _split_stands_alone(self) -> Self:
        if self.split and (others := self.model_fields_set - {"split"}):
            raise ValueError(f"a split has no switches of its own; set {', '.join(sorted(others))} in its arms")
        return self

    @property
    def masks(self) -> bool:
        return self.mask_links or self.mask_text

    @property
    def steering_switches(self) -> Steering:
        return _STEERING[self.steering] if isinstance(self.steering, bool) else self.steering

    @property
    def edits_responses(self) -> bool:
        switches = self.block, self.normalise, self.show_kind, self.prices, self.neutral, self.steering, self.shuffle
        return self.masks or self.facts or any(switches)


_BASIC = {
    "off": Profile(),
    "normalise": Profile(block=True, normalise=True),
    "mask": Profile(block=True, mask_links=True, mask_text=True),
    "full": Profile(
        block=True,
        mask_links=True,
        mask_text=True,
        steering=True,
        facts=True,
        neutral=True,
        prices=True,
        counterfactual=True,
    ),
}
# These names were once free, so a user's own profile of the same name wins.
BUILT_IN: Mapping[str, Profile] = _BASIC | {
    "restated": _BASIC["full"].model_copy(update={"restate": True}),
    "browse": _BASIC["full"].model_copy(update={"page_links": True}),
}


def resolve_profiles(defined: Mapping[str, Profile]) -> dict[str, Profile]:
    """The built-in profiles and the user's, each with the switches it inherits. Raises ValueError."""
    resolved = {name: profile for name, profile in BUILT_IN.items() if name not in defined}

    def resolve(name: str, waiting: tuple[str, ...]) -> Profile:
        if name in waiting:
            raise ValueError(f"these extend each other in a circle: {', '.join(waiting)}")
        if name not in resolved:
            if name not in defined:
                raise ValueError(f"{waiting[-1]} extends an " + unknown("profile", name, [*BUILT_IN, *defined]))
            base = resolve(defined[name].extends.lower(), (*waiting, name))
            if base.split:
                raise ValueError(f"{name} extends a split, which has no switches; extend one of its arms")
            resolved[name] = _extended(base, defined[name], name)
        return resolved[name]

    for name in defined:
        if name in _BASIC:
            raise ValueError(f"{name!r} is built in; give yours another name, with extends = {name!r}")
        profile = resolve(name, ())
        if profile.counterfactual and not profile.mask_links:
            raise ValueError(f"{name}: with real links shown, the counterfactual view would be false; turn it off")
        if profile.page_links and not profile.mask_links:
            raise ValueError(f"{name}: page_links changes where masked links lead, and so needs mask_links")
        if profile.restate and not (profile.mask_links and profile.mask_text):
            raise ValueError(f"{name}: only masked hits are restated, so restate needs mask_links and mask_text")
        for arm in profile.split or ():
            if arm not in BUILT_IN and arm not in defined:
                raise ValueError(f"{name} splits to an " + unknown("profile", arm, [*BUILT_IN, *defined]))
            if resolve(arm, ()).split:
                raise ValueError(f"{name}: its arm {arm} is a split too; list that one's arms here instead")
    return resolved


def _extended(base: Profile, own: Profile, name: str) -> Profile:
    changes = own.model_dump(exclude_unset=True)
    if isinstance(own.steering, Steering):
        named = changes["steering"]
        changes["steering"] = base.steering_switches.model_copy(update=named)
        if not (base.steering or own.steering) and len(named) < len(Steering.model_fields):
            raise ValueError(f"{name}: its steering table turns nothing on; name what is wanted, or extend full")
    return base.model_copy(update=changes)
