"""The proxy's settings. A flag beats a DEBIASPROXY_* variable, which beats the TOML file."""

import json
import logging
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import platformdirs
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    IPvAnyNetwork,
    JsonValue,
    SecretStr,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from debiasproxy.config.files import BaseUrl as BaseUrl
from debiasproxy.config.files import Table, describe, plain_keys, read_toml, unknown
from debiasproxy.config.files import check_base_url as check_base_url
from debiasproxy.config.profiles import Profile, resolve_profiles
from debiasproxy.config.providers import DeclaredProvider, check_provider_name
from debiasproxy.config.slips import (
    is_address,
    may_hold_variable,
    refuse_address_as_file,
    refuse_mistyped,
    refuse_placeholder,
)
from debiasproxy.errors import InputError

ENV_PREFIX = "DEBIASPROXY_"
_OUR_VARIABLE = re.compile(r"DEBIAS[_-]?PROXY[_-]", re.IGNORECASE)
_FROM_KUBERNETES = re.compile(r"_SERVICE_(?:HOST|PORT)|_PORT_\d+_")
_SERVICE_ADDRESS = re.compile(r"(?:tcp|udp|sctp)://")
_PAIR = re.compile(r"[A-Za-z]+=|[\w.-]+=[^=]")  # a bare key that ends in "=" must not be quoted as a name
_log = logging.getLogger(__name__)
_FREE_TEXT = "providers", "restate_extra"
_KEYS = "key", "secret", "restate_key", "provider_keys"
_TABLES = ("upstream", "provider_keys", "profiles", "providers")


def _public_url(url: str) -> str:
    if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w.~%-]{1,64}){0,6}", url, re.ASCII | re.IGNORECASE):
        raise ValueError("must be plain ASCII with a short path, or links could not be found again in a text")
    return url


def _name(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]*", name := name.strip().lower()):
        raise ValueError("must be a name of ASCII letters, digits, hyphens and underscores")
    return name


def _host(host: str) -> str:
    if re.search(r"/|\[|^[^:]*:\d*$", host):
        raise ValueError("must be a name or an address alone, such as 0.0.0.0 or ::1; the port is a setting of its own")
    return host


def _key(key: SecretStr) -> SecretStr:
    value = key.get_secret_value().strip()
    if not re.fullmatch(r"[!-~]+", value):
        raise ValueError("must be printable ASCII without spaces, and not empty")
    if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
        raise ValueError("has quotes around it, which would be part of the key; an env file keeps them")
    return SecretStr(value)


REDIS_SCHEMES = "redis", "rediss", "unix", "redis+sentinel", "rediss+sentinel"


def _store(location: str) -> str:
    scheme, separator, _ = location.partition("://")
    if location in ("", ":memory:") or (separator and scheme not in REDIS_SCHEMES):
        raise ValueError("must be a file's path, or a redis://, rediss://, redis+sentinel:// or unix:// address")
    refuse_address_as_file(location)
    return location if separator else os.path.expanduser(location)  # noqa: PTH111 - Path's version can raise


def _listed(value: Any) -> Any:
    if isinstance(value, str):
        return json.loads(value) if value.startswith("[") else [name.strip() for name in value.split(",")]
    return value


def _body_fields(value: Any) -> Any:
    with suppress(ValueError):
        value = json.loads(value) if isinstance(value, str) else value
    if not isinstance(value, dict):
        raise ValueError('must be a table, or a JSON object such as {"temperature": 0}')
    if taken := value.keys() & {"model", "messages", "stream"}:
        raise ValueError(f"the proxy decides on {min(taken)} itself; leave it out")
    return value


def _link_days(value: Any) -> Any:
    return None if isinstance(value, str) and value.strip().lower() == "forever" else value


Key = Annotated[SecretStr, AfterValidator(_key)]
Name = Annotated[str, AfterValidator(_name)]
Host = Annotated[str, AfterValidator(_host)]
Port = Annotated[int, Field(ge=0, le=65535)]
Positive = Annotated[float, Field(gt=0, le=1e6)]


