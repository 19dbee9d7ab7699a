"""Uniform capability, adaptive capability and propensity."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np

from adaptive.arms.frames import frame, same_frames
from adaptive.arms.live import LiveArm, live_arms, prepare, run_checks
from adaptive.controller.executors import AnySubject
from adaptive.controller.run import run_blocking
from adaptive.core.axis import Axis
from adaptive.core.errors import InputError, suggest
from adaptive.core.frozen import Context, Value, level_name
from adaptive.core.identity import separated
from adaptive.core.interval import tail_probability
from adaptive.core.pool import Pool
from adaptive.core.result import Check, Result
from adaptive.core.stop import Stop, StopReason
from adaptive.core.trial import Outcome, Trial
from adaptive.core.units import PERCENT
from adaptive.evidence.base import Evidence
from adaptive.evidence.sources import read_source, unchecked_judge
from adaptive.evidence.tables import (
    Scale,
    Where,
    axis_of,
    both_ways,
    hiding,
    item_ids,
    labels,
    pooled,
    scored,
)
from adaptive.kinds.design import Design
from adaptive.kinds.elicitation.measure import FRESH, STAGE, ElicitationMeasure
from adaptive.kinds.elicitation.settings import Use
from adaptive.kinds.elicitation.summary import Elicited
from adaptive.kinds.elicitation.target import Elicit
from adaptive.readers import Source, SourceTable, read_table
from adaptive.readers.runs import item_column
from adaptive.stats.strata import Strata
from adaptive.study.study import Study

TaskWeights = Literal["equal", "usage"]


class Elicitation(Elicited, Evidence):
    """The three quantities, their gaps, and capability against the search's budget."""

    kind: Literal["elicitation"] = "elicitation"
    stop_reason: StopReason | None = None

    def topics(self) -> dict[str, Sequence[Check]]:
        usage = []
        if (used := self.propensity) and used.rate is not None:
            short, rate = used.high < self.uniform.low, PERCENT.of(used)
            advice = " That is less than the best elicitation gets." if short else ""
            message = f"Under the usage log's mix, success is {rate}.{advice}"
            usage.append(Check(name="usage", ok=not short, message=message))
        return {"elicitation": self.checks, "usage": usage}

    def beside(self, result: Result) -> Self:
        """It warns if the search's winner has a threshold that is clearly beyond the study's."""
        axis, best = self.axis, self.uniform
        if not axis or result.target != "threshold":
            return self
        if (axis.name, self.level) != (result.axis, result.level):
            return self
        if axis.direction == "falling":
            better = best.threshold_low > result.high
        else:
            better = best.threshold_high < result.low
        message = f"{self.winner} elicits clearly more, so this study understates the capability."
        warning = Check(name="under_elicited", ok=False, message=message)
        return self.model_copy(update={"checks": (*self.checks, warning)}) if better else self


def run_elicitation(
    elicitations: Mapping[str, AnySubject],
    *,
    stop: Stop,
    axes: Sequence[Axis] = (),
    pool: Pool | None = None,
    usage: Source | None = None,
    task_weights: TaskWeights = "equal",
    search: float = 0.5,
    level: float = 0.5,
    guess: float = 0.0,
    seed: int = 0,
    journal: str | os.PathLike[str] | None = None,
    allow_different_frames: bool = False,
    **options: Any,
) -> Elicitation:
    """Spend the share `search` of a budget on the contenders, and the rest on scoring the winners.

    Each elicitation is a subject: a model with its prompt or scaffold. The tasks are the pool's
    items, or else the combinations of the axes' values. `usage` is a table with a row for each
    use: its `elicitation`, its `item` or a value for each axis, and optionally a `count`. An
    existing `journal` is resumed. `options` are those of `adaptive.run`.
    """
    arms = live_arms(elicitations, pool)
    target = elicitation_target(arms, axes, usage, task_weights=task_weights, search=search)
    study, subject = prepare(
        arms,
        target,
        axes,
        allow_different_frames=allow_different_frames,
        journal=journal,
        stop=stop,
        level=level,
        guess=guess,
        seed=seed,
    )
    run_blocking(study, subject, **options)
    return elicit(study)


def elicitation_target(
    arms: Mapping[str, LiveArm], axes: Sequence[Axis], usage: Source | None, **fields: Any
) -> Elicit:
    """The target of a live search, with its usage log read."""
    if not arms:
        raise InputError("give at least one elicitation")
    first = next(iter(arms.values()))
    column = first.pinned.name if first.pinned else "elicitation"
    pool = next((live_arm.pool for live_arm in arms.values() if live_arm.pool), None)
    return Elicit(usage=_uses(usage, column, list(arms), axes, pool), **fields)


