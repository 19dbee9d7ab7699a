"""Finds the samples that a killed eval logged, but had no time to tell its study."""

import logging
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from inspect_ai.log import (
    EvalLog,
    EvalSample,
    list_eval_logs,
    read_eval_log_sample,
    read_eval_log_sample_summaries,
    recover_eval_log,
)

from adaptive.tasks.code import digest

MARK = "adaptive_journal"  # in a log's metadata from its start, before there is any result


def mark_of(journal: Path, feed: str) -> str:
    return f"{journal.name}@{digest(str(journal.resolve()))}{feed and f'/{feed}'}"


def logged_samples(log_dir: str, mark: str, since: float) -> list[EvalSample]:
    """The scored samples of the mark's latest killed eval that ended at `since` or later."""

    def killed(log: EvalLog) -> bool:
        return log.status == "started" and (log.eval.metadata or {}).get(MARK) == mark

    try:
        logs = list_eval_logs(log_dir, filter=killed, recursive=False)
        return list(_scored(logs[0].name, since)) if logs else []
    except Exception as error:  # a kill can leave a log in any state, and the samples can run again
        note = "note: the killed eval's log cannot be read, so its samples in flight run again: %s"
        logging.getLogger("adaptive").warning(note, error)
        return []


def _scored(location: str, since: float) -> Iterator[EvalSample]:
    """Inspect keeps the latest samples in a buffer beside the log, which stays as it is."""
    with TemporaryDirectory() as folder:
        if location.endswith(".eval"):
            location = recover_eval_log(
                location,
                str(Path(folder, "recovered.eval")),
                cleanup=False,
                no_events=True,
                untrusted_metrics="warn",
                allow_no_buffer=True,
            ).location
        for each in read_eval_log_sample_summaries(location):
            ended = each.completed_at and datetime.fromisoformat(each.completed_at).timestamp()
            if each.scores and ended and ended >= since:
                yield read_eval_log_sample(location, each.id, each.epoch, resolve_attachments=True)
