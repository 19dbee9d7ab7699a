"""The one table of runs, and the figure that its harness would report for it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from adaptive.core.errors import InputError
from adaptive.core.interval import Interval
from adaptive.core.stop import Stop
from adaptive.core.trial import Outcome
from adaptive.readers.table import SourceTable
from adaptive.stats.rates import proportion

Floats = NDArray[np.float64]
Labels = NDArray[np.object_]
Indices = NDArray[np.intp]

_TEXTS = ("run", "content", "benchmark", "version", "stratum", "reducer", "metric", "error")
_ARRAYS = (
    "agent", "task", "family", "minutes", "score", "cost", "cluster", "settings", "study",
    "ignorable", *_TEXTS,
)  # fmt: skip


def encode(labels: Sequence[Any] | Labels) -> tuple[Indices, Indices]:
    """Number labels in order of appearance: each entry's number, and each number's first entry."""
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    codes = np.fromiter(map(numbers.__getitem__, labels), np.intp, len(labels))
    return codes, np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


class StudyEstimate(Interval[float]):
    """The study that chose some runs, and what it gives for a full run's score.

    `value` and its bounds are NaN unless it is a study of a score, and its source kept them.
    It ran `trials` of the `full_run`. It is not selective if the source holds all of a full run, or
    if it is a comparison, which draws its items evenly.
    """

    kind: str
    confidence: float = math.nan
    trials: float = math.nan
    full_run: float = math.nan
    is_selective: bool = True

    def of_subject(self, confidence: float) -> Interval[float]:
        """The estimate at another confidence, with bounds that allow for a full run's luck too."""
        stretch = float(ndtri((1 + confidence) / 2) / ndtri((1 + self.confidence) / 2))
        runs = self.trials if math.isnan(self.full_run) else self.full_run
        luck = proportion(self.value * runs, runs, confidence)
        low = self.value - math.hypot(stretch * (self.value - self.low), self.value - luck.low)
        high = self.value + math.hypot(stretch * (self.high - self.value), luck.high - self.value)
        return Interval(self.value, max(low, 0.0), min(high, 1.0))


class ItemScores(NamedTuple):
    """One entry for each item that one agent has a score on. The weights have a mean of 1."""

    id: Labels
    content: Labels
    cluster: Labels
    weight: Floats
    score: Floats
    runs: Indices


def _unknown() -> Labels:
    return np.empty(0, object)


