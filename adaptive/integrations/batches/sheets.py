"""The sheet on which a person labels a study's open trials, and reading it back.

A row is known only by its `id`, a code that no spreadsheet takes for a number and that no other
study has. The rows are in blocks of successive draws, so the top of a sheet is a sample of its own.
Within a block they are shuffled, since the order of the draws can follow a verdict.
"""

import math
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from adaptive.core.errors import InputError
from adaptive.core.reading import Reading
from adaptive.core.trial import Outcome, Trial
from adaptive.readers import SourceTable, read_table
from adaptive.readers.about import content_hash
from adaptive.readers.cells import is_empty
from adaptive.readers.replies import TEXTS
from adaptive.readers.table import key
from adaptive.report.export import as_csv, as_xlsx
from adaptive.report.output import Format, Output
from adaptive.report.trials import as_text
from adaptive.report.wording import NOT_IN_XML
from adaptive.study.study import Study

_CELL = 16_000  # characters: a spreadsheet's cell holds 32,767, and counts an emoji as two
_BLOCK = 10  # rows
_WIDTHS = {"id": 16, "label": 8, "item": 14, "reference": 30}  # of columns; the others are wide
_OWN = re.compile(rf"id|label|item|({'|'.join(TEXTS)})( \d+)?")
# What a spreadsheet would show as another text, such as 007, 1e5, 1/2 or May 5. 42 stays as it is.
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_FIGURES = r"[-+.,/:%$€£()\d ]*"
_CONVERTED = re.compile(
    rf"(?i)(?!(0|[1-9]\d{{0,10}})\Z)(?=.*\d){_FIGURES}((e|[ap]m|{_MONTH}){_FIGURES})?"
)


class Labels(NamedTuple):
    """By trial, the `new` outcomes, and those that were told with another label and `differ`."""

    new: dict[int, Outcome]
    differ: dict[int, Outcome]
    notes: list[str]


def sheet_output(path: Path) -> Output:
    """Where a sheet may be written. Only a sheet on which nobody has written is replaced."""
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise InputError(f"{path}: a sheet's name ends in .csv or .xlsx")
    return Output(path, Format("a sheet", _is_blank))


def _is_blank(path: Path) -> bool:
    table = read_table(path, expect=("id", "label"))
    written = [name for name in table.names if name == "label" or not _OWN.fullmatch(name)]
    if table.notes or not all(is_empty(cell) for name in written for cell in table.values(name)):
        raise InputError(
            f"{path} may hold labels or notes, so it is never replaced. Tell its labels with "
            "`adaptive tell --sheet`, and give the next sheet another name"
        )
    return table.names[:3] == ["id", "label", "item"]


def _code(study: Study, trial: Trial) -> str:
    return f"row-{content_hash([trial.id, study.asked_at(trial)])[:10]}"


def _texts(study: Study, trial: Trial) -> dict[str, str]:
    """What the grader is shown of an item's data. A predictor may be a verdict, so none is."""
    hidden = {each.name for each in getattr(study.design.aim, "predictors", ())}
    data = trial.item.data if trial.item and isinstance(trial.item.data, dict) else {}
    own = {
        key(name): cell for name, cell in data.items() if name not in hidden and cell is not None
    }
    found = {role: [own[name] for name in names if name in own] for role, names in TEXTS.items()}
    return {role: as_text(cells[0]) for role, cells in found.items() if cells}


def _cells(study: Study, trial: Trial) -> Iterator[tuple[str, str]]:
    """A long text goes on in further columns, such as "reply 2"."""
    for role, text in _texts(study, trial).items():
        text = NOT_IN_XML.sub(lambda match: ascii(match[0])[1:-1], text)
        for part, start in enumerate(range(0, len(text) or 1, _CELL), 1):
            yield role if part == 1 else f"{role} {part}", text[start : start + _CELL]


