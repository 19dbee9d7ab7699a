"""How an attempt can fail, and which failures are worth another."""

import json
import math
import re
import time
import traceback
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from pathlib import Path

from adaptive.core.errors import AdaptiveError, InputError
from adaptive.core.redaction import redact
from adaptive.core.trial import Flag, Outcome, as_outcome

# Words in an error's body that no retry can fix, whatever the status says.
_PERMANENT = (
    "insufficient_quota",
    "billing_not_active",
    "billing_error",
    "enforced_spend_limit_reached",
    "credit balance is too low",
    "model_not_found",
    "unsupported_parameter",
    "unsupported_value",
)
# An error about this one input, by the code or the words of OpenAI, Azure, Anthropic, OpenRouter,
# Gemini, xAI, vLLM, llama-server and Ollama. It gets the flag that the same event has in a 200.
_ABOUT_THE_INPUT: dict[Flag, re.Pattern[str]] = {
    "cut_off": re.compile(
        r"context_length_exceeded|exceed_context_size|maximum (context|prompt|model) length"
        r"|(prompt|input) is too long|exceeds? (the )?(available |model's )?context"
        r"|longer than the (model's )?context|input token count.{0,30} exceeds|request_too_large"
        r"|string_above_max_length"
    ),
    "refused": re.compile(
        r"content_filter|content filtering|content_policy_violation|invalid_prompt|cyber_policy"
        r"|bio_policy|flagged_input|input was flagged|requires moderation"
        r'|"request blocked:|"error_type": ?"refusal"'
    ),
}
_INPUT_STATUSES = (400, 403, 413, 422)
_PERMANENT_STATUSES = (401, 402, 403, 404, 405, 407)
_RETRYABLE_STATUSES = (408, 409, 429)
_UNBILLED_STATUSES = (503, 529)  # other 5xx can come from a gateway, after the model has run
_MAX_RETRY_AFTER = 1e9  # seconds; a longer wait may not fit a float
_INTERNAL_MODULES = ("adaptive.", "asyncio.", "concurrent.")
_QUOTED = 300  # characters of a server's or command's words that an error repeats


class TrialError(AdaptiveError):
    """This attempt failed. `cost` is what it was billed, or None if that is not known."""

    flag: Flag | None = None  # for the outcome
    ignorable: bool | None = None  # for the outcome too

    def __init__(self, message: str, *, cost: float | None = None) -> None:
        super().__init__(message)
        if cost is not None and not 0 <= cost < math.inf:
            raise ValueError(f"a cost is a finite number, 0 or more, not {cost}")
        self.cost = cost

    def outcome(self) -> Outcome:
        return Outcome(error=str(self), cost=self.cost, flag=self.flag, ignorable=self.ignorable)


class TimedOut(TrialError):
    """The answer took too long. Another attempt would be billed again, and may take as long."""

    flag = "timeout"


class PermanentError(TrialError):
    """No trial can succeed until someone fixes the cause. The run ends, and can be resumed."""

    ignorable = True


class TransientError(TrialError):
    """Another attempt may succeed, no sooner than `retry_after` seconds from now.

    The cause cannot depend on the outcome, so the error leaves no mark on the answer. With
    `rate_limited`, every trial under the same limits waits too.
    """

    ignorable = True

    def __init__(
        self,
        message: str,
        *,
        cost: float | None = None,
        retry_after: float | None = None,
        rate_limited: bool = False,
    ) -> None:
        super().__init__(message, cost=cost)
        self.retry_after: float | None = None
        if retry_after is not None and retry_after >= 0:  # which NaN is not
            self.retry_after = min(retry_after, _MAX_RETRY_AFTER)
        self.rate_limited = rate_limited


def quote(text: str) -> str:
    """Another program's words as one short printable line."""
    text = redact(text[: 8 * _QUOTED])  # before the cut, which could leave a part of a key
    line = " ".join("".join(c if c.isprintable() else " " for c in text[: 4 * _QUOTED]).split())
    return line if len(line) <= _QUOTED else f"{line[:_QUOTED]}..."


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a response asks us to wait, given in milliseconds, seconds or as a date."""
    for name, unit in (("retry-after-ms", 1e-3), ("retry-after", 1.0)):
        with suppress(ValueError):
            if 0 <= (seconds := float(headers.get(name, "")) * unit) < math.inf:
                return seconds
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(headers.get("retry-after", ""))
        return max(0.0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time())
    return None


def http_error(status: int, headers: Mapping[str, str], body: str) -> TrialError:
    """What a response other than 2xx means, by the rules that the providers' own clients follow."""
    message = f"HTTP {status}: {quote(_reason(body))}".removesuffix(": ")
    cost = 0.0 if status < 500 or status in _UNBILLED_STATUSES else None
    advice = headers.get("x-should-retry")
    if 300 <= status < 400:
        return PermanentError(f"{message} (redirects are not followed: check the URL)", cost=cost)
    if status < 500 and any(word in body for word in _PERMANENT):
        return PermanentError(message, cost=cost)
    if status in _INPUT_STATUSES and (flag := flag_of(body)):
        error = TrialError(f"{message} (to score it 0, put {flag!r} in count_as_wrong)", cost=cost)
        error.flag = flag
        return error
    wait = retry_after(headers)
    # OpenRouter's 402 names a wait when requests in flight, and not the balance, fill the budget.
    limited = status == 429 or (status == 402 and wait is not None)
    busy = limited or status in _RETRYABLE_STATUSES or status >= 500
    if advice == "true" or (advice != "false" and busy):
        return TransientError(message, cost=cost, retry_after=wait, rate_limited=limited)
    return (PermanentError if status in _PERMANENT_STATUSES else TrialError)(message, cost=cost)


def flag_of(error: str) -> Flag | None:
    """The flag for an error's body that tells of a refusal or of a full context window."""
    lower = error.lower()
    return next((flag for flag, words in _ABOUT_THE_INPUT.items() if words.search(lower)), None)


def _reason(body: str) -> str:
    try:
        error = json.loads(body)["error"]
        return str(error if isinstance(error, str) else error["message"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return body


def classify(error: BaseException) -> TrialError:
    """What any exception from a subject means.

    Errors of httpx, requests and the providers' SDKs are known by the response that they carry.
    """
    if isinstance(error, TrialError):
        return error
    if isinstance(error, AdaptiveError | ImportError):
        return PermanentError(str(error))
    with suppress(AttributeError, TypeError, RuntimeError):
        response = error.response  # type: ignore[attr-defined]
        if response.status_code >= 300:
            return http_error(response.status_code, response.headers, response.text)
    message = quote(f"{type(error).__name__}: {error}").removesuffix(":")
    lineage = {kind.__name__ for kind in type(error).__mro__}
    if lineage & {"APITimeoutError", "ReadTimeout"}:  # the model may still have been writing
        return TimedOut(message)
    if lineage & {"ConnectionError", "APIConnectionError", "TransportError"}:
        return TransientError(message)
    return TrialError(message + _place(error))


def _place(error: BaseException) -> str:
    """Where in the subject's own code the error passed, since no traceback is shown."""
    for frame, line in traceback.walk_tb(error.__traceback__):
        if not frame.f_globals.get("__name__", "").startswith(_INTERNAL_MODULES):
            return f" (at {Path(frame.f_code.co_filename).name}:{line})"
    return ""


def checked(answer: object, cost: float | None = None) -> Outcome:
    """A subject's answer as an outcome. A senseless one spoils its own trial, not the run."""
    try:
        return as_outcome(answer, cost)
    except InputError as error:
        raise TrialError(str(error)) from None
