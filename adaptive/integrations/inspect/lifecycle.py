"""Lets a sample source see the eval that runs it: its settings, its log's header and its end."""

import math
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from inspect_ai.hooks import (
    Hooks,
    ModelUsageData,
    SampleAttemptEnd,
    SampleAttemptStart,
    TaskEnd,
    TaskStart,
    hooks,
)
from inspect_ai.log import EvalSample, EvalSpec, read_eval_log_sample_async
from inspect_ai.model import ModelUsage
from inspect_ai.scorer import Metric, SampleScore, metric

from adaptive.integrations.inspect import private

Key = tuple[str, int]  # a sample's id and epoch


@dataclass
class EvalAttempt:
    """What one attempt at a sample has used. Inspect keeps this only for a sample's last."""

    key: Key
    usage: list[ModelUsage] = field(default_factory=list)
    started: float = field(default_factory=time.monotonic)
    ended: float | None = None
    sample: EvalSample | None = None  # if it was logged as its eval was cancelled

    @property
    def seconds(self) -> float:
        return (self.ended or time.monotonic()) - self.started


@dataclass
class Eval:
    """A running eval, with the events that a source never hears itself.

    `on_usage` is called after each call of a model, `on_retry` when a sample's attempt failed and
    another follows, and `on_end` however the eval ends. `attempts` holds each sample's latest,
    until a source takes it. The name of its `log` is known once a sample has started.
    """

    start: TaskStart
    log: str = ""
    on_usage: Callable[[Key, ModelUsage], None] | None = None
    on_retry: Callable[[Key], None] | None = None
    on_end: Callable[[], None] | None = None
    attempts: dict[Key, EvalAttempt] = field(default_factory=dict)

    def publish(self, result: dict[str, Any]) -> None:
        """Put the result in the log's header, which Inspect writes again when the eval ends."""
        self.start.spec.metadata = {**(self.start.spec.metadata or {}), "adaptive": result}


CURRENT: ContextVar[Eval] = ContextVar("adaptive_eval")
_ATTEMPT: ContextVar[EvalAttempt] = ContextVar("adaptive_attempt")
_RUNNING: dict[str, Eval] = {}


@hooks(name="adaptive", description="Tells an adaptive task's study when its eval starts and ends.")
class _Lifecycle(Hooks):
    async def on_task_start(self, data: TaskStart) -> None:
        CURRENT.set(_RUNNING.setdefault(data.eval_id, Eval(data)))

    async def on_sample_attempt_start(self, data: SampleAttemptStart) -> None:
        if (running := _RUNNING.get(data.eval_id)) and running.on_retry:
            key = str(data.summary.id), data.summary.epoch
            running.attempts[key] = attempt = EvalAttempt(key)
            _ATTEMPT.set(attempt)
            if active := private.sample_active():
                running.log = PurePath(active.log_location).name

    async def on_model_usage(self, data: ModelUsageData) -> None:
        if attempt := _ATTEMPT.get(None):
            attempt.usage.append(data.usage)
            if (running := _RUNNING.get(data.eval_id or "")) and running.on_usage:
                running.on_usage(attempt.key, data.usage)

    async def on_sample_attempt_end(self, data: SampleAttemptEnd) -> None:
        if attempt := _ATTEMPT.get(None):
            attempt.ended = time.monotonic()
        if data.will_retry and (running := _RUNNING.get(data.eval_id)) and running.on_retry:
            running.on_retry((str(data.summary.id), data.summary.epoch))

    async def on_task_end(self, data: TaskEnd) -> None:
        if (ended := _RUNNING.pop(data.eval_id, None)) and ended.on_end:
            try:
                for (name, epoch), attempt in ended.attempts.items():
                    with suppress(IndexError):  # it is not in the log
                        attempt.sample = await read_eval_log_sample_async(
                            data.log.location, name, epoch
                        )
            finally:
                ended.on_end()


def published_result(spec: EvalSpec | None) -> dict[str, Any]:
    """The result in a header, by default the running eval's."""
    if spec is None and (running := CURRENT.get(None)):
        spec = running.start.spec
    return ((spec and spec.metadata) or {}).get("adaptive", {})


def published(spec: EvalSpec | None, fields: Mapping[str, str]) -> dict[str, float]:
    """Fields of that result. NaN stands for none."""
    result = published_result(spec)
    values = {name: result.get(field) for name, field in fields.items()}
    return {name: math.nan if value is None else value for name, value in values.items()}


@metric(name="adaptive")
def result_metric() -> Metric:
    """The study's threshold and interval."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        return published(None, {name: name for name in ("threshold", "low", "high")})

    return compute
