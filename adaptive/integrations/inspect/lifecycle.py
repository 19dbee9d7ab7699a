"""Lets a sample source see the eval that runs it: its settings, its log's header and its end."""

import math
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from inspect_ai.hooks import Hooks, TaskEnd, TaskStart, hooks
from inspect_ai.scorer import Metric, SampleScore, metric


@dataclass
class Eval:
    """A running eval. `on_end` is called however it ends, which a source never hears itself."""

    start: TaskStart
    on_end: Callable[[], None] | None = None

    def publish(self, result: dict[str, Any]) -> None:
        """Put the result in the log's header, which Inspect writes again when the eval ends."""
        self.start.spec.metadata = {**(self.start.spec.metadata or {}), "adaptive": result}


CURRENT: ContextVar[Eval] = ContextVar("adaptive_eval")
_RUNNING: dict[str, Eval] = {}


@hooks(name="adaptive", description="Tells an adaptive task's study when its eval starts and ends.")
class _Lifecycle(Hooks):
    async def on_task_start(self, data: TaskStart) -> None:
        CURRENT.set(_RUNNING.setdefault(data.eval_id, Eval(data)))

    async def on_task_end(self, data: TaskEnd) -> None:
        if (ended := _RUNNING.pop(data.eval_id, None)) and ended.on_end:
            ended.on_end()


@metric(name="adaptive")
def result_metric() -> Metric:
    """The study's threshold and interval. They are NaN where there is none."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        running = CURRENT.get(None)
        result = ((running and running.start.spec.metadata) or {}).get("adaptive", {})
        values = {name: result.get(name) for name in ("threshold", "low", "high")}
        return {name: math.nan if value is None else value for name, value in values.items()}

    return compute
