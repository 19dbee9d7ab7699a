"""Sets up the score study whose items are judged replies, and whose trials are true labels."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from adaptive.core.errors import InputError
from adaptive.core.identity import Identity
from adaptive.core.limits import MAX_POOL_ITEMS
from adaptive.core.pool import Item, Pool
from adaptive.core.reading import PLAIN, Reading
from adaptive.core.redaction import redact
from adaptive.core.stop import Stop
from adaptive.core.trial import storable
from adaptive.evidence.tables import Where
from adaptive.pools.settings import Judged
from adaptive.pools.tables import read_predictors
from adaptive.readers import SourceTable, read_table
from adaptive.readers.about import agent_column, content_hash, studies
from adaptive.readers.cells import is_empty
from adaptive.readers.files import check_limit
from adaptive.readers.journals import study_table
from adaptive.readers.replies import TEXTS, read_logged_replies
from adaptive.readers.roles import ROLES
from adaptive.readers.rows import rows_where
from adaptive.readers.runs import item_column, runs_of
from adaptive.report.trials import as_text
from adaptive.study.study import Study

CHECKED = "labels_for"  # the key of the identity's scorer that describes the judge
_VERDICTS = ("verdict", "judge", *ROLES["score"])


def label_study(
    source: Path | Study,
    journal: Path | None,
    stop: Stop,
    *,
    reading: Reading = PLAIN,
    verdict: str | None = None,
    shown: Mapping[str, str] | None = None,
    predictors: Sequence[str] = (),
    axis: str | None = None,
    where: Where = None,
    seed: int,
) -> Study:
    """Start or resume the labels of the replies in a log, a table or a judged study's journal.

    `shown` names the columns of the texts, where they have none of the usual names. If a study
    chose the replies, their rate is not its answer. They are then drawn evenly, which makes their
    labels a reference set for correcting that study.
    """
    judged = Study.find(source)
    table, verdict = _replies(judged or source, reading, verdict, where)
    table = table.renamed(shown or {})
    chosen = bool(judged) or any(study and study.is_selective for study in studies(table))
    if chosen and predictors:
        raise InputError(f"a study chose the replies of {source}, so they take no --predictors")
    columns = {
        role: name
        for role, names in TEXTS.items()
        if (name := table.find(*names)) not in (None, verdict)
    }
    if "reply" not in columns:
        table.notes.append(f"{source} has no column of replies to show: name one with --reply")
    axes = [each.name for each in judged.design.axes] if judged else []
    columns |= {name: table.require(name) for name in filter(None, [axis, *axes])}
    cells = {role: table.values(str(name)) for role, name in columns.items()}
    data: list[dict[str, Any]] = [
        {role: _text(column[row]) for role, column in cells.items()} for row in range(len(table))
    ]
    name = item_column(table, or_task=False)
    tasks = table.text(name) if name else [content_hash(each)[:8] for each in data]
    verdicts = table.grades(verdict) if reading.graded else table.scores(verdict, optional=True)
    if np.isnan(verdicts).all():
        raise InputError(f"{source}: the column {verdict!r} holds no verdict")
    ids, sizes = _ids(table, tasks), Counter(tasks)
    own = {**table.columns, "task_id": ids, verdict: verdicts.tolist()}
    table = replace(table, columns=own, renames={"task_id": "task_id"})
    # Each task counts once, however many replies it has, and keeps its weight in a log's headline.
    weights = runs_of(table, tasks, verdict).weight / [sizes[task] if name else 1 for task in tasks]
    family = None if chosen else table.role("family")
    families = table.text(family, optional=True) if family else [""] * len(table)
    weights = np.ones(len(table)) if chosen else weights / weights.max()
    items = [
        Item(id=id, context={}, family=own or None, data=texts, weight=weight)
        for id, own, texts, weight in zip(ids, families, data, weights.tolist(), strict=True)
    ]
    known = read_predictors(table, [verdict, *predictors], table.notes)
    target = {
        "kind": "score",
        "judge": Judged(**dict(known[0]), repeats=max(sizes.values()) if name else 1, even=chosen),
        "predictors": () if chosen else known,
        "notes": table.notes,
    }
    agent, judge = agent_column(table), judged and judged.identity.scorer.get("judge")
    identity = Identity(
        name=table.text(agent)[0] if agent else Path(table.name).stem,
        scorer={CHECKED: judge} if judge else {},
    )
    table.log_notes()
    pool = Pool(items=items, max_uses=1)
    return Study([], stop, seed=seed, journal=journal, pool=pool, target=target, identity=identity)


def _replies(
    source: Study | Path, reading: Reading, verdict: str | None, where: Where
) -> tuple[SourceTable, str]:
    """One subject's replies, and the name of the column of verdicts."""
    usual: Sequence[str] = ["score"]
    if isinstance(source, Study):
        table, outcomes = study_table(source), [record.outcome for record in source.records]
        told = {role: [getattr(each, role) for each in outcomes] for role in ("prompt", "reply")}
        told = {role: cells for role, cells in told.items() if any(cells)}
        table = replace(table, columns={**table.columns, **told})
    elif logged := read_logged_replies(source, verdict):
        table = replace(logged, reading=reading)
    else:
        expect = [*filter(None, [verdict]), *_VERDICTS, *TEXTS["prompt"], *TEXTS["reply"]]
        table, usual = read_table(reading.of(source), expect=expect), _VERDICTS
    table = rows_where(table, where)
    check_limit(table.name, len(table), MAX_POOL_ITEMS, "replies")
    if not (verdict := table.require(verdict) if verdict else table.find(*usual)):
        raise InputError(f"{table.name}: no column of verdicts; name one with --verdict")
    if (agent := agent_column(table)) and len(agents := sorted(set(table.text(agent)))) > 1:
        raise InputError(
            f"{table.name} has the replies of {len(agents):,} models: pick one, as with "
            f"--where {agent}={agents[0]}"
        )
    if table.find("error") and (reply := table.find(*TEXTS["reply"])):
        lost = ~table.missing("error") & table.missing(verdict) & table.missing(reply)
        table = table.without(lost, reply)
    return table, verdict


def _text(cell: object) -> str:
    """A chat is shown turn by turn. A journal stores no key."""
    if isinstance(cell, list) and all(isinstance(turn, dict) and "role" in turn for turn in cell):
        cell = "\n\n".join(f"[{turn['role']}]\n{as_text(turn.get('content'))}" for turn in cell)
    text = as_text(cell) if isinstance(cell, list | dict) else str(cell)
    return "" if is_empty(cell) else str(redact(storable(text)))


def _ids(table: SourceTable, tasks: Sequence[str]) -> list[str]:
    """A task's replies are told apart by their epochs, or else by their order."""
    if len(set(tasks)) == len(tasks):
        return list(tasks)
    if table.find("epoch"):
        ids = [f"{a}#{b}" for a, b in zip(tasks, table.text("epoch", optional=True), strict=True)]
        if len(set(ids)) == len(ids):
            return ids
    seen, ids = Counter[str](), []
    for task in tasks:
        seen[task] += 1
        ids.append(f"{task}#{seen[task]}")
    return ids
