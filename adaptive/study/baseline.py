"""Reads an earlier subject's journal, logs or table as a study. Nothing is run again."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from adaptive.core.axis import Axis
from adaptive.core.errors import InputError
from adaptive.core.gate import Better
from adaptive.core.identity import Identity, differences
from adaptive.core.pool import Pool
from adaptive.core.trial import Outcome, Record
from adaptive.kinds.design import Design
from adaptive.ledger.gate import MARGIN_CHECK
from adaptive.ledger.snapshot import Recorded, Snapshot
from adaptive.readers import Runs, Source, SourceTable, as_trials, load_runs, read_table, recorded
from adaptive.readers.about import agent_column
from adaptive.readers.roles import NAMES
from adaptive.readers.run_table import Labels

StrPath = str | os.PathLike[str]

_METHOD = "interval"  # a target's field that says how the quantity is estimated, not what it is
# A table's interval is that of a study of these rows, so the fields that shape it carry over.
_CARRIED = ("level", "guess", "seed", "model", "constraints", "target")
_EXPORT = "To compare them all the same, give its trials as a table, from `adaptive export`."


class Earlier(NamedTuple):
    """The earlier subject's study, and what a user should know of its source."""

    name: str
    study: Snapshot
    notes: tuple[str, ...]


def item_scores(records: Iterable[Record]) -> dict[str, list[float]]:
    """The scores of each item that has any."""
    scores = defaultdict(list)
    for trial, outcome, _ in records:
        if trial.item and outcome.score is not None:
            scores[trial.item.id].append(outcome.score)
    return dict(scores)


def is_suite(design: Design) -> bool:
    """Whether the quantity is that of a full run of the pool, and so of these very items."""
    return design.pool is not None and not design.aim.needs_stop


def usual_better(axis: Axis | None, slope: float | None) -> Better:
    """Worse is a lower score, a threshold at which less can be done, or more of a propensity."""
    if axis is None:
        return "higher"
    unwanted = axis.role == "incentive"
    rising = slope > 0 if slope else unwanted or axis.direction == "rising"
    return "higher" if rising == unwanted else "lower"


def declared_clusters(runs: Runs) -> Labels:
    """Each run's cluster as its harness declares it, or else its item. A family is no cluster."""
    return np.where(runs.cluster == runs.family, runs.task, runs.cluster)


def read_baseline(
    source: Source | Snapshot | Runs,
    design: Design,
    identity: Identity,
    agent: str | None = None,
    *,
    same_items: bool = True,
) -> Earlier:
    """The baseline in a journal, logs or a table, which must measure what the design measures.

    `agent` picks one of several in a table.
    """
    if isinstance(source, str | os.PathLike) and not Path(source).exists():
        raise InputError(f"there is no baseline at {source}: give a journal, logs or a table")
    if study := Snapshot.find(source):
        name = study.journal.name if study.journal else study.identity.name or "the earlier study"
        if agent is not None:
            raise InputError(f"{name} is a journal, which holds one subject: name no agent")
        own, wanted = (study.design, study.identity), (design, identity)
        check_alike(own, wanted, f"the baseline {name}", _EXPORT, same_items=same_items)
        result = study.result()
        doubts = [c.message for c in result.health if not c.ok and c.name != MARGIN_CHECK]
        found = Earlier(name, study, tuple(f"{name}: {doubt}" for doubt in doubts))
    elif isinstance(source, Runs):
        found = Earlier(agent or source.name, _of_pool(source, design), tuple(source.notes))
    else:
        assert not isinstance(source, Snapshot)
        names = [axis.name for axis in design.axes]
        table = as_trials(read_table(source, expect=[*NAMES, *names]), used=names)
        table = one_agent(table, agent)
        study = _from_table(table, design)
        found = Earlier(agent or Path(table.name).name, study, tuple(table.notes))
    if not any(record.outcome.score is not None for record in found.study.records):
        raise InputError(f"the baseline {found.name} has no scored trial")
    return found