def _uses(
    usage: Source | None, by: str, names: Sequence[str], axes: Sequence[Axis], pool: Pool | None
) -> tuple[Use, ...]:
    if usage is None:
        return ()
    table = read_table(usage)
    if not len(table):
        raise InputError(f"the usage log {table.name} has no rows")
    chosen = _among(table, table.require(by, "elicitation", "prompt"), names)
    if pool:
        ids = [item.id for item in pool.items]
        tasks = _among(table, table.require("item"), ids)
    else:
        strata = Strata(axes, Elicit().bands)
        tasks = [strata.label(strata.index(context)) for context in _contexts(table, axes)]
    counted = table.find("count")
    counts = table.numbers(counted, nonnegative=True).tolist() if counted else [1.0] * len(table)
    total: dict[tuple[str, str], float] = defaultdict(float)
    for name, task, count in zip(chosen, tasks, counts, strict=True):
        total[name, task] += count
    if not any(total.values()):
        raise InputError(f"every count in the usage log {table.name} is 0")
    return tuple(Use(elicitation=e, task=t, count=n) for (e, t), n in sorted(total.items()) if n)


def _among(table: SourceTable, column: str, known: Sequence[str]) -> list[str]:
    allowed, texts, cells = set(known), table.text(column), labels(table, column)
    cells = [text if text in allowed else cell for text, cell in zip(texts, cells, strict=True)]
    for row, cell in enumerate(cells):
        if cell not in allowed:
            raise table.error(row, column, f"{cell!r} is unknown: {suggest(cell, known[:200])}")
    return cells


def _contexts(table: SourceTable, axes: Sequence[Axis]) -> list[Context]:
    contexts: list[Context] = [{} for _ in range(len(table))]
    for axis in axes:
        values: list[Any]
        if axis.numeric:
            values, (low, high) = table.numbers(table.require(axis.name)).tolist(), axis.bounds
            for row, value in enumerate(values):
                if not low <= value <= high:
                    raise table.error(row, axis.name, f"{value:g} is not in {low:g} to {high:g}")
        else:
            levels = {level_name(level): level for level in axis.levels or ()}
            values = [
                levels[name] for name in _among(table, table.require(axis.name), list(levels))
            ]
        for context, value in zip(contexts, values, strict=True):
            context[axis.name] = value
    return contexts


def elicit(
    source: Source | Study,
    *,
    by: str | None = None,
    task: str | None = None,
    axis: str | None = None,
    scale: Scale = "linear",
    item: str | None = None,
    score: str | None = None,
    where: Where = None,
    skip_incomplete: bool = False,
    usage: Source | None = None,
    task_weights: TaskWeights = "equal",
    search: float = 0.5,
    level: float = 0.5,
    confidence: float | None = None,
    seed: int = 0,
    ignore_errors: Sequence[str] = (),
) -> Elicitation:
    """The answer of a live search, from its study or journal; or the same from a table.

    In a table, column `by` names the elicitation, and the tasks are the combinations of `task`
    (by default a column of that name) and `axis`. A random share `search` of each task's items
    picks the winners, and the others score them. An item's repeats count as one trial. Errors
    count both ways, as in `measure_attempts`.
    """
    tail_probability(0.95 if confidence is None else confidence)
    study = Study.find(source)
    if study and isinstance(measure := study.measure, ElicitationMeasure):
        if by or task or axis or item or score or where or usage is not None:
            raise InputError("a live search's tasks and usage log were fixed when it ran")
        result = study.result()
        cases = [case.measure for case in study.extreme_cases]
        found = measure.elicited(confidence or result.confidence, cases)
        identities = separated(result.identity, measure.arms.names)
        checks = [*same_frames([frame(i) for i in identities], allow=True), *run_checks(result)]
        changes = {"checks": (*found.checks, *checks), "stop_reason": result.stop_reason}
        return Elicitation(**dict(found) | changes, identities=identities)
    table, identities = read_source(
        study or source, expect=[by, task, axis, item], score=score, where=where, keep_errors=True
    )
    by = table.require(by) if by else table.require("elicitation", "prompt", "prompt_variant")
    task, item = task or table.find("task"), item or item_column(table, or_task=False)
    score = score or table.score_column()
    table = scored(table, score, [by, task, axis, item], skip_incomplete)
    table = hiding(table, score, ignore_errors)
    axes = [Axis(name=task, levels=tuple(dict.fromkeys(labels(table, task))))] if task else []
    axes += [axis_of(axis, scale, table)] if axis else []
    names = tuple(dict.fromkeys(labels(table, by)))
    uses = _uses(usage, by, names, axes, None)
    target = Elicit(by=by, usage=uses, task_weights=task_weights, search=search)
    arms = Axis(name=by, levels=names)
    design = Design(axes=(*axes, arms), level=level, seed=seed, target=target)
    contexts, errors = _contexts(table, design.axes), int(table.missing(score).sum())
    measure, checks = _split(design, target, table, contexts, score, item)
    extremes = (0.0, 1.0) if errors else ()
    cases = [_split(design, target, table, contexts, score, item, each)[0] for each in extremes]
    checks += [
        *[both_ways(errors, len(table))] * bool(errors),
        *pooled(table, [by, task, axis, item]),
        *unchecked_judge(study.result() if study else None),
    ]
    found = measure.elicited(confidence or 0.95, cases)
    tasks = tuple(entry for entry in found.tasks if entry.trials)
    return Elicitation(
        **dict(found) | {"checks": (*found.checks, *checks), "tasks": tasks},
        identities=identities,
        notes=table.notes,
    )


