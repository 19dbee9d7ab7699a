"""Anthropic's messages API."""

from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from adaptive.subjects.chat import Chat, Reply, text_of
from adaptive.subjects.transport import Url, joined, public
from adaptive.tasks.prompt import Messages

API_VERSION = "2026-10-21"


class AnthropicChat(Chat):
    """A model behind Anthropic's API. `thinking_tokens` is the part of `max_tokens` for thought."""

    kind: Literal["anthropic"] = "anthropic"
    base_url: Url = "https://api.anthropic.com/v1"
    thinking_tokens: int | None = Field(None, ge=1024)

    _KEY_ENV: ClassVar[str] = "ANTHROPIC_API_KEY"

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
            "reasoning": (usage.get("output_tokens_details") or {}).get("thinking_tokens"),
        }

    def _reply(self, response: Any) -> Reply:
        text, reason = text_of(response["content"]), response.get("stop_reason")
        if reason == "refusal":
            return Reply(text, "refused")
        if reason in ("max_tokens", "model_context_window_exceeded"):
            return Reply(text, "cut_off")
        if reason in ("tool_use", "pause_turn"):
            return Reply(text, fault=f"the model did not finish its turn ({reason})")
        return Reply(text or "")
