"""Turns the arguments `baseline`, `margin`, `better` and `deterministic` into a study's gate."""

import math
import os
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any, get_args

import numpy as np

from adaptive.core.errors import InputError, suggest
from adaptive.core.frozen import Context
from adaptive.core.gate import Baseline, BaselineSource, Better, Gate
from adaptive.core.identity import Identity
from adaptive.core.interval import Interval
from adaptive.core.pool import Pool
from adaptive.core.result import Result
from adaptive.core.stop import Stop
from adaptive.kinds.abilities import groups_of, luck_of, weights_of
from adaptive.kinds.design import Design
from adaptive.kinds.protocol import Measure
from adaptive.ledger.pairing import CHANCE
from adaptive.ledger.snapshot import Snapshot
from adaptive.readers import Runs, align, load_runs
from adaptive.readers.runs import open_table
from adaptive.stats.arrays import Array
from adaptive.study.baseline import (
    Earlier,
    check_agent,
    declared_clusters,
    is_suite,
    of_items,
    read_baseline,
    usual_better,
)


def read_gate(
    design: Design,
    measure: Measure,
    stop: Stop,
    identity: Identity | None,
    baseline: Any,
    margin: float | None,
    better: Better | None,
    deterministic: bool,
) -> Gate:
    """The gate of a study with this design, whose measure has seen no trial."""
    _check_margin(measure, margin)
    given, identity = _located(baseline), identity or Identity()
    source, slope = given.source, None
    if isinstance(source, Baseline) or (isinstance(source, Mapping) and "value" in source):
        found = Baseline.model_validate(source)
    elif design.pool and (weights := weights_of(measure)) is not None:
        found = _of_score(given, design, weights, stop, identity, margin is None)
    else:
        if design.pool and is_suite(design):
            runs = _runs(given, design.pool, identity)
            source = source if Snapshot.find(source) else runs
        earlier = read_baseline(source, design, identity, given.agent)
        found, slope = _of_study(earlier, stop), earlier.study.result().slope
    name = measure.findings(Stop()).axis if design.axes else None
    axis = next((axis for axis in design.axes if axis.name == name), None)
    scale = axis.scale if axis else "linear"
    if scale == "log" and found.low <= 0:
        raise _unbounded(found.name)
    return Gate(
        baseline=found,
        margin=margin,
        better=better or usual_better(axis, slope),
        deterministic=deterministic,
        scale=scale,
    )


def check_better(better: Better | None, measure: Measure, stop: Stop, margin: float | None) -> None:
    """Refuse a `better` that the answer to `Stop.above` would not follow."""
    if better not in (None, *get_args(Better)):
        raise InputError(f'better is "higher" or "lower", not {better!r:.80}')
    has_bar = stop.above is not None and margin is None
    if better == "lower" and has_bar and weights_of(measure) is None:
        raise InputError(
            'better = "lower" goes with a bar only on a score. Leave it out, and read the '
            'decision: a command exits with 0 for "above", and with 4 for "below"'
        )


def _check_margin(measure: Measure, margin: float | None) -> None:
    if margin is not None and not (isinstance(margin, int | float) and 0 <= margin < math.inf):
        raise InputError(f"the margin is a number from 0, not {margin!r}")
    if weights_of(measure) is not None and margin and margin >= 1:
        raise InputError(f"a score runs from 0 to 1: for {margin:g} points, give {margin / 100:g}")


def _located(baseline: Any) -> BaselineSource:
    """The source, with a name in the history replaced by that table."""
    given = baseline if isinstance(baseline, BaselineSource) else BaselineSource(baseline)
    source = given.source
    if isinstance(source, Real | Result):
        raise InputError(
            "a baseline is a study, a journal, logs, a table, or a dict with a published value, "
            f"low and high, not a {type(source).__name__}"
        )
    if isinstance(source, str) and given.agent is None:
        known: list[str] = []
        for table in given.history:
            runs = load_runs(table, skip_incomplete=True, keep="scored")
            if source in runs.agents:
                return replace(given, source=replace(runs, notes=[]), agent=source)
            known += runs.agents
        if known and not os.path.lexists(Path(source).expanduser()):
            hint = suggest(source, known)
            raise InputError(
                f"the baseline {source!r} is no file and no agent of the history: {hint}"
            )
    if not isinstance(source, str | os.PathLike):
        return given
    path = Path(source).expanduser()
    if not path.exists():
        raise InputError(f"there is no baseline at {source}: give a journal, logs or a table")
    return replace(given, source=Snapshot.find(path) or source)


