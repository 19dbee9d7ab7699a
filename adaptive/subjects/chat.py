"""What chat APIs share: prices, a ceiling on a call's cost, and the way from reply to outcome."""

import json
from abc import abstractmethod
from typing import Any, ClassVar, NamedTuple

from pydantic import Field, JsonValue, PositiveInt, PrivateAttr, field_validator

from adaptive.core.errors import InputError
from adaptive.core.frozen import NonNegative, Positive
from adaptive.core.identity import Identity
from adaptive.core.keys import read_key
from adaptive.core.stop import Stop
from adaptive.core.trial import Flag, Outcome, Trial
from adaptive.kinds.design import Design
from adaptive.subjects.base import Subject
from adaptive.subjects.faults import TransientError, TrialError, flag_of, quote
from adaptive.subjects.prices import Prices, bill, highest_bill
from adaptive.subjects.transport import Connections, Url, address, public
from adaptive.tasks.prompt import Messages

# A token holds at least one byte. A server adds role markers to each message, and to the whole a
# header that can hold a default system prompt.
_TOKENS_PER_MESSAGE = 8
_TOKENS_PER_REQUEST = 128
# Each of these would break the ceiling or the reading of the reply.
_RESERVED = {"model", "messages", "max_tokens", "max_completion_tokens", "n", "stream", "system"}
# Up to the first `max_tokens` a reply is quick, so a long silence is a stalled connection. Above
# the second it may take over ten minutes, and is streamed, as Anthropic's own client insists.
_BRIEF_TOKENS, _STREAMED_TOKENS = 2048, 21_333
_WHY = {
    "cut_off": "the reply was cut off at max_tokens: raise it, or put 'cut_off' in count_as_wrong",
    "refused": "the model or its provider refused",
}
# Finish reasons, in one table since gateways pass one provider's words through the other's API.
# Only the first kind is scored: any reason that is not known may have cut the reply short.
_COMPLETE = {"stop", "end_turn", "stop_sequence", "eos", "eos_token"}
_FLAGGED: dict[str, Flag] = {
    "length": "cut_off",
    "max_tokens": "cut_off",
    "model_length": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "content_filter": "refused",
    "refusal": "refused",
}


class Reply(NamedTuple):
    """A provider's response in our words. With a `flag` or a `fault` it is not scored."""

    text: str | None
    flag: Flag | None = None
    fault: str | None = None


