"""The options that say which model is asked and how, for every command that asks one."""

import inspect
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from debiasbench.batches import take_results, write_requests
from debiasbench.calls import PendingError
from debiasbench.cli.terminal import Terminal
from debiasbench.folder import Memo
from debiasbench.models.spec import ModelSpec
from debiasproxy.config.files import describe
from debiasproxy.errors import InputError

PENDING_STATUS = 3


def _option(metavar: str, words: str) -> Any:
    return typer.Option(metavar=metavar, help=words)


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelOptions:
    model: Annotated[list[str] | None, _option("NAME", "An endpoint's model, local:NAME or batch:NAME.")] = None
    base_url: Annotated[str | None, _option("URL", "An OpenAI-compatible endpoint.")] = None
    dtype: Annotated[str | None, _option("NAME", "For a local model, such as bfloat16.")] = None
    pack: Annotated[int | None, _option("N", "Put N two-hit choices in one prompt.")] = None
    batch_results: Annotated[list[Path] | None, _option("FILE", "A batch's results, to take in. Repeatable.")] = None
    reasoning_effort: Annotated[str | None, _option("LEVEL", "Sent as reasoning_effort, such as low.")] = None
    extra: Annotated[list[str] | None, _option("KEY=VALUE", "A further field of each request. Repeatable.")] = None
    prefill: Annotated[str | None, _option("TEXT", "Begin each choice's answer, as with 'Result #'.")] = None
    answer_tokens: Annotated[int | None, _option("N", "A cap on one answer's tokens. Default: 2048.")] = None
    concurrency: Annotated[int | None, _option("N", "Calls under way at once. Default: 8.")] = None
    timeout: Annotated[float | None, _option("SECONDS", "The wait for one call. Default: 300.")] = None
    input_price: Annotated[float | None, _option("PRICE", "Of a million input tokens, for the estimate.")] = None
    output_price: Annotated[float | None, _option("PRICE", "Of a million output tokens.")] = None

    def specs(self, models: Iterable[ModelSpec] | None = None) -> tuple[ModelSpec, ...]:
        """The models of --model, or the given ones, with the flags applied.

        A flag beats a model's own setting, but the address and the dtype are only for models that name none.
        """
        defaults = _given(base_url=self.base_url, dtype=self.dtype)
        flags = _given(pack=self.pack, prefill=self.prefill, max_tokens=self.answer_tokens)
        flags |= _given(concurrency=self.concurrency, timeout=self.timeout)
        flags |= _given(input_price=self.input_price, output_price=self.output_price)
        extra = dict(map(_field, self.extra or ())) | _given(reasoning_effort=self.reasoning_effort)
        named: list[dict[str, Any]] = [{"name": name} for name in self.model or ()]
        tables = named if models is None else map(_settings, models)
        try:
            return tuple(
                ModelSpec.model_validate(defaults | own | flags | {"extra": own.get("extra", {}) | extra})
                for own in tables
            )
        except ValidationError as error:
            raise InputError("\n".join(map(describe, error.errors()))) from None


def with_model_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the flags of ModelOptions, in place of its parameter `options`."""
    shared = inspect.signature(ModelOptions).parameters
    own = [each for each in inspect.signature(command).parameters.values() if each.name != "options"]

    @wraps(command)
    def run(**values: Any) -> None:
        options = ModelOptions(**{name: values.pop(name) for name in shared})
        command(options=options, **values)

    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*shared.values(), *own)]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


@contextmanager
def around_run(options: ModelOptions, folder: Path, terminal: Terminal) -> Iterator[None]:
    """Names the folder and takes a batch's results in before a run.

    If the run leaves prompts open, it writes them out and exits with 3.
    """
    tell = terminal.tell
    tell(f"Run folder: {folder}")
    for path in options.batch_results or ():
        with closing(Memo(folder)) as memo:
            tell("\n".join(take_results(path, memo)))
    try:
        yield
    except PendingError as pending:
        paths = ", ".join(map(str, write_requests(folder, pending.requests.values())))
        tell(
            f"{len(pending.requests):,} requests are open, in {paths}. Run them as a batch,"
            " then repeat this command with --batch-results FILE."
        )
        raise typer.Exit(PENDING_STATUS) from None
    finally:
        terminal.end_bar()
    if options.batch_results:
        write_requests(folder, [])  # so that nobody sends the answered ones again


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _settings(spec: ModelSpec) -> dict[str, Any]:
    return _given(**spec.model_dump(exclude_unset=True))


def _field(text: str) -> tuple[str, Any]:
    """KEY=VALUE, where the value is JSON or else plain text."""
    key, equals, value = map(str.strip, text.partition("="))
    if not key or not equals:
        raise InputError("--extra: write KEY=VALUE, such as reasoning_effort=low")
    with suppress(ValueError):
        return key, json.loads(value)
    if value.startswith(("{", "[")):
        raise InputError(f"--extra {key}: its value is not valid JSON; put the whole of it in single quotes")
    return key, value