def check_alike(
    old: tuple[Design, Identity],
    new: tuple[Design, Identity],
    name: str,
    advice: str,
    *,
    same_items: bool = True,
) -> None:
    """Refuse two studies of different quantities. Their subjects and prompts may differ."""
    before, after = _quantity(*old), _quantity(*new)
    for part in ("task", "scorer", "number of items", "items"):
        if not (before[part] and after[part]) or ("items" in part and not same_items):
            before[part] = after[part] = {}
    if change := next(differences(before, after), None):
        raise InputError(f"{name} measures something else: {change}. {advice}")


def _quantity(design: Design, identity: Identity) -> dict[str, Any]:
    items = {item.id for item in design.pool.items} if design.pool and is_suite(design) else None
    return {
        "target": {k: v for k, v in design.aim.definition().items() if k != _METHOD},
        "axes": [f"{axis.name} ({axis.scale}, {axis.direction})" for axis in design.axes],
        "level": design.level,
        "guess": design.guess,
        "number of items": items and len(items),
        "items": items and sorted(items),
        "task": identity.task,
        "scorer": identity.scorer,
    }


def check_agent(agent: str | None, known: Sequence[str], source: str) -> None:
    """Refuse a name that the source lacks, or no name where it has several."""
    if agent not in known and (agent is not None or len(known) > 1):
        problem = f"holds {len(known)} agents" if agent is None else f"has no agent {agent!r}"
        listed = f", one of {', '.join(known[:12])}" if known else ""
        raise InputError(
            f"{source} {problem}: name the baseline with --agent{listed}. In Python or a spec, "
            "give the table as the history, and that name as the baseline"
        )


def one_agent(table: SourceTable, agent: str | None) -> SourceTable:
    name = agent_column(table)
    agents = table.text(name, optional=True) if name else []
    check_agent(agent, list(dict.fromkeys(agents)), table.name)
    return table if agent is None else table.take(np.flatnonzero(np.array(agents) == agent))


def _from_table(table: SourceTable, design: Design) -> Snapshot:
    """A study that has been told the rows."""
    named = all(table.find(axis.name) for axis in design.axes)
    if design.pool and (is_suite(design) or not named):
        return _of_pool(load_runs(table, skip_incomplete=True), design)
    traits = {"scale", "direction", "role", "unit"}
    fields = {a.name: a.model_dump(include=traits) if a.numeric else {} for a in design.axes}
    renamed = table.renamed({name: name for name in fields})
    settings = {key: getattr(design, key) for key in _CARRIED}
    return Snapshot.of(recorded.trials_of(renamed, fields, {}), **settings)


def of_items(runs: Runs, pool: Pool) -> Runs:
    """The runs of the pool's items, with a note on the others."""
    ids = {item.id for item in pool.items}
    own = runs.take(np.array([name in ids for name in runs.task]))
    if not len(own):
        raise InputError(
            f"{runs.name} has none of this study's items: it has {runs.task[0]!r}, and the study "
            f"has {pool.items[0].id!r}"
        )
    if left := len(runs) - len(own):
        own.notes.append(f"{runs.name}: left out {left:,} runs of items that are not studied")
    return own


def _of_pool(runs: Runs, design: Design) -> Snapshot:
    assert design.pool is not None
    own, items = of_items(runs, design.pool), {item.id: item for item in design.pool.items}
    trials = [
        (items[name].context, _outcome(score, error), name)
        for name, score, error in zip(own.task, own.score.tolist(), own.error, strict=True)
    ]
    settings = {key: getattr(design, key) for key in _CARRIED}
    return Snapshot.of(Recorded(design.axes, design.pool, Identity(), trials), **settings)


def _outcome(score: float, error: str) -> Outcome:
    return Outcome(error=error or "no score") if math.isnan(score) else Outcome(score=score)
