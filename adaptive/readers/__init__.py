"""Users' tables, other tools' logs and our journals, read into one table of runs."""

from adaptive.readers.pairing import align as align
from adaptive.readers.pairing import pair as pair
from adaptive.readers.releases import read_release_dates as read_release_dates
from adaptive.readers.run_table import Runs as Runs
from adaptive.readers.runs import load_runs as load_runs
from adaptive.readers.runs import read_runs as read_runs
from adaptive.readers.runs import read_tasks as read_tasks
from adaptive.readers.sources import Source as Source
from adaptive.readers.sources import read_table as read_table
from adaptive.readers.table import EmptyTable as EmptyTable
from adaptive.readers.table import SourceTable as SourceTable
from adaptive.readers.table import parse_renames as parse_renames
from adaptive.readers.trials import as_trials as as_trials

# The other names are for the packages above this one, and are not public.
__all__ = ["load_runs", "pair"]