def _runs(given: BaselineSource, pool: Pool, identity: Identity) -> Runs:
    """The baseline's runs, under the pool's ids. Other questions or versions are refused."""
    source = given.source
    if given.columns and not isinstance(source, Runs | Snapshot):
        source = open_table(source, given.columns, keep="errors")
    runs = load_runs(source, skip_incomplete=True)
    if not isinstance(given.source, Snapshot):
        check_agent(given.agent, runs.agents, runs.name)
        runs = runs.of(given.agent) if given.agent else runs
    if (items := given.items) is None:
        data = [item.data if isinstance(item.data, dict) else {} for item in pool.items]
        content = [str(each.get("item_hash") or "") for each in data]
        version = identity.task.get("version")
        items = study_items([item.id for item in pool.items], content, version)
    return align(runs, items)


def study_items(ids: list[str], content: list[str], version: object, name: str = "") -> Runs:
    """A study's own items as a table of runs, which a baseline's can be aligned with."""
    size, tasks, unknown = len(ids), np.array(ids, object), np.full(len(ids), np.nan)
    return Runs(
        agent=np.full(size, "", object),
        task=tasks,
        family=tasks,
        minutes=unknown,
        score=unknown,
        cost=unknown,
        content=np.array(content, object),
        version=np.full(size, "" if version is None else str(version), object),
        benchmark=np.full(size, name, object),
    )


def _of_score(
    given: BaselineSource,
    design: Design,
    weights: Array,
    stop: Stop,
    identity: Identity,
    same_items: bool,
) -> Baseline:
    """The baseline of a weighted mean score: each of its runs, and its own score."""
    pool, study = design.pool, given.source if isinstance(given.source, Snapshot) else None
    assert pool is not None
    earlier = study and read_baseline(study, design, identity, given.agent, same_items=same_items)
    aligned = _runs(given, pool, identity)
    runs = _counted(of_items(aligned, pool), stop, retried=study is not None)
    name = earlier.name if earlier else given.agent or _name(given.source, runs)
    items, scores = runs.task.tolist(), [None if math.isnan(s) else s for s in runs.score.tolist()]
    draws: list[Context] = []
    planned = sum(item.max_uses or pool.max_uses or 1 for item in pool.items)
    chosen = runs.is_selective and len(runs) < planned
    if study and chosen:
        ids = dict(zip((r.trial.item.id for r in study.records if r.trial.item), aligned.task))  # noqa: B905
        if drawn := _drawn(study, ids, pool):
            items, scores, draws = map(list, zip(*drawn, strict=True))
    weighted = dict(zip(runs.task, runs.weight.tolist(), strict=True)) if any(runs.stratum) else {}
    if weighted and np.ptp(weights) == 0:
        weights = np.array([weighted.get(item.id, 1.0) for item in pool.items])
    value, low, high = _full_score(runs, pool, weights / weights.sum())
    groups = _group_scores(runs, pool, weights)
    if earlier and chosen:
        groups |= earlier.study.bounded(partial(groups_of, stop=Stop(confidence=stop.confidence)))
        own = earlier.study.own_estimate(stop.confidence)
        value, low, high = own.value or 0.0, own.low, own.high
    elif chosen and (estimate := runs.estimate()):
        value, low, high = estimate
    declared = declared_clusters(runs) != runs.task
    clusters = dict(zip(runs.task[declared], runs.cluster[declared], strict=True))
    if study and study.design.gate:
        clusters = study.design.gate.baseline.clusters | clusters
    notes = [
        *(earlier.notes if earlier else ()),
        *(n for n in runs.notes if "no agent or" not in n),
    ]
    if not draws and (shared := len(set(items))) < len(pool.items):
        notes.append(
            f"{name} ran {shared:,} of the {len(pool.items):,} items, and a verdict is about those"
        )
    return Baseline(
        name=name,
        value=value,
        low=low,
        high=high,
        items=items,
        scores=scores,
        chosen=chosen,
        draws=draws,
        weights=weighted,
        clusters=clusters,
        groups=groups,
        notes=notes,
    )


