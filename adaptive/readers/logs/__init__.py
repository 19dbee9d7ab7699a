"""Other tools' logs as run tables: Inspect, lm-evaluation-harness and HELM."""

import re
from pathlib import Path
from typing import Any

from adaptive.readers.files import kind
from adaptive.readers.logs import harness, helm
from adaptive.readers.logs.harness import harness_log, is_harness_sample
from adaptive.readers.logs.inspect import inspect_log, is_inspect_log
from adaptive.readers.logs.inspect_archive import is_archive, read_archive
from adaptive.readers.logs.joining import Keep, from_logs, of_benchmark
from adaptive.readers.logs.log import Log

__all__ = [
    "Keep",
    "Log",
    "from_document",
    "from_logs",
    "harness_log",
    "inspect_log",
    "is_archive",
    "is_companion",
    "is_harness_sample",
    "may_be_log",
    "of_benchmark",
    "read_archive",
]

# Inspect's indexes, and the journals that `adaptive eval` keeps in the log folder.
_BESIDE_INSPECT = re.compile(r"(logs|listing|eval-set)\.json|.+_[0-9a-f]{12}\.db([.-].+)?")


def from_document(path: Path, document: Any) -> Log | None:
    """The log that a JSON document is, if it is one."""
    if is_inspect_log(document):
        return inspect_log(path, document)
    first = document[0] if isinstance(document, list) and document else None
    if is_harness_sample(first):
        return harness_log(path, enumerate(document, 1))
    return helm.helm_log(path, document) if helm.is_instance(first) else None


def is_companion(path: Path) -> bool:
    """Whether a tool writes this file beside its logs: an index, or a run's settings or results."""
    if _BESIDE_INSPECT.fullmatch(path.name) or harness.is_results_file(path):
        return True
    return path.name in helm.COMPANIONS and path.with_name(helm.STATS_FILE).is_file()


def may_be_log(path: Path) -> bool:
    """Whether a file in a folder of logs is worth opening."""
    return kind(path) in (".eval", ".json") or harness.is_sample_file(path)
