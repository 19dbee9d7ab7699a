"""Keeps the keys in a pool's items out of the journal."""

import json
from dataclasses import replace

from adaptive.core.pool import Item
from adaptive.core.redaction import redact
from adaptive.kinds.design import Design


def _hold_keys(*items: Item) -> bool:
    """The data is searched as one text, so a puzzle's field `key` or `token` is no sign of one."""
    text = json.dumps([item.data for item in items])
    return bool(redact(text) != text)


def without_keys(design: Design) -> tuple[Design, frozenset[str]]:
    """The design as a journal stores it, and the ids of the items whose data that changes."""
    if not (pool := design.pool) or not _hold_keys(*pool.items):
        return design, frozenset()
    changed = {it.id: replace(it, data=redact(it.data)) for it in pool.items if _hold_keys(it)}
    stored = pool.model_copy(update={"items": tuple(changed.get(it.id, it) for it in pool.items)})
    return design.model_copy(update={"pool": stored}), frozenset(changed)