class Chat(Subject):
    """A model behind a chat API. Only the sampling settings that are given are sent.

    `api_key_env` names the variable that holds the key; the provider's usual one is read only for
    the provider's own URL. `extra` is added to each request. `timeout` is the seconds that the
    server may stay silent.
    """

    model: str = Field(min_length=1)
    base_url: Url
    api_key_env: str | None = None
    max_tokens: PositiveInt = 1024
    temperature: NonNegative | None = None
    top_p: float | None = Field(None, gt=0, le=1)
    stop: tuple[str, ...] = ()
    reasoning_effort: str | None = None
    extra: dict[str, JsonValue] = {}
    prices: Prices | None = None
    timeout: Positive = 600.0

    _KEY_ENV: ClassVar[str]
    _STREAM: ClassVar[dict[str, Any]] = {"stream": True}
    _connections: Connections = PrivateAttr(default_factory=Connections)

    @field_validator("extra")
    @classmethod
    def _not_reserved(cls, extra: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if taken := sorted(_RESERVED & set(extra)):
            raise ValueError(f"{taken[0]!r} cannot be set through extra")
        return extra

    @abstractmethod
    def _url(self) -> str: ...

    @abstractmethod
    def _request(self, messages: Messages) -> dict[str, Any]:
        """The request's body. Entries that are None are left out."""

    @abstractmethod
    def _headers(self, key: str) -> dict[str, str]: ...

    @abstractmethod
    def _usage(self, response: Any) -> dict[str, Any]:
        """The token counts, under the names that `bill` reads."""

    @abstractmethod
    def _reply(self, response: Any) -> Reply: ...

    @abstractmethod
    def _joined(self, events: list[Any]) -> Any:
        """The response that a stream's events add up to."""

    def _whole(self, events: list[Any]) -> Any:
        try:
            return self._joined(events)
        except (LookupError, TypeError, AttributeError):
            raise TransientError(
                f"the stream is not a chat reply: {quote(str(events[:3]))}"
            ) from None

    def _finished(self, text: str | None, holder: Any, field: str, response: Any) -> Reply:
        """The reply, by the finish reason in `holder[field]`."""
        if field not in holder:  # a server that gives no reasons at all
            used = (self._counts(response) or {}).get("output", 0)
            return Reply(text, "cut_off" if used >= self.max_tokens else None)
        if (reason := str(holder[field]).lower()) in _COMPLETE or reason in _FLAGGED:
            return Reply(text, _FLAGGED.get(reason))
        return Reply(text, fault=f"the reply is not complete: its {field} is {quote(reason)}")

    def _key(self) -> str:
        variable = self.api_key_env or (self._KEY_ENV if self._hosted() else None)
        return read_key(variable) if variable else ""

    def _hosted(self) -> bool:
        """Whether the URL is the provider's own."""
        own = type(self).model_fields["base_url"].default
        return public(self.base_url) in (own, own.removesuffix("/v1"))

    def _describe(self) -> dict[str, JsonValue]:
        return super()._describe() | {"base_url": address(self.base_url)}

    @property
    def identity(self) -> Identity:
        return super().identity.model_copy(update={"cost_unit": self.prices and "dollars"})

    def check(self, design: Design, stop: Stop) -> None:
        if self.task is None:
            raise InputError(f"the subject {self.label!r} needs a task")
        if stop.max_cost is not None and self.prices is None:
            raise InputError(f"max_cost needs the prices of {self.label!r}, per million tokens")
        self._refuse_unused_axes(design)
        super().check(design, stop)
        self._key()

    def _input_bound(self, trial: Trial) -> int:
        messages = self._render(trial).messages
        texts = [message["content"] for message in messages] + [str(self.extra or "")]
        size = sum(len(text.encode(errors="replace")) for text in texts)
        return size + _TOKENS_PER_MESSAGE * len(messages) + _TOKENS_PER_REQUEST

    def tokens(self, trial: Trial) -> int:
        """The most tokens that one attempt can use."""
        return self._input_bound(trial) + self.max_tokens

    def ceiling(self, trial: Trial) -> float | None:
        if self.prices is None:
            return None
        hour = '"ttl": "1h"' in json.dumps(self.extra)
        return highest_bill(self.prices, self._input_bound(trial), self.max_tokens, hour_cache=hour)

    async def _post(self, request: dict[str, Any]) -> Any:
        if self.max_tokens > _STREAMED_TOKENS:
            request = request | self._STREAM
        body = {name: value for name, value in (request | self.extra).items() if value is not None}
        headers = self._headers(self._key())
        return await self._connections.post(
            self._url(),
            body,
            headers=headers,
            timeout=self.timeout,
            brief=self.max_tokens <= _BRIEF_TOKENS,
            join=self._whole,
        )

    async def _prompt_fault(self, messages: Messages, response: Any) -> str | None:
        """Why the model did not read the whole prompt, if it did not."""
        return None

    async def __call__(self, trial: Trial) -> Outcome:
        rendered = self._render(trial)
        try:
            response = await self._post(self._request(rendered.messages))
        except TrialError as failed:
            if failed.flag is None:
                raise
            cost = failed.cost if self.prices else None
            return Outcome(error=str(failed), flag=failed.flag, cost=cost, prompt=rendered.messages)
        usage = self._counts(response)
        cost = bill(self.prices, usage) if self.prices and usage else None
        try:
            text, flag, fault = self._reply(response)
            model, build = response.get("model"), response.get("system_fingerprint")
        except (LookupError, TypeError, AttributeError):
            cause = f"the response is not a chat reply: {quote(str(response))}"
            if isinstance(response, dict) and (flag := flag_of(json.dumps(response.get("error")))):
                return Outcome(error=cause, flag=flag, cost=cost, prompt=rendered.messages)
            raise TransientError(cause, cost=cost) from None
        if unread := await self._prompt_fault(rendered.messages, response):
            flag, fault = None, unread  # the server's setting is at fault, and never the model
        facts: dict[str, Any] = {
            "cost": cost,
            "usage": usage,
            "model": quote(model) if isinstance(model, str) else None,
            "fingerprint": quote(build) if isinstance(build, str) else None,
        }
        if text is None and (usage or {}).get("reasoning"):
            fault = fault or "the model thought, and gave no answer"
        if error := _WHY[flag] if flag else fault:
            return Outcome(error=error, flag=flag, prompt=rendered.messages, reply=text, **facts)  # type: ignore[arg-type]
        if text is None:
            raise TransientError("the response has no content", cost=cost)
        return await self._scored(rendered, text, **facts)

    def _counts(self, response: Any) -> dict[str, int] | None:
        """The usage, unless it is missing or senseless: then the bill is not known."""
        try:
            usage = self._usage(response)
        except (LookupError, TypeError, AttributeError):
            return None
        counts = {name: n for name, n in usage.items() if n or name in ("input", "output")}
        sound = all(type(n) is int and 0 <= n < 2**40 for n in counts.values())
        return counts if sound and counts["input"] + counts["output"] else None

    async def aclose(self) -> None:
        await self._connections.aclose()


def text_of(content: object) -> str | None:
    """A message's text, which comes whole or as a list of typed blocks."""
    if content is None or isinstance(content, str):
        return content
    if not isinstance(content, list):
        raise TypeError("content is text or a list")
    texts = [block["text"] for block in content if block["type"] == "text"]
    return "".join(texts) if texts else None