@dataclass(frozen=True)
class Runs:
    """One entry a run in each array. What the source does not give is NaN, None or "".

    Attributes:
        agent: The subject. Runs of one model under unlike settings have different agents.
        task: The item's id. Within one table, an item has one id however the logs numbered it.
        family: The item's group, for predictions and breakdowns. For a log it is the benchmark.
        score: From 0 to 1, or NaN for a run that has none.
        run: The source's own identity for the run, such as a uuid. Never a position in a file.
        content: A hash of what the item asks.
        cluster: The unit that was sampled: the harness's cluster, a family, or else the item.
        stratum: "GROUP/PART", where the headline is a mean of the parts' means.
        reducer: How the harness joins an item's runs, if not by their mean.
        metric: The harness's headline metric, if it is no mean of scores, as F1 is not.
        benchmark: The name of the harness's task, which has a `version`.
        settings: A dict of the settings of the "model" and of the "task", each a dict of texts.
        error: Why the run has no score.
        ignorable: Whether the source says that the error cannot depend on the outcome.
        study: The `StudyEstimate` of the study that chose the run.
        table: The source's own columns, with a row for each run.
    """

    agent: Labels
    task: Labels
    family: Labels
    minutes: Floats
    score: Floats
    cost: Floats
    cost_unit: str = ""
    released: dict[str, date] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    run: Labels = field(default_factory=_unknown)
    content: Labels = field(default_factory=_unknown)
    cluster: Labels = field(default_factory=_unknown)
    stratum: Labels = field(default_factory=_unknown)
    reducer: Labels = field(default_factory=_unknown)
    metric: Labels = field(default_factory=_unknown)
    benchmark: Labels = field(default_factory=_unknown)
    version: Labels = field(default_factory=_unknown)
    settings: Labels = field(default_factory=_unknown)
    error: Labels = field(default_factory=_unknown)
    ignorable: Labels = field(default_factory=_unknown)
    study: Labels = field(default_factory=_unknown)
    table: SourceTable | None = None

    def __post_init__(self) -> None:
        defaults: dict[str, Any] = {"settings": {}, "study": None, "ignorable": False}
        defaults |= {**dict.fromkeys(_TEXTS, ""), "cluster": self.family}
        for name, default in defaults.items():
            if not len(getattr(self, name)):
                object.__setattr__(self, name, np.full(len(self), default, object))

    def __len__(self) -> int:
        return len(self.score)

    @property
    def name(self) -> str:
        return self.table.name if self.table else "the runs"

    @property
    def agents(self) -> list[str]:
        return list(dict.fromkeys(self.agent))

    def take(self, rows: NDArray[Any]) -> "Runs":
        table = self.table and self.table.take(np.arange(len(self))[rows])
        return replace(self, **{name: getattr(self, name)[rows] for name in _ARRAYS}, table=table)

    def of(self, agent: str) -> "Runs":
        return self.take(self.agent == agent)

    def scored(self) -> "Runs":
        """The runs that have a score, with a note on the others."""
        if not (lost := np.isnan(self.score)).any():
            return self
        if lost.all():
            raise InputError(f"{self.name}: no run has a score")
        note = (
            f"{self.name}: left out {lost.sum():,} of {len(self):,} runs, which have an error or "
            "no score"
        )
        return replace(self.take(~lost), notes=[*self.notes, note])

    def counts_both_ways(self, ignore_errors: Sequence[str] = ()) -> NDArray[np.bool_]:
        """Whether each run is an error that may hide a failure or a pass, by the rule of `Stop`."""
        stop, found = Stop(ignore_errors=tuple(ignore_errors)), np.zeros(len(self), bool)
        for row in np.flatnonzero(np.isnan(self.score) & (self.error != "")):
            outcome = Outcome(error=self.error[row], ignorable=self.ignorable[row] or None)
            found[row] = stop.counts_both_ways(outcome)
        return found

    @property
    def chosen(self) -> NDArray[np.bool_]:
        """Whether a study chose each run. The plain mean of such runs is no score."""
        return np.fromiter((study is not None for study in self.study), bool, len(self))

    @property
    def weight(self) -> Floats:
        """The weight of each run's item in its agent's headline, among the items that are here.

        An agent's items have a mean weight of 1, and so have those of each group.
        """
        if not any(self.stratum):
            return np.ones(len(self))
        groups = [name.partition("/")[0] for name in self.stratum]
        item, first = encode(list(zip(self.agent, self.task, strict=True)))
        part, heads = encode(list(zip(self.agent[first], self.stratum[first], strict=True)))
        group = encode([(self.agent[row], groups[row]) for row in first])[0]
        even = np.bincount(group) / np.bincount(group[heads])  # the items of a part, were all equal
        return (even[group] / np.bincount(part)[part])[item]

    def items(self) -> ItemScores:
        """One agent's score on each item, from the runs that have one."""
        if len(agents := self.agents) > 1:
            raise InputError(
                f"{self.name} holds {len(agents):,} agents, such as {agents[0]!r} and "
                f"{agents[1]!r}: name one"
            )
        for row in np.flatnonzero(self.metric != "")[:1]:
            score = self.settings[row].get("task", {}).get("score", "a column")
            raise InputError(
                f"the headline metric of {self.name}, {self.metric[row]!r}, is not the mean of its "
                f"samples' scores. To use their mean in its place, name {score!r} as the score"
            )
        runs = replace(self, table=None).take(~np.isnan(self.score))
        item, first = encode(runs.task)
        counts = np.bincount(item)
        scores = np.bincount(item, runs.score) / counts
        for number in np.flatnonzero(runs.reducer[first] != ""):
            scores[number] = _reduced(runs.score[item == number], runs.reducer[first[number]])
        own = runs.take(first)
        return ItemScores(own.task, own.content, own.cluster, own.weight, scores, counts)

    @property
    def is_selective(self) -> bool:
        """Whether a study favoured some items, so that only its own estimate is a score."""
        return any(study and study.is_selective for study in self.study)

    def estimate(self) -> StudyEstimate | None:
        """For one agent's runs that a study chose, its estimate of a full run's score.

        None if no study chose any. It is refused if there is no such estimate to take.
        """
        if not self.chosen.any():
            return None
        chose = f"a study chose the runs of {self.name}, so their mean is not a full run's score"
        if not self.chosen.all():
            raise InputError(f"{chose}, and they are mixed with other runs: give the two apart")
        if (
            self.table
            and self.table.find("told_at")
            and len({e.value for e in self.study if e.value >= 0}) > 1
        ):
            raise InputError(f"{self.name} is an export of several studies: give one subject's")
        # A study that was resumed wrote several logs, and the last knows most.
        latest = dict(sorted(zip(self.benchmark, self.study, strict=True), key=_trials))
        first, *others = latest.values()
        if math.isnan(first.value):
            raise InputError(
                f"{chose}, and it holds no estimate of one. Give a full run, or the journal of a "
                "study of the score"
            )
        if any(other.value != first.value for other in others):
            raise InputError(f"{self.name} holds studies of {', '.join(latest)}: give one's")
        return first

    def headline(self) -> float:
        """One agent's score as its harness reports it, or as the study that chose the runs does."""
        items = self.items()
        if study := self.estimate():
            return study.value
        return float(np.average(items.score, weights=items.weight)) if len(items.id) else math.nan


def _trials(entry: tuple[str, StudyEstimate]) -> float:
    return 0 if math.isnan(entry[1].trials) else entry[1].trials


def _reduced(scores: Floats, reducer: str) -> float:
    """An item's score under one of Inspect's reducers. One of the user's own gives the mean."""
    passes, runs = int((scores >= 1).sum()), len(scores)
    if counted := re.fullmatch(r"(at_least|pass_at|pass_k)_(\d+)", reducer):
        k = int(counted[2])
        if counted[1] == "at_least":
            return float(passes >= k)
        k = min(k, runs)
        if counted[1] == "pass_k":
            return math.comb(passes, k) / math.comb(runs, k)
        return 1 - math.comb(runs - passes, k) / math.comb(runs, k)
    if reducer == "mode":
        return float(max(scores, key=scores.tolist().count))
    if reducer == "median":
        return float(np.median(scores))
    return float(scores.max() if reducer == "max" else scores.mean())
