"""Records whose `kind` names their class in JSON."""

from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar

from adaptive.core.catalogue import listed
from adaptive.core.errors import InputError, suggest
from adaptive.core.frozen import Frozen

_DEFINED: dict[str, dict[str, Any]] = {}
T = TypeVar("T", bound="Tagged")


class Tagged(Frozen):
    """A record whose `kind` names its class in JSON. Defining a subclass registers it."""

    kind: str
    _part: ClassVar[str]  # the field of `Kind` that lists this family's classes
    _noun: ClassVar[str]

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        super().__pydantic_init_subclass__(**kwargs)
        name = cls.model_fields["kind"].default
        if isinstance(name, str) and not any(_is_named(base, name) for base in cls.__bases__):
            _DEFINED.setdefault(cls._part, {})[name] = cls


def _is_named(base: type, name: str) -> bool:
    return issubclass(base, Tagged) and base.model_fields["kind"].default == name


def tagged_class(family: type[T], name: str) -> type[T]:
    """The class of this family whose `kind` is `name`."""
    loaders, defined = listed(family._part), _DEFINED.get(family._part, {})
    if name in loaders:
        return loaders[name]()
    if not name:
        kinds = ", ".join(sorted({*loaders, *defined}))
        raise InputError(f"the {family._noun} has no kind: set its `kind` to one of {kinds}")
    if name not in defined:
        raise InputError(
            f"unknown {family._noun} {name!r}: {suggest(name, {*loaders, *defined})} "
            "(a kind of your own must be imported or installed first)"
        )
    return defined[name]


def read_tagged(family: type[T], value: Any) -> Any:
    """The record that a mapping describes. Any other value is returned as it is."""
    if not isinstance(value, Mapping):
        return value
    return tagged_class(family, str(value.get("kind") or "")).model_validate(value)


class Reported(Tagged):
    """A record that can be shown. `view` shows it, unless its `Kind` lists a view."""

    view: ClassVar[Any] = None
