"""Finds lm-eval's samples that were graded against another document than the one asked."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from adaptive.core.errors import InputError
from adaptive.readers.logs.log import Log, LoggedRun

Json = Mapping[str, Any]

_IMAGE = re.compile(r"[0-9a-f]{64}|<.+ at 0x\w+>|b'.*")  # what a log has in place of one
_TELLING = 12  # characters; a shorter text, such as an answer, is in many prompts by chance


def doc_hash(record: Json) -> str:
    """The hash that lm-eval gives to a document."""
    text = json.dumps(record["doc"], indent=2, ensure_ascii=False)
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)


def check_prompts(path: Path, unmatched: Mapping[int, Json]) -> None:
    """Of the rows whose doc_hash is not their document's, refuse any that asked another one.

    The hash is taken of the prompt's document. It also differs from the logged one's where that
    held an image, or was changed in scoring, but then the prompt has the document's own text.
    """
    texts = {row: {text.strip() for text in _strings(r["doc"])} for row, r in unmatched.items()}
    uses, rows = Counter(text for own in texts.values() for text in own), []
    for row, own in texts.items():
        prompt = " ".join(_strings(unmatched[row].get("arguments")))
        telling = (text for text in own if uses[text] == 1 and len(text) >= _TELLING)
        if not any(map(_IMAGE.fullmatch, own)) and not any(text in prompt for text in telling):
            rows.append(row)
    if rows:
        raise _cached(
            f"{path}, row {rows[0]}", f"doc_hash does not match doc in {len(rows):,} rows"
        )


def _cached(place: object, what: str) -> InputError:
    return InputError(
        f"{place}: {what}, so answers were graded against other documents than were asked. "
        "lm-eval does this when --cache_requests meets another --samples. Run it again without "
        "--cache_requests"
    )


def check_documents(logs: Iterable[Log]) -> None:
    """Refuse logs of a task in which one doc_hash stands for two documents."""
    known: dict[tuple[str, str], tuple[LoggedRun, Path]] = {}
    for log in logs:
        for run in (run for run in log.runs.values() if run.document):
            first, path = known.setdefault((log.task, run.content), (run, log.path))
            if first.document != run.document and first.item != run.item:
                cause = f"the doc_hash of {run.item} is that of {first.item} in {path.name}"
                raise _cached(log.path, cause)
