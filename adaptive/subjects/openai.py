"""OpenAI's chat completions API, and the many servers that copy it."""

import json
import re
from typing import Any, ClassVar, Literal

from pydantic import PrivateAttr

from adaptive.subjects.chat import Chat, Reply, text_of
from adaptive.subjects.faults import TrialError, flag_of
from adaptive.subjects.ollama import TruncationCheck
from adaptive.subjects.streams import openai_response
from adaptive.subjects.transport import Url, joined
from adaptive.tasks.prompt import Messages

_OPENAI_HOST = re.compile(r"https://[^/]*\.(openai\.com|azure\.com)(/|$)")
_REASONING_MODEL = re.compile(r"(.*/)?(o[1-9]|gpt-[5-9])\b")


class OpenAIChat(Chat):
    """A model behind an OpenAI-compatible API.

    OpenAI's reasoning models refuse `max_tokens`, and Ollama ignores `max_completion_tokens`. The
    name is picked by host and model unless `max_tokens_name` gives it.
    """

    kind: Literal["openai"] = "openai"
    base_url: Url = "https://api.openai.com/v1"
    max_tokens_name: Literal["max_tokens", "max_completion_tokens"] | None = None

    _KEY_ENV: ClassVar[str] = "OPENAI_API_KEY"
    _STREAM: ClassVar[dict[str, Any]] = {"stream": True, "stream_options": {"include_usage": True}}
    _truncation: TruncationCheck = PrivateAttr(default_factory=TruncationCheck)

    def _url(self) -> str:
        return joined(self.base_url, "chat/completions")

    def _limit_name(self) -> str:
        newer = _OPENAI_HOST.match(self.base_url) or _REASONING_MODEL.match(self.model)
        return self.max_tokens_name or ("max_completion_tokens" if newer else "max_tokens")

    def _request(self, messages: Messages) -> dict[str, Any]:
        return {
            "model": self.model,
            "messages": messages,
            self._limit_name(): self.max_tokens,
            "temperature": self.temperature,
            "top_p": self.top_p,
            "stop": list(self.stop) or None,
            "reasoning_effort": self.reasoning_effort,
        }

    def _headers(self, key: str) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    def _usage(self, response: Any) -> dict[str, Any]:
        usage = response["usage"]
        cache = usage.get("prompt_tokens_details") or {}
        read, shown = usage["prompt_tokens"], usage.get("completion_tokens")
        # Gemini and xAI bill for thinking that only the total includes.
        hidden = max(0, (usage.get("total_tokens") or 0) - read - (shown or 0))
        reasoning = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
        return {
            "input": read,
            "output": (shown or 0) + hidden if hidden else shown,
            "cached_input": cache.get("cached_tokens"),
            # The second is the name that gateways pass on from Anthropic.
            "cache_write": cache.get("cache_write_tokens")
            or usage.get("cache_creation_input_tokens"),
            "reasoning": reasoning or hidden,
        }

    def _joined(self, events: list[Any]) -> Any:
        return openai_response(events)

    def _reply(self, response: Any) -> Reply:
        choice = response["choices"][0]
        message = choice["message"]
        if refusal := text_of(message.get("refusal")):
            return Reply(refusal, "refused")
        text = text_of(message.get("content"))
        if choice.get("finish_reason") == "error":  # a gateway's provider failed part-way
            return Reply(None, flag_of(json.dumps(choice.get("error"))))
        if message.get("tool_calls") and not text:  # some servers call this a "stop"
            return Reply(text, fault="the model called a tool instead of answering")
        return self._finished(text, choice, "finish_reason", response)

    async def _prompt_fault(self, messages: Messages, response: Any) -> str | None:
        if response.get("system_fingerprint") != "fp_ollama":
            return None
        read = (self._counts(response) or {}).get("input")
        if read and await self._truncation.was_cut(messages, read, self._prompt_tokens):
            return f"Ollama cut the prompt to {read} tokens: raise num_ctx"
        return None

    async def _prompt_tokens(self, messages: Messages) -> int | None:
        """The server's count for these messages, from a request for a reply of one token."""
        try:
            response = await self._post(self._request(messages) | {self._limit_name(): 1})
        except TrialError:
            return None
        return (self._counts(response) or {}).get("input")
