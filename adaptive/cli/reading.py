"""Gives a command that takes `reading: Reading` a flag for each field of that class."""

import inspect
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Annotated, Any

import typer

from adaptive.core.reading import Reading

_TYPED_AS = {"score_range": str | None}
_FLAGS = [
    inspect.Parameter(
        field.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=field.default,
        annotation=Annotated[
            _TYPED_AS.get(field.name, field.type),
            typer.Option(f"--{field.name.replace('_', '-')}", **field.metadata),
        ],
    )
    for field in fields(Reading)
]


def with_reading_flags(command: Callable[..., None]) -> Callable[..., None]:
    signature = inspect.signature(command)
    if "reading" not in signature.parameters:
        return command

    @wraps(command)
    def flagged(**arguments: Any) -> None:
        reading = Reading(**{flag.name: arguments.pop(flag.name) for flag in _FLAGS})
        command(**arguments, reading=reading)

    own = [parameter for name, parameter in signature.parameters.items() if name != "reading"]
    flagged.__signature__ = signature.replace(parameters=[*own, *_FLAGS])  # type: ignore[attr-defined]
    return flagged
