"""What was measured, and how two descriptions of it differ."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, JsonValue

from adaptive.core.errors import check_type
from adaptive.core.frozen import Frozen
from adaptive.core.redaction import redact, same_but_for_keys

_Part = Annotated[dict[str, JsonValue], AfterValidator(redact)]


class Identity(Frozen):
    """Who answered, how it was asked, on what, and how it was scored. It never holds a key.

    `name`, `benchmark` and `cost_unit` are what a report calls the subject, its items and its
    costs, such as "tokens" or "dollars". They are no part of the fingerprint, and may change.
    """

    subject: _Part = {}
    prompt: _Part = {}
    task: _Part = {}
    scorer: _Part = {}
    name: str | None = None
    benchmark: str | None = None
    cost_unit: str | None = None

    @property
    def fingerprint(self) -> str:
        """A short hash that is equal for equal identities."""
        text = json.dumps(measured(self), sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:16]


def check_identity(identity: object) -> None:
    wanted = "an adaptive.Identity, such as Identity(subject={'model': 'NAME'})"
    check_type("identity", identity, Identity, wanted)


def measured(identity: Identity) -> dict[str, Any]:
    """The parts that say what is measured, as JSON."""
    return identity.model_dump(mode="json", exclude={"name", "benchmark", "cost_unit"})


_PARTS = tuple(measured(Identity()))


def joined(identities: Mapping[str, Identity]) -> Identity:
    """One identity for a study of several arms. A part that they share is given once."""
    parts: dict[str, Any] = {}
    for part in _PARTS:
        each = {name: getattr(identity, part) for name, identity in identities.items()}
        first = next(iter(each.values()))
        parts[part] = first if all(own == first for own in each.values()) else {"arms": each}
    judged = [name for name, identity in identities.items() if "judge" in identity.scorer]
    if judged and "arms" in parts["scorer"]:
        parts["scorer"]["judge"] = judged  # so that the study is flagged as a judged one
    units = {identity.cost_unit for identity in identities.values()}
    return Identity(**parts, cost_unit=units.pop() if len(units) == 1 else None)


def separated(identity: Identity, names: Sequence[str]) -> tuple[Identity, ...]:
    """The inverse of `joined`."""

    def own(part: dict[str, Any], name: str) -> dict[str, Any]:
        rest = {key: value for key, value in part.items() if key not in ("arms", "judge")}
        return {**part["arms"].get(name, {}), **rest} if "arms" in part else part

    return tuple(
        Identity(**{part: own(getattr(identity, part), name) for part in _PARTS}) for name in names
    )


def differences(old: object, new: object, path: str = "") -> Iterator[str]:
    """Name each place where two JSON documents differ, with both values."""
    if old == new:
        return
    if isinstance(old, str) and isinstance(new, str) and same_but_for_keys(old, new):
        return  # what is known to be a key depends on the environment, which a resume may change
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from differences(old.get(key), new.get(key), f"{path}.{key}" if path else key)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{path}[{index}]")
    else:
        yield f"{path} was {old!r:.120} and is now {new!r:.120}"
