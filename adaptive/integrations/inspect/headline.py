"""Finds a task's headline metric, and what each sample adds to it.

A sample's grade is the headline of a run of that sample alone, by the task's own reducer and
metric. A part of the samples can estimate a headline that is the mean of the grades, or the mean of
their groups' means.
"""

import logging
import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from functools import cached_property, partial
from itertools import product, repeat
from statistics import fmean
from typing import Any

from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.log import HeadlineMetric
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, ScoreReducer, mean, mean_score
from inspect_ai.util import registry_info

from adaptive.core.errors import InputError, suggest
from adaptive.integrations.inspect import private

_RATES = (0.2, 0.5, 0.8)  # of passes, in the made-up runs on which a metric is tried
_MOST_TRIED = 1000  # samples in a made-up run
_PARTIAL = 0.25  # a score that shows whether a metric rounds
EXTRAS = {"answer", "explanation", "reason", "metadata"}  # of a score, which a metric may read too
_MEANS = ("mean", "pass_at_1")  # the reducers that are a mean over epochs


def _short_name(registered: object) -> str:
    return registry_info(registered).name.rpartition("/")[2]


def named_scorers(task: Task) -> dict[str, Scorer]:
    """The scorers, under the names that their scores have in a sample."""
    found: dict[str, Scorer] = {}
    for each in task.scorer or ():
        found[private.unique_scorer_name(each, list(found))] = each
    return found


def scorer_name(task: Task, given: str | None) -> str:
    """The scorer that is meant, by default the first. What precedes a slash may be left out."""
    if not (names := list(named_scorers(task))):
        raise InputError("the task has no scorer, so its samples would have no outcome")
    if given is None or given in names:
        return given or names[0]
    if found := next((name for name in names if name.endswith(f"/{given}")), None):
        return found
    raise InputError(f"the task has no scorer {given!r}: {suggest(given, names)}")


class _AnyKeys(defaultdict[str, float]):
    """A made-up dict score that has whichever keys a metric asks for."""

    def __contains__(self, key: object) -> bool:
        return True

    def __bool__(self) -> bool:
        return True

    def get(self, key: str, default: Any = None) -> float:
        return self[key]


def _scored(sample: Sample, value: Any) -> SampleScore:
    return SampleScore.model_construct(
        score=value if isinstance(value, Score) else Score.model_construct(value=value),
        sample_id=sample.id,
        sample_metadata=sample.metadata or {},
    )


def _is_missing(value: object) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


