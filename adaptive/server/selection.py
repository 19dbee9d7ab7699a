"""Picks finished trials by a filter, and looks at each trial only once for the same filter."""

import json
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from adaptive.core.errors import InputError, suggest
from adaptive.core.frozen import Finite
from adaptive.core.trial import Flag, Record
from adaptive.core.units import PERCENT, Unit, money
from adaptive.report.text import cell
from adaptive.report.trials import Verdict, verdict
from adaptive.study.shared import SharedStudy

_KEPT = 8  # filters of one study
_MEASURES = ("score", "cost", "seconds")


def turns(value: Any) -> list[tuple[str, str]]:
    """A chat as each turn's role and text. Any other value is one text with no role."""
    if not (value and isinstance(value, list)) or not all(
        isinstance(turn, dict) and turn.keys() == {"role", "content"} for turn in value
    ):
        value = [{"role": "", "content": value}]
    plain = partial(json.dumps, indent=2, ensure_ascii=False)
    return [
        (turn["role"], text if isinstance(text := turn["content"], str) else plain(text))
        for turn in value
    ]


def ranged(study: SharedStudy) -> list[str]:
    """What a range can be of: each numeric axis, and the numbers of an outcome."""
    return list(dict.fromkeys([*(a.name for a in study.design.axes if a.numeric), *_MEASURES]))


class Filter(BaseModel):
    """A trial is picked if it meets every condition that is given."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    outcome: Verdict | None = None
    error: str | None = Field(None, description="Text that the error contains, in any case.")
    flag: Flag | None = None
    family: str | None = None
    text: str | None = Field(None, description="Text in the item's id, the prompt or the reply.")
    by: str | None = Field(None, description="The axis, score, cost or seconds of the range.")
    low: Finite | None = None
    high: Finite | None = None

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, fields: Any) -> Any:
        return {name: value for name, value in fields.items() if value != ""}  # as a form sends

    def conditions(self) -> dict[str, Any]:
        """The conditions that are given, without a subclass's paging."""
        given = self.model_dump(include=set(Filter.model_fields), exclude_none=True)
        if self.low is None and self.high is None:
            given.pop("by", None)
        return given

    def _number(self, value: float, by: str, cost: Unit) -> float:
        """What the range is held against."""
        return value

    def picks(self, record: Record, by: str, cost: Unit) -> bool:
        trial, outcome, _ = record
        if self.low is not None or self.high is not None:
            value: Any = trial.context[by] if by in trial.context else getattr(outcome, by)
            if value is None:
                return False
            value = self._number(value, "" if by in trial.context else by, cost)
            if self.low is not None and value < self.low:
                return False
            if self.high is not None and value > self.high:
                return False
        texts = (trial.item and trial.item.id, outcome.prompt, outcome.reply)
        return (
            self.outcome in (None, verdict(outcome))
            and self.flag in (None, outcome.flag)
            and self.family in (None, trial.item and trial.item.family)
            and (not self.error or _contains(outcome.error, self.error))
            and (not self.text or any(_contains(each, self.text) for each in texts))
        )


class PageFilter(Filter):
    """A range is of the numbers as a page shows them: rounded, and a score in percent."""

    model_config = ConfigDict(extra="ignore")  # mail and chat programs add parameters to links

    def _number(self, value: float, by: str, cost: Unit) -> float:
        unit = {"score": PERCENT, "cost": cost}.get(by)
        return float(re.sub("[$,%]", "", unit.figure(value) if unit else cell(value)))


def _contains(whole: object, part: str) -> bool:
    """Whether the text as it is shown holds `part`, in any case and with any spacing."""
    return whole is not None and any(_loose(part) in _loose(text) for _, text in turns(whole))


def _loose(text: str) -> str:
    return " ".join(text.casefold().split())


@dataclass
class _Selection:
    seen: int = 0
    picked: list[Record] = field(default_factory=list)
    errors: dict[int, Record] = field(default_factory=dict)  # by place: a score may replace one


class Selections:
    """The trials that the latest filters of one study have picked."""

    def __init__(self) -> None:
        self._of_filter = lru_cache(_KEPT)(lambda key: _Selection())
        self._families: list[str] | None = None
        self._lock = threading.Lock()

    def select(self, study: SharedStudy, wanted: Filter) -> Sequence[Record]:
        """The picked trials in the order told."""
        names = ranged(study)
        if (by := wanted.by or names[0]) not in names:
            raise InputError(f"by: there is no number {by!r:.80}; {suggest(by, names)}")
        if not (conditions := wanted.conditions()):
            return study.finished
        key = isinstance(wanted, PageFilter), *conditions.items()
        finished, cost = study.finished, money(study.identity.cost_unit)
        with self._lock:
            kept = self._of_filter(key)
            if any(finished[place] is not error for place, error in kept.errors.items()):
                kept.seen, kept.picked, kept.errors = 0, [], {}
            for record in finished[kept.seen :]:
                if wanted.picks(record, by, cost):
                    kept.picked.append(record)
                if record.outcome.score is None:
                    kept.errors[kept.seen] = record
                kept.seen += 1
            return kept.picked

    def families(self, study: SharedStudy) -> list[str]:
        if self._families is None:
            items = study.design.pool.items if study.design.pool else ()
            self._families = sorted({item.family for item in items if item.family})
        return self._families