class Settings(Table):
    """The proxy's settings. docs/settings.md describes each one."""

    host: Host = Field("127.0.0.1", min_length=1)
    port: Port = 8787
    upstream: dict[Name, BaseUrl] = Field(default_factory=dict)
    store: Annotated[str, AfterValidator(_store)] = Field(
        default_factory=lambda: str(platformdirs.user_data_path("debiasproxy", appauthor=False) / "links.db"),
        repr=False,
    )
    public_url: Annotated[BaseUrl, AfterValidator(_public_url)] | None = None
    links_port: Port | None = None
    links_host: Host | None = None
    profile: Name = "full"
    default_provider: Name = "tavily"
    providers: dict[Annotated[Name, AfterValidator(check_provider_name)], DeclaredProvider] = Field(
        default_factory=dict
    )
    tavily_via: Name | None = None
    rules: Path | None = None
    workers: int = Field(1, ge=1, le=256)
    page_fetch: bool = True

    price_deadline: Positive = 1.5
    price_cache_hours: Positive = 6
    fetch_allow: Annotated[tuple[IPvAnyNetwork, ...], BeforeValidator(_listed)] = ()
    extract_urls_per_day: int = Field(0, ge=0)
    page_reads_per_minute: int = Field(60, ge=0)
    session_hours: float = Field(6, ge=0, le=1e6)

    restate_url: BaseUrl | None = None
    restate_model: str | None = Field(None, min_length=1)
    restate_key: Key | None = None
    restate_deadline: Positive = 5
    restate_calls_per_day: int = Field(10_000, ge=0)
    restate_extra: Annotated[dict[str, JsonValue], BeforeValidator(_body_fields)] = Field(
        default_factory=dict, repr=False
    )

    key: Key | None = None
    allow_keyless: bool = False
    provider_keys: dict[Name, Key] = Field(default_factory=dict)
    secret: Key | None = None
    link_days: Annotated[Positive | None, BeforeValidator(_link_days)] = 90
    survive_power_cut: bool = False
    max_request_bytes: int = Field(2**20, gt=0)
    max_response_bytes: int = Field(32 * 2**20, gt=0)
    max_response_links: int = Field(250_000, gt=0)
    max_in_flight: int = Field(2048, gt=0, le=1_000_000)
    caller_timeout: Positive = 30
    idle_timeout: float = Field(75, gt=0, le=3600)
    upstream_timeout: Positive | None = None
    log_queries: bool = False
    event_log: Path | None = None
    record: Path | None = None
    record_max_bytes: int = Field(256 * 2**20, gt=0)
    inspect: bool = False
    inspect_hosts: Annotated[tuple[str, ...], BeforeValidator(_listed)] = ()
    profiles: dict[Name, Profile] = Field(default_factory=dict)
    allowed_profiles: Annotated[tuple[Name, ...] | None, BeforeValidator(_listed)] = None

    @field_validator("*", mode="wrap")
    @classmethod
    def _has_no_slip(cls, value: Any, validate: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
        name = info.field_name
        refuse_placeholder(value, is_free_text=name in _FREE_TEXT, is_key=name in _KEYS)
        result = validate(value)
        if name != "restate_extra":
            refuse_mistyped(result)
        return result

    @field_validator("profiles")
    @classmethod
    def _profiles_resolve(cls, profiles: dict[str, Profile]) -> dict[str, Profile]:
        resolve_profiles(profiles)
        return profiles

    @model_validator(mode="after")
    def _profiles_exist(self) -> Self:
        known = resolve_profiles(self.profiles)
        for name in (self.profile, *(self.allowed_profiles or ())):
            if name not in known:
                raise ValueError(unknown("profile", name, known))
        return self


def check_restating(settings: Settings) -> None:
    """Raises InputError if half an endpoint is named, or if the default profile needs one and none is."""
    if bool(settings.restate_url) != bool(settings.restate_model):
        raise InputError("restate_url and restate_model (--restate-url, --restate-model) go together; give both")
    profiles = resolve_profiles(settings.profiles)
    for name in profiles[settings.profile].split or [settings.profile]:
        if profiles[name].restate and not settings.restate_url:
            raise InputError(needs_endpoint(name))


def needs_endpoint(profile: str) -> str:
    """Returns the message for a profile that restates, where no endpoint is named."""
    return (
        f"the profile {profile!r} restates hits with a model, and none is named; give --restate-url and "
        "--restate-model, or the settings restate_url and restate_model"
    )


class _Environment(BaseSettings, Settings):
    """Only a template from which pydantic-settings learns the variables' names."""

    model_config = SettingsConfigDict(env_prefix=ENV_PREFIX, env_ignore_empty=True, enable_decoding=False)


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """Merges the config file, the variables and the flags. A flag that is None was not given. Raises InputError."""
    return _merged(config, "flag", {name: value for name, value in flags.items() if value is not None})


def settings_from_keywords(config: Path | None, keywords: dict[str, Any]) -> Settings:
    """Merges the config file, the variables and a Python caller's keywords. Raises InputError."""
    given = {name: os.fspath(value) if isinstance(value, os.PathLike) else value for name, value in keywords.items()}
    return _merged(config, "keyword", {name.lower(): value for name, value in given.items()})


def _merged(config: Path | None, given_as: Literal["flag", "keyword"], given: dict[str, Any]) -> Settings:
    named = config or os.environ.get(ENV_PREFIX + "CONFIG")
    config = Path(os.path.expanduser(named)) if named else None  # noqa: PTH111
    layers = [("file", _from_file(config) if config else {}), ("variable", _from_environment()), (given_as, given)]
    merged: dict[str, Any] = {}
    origins: dict[str, str] = {}
    for source, values in layers:
        for name, value in values.items():
            labels = {"file": str(config), "variable": ENV_PREFIX + name.upper(), "flag": "--" + name.replace("_", "-")}
            origins[name] = labels.get(source, "Debiaser")
            merged[name] = merged.get(name, {}) | _table(value, name, origins[name]) if name in _TABLES else value
    try:
        settings = Settings.model_validate(merged)
    except ValidationError as error:
        lines = [
            f"{origins[str(problem['loc'][0])]}: {describe(problem)}" if problem["loc"] else describe(problem)
            for problem in error.errors()
        ]
        raise InputError("\n".join(lines)) from None
    for name, value in merged.items():
        if name not in _FREE_TEXT and may_hold_variable(value):
            _log.warning("warning: %s: %s is taken as written; no $NAME or %%NAME%% is filled in", origins[name], name)
    _warn_of_idle_settings(settings)
    return settings


def _warn_of_idle_settings(settings: Settings) -> None:
    if settings.links_host and settings.links_port is None:
        _log.warning("warning: links_host does nothing without links_port")
    # A line below a table's heading belongs to that table. Chat endpoints do have a field named "store".
    for name in sorted(settings.restate_extra.keys() & Settings.model_fields.keys() - {"store"}):
        _log.warning("warning: %s is in restate_extra, and is sent to the model; a setting goes above all tables", name)


def _from_file(path: Path) -> dict[str, Any]:
    try:
        values = plain_keys(read_toml(path))
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    if strangers := [name for name in values if name not in Settings.model_fields]:
        raise InputError("\n".join(f"{path}: {unknown('setting', name, Settings.model_fields)}" for name in strangers))
    # A path in the file is relative to the file, so that the folder one starts in does not change the store.
    for name in ("store", "rules", "event_log", "record"):
        value = values.get(name)
        if isinstance(value, str) and value[:1] not in ("", "~") and not (name == "store" and is_address(value)):
            values[name] = os.path.join(path.parent, value)  # noqa: PTH118 - Path would drop a leading ./
    return values


def _from_environment() -> dict[str, Any]:
    known = [ENV_PREFIX + name.upper() for name in (*Settings.model_fields, "config")]
    for name, value in os.environ.items():
        is_injected = _FROM_KUBERNETES.search(name) or _SERVICE_ADDRESS.match(value)
        if _OUR_VARIABLE.match(name) and name.upper() not in known and not is_injected:
            _log.warning("warning: ignored the %s", unknown("variable", name, known))
    values = EnvSettingsSource(_Environment)()
    # Kubernetes sets NAME_PORT=tcp://10.0.0.1:80 for every Service, such as "debiasproxy" or "debiasproxy-links".
    return {name: value for name, value in values.items() if not _SERVICE_ADDRESS.match(str(value))}


def _table(value: Any, name: str, origin: str) -> dict[str, Any]:
    """A table as TOML gives it, as a JSON object, or as NAME=VALUE pairs in a list or between commas."""
    if isinstance(value, str):
        try:
            value = json.loads(value) if value.lstrip().startswith("{") else re.split(r"[,\s]+", value.strip())
        except ValueError:
            raise InputError(f"{origin}: {name}: starts like JSON but is not valid JSON") from None
    if isinstance(value, list):
        for place, pair in enumerate(value, 1):
            if not isinstance(pair, str) or not _PAIR.match(pair):
                raise InputError(
                    f"{origin}: {name}: must be pairs such as tavily=VALUE, but entry {place} is not a name, an equals"
                    " sign and a value, with no spaces"
                )
        value = dict(pair.split("=", 1) for pair in value)
    if not isinstance(value, dict):
        raise InputError(f"{origin}: {name}: must be a table, or pairs such as tavily=VALUE")
    return {str(key).lower(): item for key, item in value.items()}
