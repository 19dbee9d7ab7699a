"""Errors whose message is meant for the user, and helpers that word them."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType
from typing import Any


class AdaptiveError(Exception):
    """Base of every error that names its cause and needs no traceback."""


class InputError(AdaptiveError, ValueError):
    """An argument, spec or table is wrong."""


class JournalError(AdaptiveError):
    """A journal cannot be opened, resumed or written."""


def suggest(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: the nearest known one, or else all of them."""
    choices = sorted(known)
    if nearest := get_close_matches(word, choices, n=1):
        return f"did you mean {nearest[0]!r}?"
    return f"choose from {', '.join(choices)}"


def check_type(name: str, value: object, kind: Any, wanted: str) -> None:
    """Refuse an argument that is no instance of `kind`, and say what is `wanted` of it."""
    if not isinstance(value, kind):
        raise InputError(f"{name} must be {wanted}, not of the type {type(value).__name__}")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise AdaptiveError(
            f"this needs {module}, from the {extra!r} extra. "
            f"In a clone of the project, run: pip install '.[{extra}]'"
        ) from error
