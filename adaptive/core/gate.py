"""What a study keeps of its baseline, and the question that it asks about it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, model_validator

from adaptive.core.errors import InputError
from adaptive.core.frozen import Context, Finite, Frozen, NonNegative, Positive
from adaptive.core.interval import Interval

Better = Literal["higher", "lower"]
Verdict = Literal["pass", "regression", "undecided"]


def check_better(better: object) -> None:
    if better not in (None, *get_args(Better)):
        raise InputError(f'better is "higher" or "lower", not {better!r:.80}')


class Baseline(Interval[float]):
    """An earlier subject's result: its `value`, with an interval at the study's confidence.

    `luck` is the variance between its full runs that the interval leaves out, in doublings on a
    log scale. `items` and `scores` hold one entry for each of its runs of the pool's items,
    with None for an error that may hide a failure or a pass.
    They are `chosen` if a study ran only those, and `draws` then holds that study's record of how
    it drew each. `weights` and `clusters` are the harness's, by item, where it declares any.
    `groups` has its score on each of the pool's groups.
    """

    name: str = "the baseline"
    value: Finite
    low: Finite
    high: Finite
    luck: NonNegative = 0.0
    items: tuple[str, ...] = Field((), repr=False)
    scores: tuple[Annotated[float, Field(ge=0, le=1)] | None, ...] = Field((), repr=False)
    chosen: bool = False
    draws: tuple[Context, ...] = Field((), repr=False)
    weights: dict[str, Positive] = Field({}, repr=False)
    clusters: dict[str, str] = Field({}, repr=False)
    groups: dict[str, Interval[float]] = Field({}, repr=False)
    notes: tuple[str, ...] = ()

    def __init__(self, **fields: Any) -> None:
        Frozen.__init__(self, **fields)  # which names a bound that a user's dict lacks

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.low <= self.value <= self.high:
            raise ValueError("a baseline's value must lie from its low to its high")
        if len(self.items) != len(self.scores) or len(self.draws) not in (0, len(self.items)):
            raise ValueError("a baseline needs a score for each of its runs")
        return self


class Gate(Frozen):
    """Asks whether the subject is no worse than a baseline, less a `margin`.

    With no margin, the study only reports the change. On a log `scale` both are in doublings.
    With `deterministic`, a second run of either subject would give the same scores.
    """

    baseline: Baseline
    margin: NonNegative | None = None
    better: Better = "higher"
    deterministic: bool = False
    scale: Literal["linear", "log"] = "linear"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.scale == "log" and self.baseline.low <= 0:
            raise ValueError("a baseline on a log scale needs a low above 0")
        return self

    @property
    def sign(self) -> int:
        """That of a change for the better."""
        return 1 if self.better == "higher" else -1


def gate_of_format_2(old: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a gate, from a `stop.gate` as journals of format 2 and stored specs have it."""
    names = {"baseline": "name", "value": "value", "low": "low", "high": "high"}
    baseline = {ours: old[key] for key, ours in names.items() if key in old}
    return {key: old[key] for key in old if key not in names} | {"baseline": baseline}


def gate_of_format_2_score(old: Mapping[str, Any], ids: Sequence[str]) -> dict[str, Any]:
    """The fields of a gate, from the mean scores of a baseline in a score's target of format 2."""
    ran = {name: s for name, s in zip(ids, old["scores"], strict=True) if s is not None}
    total, lacking = sum(ran.values()), len(ids) - len(ran)
    score = {
        "value": total / len(ran),
        "low": total / len(ids),
        "high": (total + lacking) / len(ids),
    }
    runs = {"name": old["name"], "items": list(ran), "scores": list(ran.values())}
    return {"baseline": score | runs, "deterministic": True}


@dataclass(frozen=True)
class BaselineSource:
    """Where a baseline is read: `source`, or its `agent`. A text may name an agent of `history`.

    `items` is a table of runs with the content and the version of the study's own items, where a
    harness knows more of them than the pool does.
    """

    source: Any
    agent: str | None = None
    history: tuple[Any, ...] = ()
    items: Any = None
    columns: Mapping[str, str] | None = None


def check_apart(baseline: Any, journal: str | os.PathLike[str] | None) -> None:
    """Refuse a baseline that is the study's own journal."""
    source = baseline.source if isinstance(baseline, BaselineSource) else baseline
    named = journal and isinstance(source, str | os.PathLike)
    if named and Path(journal or "").resolve() == Path(source).expanduser().resolve():
        raise InputError(
            f"the baseline {source} is this run's own journal. Give the new subject another journal"
        )


def in_history(
    baseline: Any, *history: Any, columns: Mapping[str, str] | None = None, items: Any = None
) -> BaselineSource | None:
    """A study's `baseline` argument, which may name an agent in these tables of runs."""
    if baseline is None:
        return None
    given = baseline if isinstance(baseline, BaselineSource) else BaselineSource(baseline)
    tables = tuple(runs for runs in history if runs is not None)
    items = items if given.items is None else given.items
    return replace(given, history=tables, columns=columns, items=items)