@dataclass(frozen=True)
class Headline:
    """A scorer, and the reducer and metric that make a number of its scores.

    `part` is the key of a dict score that Inspect hands the metric, and `keys` are those that the
    metric reads itself, of which it divides by the `counts`. `entry` counts if the metric gives a
    dict; by default its first does.

    `checked` finds the rest. `group` is the key of the metadata whose groups weigh equally.
    `epochs` is how many make one trial. `formula` names a grade that is not simply the score.
    """

    scorer: str
    part: str | None
    metric: Metric
    entry: str | None = None
    reducer: ScoreReducer | None = None
    keys: tuple[str, ...] = ()
    counts: tuple[str, ...] = ()
    group: str | None = None
    epochs: int = 1
    is_percentage: bool = False
    formula: str | None = None
    samples: Mapping[str, Sample] = field(default_factory=dict, repr=False)

    @property
    def key(self) -> str | None:
        """The part that counts, if the score is a dict."""
        return self.part or next(iter(self.keys), None)

    @property
    def column(self) -> str:
        """The score's name among the columns of a log."""
        return self.scorer if self.key is None else f"{self.scorer}.{self.key}"

    @property
    def name(self) -> str:
        """What tells its grades from those of the task's other headlines."""
        return f"{self.column} {_short_name(self.metric)} {self.entry} {self.formula}"

    @property
    def is_plain(self) -> bool:
        """Whether the metric is one of Inspect's means, which read only the scores' values."""
        return registry_info(self.metric).name in ("inspect_ai/mean", "inspect_ai/accuracy")

    @cached_property
    def reads_extras(self) -> bool:
        """Whether the metric looks at more of a made-up pass or failure than its value."""
        read = set[str]()

        class Watched(Score):
            def __getattribute__(self, name: str) -> Any:
                read.add(name)
                return super().__getattribute__(name)

        for sample, x in self._passes_and_failures():
            made_up = self._made_up(sample, repeat(x).__next__)
            made_up.score = Watched.model_construct(value=made_up.score.value)
            with suppress(Exception):  # the task's own code
                self._value([made_up])
        return not read.isdisjoint(EXTRAS)

    @cached_property
    def is_value(self) -> bool:
        """Whether every sample's grade is its score's value, whatever the metadata of either."""
        if self.formula or self.is_plain:
            return not self.formula
        return not self.reads_extras and all(
            math.isclose(self._value_at(sample, x), x) for sample, x in self._passes_and_failures()
        )

    def _passes_and_failures(self) -> Iterator[tuple[Sample, float]]:
        return product(self.samples.values(), (0.0, 1.0))

    def _output(self, scores: list[SampleScore]) -> Any:
        """The metric of reduced scores. As in Inspect, the unscored are left out."""
        scores = [each for each in scores if not _is_missing(each.score.value)]
        if self.part is not None:
            parts = ((each, each.score.as_dict()[self.part]) for each in scores)
            scores = [
                each.model_copy(update={"score": each.score.model_copy(update={"value": part})})
                for each, part in parts
                if not _is_missing(part)
            ]
        return private.call_metric(self.metric, scores) if scores else math.nan

    def _value(self, scores: list[SampleScore]) -> float:
        if isinstance(found := self._output(scores), Mapping):
            found = found[self.entry] if self.entry else next(iter(found.values()))
        return float(found)

    def _reduced(self, scores: list[SampleScore]) -> list[SampleScore]:
        return private.reduce_scores(scores, self.reducer) if self.reducer else scores

    def grade(self, scores: list[SampleScore]) -> float:
        """The headline of one sample's epochs, or NaN if it leaves them out."""
        return self._value(self._reduced(scores))

    def grade_of(self, name: str, values: Sequence[Any]) -> float:
        """The grade of the sample with this id, had its epochs these values or whole scores."""
        return self.grade([_scored(self.samples[name], value) for value in values])

    def _fitting(self, scores: list[SampleScore], groups: Sequence[str | None]) -> list[str | None]:
        """Those of the `groups` by which the metric is the mean of the groups' mean grades."""
        try:
            value, grades = self._value(scores), [self._value([each]) for each in scores]
        except Exception:  # the task's own code, which may need more than a score's value
            return []

        def mean_by(key: str | None) -> float:
            members = defaultdict(list)
            for each, grade in zip(scores, grades, strict=True):
                if not math.isnan(grade):
                    members[key and str((each.sample_metadata or {}).get(key))].append(grade)
            return fmean(map(fmean, members.values())) if members else math.nan

        if all(map(math.isnan, [value, *grades])):
            return list(groups)
        return [key for key in groups if math.isclose(value, mean_by(key), abs_tol=1e-6)]

    def holds_for(self, scores: list[SampleScore]) -> bool:
        """Whether the headline of these real scores is the mean that it was taken for."""
        return bool(self._fitting(self._reduced(scores), [self.group]))

    def _made_up(self, sample: Sample, draw: Callable[[], float]) -> SampleScore:
        if self.key is None:
            return _scored(sample, draw())
        keys = self.keys or [self.key]
        return _scored(sample, {key: draw() + (key in self.counts) for key in keys})

    def _value_at(self, sample: Sample, *values: float) -> float:
        """The metric of a made-up run with these scores, or NaN if it cannot take them."""
        try:
            return self._value([self._made_up(sample, repeat(x).__next__) for x in values])
        except Exception:
            return math.nan

    def _clips_its_mean(self, sample: Sample) -> bool:
        """Whether a score off the scale counts in full beside others, but is clipped alone."""
        at = partial(self._value_at, sample)
        return (at(-0.5), at(-0.5, 1)) == (0, 0.25) or (at(1.5), at(1.5, 0)) == (1, 0.75)

    def _made_up_runs(self, samples: Sequence[Sample]) -> Iterator[list[SampleScore]]:
        rng, size = random.Random(0), min(len(samples), _MOST_TRIED)
        for rate in _RATES:
            for count in size, (size + 1) // 2:
                passes = iter(lambda rate=rate: float(rng.random() < rate), None)  # type: ignore[misc]
                yield [self._made_up(each, passes.__next__) for each in rng.sample(samples, count)]

    def _groups(self, samples: Sequence[Sample]) -> list[str | None]:
        """The keys of the metadata, or None, by which made-up runs show the metric to be a mean."""
        groups: list[str | None] = [None, *(samples[0].metadata or ())]
        for run in self._made_up_runs(samples):
            groups = groups and self._fitting(run, groups)
        return groups

    def _overall_entry(self, samples: Sequence[Sample]) -> str | None:
        """An entry that is a mean over all the samples, where the first is about one group."""
        entries = self._tried(samples[:1])[1]
        return next((name for name in entries if replace(self, entry=name)._groups(samples)), None)

    def checked(self, samples: Sequence[Sample], epochs: int) -> "Headline":
        """The headline with all its fields, or a refusal if made-up runs show it to be no mean."""
        if not (groups := self._groups(samples)):
            entry = self._overall_entry(samples)
            raise InputError(
                self.refusal + (f". For its {entry!r}, give --metric {entry}" if entry else "")
            )
        if groups[0] is None and self._clips_its_mean(samples[0]):
            return Headline(self.scorer, self.key, mean(), reducer=self.reducer).checked(
                samples, epochs
            )
        low, between, high = (self._value_at(samples[0], x) for x in (0.0, _PARTIAL, 1.0))
        if math.isnan(low + high) or (low == high and len(self.keys) < 2):
            raise InputError(self.refusal)  # it reads something else than the scores' values
        reducer = private.reducer_log_name(self.reducer) if self.reducer else "mean"
        is_linear = math.isclose(between, low + _PARTIAL * (high - low)) and len(self.keys) < 2
        is_score = is_linear and (low, high, reducer) == (0, 1, "mean")
        together = self.reducer and not (is_linear and reducer in _MEANS)
        return replace(
            self,
            group=groups[0],
            epochs=epochs if together else 1,
            is_percentage=sorted([low, high]) == [0, 100],
            formula=None if is_score else f"{_short_name(self.metric)} of {reducer}",
            samples={str(sample.id): sample for sample in samples},
        )

    @property
    def refusal(self) -> str:
        return (
            f"the metric {_short_name(self.metric)!r} of the scorer {self.scorer!r} is not the "
            "mean of the samples' scores, so a part of the samples cannot estimate it. To estimate "
            "the mean, give --metric mean, with --scorer NAME.KEY if a score is a dict"
        )

    def _tried(self, samples: Sequence[Sample]) -> tuple["Headline", list[str]]:
        """The headline with the keys that its metric reads, and the entries that it gives."""
        asked = _AnyKeys(lambda: 1.0)
        for value in ({self.part: 1.0},) if self.part else (asked, 1.0):
            quiet = logging.root.manager.disable
            logging.disable(logging.WARNING)  # Inspect warns of each dict that it cannot average
            try:
                found = self._output([_scored(each, value) for each in samples[:_MOST_TRIED]])
            except Exception:
                found = None
            finally:
                logging.disable(quiet)
            if len(asked):
                break
        counts = tuple(
            key for key in asked if self._divides_by_zero(samples[0], {**asked, key: 0.0})
        )
        entries = list(found) if isinstance(found, Mapping) else []
        return replace(self, keys=tuple(asked), counts=counts), entries

    def _divides_by_zero(self, sample: Sample, value: Mapping[str, float]) -> bool:
        try:
            self._output([_scored(sample, value)])
        except Exception as error:
            return isinstance(error, ZeroDivisionError)
        return False


