"""Checking a caller's fields against a model."""

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from debiasproxy.config.files import describe
from debiasproxy.errors import RequestError

_Model = TypeVar("_Model", bound=BaseModel)


def validated(model: type[_Model], fields: dict[str, Any]) -> _Model:
    """Returns the fields as the model, or raises a RequestError that names the first one at fault."""
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise RequestError(400, describe(error.errors()[0])) from None
