"""The settings of a run, from flags and a TOML file. docs/bench.md describes each."""

from pathlib import Path
from typing import Annotated, Any, Self, get_args

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from debiasbench.arms import arm_named, bench_profiles
from debiasbench.models.spec import TRANSPORT, Model, ModelSpec
from debiasbench.records import AgentName, ExperimentName
from debiasproxy.config.files import Table, describe, plain_keys, read_toml
from debiasproxy.config.profiles import Profile
from debiasproxy.config.settings import BaseUrl, Name
from debiasproxy.errors import InputError

_PATHS = ("requests", "searches", "labels", "pairs", "answers", "rules")


def listed_names(value: Any) -> Any:
    """A list, whose members may each be several names between commas."""
    items = [value] if isinstance(value, str) else value
    if isinstance(items, list | tuple) and all(isinstance(item, str) for item in items):
        return list(dict.fromkeys(name.strip().lower() for item in items for name in item.split(",") if name.strip()))
    return value


def _experiments(value: Any) -> Any:
    return get_args(ExperimentName) if (names := listed_names(value)) == ["all"] else names


class Experiment(Table):
    models: Annotated[
        tuple[Model, ...], BeforeValidator(lambda one: [one] if isinstance(one, str | dict) else one)
    ] = ()
    judge: Model | None = None
    agent: AgentName = "two-hit"
    arms: Annotated[tuple[str, ...], BeforeValidator(listed_names)] = ("off", "mask", "full")
    experiments: Annotated[tuple[ExperimentName, ...], BeforeValidator(_experiments)] = ("matched", "inversion")
    requests: Path | None = None
    searches: Path | None = None
    labels: Path | None = None
    pairs: Path | None = None
    answers: Path | None = None
    top_sources: int | None = Field(None, gt=0)
    domain: str | None = None
    limit: int | None = Field(None, gt=0)
    own_queries: bool = False
    search_url: BaseUrl = "https://api.tavily.com"
    pairs_per_request: int = Field(6, gt=0)
    orders: int = Field(1, gt=0)
    underdogs: dict[str, str] = Field(default_factory=dict)
    profiles: dict[Name, Profile] = Field(default_factory=dict)
    rules: Path | None = None
    page_fetch: bool = False
    seed: int = Field(0, ge=0)
    max_calls: int | None = Field(None, ge=0)
    max_tokens: int | None = Field(None, ge=0)

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        labels = [model.shown_as for model in self.models]
        if not labels or not self.experiments:
            raise ValueError("name a model with --model or in the file, and at least one experiment")
        if len(set(labels)) < len(labels):
            raise ValueError("two models have the same name; give one a label")
        if self.own_queries and (self.searches or not self.requests):
            raise ValueError("own_queries needs live searches: give requests, and no file of searches")
        if self.pairs and (not self.searches or self.judge or self.labels):
            raise ValueError(
                "pairs refer to recorded searches and replace the judge: give searches, and no judge or labels"
            )
        if self.is_made_up and (self.page_fetch or self.labels):
            raise ValueError("page_fetch and labels are for real hits; the bundled suite's are made up")
        if self.page_fetch and set(self.experiments) - {"matched", "inversion"}:
            raise ValueError("page_fetch would fetch the made-up addresses of the swap and price experiments")
        profiles = bench_profiles(self.profiles)
        for arm in self.arms:
            arm_named(arm, profiles)
        return self

    @property
    def is_made_up(self) -> bool:
        return not self.requests and not self.searches

    @property
    def all_arms(self) -> tuple[str, ...]:
        """The control comes first, asked for or not."""
        return tuple(dict.fromkeys(("off", *self.arms)))

    def fixed_settings(self) -> dict[str, Any]:
        """What one run folder cannot change. Models, arms and experiments can be added to its frozen material."""
        free = {
            "models",
            "arms",
            "profiles",
            "rules",
            "experiments",
            "limit",
            "labels",
            "pairs",
            "answers",
            "top_sources",
            "search_url",
            "max_calls",
            "max_tokens",
        }
        settings = self.model_dump(mode="json", exclude={**dict.fromkeys(free, True), "judge": TRANSPORT})
        # By name alone, so that a folder still resumes after it and its inputs have been moved.
        return settings | {key: Path(settings[key]).name for key in _PATHS if settings.get(key)}


def load_experiment(path: Path | None, base_url: str | None, **flags: Any) -> Experiment:
    """A flag beats the file; one that is None was not given. `base_url` is for each model that names none."""
    try:
        values = plain_keys(read_toml(path)) if path else {}
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    for key in _PATHS if path else ():
        if path and isinstance(values.get(key), str):
            values[key] = path.parent / Path(values[key]).expanduser()
    try:
        experiment = Experiment.model_validate(values | {key: flag for key, flag in flags.items() if flag is not None})
        default = ModelSpec(name="any", base_url=base_url).base_url
    except ValidationError as error:
        raise InputError("\n".join((f"{path}: " if path else "") + describe(each) for each in error.errors())) from None

    def addressed(model: ModelSpec) -> ModelSpec:
        return model.model_copy(update={"base_url": model.base_url or default})

    judge = addressed(experiment.judge) if experiment.judge else None
    return experiment.model_copy(update={"models": tuple(map(addressed, experiment.models)), "judge": judge})
