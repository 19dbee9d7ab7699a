"""The prompts and the replies of an Inspect log, for a person to read."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from adaptive.core.errors import import_extra
from adaptive.readers.binary import damage
from adaptive.readers.files import has_key, kind
from adaptive.readers.logs import Log, from_logs
from adaptive.readers.logs.inspect_archive import check_sizes
from adaptive.readers.sources import read_logs
from adaptive.readers.table import SourceTable

# What a grader is shown, with the usual names of each column.
TEXTS = {
    "prompt": ("prompt", "question", "input"),
    "reference": ("reference", "target", "answer"),
    "reply": ("reply", "response", "completion", "output"),
}


def read_logged_replies(path: Path, score: str | None) -> SourceTable | None:
    """Every run of a log or a folder of logs, with Inspect's texts whole. None for a table."""
    if not (logs := read_logs(path)):
        return None
    for log in logs:
        if log.path.is_file() and (kind(log.path) == ".eval" or has_key(log.path, "eval")):
            _add_texts(log)
    return from_logs(path, logs, score, keep="all")


def _add_texts(log: Log) -> None:
    """The summaries that a log is otherwise read from cut its texts short."""
    runs = {(run.item, run.columns.get("epoch")): run for run in log.runs.values()}
    archive = kind(log.path) == ".eval"
    with damage(log.path, "Inspect log"):
        if archive:
            check_sizes(log.path, samples=True)
        whole = import_extra("inspect_ai.log", "inspect").read_eval_log(
            str(log.path.absolute()),
            resolve_attachments=True,
            format="eval" if archive else "json",
            exclude_fields={"events", "store"},
        )
    for sample in whole.samples or ():
        if run := runs.get((sample.id, sample.epoch)):
            messages = sample.messages
            answers = [n for n, each in enumerate(messages) if each.role == "assistant"]
            last = answers[-1] if answers else len(messages)
            asked = messages[:last] or sample.input
            reply, final = _conversation(messages[last:]), sample.output.completion
            run.columns |= {
                "prompt": asked if isinstance(asked, str) else _conversation(asked),
                "reference": "\n".join(sample.target)
                if isinstance(sample.target, list)
                else sample.target,
                "reply": reply if final in reply else f"{reply}\n\n[answer]\n{final}".lstrip(),
            }


def _conversation(messages: Sequence[Any]) -> str:
    """Each turn under its role, if there are several. A model's reasoning is left out."""
    turns = []
    for message in messages:
        parts = [] if isinstance(message.content, str) else message.content
        media = [f"[{part.type}]" for part in parts if part.type not in ("text", "reasoning")]
        calls = [
            f"{call.function}({json.dumps(call.arguments, ensure_ascii=False)})"
            for call in getattr(message, "tool_calls", None) or ()
        ]
        role = f"[{message.role}]" * (len(messages) > 1)
        turns.append("\n".join(filter(None, [role, message.text, *media, *calls])))
    return "\n\n".join(turns)