def write_sheet(study: Study, output: Output) -> None:
    """A row for each trial that has not been told."""
    trials = sorted((trial for trial, _ in study.unfinished), key=lambda trial: trial.id)
    block = {trial.id: place // _BLOCK for place, trial in enumerate(trials)}
    rows = [
        {
            "id": _code(study, trial),
            "label": "",
            "item": trial.item.id,
            **dict(_cells(study, trial)),
        }
        for trial in sorted(trials, key=lambda trial: (block[trial.id], _code(study, trial)))
        if trial.item
    ]
    order = ["id", "label", "item", *TEXTS]
    names = sorted({n: None for row in rows for n in row}, key=lambda n: order.index(n.split()[0]))
    rows = [{n: row.get(n, "") for n in names} for row in rows]
    if output.path.suffix.lower() == ".xlsx":
        output.write(as_xlsx(rows, [_WIDTHS.get(name, 70) for name in names]))
    else:  # without the mark, Excel reads the file in the system's own encoding
        output.write(BOM_UTF8 + as_csv([{n: _guarded(row[n]) for n in row} for row in rows]))


def _guarded(text: str) -> str:
    return f"'{text}" if _CONVERTED.fullmatch(text) else text


def read_sheet(study: Study, path: Path, reading: Reading, cost: float | None) -> Labels:
    """The labels of a sheet, each of which had this `cost`. One that fits no trial refuses all."""
    if reading.missing_as_failure:
        raise InputError("a row with no label stays open: leave out --missing-as-failure")
    table = read_table(reading.of(path), expect=("id", "label"))
    every = [*(trial for trial, _ in study.unfinished), *(each.trial for each in study.records)]
    known = {_code(study, trial): trial for trial in every}
    trials = [known.get(code.lower()) for code in table.text("id", optional=True)]
    labels = table.grades("label") if reading.graded else table.scores("label", optional=True)
    if not any(trials):
        raise InputError(
            f"{path} has no id of this study's, so it is another study's sheet. "
            "Nothing was recorded"
        )
    _check_rows(study, table, trials)
    told = {each.trial.id: each.outcome.score for each in study.records}
    found, given = Labels({}, {}, table.notes), dict[int, float]()
    for row, (trial, label) in enumerate(zip(trials, labels.tolist(), strict=True)):
        if math.isnan(label):
            continue
        if trial is None:
            raise table.error(row, "id", "the id is not one of this study's. Nothing was recorded")
        if given.setdefault(trial.id, label) != label:
            raise table.error(row, "label", "its id has another label above. Nothing was recorded")
        texts = _texts(study, trial)
        outcome = Outcome(
            score=label, cost=cost, prompt=texts.get("prompt"), reply=texts.get("reply")
        )
        if (before := told.get(trial.id)) is None:
            found.new[trial.id] = outcome
        elif before != label:
            found.differ[trial.id] = outcome
            found.notes.append(str(table.error(row, "label", f"it was told as {before:g} before")))
    return found


def _check_rows(study: Study, table: SourceTable, trials: list[Trial | None]) -> None:
    """Refuse a row that has another's texts, as when only some of the columns were sorted.

    A text that matches no row's was only changed on the way, as by an encoding.
    """
    names = [name for name in ("prompt", "reply") if table.find(name)]
    columns = [table.text(name, optional=True) for name in names]
    own = [dict(_cells(study, trial)) if trial else {} for trial in trials]
    written = [tuple(_words(cells.get(name, "")) for name in names) for cells in own]
    ours = set(written)
    for row, cells in enumerate(zip(*columns, strict=True)):
        seen = tuple(map(_words, cells))
        if trials[row] and any(seen) and seen != written[row] and seen in ours:
            cause = "the row has the texts of another id, as when only some columns were sorted"
            raise table.error(row, "id", f"{cause}. Undo that. Nothing was recorded")


def _words(text: str) -> str:
    return re.sub(r"[\s']", "", text)