def _counted(runs: Runs, stop: Stop, *, retried: bool) -> Runs:
    """The runs with a score, and the errors that count both ways in place of their retries."""
    hidden = runs.counts_both_ways(stop.ignore_errors)
    owed: set[str] = set()
    kept = hidden | ~np.isnan(runs.score)
    for row in np.flatnonzero(kept) if retried and hidden.any() else ():
        if (item := runs.task[row]) in owed:
            kept[row] = False
        owed = owed | {item} if hidden[row] else owed - {item}
    if np.isnan(runs.score[kept]).all():
        raise InputError(f"the baseline {runs.name} has no scored trial")
    counted = runs.take(kept)
    if errors := int(hidden[kept].sum()):
        counted.notes.append(
            f"{runs.name}: {errors:,} runs ended in an error that may hide a failure or a pass, "
            "and the gate allows for either"
        )
    return counted


def _name(source: object, runs: Runs) -> str:
    if runs.agents != ["agent"]:
        return runs.agents[0]
    return Path(source).name if isinstance(source, str | os.PathLike) else "the baseline"


def _full_score(runs: Runs, pool: Pool, weights: Array) -> tuple[float, float, float]:
    """The score on the items that ran, and that of a full run if the others failed or passed."""
    own = runs.items()
    means = dict(zip(own.id, own.score.tolist(), strict=True))
    scores = np.array([means.get(item.id, np.nan) for item in pool.items])
    low, lacking = float(np.nansum(weights * scores)), float(weights @ np.isnan(scores))
    value = low / (1 - lacking)
    return value, min(low, value), max(low + lacking, value)


def _group_scores(runs: Runs, pool: Pool, weights: Array) -> dict[str, Interval[float]]:
    """The same for each group of which an item has a score."""
    ran, labels = set(runs.scored().task), np.array([item.group for item in pool.items], object)
    names = {item.group for item in pool.items if item.group and item.weight and item.id in ran}
    within = ((name, weights * (labels == name)) for name in sorted(names))
    return {name: Interval(*_full_score(runs, pool, own / own.sum())) for name, own in within}


def _drawn(
    study: Snapshot, ids: Mapping[str, str], pool: Pool
) -> list[tuple[str, float | None, Context]]:
    """A study's runs in the order drawn, with the record of each draw.

    They are none unless all were drawn at random from this very pool, and have a score or an error
    that counts both ways, for which the score is None.
    """

    def runs_of(each: Pool | None) -> list[int | None]:
        return [i.max_uses or each.max_uses for i in each.items if i.weight] if each else []

    known = {item.id for item in pool.items}
    if sorted(runs_of(study.design.pool), key=str) != sorted(runs_of(pool), key=str):
        return []
    drawn: list[tuple[str, float | None, Context]] = []
    failed: dict[str | None, list[int]] = defaultdict(list)
    hidden = study.hidden
    for trial, outcome, _ in sorted(study.records, key=lambda record: record.trial.id):
        if not trial.item or (item := ids[trial.item.id]) not in known:
            return []
        if not failed[item]:
            failed[item].append(len(drawn))
            drawn.append((item, math.nan, trial.private))
        place = failed[item][-1] if outcome.score is None else failed[item].pop()
        if drawn[place][1] is not None and (outcome.score is not None or trial.id in hidden):
            drawn[place] = item, outcome.score, drawn[place][2]
    whole = all(CHANCE in record and not math.isnan(score or 0) for _, score, record in drawn)
    return drawn if whole else []


def _of_study(earlier: Earlier, stop: Stop) -> Baseline:
    study = earlier.study
    own = study.own_estimate(stop.confidence)
    if own.value is None or not math.isfinite(own.width):
        raise _unbounded(earlier.name)
    runs = [(r.trial.item.id, r.outcome.score) for r in study.records if r.trial.item]
    scored = [run for run in runs if run[1] is not None]
    return Baseline(
        name=earlier.name,
        value=own.value,
        low=own.low,
        high=own.high,
        luck=luck_of(study.measure),
        items=[item for item, _ in scored],
        scores=[score for _, score in scored],
        notes=earlier.notes,
    )


def _unbounded(name: str) -> InputError:
    return InputError(
        f"the baseline {name} has no estimate with two bounds. A gate needs one: run it further, "
        "or on a wider range."
    )