def _declared(metrics: Any, key: str | None = None) -> list[tuple[str | None, Metric]]:
    """A scorer's metrics, each with the key of the score that it is for."""
    if isinstance(metrics, dict):
        return [pair for name, each in metrics.items() for pair in _declared(each, name)]
    if isinstance(metrics, list | tuple):
        return [pair for each in metrics for pair in _declared(each, key)]
    return [(key, metrics)]


def _is_unreduced(metric: Metric) -> bool:
    return bool(private.metric_scores(metric) == "unreduced")


def _reducer(reducers: Sequence[ScoreReducer] | None, name: str | None) -> ScoreReducer | None:
    """The reducer of this name, or else the first. An empty list turns reduction off."""
    listed = [mean_score()] if reducers is None else reducers
    named = [each for each in listed if private.reducer_log_name(each) == name]
    return next(iter(named or listed), None)


def find_headline(
    task: Task,
    samples: Sequence[Sample],
    reducers: Sequence[ScoreReducer] | None,
    scorer: str | None,
    metric: str | None,
) -> Headline:
    """The task's headline, or what "NAME" or "NAME.KEY" and a metric's name choose instead."""
    declared = (None if scorer else task.headline_metric) or HeadlineMetric()
    reducer = _reducer(reducers, declared.reducer)
    given, _, key = (scorer or "").partition(".")
    scorers = named_scorers(task)
    if not (given := given or declared.scorer or "") and declared.score in scorers:
        given = declared.score
    name = scorer_name(task, given or None)
    if declared.score not in (None, name):
        key = declared.score or ""
    own = _declared(registry_info(scorers[name]).metadata.get("metrics") or [])
    own = [(key or part, each) for part, each in own if not key or fnmatch(key, part or "")]
    own.sort(key=lambda pair: (_is_unreduced(pair[1]), pair[0] is not None))  # as Inspect does
    wanted = metric or declared.metric
    names = [_short_name(each) for _, each in own]
    for (part, each), short in zip(own, names, strict=True):
        if part is not None and set(part) & set("*?["):
            raise InputError(
                f"the score of {name!r} is a dict: choose a part with --scorer {name}.KEY"
            )
        headline = Headline(name, part, each, reducer=None if _is_unreduced(each) else reducer)
        headline, entries = headline._tried(samples)
        if metric == "mean" and ("mean" not in names or short == "mean"):
            return Headline(name, headline.key, mean(), reducer=reducer)
        if wanted is None or wanted.rpartition("/")[2] == short:
            return headline
        if (entry := wanted.removeprefix(f"{short}_") if part else wanted) in entries:
            return replace(headline, entry=entry)
    if wanted not in (None, "mean"):
        hint = suggest(wanted or "", {"mean", *names})
        raise InputError(f"the scorer {name!r} has no metric {wanted!r}: {hint}")
    return Headline(name, key or None, mean(), reducer=reducer)


def other_headlines(
    task: Task,
    samples: Sequence[Sample],
    reducers: Sequence[ScoreReducer] | None,
    own: Headline,
    epochs: int,
) -> tuple[Headline, ...]:
    """Each further scorer's or key's headline, if it is a mean over the same trials and groups."""
    names = (
        name if part is None else f"{name}.{part}"
        for name, each in named_scorers(task).items()
        for part, _ in _declared(registry_info(each).metadata.get("metrics") or [mean()])
    )
    found = {}
    for name in dict.fromkeys(names):
        with suppress(InputError):
            if (other := find_headline(task, samples, reducers, name, None)).column != own.column:
                found[other.column] = other.checked(samples, epochs)
    return tuple(it for it in found.values() if (it.epochs, it.group) == (own.epochs, own.group))
