"""Reads a table or a journal as rows, for the tools that take either."""

from collections.abc import Sequence
from dataclasses import replace

from adaptive.core.identity import Identity
from adaptive.core.result import Check, Result
from adaptive.evidence.tables import Where
from adaptive.readers import Source, SourceTable, as_trials, read_table
from adaptive.readers.about import is_export, studies
from adaptive.readers.journals import study_table
from adaptive.readers.logs import Keep
from adaptive.readers.rows import rows_where
from adaptive.study.study import Study
from adaptive.tasks.abstention import abstains


def unchecked_judge(*results: Result | None) -> list[Check]:
    """The warning of a study that a model scored, which goes with whatever is drawn from it."""
    found = (check for result in results if result for check in result.health)
    return [check for check in found if check.name == "unchecked_judge"][:1]


def read_source(
    source: Source | Study,
    *,
    expect: Sequence[str | None] = (),
    score: str | None = None,
    where: Where = None,
    keep_errors: bool = False,
) -> tuple[SourceTable, tuple[Identity, ...]]:
    """The rows, and the identity of the study that they come from, if any.

    `expect` holds the columns that the caller will use, and `score` the one of scores, if named.
    With `keep_errors`, a log or a study also gives a row for each error.
    """
    if (study := Study.find(source)) is None:
        assert not isinstance(source, Study)
        used = [*filter(None, expect), *(where or ())]
        keep: Keep = "errors" if keep_errors else "scored"
        table = read_table(source, expect=[*used, *filter(None, [score])], score=score, keep=keep)
        table = rows_where(as_trials(table, score, used), where)
        if is_export(table) and any(study and study.is_selective for study in studies(table)):
            table.notes.append(f"{table.name}: a study chose these rows, so their mean is no score")
        return table, ()
    table, identity = study_table(study, errors=keep_errors, named=False), study.identity
    if isinstance(phrases := identity.scorer.get("abstain"), list):
        outcomes = [o for _, o, _ in study.records if keep_errors or o.score is not None]
        abstention = {
            "answerable": [None if o.error else o.data != {"answer": None} for o in outcomes],
            "answered": [
                None if o.error else not abstains(o.reply or "", map(str, phrases))
                for o in outcomes
            ],
        }
        table = replace(table, columns={**table.columns, **abstention})
    return rows_where(table, where), (study.result().identity,)
