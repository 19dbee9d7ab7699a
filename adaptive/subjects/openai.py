"""OpenAI's chat completions API, and the many servers that copy it."""

import re
from typing import Any, ClassVar, Literal

from adaptive.subjects.chat import Chat, Reply, text_of
from adaptive.subjects.transport import Url, joined
from adaptive.tasks.prompt import Messages

_OPENAI_HOST = re.compile(r"https://[^/]*\.(openai\.com|azure\.com)(/|$)")
_REASONING_MODEL = re.compile(r"(.*/)?(o[1-9]|gpt-[5-9])\b")
# Ollama cuts a long prompt without saying so, and then reports its context size as the prompt's.
# Context sizes are multiples of this; a whole prompt seldom is, and then costs one error.
_OLLAMA_CONTEXT_STEP = 1024


class OpenAIChat(Chat):
    """A model behind an OpenAI-compatible API.

    OpenAI's reasoning models refuse `max_tokens`, and Ollama ignores `max_completion_tokens`. The
    name is picked by host and model unless `max_tokens_name` gives it.
    """

    kind: Literal["openai"] = "openai"
    base_url: Url = "https://api.openai.com/v1"
    max_tokens_name: Literal["max_tokens", "max_completion_tokens"] | None = None

    _KEY_ENV: ClassVar[str] = "OPENAI_API_KEY"

    def _url(self) -> str:
        return joined(self.base_url, "chat/completions")

    def _request(self, messages: Messages) -> dict[str, Any]:
        newer = _OPENAI_HOST.match(self.base_url) or _REASONING_MODEL.match(self.model)
        limit = self.max_tokens_name or ("max_completion_tokens" if newer else "max_tokens")
        return {
            "model": self.model,
            "messages": messages,
            limit: self.max_tokens,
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
        return {
            "input": usage["prompt_tokens"],
            "output": usage["completion_tokens"],
            "cached_input": cache.get("cached_tokens"),
            "cache_write": cache.get("cache_write_tokens"),
            "reasoning": (usage.get("completion_tokens_details") or {}).get("reasoning_tokens"),
        }

    def _reply(self, response: Any) -> Reply:
        choice = response["choices"][0]
        message, reason = choice["message"], choice.get("finish_reason")
        text, refusal = text_of(message.get("content")), text_of(message.get("refusal"))
        if response.get("system_fingerprint") == "fp_ollama":
            read = (self._counts(response) or {}).get("input")
            if read and read % _OLLAMA_CONTEXT_STEP == 0:
                return Reply(text, fault=f"Ollama cut the prompt to {read} tokens: raise num_ctx")
        if refusal or reason == "content_filter":
            return Reply(refusal or text, "refused")
        if reason == "length":
            return Reply(text, "cut_off")
        if reason in ("tool_calls", "function_call"):
            return Reply(text, fault="the model called a tool instead of answering")
        return Reply(None if reason == "error" else text)
