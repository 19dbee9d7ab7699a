"""Reads a spec file, with any overrides from the command line."""

import os
import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from adaptive.core.errors import InputError
from adaptive.core.limits import MAX_NESTING, MAX_SPEC_BYTES
from adaptive.core.tagged import tagged_class
from adaptive.journal.store import is_journal
from adaptive.kinds.design import Target
from adaptive.readers.files import read_text
from adaptive.spec.mistakes import explain
from adaptive.spec.schema import FORMAT, Spec
from adaptive.tasks.code import load

# The TOML parser takes quadratic time and memory in the number of parts of a dotted key.
_DEEP_KEY = re.compile(
    rf"""^[ \t\[]*+(?:(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){{{MAX_NESTING}}}""",
    re.MULTILINE,
)


@contextmanager
def blamed_on(path: Path, root: type[BaseModel] = Spec, prefix: str = "") -> Iterator[None]:
    """Put the spec's name before any complaint about its content."""
    try:
        yield
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error, root, prefix)}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except RecursionError:
        raise InputError(f"{path}: its tables and lists are nested too deeply") from None


def load_spec(path: str | os.PathLike[str], overrides: Sequence[str] = ()) -> Spec:
    """Read and check a spec. An override such as "stop.width=0.5" replaces one of its values."""
    path = Path(path)
    if path.is_file() and is_journal(path):
        raise InputError(f"{path} is a journal, not a spec: give the .toml file that made it")
    text = read_text(path, limit=MAX_SPEC_BYTES)
    with blamed_on(path):
        if _DEEP_KEY.search(text):
            raise InputError(f"a key is nested too deeply, past the limit of {MAX_NESTING}")
        try:
            document = tomllib.loads(text)
        except ValueError as error:
            raise InputError(f"not valid TOML: {error}") from None
        for override in overrides:
            _override(document, override)
        version = document.get("format", FORMAT)
        if isinstance(version, int) and version > FORMAT:
            raise InputError(
                f"it has format {version}, newer than this release reads ({FORMAT}). "
                "Upgrade adaptive to run it."
            )
        spec = Spec.model_validate(document, context={"folder": path.parent, "path": path})
    with blamed_on(path):
        kind = _target_class(spec)
    with blamed_on(path, kind or Spec, "target"):
        spec_target(spec)
    return spec


def spec_target(spec: Spec) -> Target | None:
    """The target that the spec gives, if any."""
    options = {key: value for key, value in (spec.target or {}).items() if key != "kind"}
    return kind(**options) if (kind := _target_class(spec)) else None


def _target_class(spec: Spec) -> type[Target] | None:
    """A target goes by its registered name, or else by its import path, as "file.py:Class"."""
    if spec.target is None:
        return None
    name = str(spec.target.get("kind") or "")
    if ":" not in name:
        return tagged_class(Target, name)  # type: ignore[type-abstract]
    found = load(name, spec.path.parent.absolute())
    if not (isinstance(found, type) and issubclass(found, Target)):
        raise InputError(f"target {name!r} is not a subclass of adaptive.kinds.Target")
    return found


def _override(document: dict[str, Any], override: str) -> None:
    """Set "a.0.b=value". The value is read as TOML, or else as plain text."""
    name, equals, text = override.partition("=")
    if not equals or not name.strip():
        raise InputError("write each --set as KEY=VALUE, such as stop.width=0.5")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except ValueError:
        value = text
    node: Any = document
    *parents, last = name.strip().split(".")
    try:
        for part in parents:
            node = node[int(part)] if isinstance(node, list) else node.setdefault(part, {})
        node[int(last) if isinstance(node, list) else last] = value
    except (AttributeError, IndexError, TypeError, ValueError):
        raise InputError(
            f"--set {name}: the spec has no such place. Entries of a list go by number, "
            "such as axes.0.high."
        ) from None
