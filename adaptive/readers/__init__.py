"""Users' tables, other tools' logs and our journals, read into one table of runs."""

from adaptive.readers.pairing import align, pair
from adaptive.readers.releases import read_release_dates
from adaptive.readers.run_table import Runs, StudyEstimate
from adaptive.readers.runs import Tasks, load_runs, read_runs, read_scores, read_tasks
from adaptive.readers.sources import Source, read_table
from adaptive.readers.table import EmptyTable, SourceTable, parse_renames
from adaptive.readers.trials import as_trials

__all__ = [
    "EmptyTable",
    "Runs",
    "Source",
    "SourceTable",
    "StudyEstimate",
    "Tasks",
    "align",
    "as_trials",
    "load_runs",
    "pair",
    "parse_renames",
    "read_release_dates",
    "read_runs",
    "read_scores",
    "read_table",
    "read_tasks",
]
