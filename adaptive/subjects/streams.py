"""Puts a streamed chat reply together as the document that an unstreamed one would be."""

from collections.abc import Iterable
from typing import Any


def openai_response(chunks: Iterable[Any]) -> dict[str, Any]:
    """Without a finish reason the stream was cut short, and the reply counts as incomplete."""
    message: dict[str, Any] = {}
    choice: dict[str, Any] = {"message": message, "finish_reason": None}
    response: dict[str, Any] = {}
    for chunk in chunks:
        response |= _given(chunk)
        for part in chunk.get("choices") or ():
            choice |= _given(part)
            for key, piece in _given(part.get("delta") or {}).items():
                text = key in ("content", "refusal") and isinstance(piece, str)
                message[key] = message.get(key, "") + piece if text else piece
    return response if "error" in response and not message else response | {"choices": [choice]}


def anthropic_response(events: Iterable[Any]) -> dict[str, Any]:
    """The counts of each `message_delta` are running totals."""
    response: dict[str, Any] = {"stop_reason": None}
    texts = []
    for event in events:
        match event["type"]:
            case "message_start":
                response |= event["message"]
            case "content_block_delta":
                texts.append(event["delta"].get("text", ""))
            case "message_delta":
                usage = response.get("usage", {}) | _given(event.get("usage", {}))
                response |= event["delta"] | {"usage": usage}
            case "error":
                return event
    if response["stop_reason"] is None:
        response.pop("usage", None)  # the first counts are not the bill
    return response | {"content": "".join(texts)}


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}
