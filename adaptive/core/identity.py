"""What was measured, and how two descriptions of it differ."""

import hashlib
import json
from collections.abc import Iterator

from pydantic import JsonValue

from adaptive.core.frozen import Frozen


class Identity(Frozen):
    """Who answered, how it was asked, on what, and how it was scored. It never holds a key."""

    subject: dict[str, JsonValue] = {}
    prompt: dict[str, JsonValue] = {}
    task: dict[str, JsonValue] = {}
    scorer: dict[str, JsonValue] = {}

    @property
    def fingerprint(self) -> str:
        """A short hash that is equal for equal identities."""
        text = json.dumps(self.model_dump(mode="json"), sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:16]


def differences(old: object, new: object, path: str = "") -> Iterator[str]:
    """Name each place where two JSON documents differ, with both values."""
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from differences(old.get(key), new.get(key), f"{path}.{key}" if path else key)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{path}[{index}]")
    else:
        yield f"{path} was {old!r:.120} and is now {new!r:.120}"
