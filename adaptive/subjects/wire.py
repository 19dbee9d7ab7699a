"""JSON from another program, read within limits."""

import json
from typing import Any

from adaptive.core.limits import MAX_REPLY_NESTING


def read_json(text: str) -> Any:
    """The document in `text`. Raises ValueError if it is not JSON, or is nested too deeply."""
    try:
        document = json.loads(text.removeprefix("\ufeff"))
    except RecursionError:
        raise ValueError("nested too deeply") from None
    layer = [document]
    for _ in range(MAX_REPLY_NESTING + 1):
        boxes = [box for box in layer if isinstance(box, dict | list)]
        if not boxes:
            return document
        layer = [
            entry for box in boxes for entry in (box.values() if isinstance(box, dict) else box)
        ]
    raise ValueError("nested too deeply")
