"""The user's own generator and scorer."""

from typing import Literal

from pydantic import JsonValue, ValidationError

from adaptive.core.errors import InputError
from adaptive.core.trial import Trial
from adaptive.tasks.base import Problem, Task
from adaptive.tasks.code import Code, load, stamp
from adaptive.tasks.parsing import after_thinking, marked


class Custom(Task):
    """Functions of your own, or their import paths ("file.py:name" or "module:name").

    `generator(trial, **options)` returns a Problem, a dict of its fields, or (question, answer).
    Without one, the problem is the pool item's `data`. `scorer(problem, reply)` returns a bool, a
    score, or None for a reply with no answer. Without one, the reply must be the answer's text.
    """

    kind: Literal["custom"] = "custom"
    generator: Code | None = None
    scorer: Code | None = None
    options: dict[str, JsonValue] = {}

    def make(self, trial: Trial) -> Problem:
        if self.generator is None:
            return _from_item(trial)
        made = load(self.generator, self._folder)(trial, **self.options)
        if isinstance(made, tuple) and len(made) == 2:
            made = {"question": made[0], "answer": made[1]}
        try:
            return Problem.model_validate(made)
        except ValidationError:
            raise InputError(
                "a generator returns a Problem, a dict of its fields, or (question, answer) with "
                f"the question as text and the answer as a JSON value, not {made!r:.120}"
            ) from None

    def score(self, problem: Problem, reply: str) -> float | None:
        if self.scorer is not None:
            return load(self.scorer, self._folder)(problem, reply)
        if problem.answer is None:
            raise InputError("the problem has no answer and the task has no scorer")
        text = after_thinking(reply)
        given = (marked(text) or text).casefold().removesuffix(".")
        answer = str(problem.answer).strip().casefold().removesuffix(".")
        return float(given == answer) if given else None

    def describe(self) -> tuple[dict[str, JsonValue], dict[str, JsonValue]]:
        generator = stamp(self.generator, self._folder) if self.generator else None
        scorer = stamp(self.scorer, self._folder) if self.scorer else "exact"
        return (
            {"kind": self.kind, "generator": generator, "options": dict(self.options)},
            {"scorer": scorer, "unparseable": self.unparseable},
        )


def _from_item(trial: Trial) -> Problem:
    data = trial.item.data if trial.item else None
    if not isinstance(data, dict) or data.get("question") is None:
        raise InputError("give the task a generator, or give each pool item a 'question'")
    return Problem(question=str(data["question"]), answer=data.get("answer"))
