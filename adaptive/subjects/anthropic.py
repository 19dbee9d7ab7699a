"""Anthropic's messages API."""

import logging
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, PrivateAttr, model_validator

from adaptive.subjects.base import RuntimeState
from adaptive.subjects.chat import Chat, Reply, text_of
from adaptive.subjects.faults import TrialError
from adaptive.subjects.streams import anthropic_response
from adaptive.subjects.transport import Url, joined, public
from adaptive.tasks.prompt import Messages

API_VERSION = "2026-10-21"
_SAMPLING = ("temperature", "top_p")  # this version of the API refuses them, on every model


class AnthropicChat(Chat):
    """A model behind Anthropic's API. `thinking_tokens` is the part of `max_tokens` for thought.

    Anthropic refuses `temperature` and `top_p`, so they are left out, with a warning. Another
    server is sent them unless it refuses them too.
    """

    kind: Literal["anthropic"] = "anthropic"
    base_url: Url = "https://api.anthropic.com/v1"
    thinking_tokens: int | None = Field(None, ge=1024)

    _KEY_ENV: ClassVar[str] = "ANTHROPIC_API_KEY"
    _server: RuntimeState = PrivateAttr(default_factory=RuntimeState)  # what it has refused

    @model_validator(mode="after")
    def _room_to_answer(self) -> Self:
        if (self.thinking_tokens or 0) >= self.max_tokens:
            raise ValueError("max_tokens must be above thinking_tokens, which it includes")
        return self

    def _url(self) -> str:
        # Anthropic's own client takes its base URL without the version, and OpenAI's with it.
        versioned = public(self.base_url).endswith("/v1")
        return joined(self.base_url, "messages" if versioned else "v1/messages")

    def _request(self, messages: Messages) -> dict[str, Any]:
        system = messages[0]["content"] if messages[0]["role"] == "system" else None
        budget, effort = self.thinking_tokens, self.reasoning_effort
        return {
            "model": self.model,
            "system": system,
            "messages": messages if system is None else messages[1:],
            "max_tokens": self.max_tokens,
            "temperature": self.temperature,
            "top_p": self.top_p,
            "stop_sequences": list(self.stop) or None,
            "thinking": {"type": "enabled", "budget_tokens": budget} if budget else None,
            "output_config": {"effort": effort} if effort else None,
        }

    async def _post(self, request: dict[str, Any]) -> Any:
        given = [name for name in _SAMPLING if request[name] is not None]
        if given and not self._server.get("refuses_sampling"):
            if not self._hosted():
                try:
                    return await super()._post(request)
                except TrialError as error:
                    if error.cost != 0 or error.flag or not any(n in str(error) for n in given):
                        raise
            if not self._server.get("refuses_sampling"):  # another trial may have said so by now
                logging.getLogger("adaptive").warning(
                    "Anthropic's API refuses %s, so %s is sampled at its default. "
                    "Remove the setting, since the report would name it.",
                    " and ".join(given),
                    self.model,
                )
            self._server["refuses_sampling"] = True
        return await super()._post(request | dict.fromkeys(_SAMPLING))

    def _headers(self, key: str) -> dict[str, str]:
        return {"anthropic-version": API_VERSION} | ({"x-api-key": key} if key else {})

    def _usage(self, response: Any) -> dict[str, Any]:
        usage = response["usage"]
        reads = usage.get("cache_read_input_tokens") or 0
        writes = usage.get("cache_creation_input_tokens") or 0
        return {
            "input": usage["input_tokens"] + reads + writes,  # their count leaves the cache out
            "output": usage["output_tokens"],
            "cached_input": reads,
            "cache_write": writes,
            "cache_write_1h": (usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens"),
            "reasoning": (usage.get("output_tokens_details") or {}).get("thinking_tokens"),
        }

    def _joined(self, events: list[Any]) -> Any:
        return anthropic_response(events)

    def _reply(self, response: Any) -> Reply:
        text = text_of(response["content"]) or ""
        return self._finished(text, response, "stop_reason", response)
