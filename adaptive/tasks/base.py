"""The contract of a task, and the problem that it makes."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import product
from typing import ClassVar, Literal

from pydantic import JsonValue

from adaptive.core.axis import Axis
from adaptive.core.errors import InputError, suggest
from adaptive.core.frozen import Context, Frozen, Value
from adaptive.core.trial import Trial
from adaptive.tasks.code import FolderRelative


class Turn(Frozen):
    """One finished exchange of a conversation."""

    user: str
    assistant: str


class Problem(Frozen):
    """One question. A template may name its `fields`; `turns` are said before it.

    `system` is the system prompt, unless the prompt has one of its own.
    """

    question: str
    answer: JsonValue = None
    fields: dict[str, JsonValue] = {}
    turns: tuple[Turn, ...] = ()
    system: str | None = None


class Task(FolderRelative, ABC):
    """Makes problems and scores replies.

    A reply that cannot be read is flagged `unparseable`, and is a wrong answer or an error.
    """

    kind: str = "own"
    unparseable: Literal["wrong", "error"] = "wrong"

    template: ClassVar[str] = "{question}"  # the wording where the prompt has none
    quick: ClassVar[bool] = False  # whether scoring is too brief to need a thread
    _SCORING: ClassVar[set[str]] = {"unparseable", "extract", "scorer"}

    @abstractmethod
    def make(self, trial: Trial) -> Problem:
        """The trial's problem. The same context and seed give the same one."""

    @abstractmethod
    def score(self, problem: Problem, reply: str) -> float | None:
        """A score in [0, 1], or None if the reply holds no answer."""

    def check(self, context: Context) -> None:
        """Raise InputError if no problem can be made at this context."""

    def reads(self) -> set[str] | None:
        """The context values that change the problem, or None if that is not known."""
        return None

    def describe(self) -> tuple[dict[str, JsonValue], dict[str, JsonValue]]:
        """The task's part of an identity, and the scorer's."""
        task = self.model_dump(mode="json", exclude=self._SCORING, exclude_none=True)
        return task | self._own_code(), self.model_dump(mode="json", include=self._SCORING)


def whole(context: Context, name: str, default: int | None, low: int, high: int) -> int:
    """A knob's value: the context's, else the task's own."""
    value = context.get(name, default)
    if value is None:
        hint = f" (for an axis, {suggest(name, context)})" if context else ""
        raise InputError(f"the task needs {name!r}: set it, or name an axis so{hint}")
    if isinstance(value, str) or value % 1:
        raise InputError(f"{name} must be a whole number, not {value!r}: set integer = true")
    if not low <= value <= high:
        raise InputError(f"{name} must be from {low} to {high}, not {value:g}")
    return int(value)


def fraction(context: Context, name: str, default: float | None) -> float | None:
    """A place from 0 to 1: the context's, else the task's own."""
    value = context.get(name, default)
    if value is not None and (isinstance(value, str) or not 0 <= value <= 1):
        raise InputError(f"{name} must be from 0 (first) to 1 (last), not {value!r}")
    return value


def corners(axes: Sequence[Axis]) -> Iterator[Context]:
    """Every mix of the axes' ends, and of all levels that have no order."""
    ends: list[Sequence[Value]] = [
        axis.bounds if axis.numeric else axis.levels or () for axis in axes
    ]
    for values in product(*ends):
        yield {axis.name: value for axis, value in zip(axes, values, strict=True)}