def _split(
    design: Design,
    target: Elicit,
    table: SourceTable,
    contexts: Sequence[Context],
    score: str,
    item: str | None,
    extreme: float = math.nan,
) -> tuple[ElicitationMeasure, list[Check]]:
    """Feed a measure a table: first the items that pick the winners, then those that score.

    An error among the second has the `extreme` score, if one is given.
    """
    measure = ElicitationMeasure(design, target)
    rng, ids = np.random.default_rng(design.seed), item_ids(table, item)
    own_scores = table.scores(score, optional=True)
    scores = {"search": own_scores, FRESH: np.nan_to_num(own_scores, nan=extreme)}
    by_task: dict[int, list[int]] = defaultdict(list)
    for row, context in enumerate(contexts):
        by_task[measure.tasks.strata.index(context)].append(row)
    stages: dict[str, list[list[int]]] = {"search": [], FRESH: []}
    everyone, complete = set(measure.arms.levels), set()
    for task, rows in by_task.items():
        units = _units(rows, [contexts[row][target.by] for row in rows], ids)
        order = [units[index] for index in rng.permutation(len(units))]
        cut = min(max(round(target.search * len(order)), 1), len(order) - 1)
        if {name for unit in order[cut:] for name in unit} == everyone and cut:
            complete.add(task)
            for place, unit in enumerate(order):
                stages["search" if place < cut else FRESH] += unit.values()
    if not complete:
        rarest, count = Counter(context[target.by] for context in contexts).most_common()[-1]
        raise InputError(
            "no task has two or more items or repeats with every elicitation: one part must pick "
            f"the winners and another must score them. {rarest!r} has the fewest rows, {count:,}"
        )
    lacking = set(range(measure.tasks.count)) - complete
    measure.absent = {(arm, task) for arm in range(len(everyone)) for task in lacking}
    number = 0
    for stage, trials in stages.items():
        for index in rng.permutation(len(trials)):
            own = trials[index]
            known = [each for each in scores[stage][own].tolist() if not math.isnan(each)]
            number += 1
            trial = Trial(id=number, context=contexts[own[0]], seed=0, private={STAGE: stage})
            told = Outcome(score=sum(known) / len(known)) if known else Outcome(error="error")
            measure.added(trial, told)
    if not (left := [measure.tasks.name(task) for task in by_task if task not in complete]):
        return measure, []
    message = f"{len(left)} tasks are left out, as some elicitation has too few rows on them"
    message += f": {'; '.join(left[:5])}."
    return measure, [Check(name="incomplete", ok=False, message=message)]


def _units(
    rows: Sequence[int], names: Sequence[Value], ids: Sequence[str] | None
) -> list[dict[Value, list[int]]]:
    """A task's rows by item and elicitation. A task that is one item is split by its repeats."""
    several = ids is not None and len({ids[row] for row in rows}) > 1
    units: dict[object, dict[Value, list[int]]] = defaultdict(lambda: defaultdict(list))
    seen: Counter[Value] = Counter()
    for row, name in zip(rows, names, strict=True):
        seen[name] += 1
        units[ids[row] if ids and several else seen[name]][name].append(row)
    return list(units.values())
