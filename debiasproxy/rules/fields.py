"""Kinds of value that several tables of a rules file share."""

from typing import Annotated

from pydantic import BeforeValidator, StringConstraints

one_or_many = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
Phrases = Annotated[tuple[Phrase, ...], one_or_many]
