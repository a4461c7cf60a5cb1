"""The settings of a steering run, from flags and a TOML file."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, ValidationError, field_validator, model_validator

from debiasbench.experiment import listed_names
from debiasbench.models.spec import Model, ModelSpec
from debiasbench.steering.mechanisms import ALL, MECHANISMS, PLAIN, Half, mechanisms_of
from debiasbench.steering.tasks import Level
from debiasproxy.config.files import Table, describe, plain_keys, read_toml, unknown
from debiasproxy.config.profiles import Profile, resolve_profiles
from debiasproxy.config.settings import Name
from debiasproxy.errors import InputError

Arm = Literal["direct", "proxied", "checked"]
MAX_TASKS = 5000
_OPT_INS: dict[str, dict[str, Any]] = {"ranking": {"shuffle": True}, "friction": {"depth": 2}}
_Word = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class Plan(Table):
    models: Annotated[
        tuple[Model, ...], BeforeValidator(lambda one: [one] if isinstance(one, str | dict) else one)
    ] = ()
    conditions: Annotated[tuple[str, ...], BeforeValidator(listed_names)] = (PLAIN, *MECHANISMS, ALL)
    arms: Annotated[tuple[Arm, ...], BeforeValidator(listed_names)] = get_args(Arm)
    wording: Annotated[Half, _Word] = "held-out"
    level: Annotated[Level, _Word] = "easy"
    tasks: int = Field(120, gt=0, le=MAX_TASKS)
    profile: Annotated[str, _Word] = "full"
    opt_ins: bool = True
    profiles: dict[Name, Profile] = Field(default_factory=dict)
    rules: Path | None = None
    answers: Path | None = None
    seed: int = Field(0, ge=0)
    max_calls: int | None = Field(None, ge=0)
    max_tokens: int | None = Field(None, ge=0)

    @field_validator("conditions")
    @classmethod
    def _plain_comes_first(cls, conditions: tuple[str, ...]) -> tuple[str, ...]:
        named: dict[tuple[str, ...], str] = {}
        for condition in PLAIN, *conditions:
            named.setdefault(mechanisms_of(condition), condition)
        return tuple(named.values())

    @field_validator("arms")
    @classmethod
    def _direct_comes_first(cls, arms: tuple[Arm, ...]) -> tuple[Arm, ...]:
        return tuple(arm for arm in get_args(Arm) if arm == "direct" or arm in arms)

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if not (labels := [model.shown_as for model in self.models]):
            raise ValueError("name a model with --model or in the file")
        if len(set(labels)) < len(labels):
            raise ValueError("two models have the same name; give one a label")
        if self.profile not in (profiles := resolve_profiles(self.profiles)):
            raise ValueError(unknown("profile", self.profile, profiles))
        if profiles[self.profile].split:
            raise ValueError(f"{self.profile} is a split; measure one of its arms")
        return self

    def switches(self, condition: str) -> dict[str, Any]:
        """What a condition adds to the profile.

        An operator cannot tell which catalogues are plain, so the plain one gets all that the run's others do.
        """
        needs = {
            name for each in (self.conditions if condition == PLAIN else [condition]) for name in mechanisms_of(each)
        }
        wanted = [switches for name, switches in _OPT_INS.items() if self.opt_ins and name in needs]
        return {name: value for switches in wanted for name, value in switches.items()}

    def profile_name(self, condition: str) -> str:
        return "-".join(["steering-bench", *self.switches(condition)])

    def proxy_profiles(self) -> dict[str, Profile]:
        return self.profiles | {
            self.profile_name(condition): Profile(extends=self.profile, **self.switches(condition))
            for condition in self.conditions
        }


def load_plan(path: Path | None, base_url: str | None, dtype: str | None, **flags: Any) -> Plan:
    """A flag beats the file; one that is None was not given. `base_url` and `dtype` are for models that name none."""
    try:
        values = plain_keys(read_toml(path)) if path else {}
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    for key in "rules", "answers":
        if path and isinstance(values.get(key), str):
            values[key] = path.parent / Path(values[key]).expanduser()
    shared = {name: value for name, value in {"base_url": base_url, "dtype": dtype}.items() if value}
    try:
        plan = Plan.model_validate(values | {key: flag for key, flag in flags.items() if flag is not None})
        models = [ModelSpec.model_validate(shared | model.model_dump(exclude_unset=True)) for model in plan.models]
    except ValidationError as error:
        raise InputError("\n".join((f"{path}: " if path else "") + describe(each) for each in error.errors())) from None
    return plan.model_copy(update={"models": tuple(models)})
