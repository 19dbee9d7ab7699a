"""Finds what users can rely on: the exported names, and the classes that they hand out."""

import dataclasses
import inspect
import typing
from contextlib import suppress
from importlib import import_module
from pkgutil import resolve_name

from pydantic import BaseModel

from adaptive.curves.surface.measure import SurfaceMeasure
from adaptive.kinds.design import Design, Target
from adaptive.kinds.protocol import Measure
from adaptive.registry import provided

MODULES = (
    "adaptive",
    "adaptive.kinds",
    "adaptive.subjects",
    "adaptive.tasks",
    "adaptive.horizon",
    "adaptive.validity",
    "adaptive.integrations.inspect",
    "strategies",
)
_PLUMBING = (Design, Measure, Target)  # their methods are the engine's own
_EMPTY = inspect.Parameter.empty


def exported():
    """Each public thing by its full name."""
    modules = map(import_module, MODULES)
    return {f"{m.__name__}.{name}": getattr(m, name) for m in modules for name in m.__all__}


def handed_out():
    """The classes that users get and never import, each by the first path that leads to it."""
    return dict(sorted({path: kind for path, kind, first in routes() if first}.items()))


def routes():
    """Each path from a public name to a class of ours, the class, and whether it is new there."""
    known = [(name.rpartition(".")[2], thing) for name, thing in exported().items()]
    roots = [("Study.measure", SurfaceMeasure)]
    roots += [(f"Result.summary[{k}]", resolve_name(p)) for k, p in provided("summaries").items()]
    yield from ((path, kind, True) for path, kind in roots)
    known += roots
    for path, thing in known:
        for step, annotation in _results(thing):
            for found in _classes(annotation):
                if first := all(found is not seen for _, seen in known):
                    known.append((path + step, found))
                yield path + step, found, first


def fields(kind):
    """A record's field names, each with its default as text, or None if it has none."""
    if issubclass(kind, BaseModel):
        return {
            name: None if f.is_required() else _text(f.get_default(call_default_factory=True))
            for name, f in kind.model_fields.items()
            if name != "own_strategy"  # how a Design carries code to its measure
        }
    if dataclasses.is_dataclass(kind) or issubclass(kind, tuple):
        return {p.name: _text(p.default) for p in inspect.signature(kind).parameters.values()}
    return {}


def choices(kind):
    """The words that each field of a record may hold."""

    def words(hint):
        if typing.get_origin(hint) is typing.Literal:
            return typing.get_args(hint)
        return [word for inner in typing.get_args(hint) for word in words(inner)]

    return {name: words(f.annotation) for name, f in getattr(kind, "model_fields", {}).items()}


def members(kind):
    """A class's own public methods and properties."""
    hidden = {name for base in _PLUMBING if issubclass(kind, base) for name in vars(base)}
    return {
        name: member.__func__ if isinstance(member, classmethod) else member
        for base in reversed(kind.__mro__)
        if _ours(base)
        for name, member in vars(base).items()
        if not name.startswith(("_", "model_")) and name not in hidden
        if inspect.isfunction(member) or isinstance(member, property | classmethod)
    }


def parameters(thing):
    """The parameters of a function or a constructor, with `**options` spelled out."""
    if inspect.isclass(thing) and (issubclass(thing, BaseModel | Exception) or _protocol(thing)):
        return []
    found = []
    for p in inspect.signature(thing).parameters.values():
        if p.kind is p.VAR_KEYWORD and typing.get_origin(p.annotation) is typing.Unpack:
            names = typing.get_args(p.annotation)[0].__annotations__
            found += [inspect.Parameter(name, p.KEYWORD_ONLY, default=...) for name in names]
        elif p.name not in ("self", "cls"):
            found.append(p.replace(annotation=_EMPTY))
    return found


def _text(default):
    return None if default is _EMPTY else repr(default)


def _protocol(kind):
    return typing.Protocol in kind.__bases__


def _ours(kind):
    return kind.__module__.partition(".")[0] in ("adaptive", "strategies")


def _results(thing):
    """Each way to get a value from the thing, with that value's type."""
    if not inspect.isclass(thing):
        with suppress(NameError):  # a name that is imported only for type checking
            hints = typing.get_type_hints(getattr(thing, "fget", thing))
            yield "" if isinstance(thing, property) else "()", hints.get("return")
        return
    if issubclass(thing, BaseModel):
        yield from ((f".{name}", field.annotation) for name, field in thing.model_fields.items())
    elif fields(thing):
        yield from ((f".{name}", hint) for name, hint in thing.__annotations__.items())
    for name, member in members(thing).items():
        yield from ((f".{name}{step}", hint) for step, hint in _results(member))


def _classes(annotation):
    plain = inspect.isclass(annotation) and not typing.get_args(annotation)
    if plain and _ours(annotation) and annotation not in (Measure, Target):
        yield annotation
    for inner in typing.get_args(annotation):
        yield from _classes(inner)
