"""Tasks in which some problems have no answer, and the subject may say so."""

import re
from collections.abc import Iterable
from random import Random
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, JsonValue, StringConstraints, model_validator

from adaptive.core.frozen import Context
from adaptive.core.trial import Trial
from adaptive.tasks.base import Problem, Task, whole
from adaptive.tasks.custom import Custom
from adaptive.tasks.lookup import Lookup
from adaptive.tasks.parsing import after_thinking, marked

Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def _plain(text: str) -> str:
    return " ".join(text.casefold().replace("\u2019", "'").split())


def abstains(reply: str, phrases: Iterable[str]) -> bool:
    """Whether the reply, or its marked answer, holds one of the phrases as whole words."""
    text = after_thinking(reply)
    text = _plain(marked(text) or text)
    return any(re.search(rf"(?<!\w){re.escape(_plain(phrase))}(?!\w)", text) for phrase in phrases)


class Abstention(Task):
    """Wraps a `task`. Abstaining is right if the problem's answer is None, and wrong otherwise.

    A reply abstains if it holds one of the phrases in `abstain`. A custom task makes its own
    problems with no answer. In a look-up, the share `unanswerable` asks for a key that is absent.
    """

    kind: Literal["abstention"] = "abstention"
    task: Annotated[Lookup | Custom, Field(discriminator="kind")]
    abstain: tuple[Phrase, ...] = Field(("unknown", "don't know", "do not know"), min_length=1)
    unanswerable: float = Field(0.5, gt=0, lt=1)

    template: ClassVar[str] = "{question} If there is no answer, reply: unknown"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if "unanswerable" in self.model_fields_set and not isinstance(self.task, Lookup):
            raise ValueError("unanswerable is for a look-up; a custom task sets answer=None itself")
        return self

    def make(self, trial: Trial) -> Problem:
        task = self.task
        if isinstance(task, Custom) or Random(f"absent {trial.seed}").random() >= self.unanswerable:
            return task.make(trial)
        # One more pair is made and the asked one taken out, so that length gives nothing away.
        pairs = whole(trial.context, "pairs", task.pairs, 1, 99_999) + 1
        full = task.make(trial.model_copy(update={"context": trial.context | {"pairs": pairs}}))
        table, asked = str(full.fields["table"]), f"{full.fields['key']}: {full.answer}"
        rest = ", ".join(pair for pair in table.split(", ") if pair != asked)
        return Problem(
            question=full.question.replace(table, rest), fields=full.fields | {"table": rest}
        )

    def score(self, problem: Problem, reply: str) -> float | None:
        abstained = abstains(reply, self.abstain)
        if abstained or problem.answer is None:
            return float(abstained and problem.answer is None)
        return self.task.score(problem, reply)

    def check(self, context: Context) -> None:
        self.task.check(context)

    def reads(self) -> set[str] | None:
        return self.task.reads()

    def describe(self) -> tuple[dict[str, JsonValue], dict[str, JsonValue]]:
        task, scorer = self.task.describe()
        if isinstance(self.task, Lookup):
            task["unanswerable"] = self.unanswerable
        return task, scorer | {"abstain": list(self.abstain), "unparseable": self.unparseable}
