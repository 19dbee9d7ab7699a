"""Inspect's samples as a pool's items, and the sample that runs for each trial."""

import hashlib
import json
import os
import zlib
from base64 import b64encode
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from inspect_ai.dataset import Sample
from inspect_ai.log import EvalSample
from inspect_ai.model import ChatMessage
from pydantic_core import to_jsonable_python

from adaptive.core.errors import InputError, JournalError, suggest
from adaptive.core.frozen import Value
from adaptive.core.pool import Item, Pool
from adaptive.core.trial import Trial
from adaptive.integrations.harness.source import is_file
from adaptive.readers.logs.inspect import MEDIA, answers, sample_content
from adaptive.study.study import Study
from adaptive.tasks.code import digest, stamp


def by_id(samples: Iterable[Sample]) -> dict[str, Sample]:
    """Samples without an id are numbered from 1, as Inspect numbers them."""
    found: dict[str, Sample] = {}
    for number, sample in enumerate(samples, 1):
        named = sample.model_copy(update={"id": number}) if sample.id is None else sample
        if found.setdefault(str(named.id), named) is not named:
            raise InputError(f"two samples have the id {named.id!r}")
    return found


def prompt_of(sample: Sample | EvalSample) -> Any:
    """The input as a journal stores it."""
    if isinstance(sample.input, str):
        return sample.input
    return [{"role": turn.role, "content": turn.text} for turn in sample.input]


def content_of(sample: Sample | EvalSample) -> str:
    """What the table of runs knows the sample by."""
    fields = sample.model_dump(include={"input", "choices", "target", "attachments"})
    if isinstance(sample, Sample) and not isinstance(sample.input, str):  # a log has files' data
        files = (name for turn in sample.input for name in _media(turn) if is_file(name))
        fields["attachments"] = {
            name: f"data:,{b64encode(Path(name).read_bytes()).decode()}" for name in files
        }
    return sample_content(fields)


def _media(turn: ChatMessage) -> list[str]:
    return [getattr(part, part.type) for part in turn.content_list if part.type in MEDIA]


def content(reference: str) -> str:
    """A hash of the file or folder that Inspect would read at `reference`, or else of the text."""
    if reference and os.path.isdir(reference):  # noqa: PTH112
        files = (path for path in sorted(Path(reference).rglob("*")) if path.is_file())
        kept = (path for path in files if not {"__pycache__", ".git"} & set(path.parts))
        return digest(ascii([(p.relative_to(reference).as_posix(), content(str(p))) for p in kept]))
    if not is_file(reference):
        return digest(reference)
    with Path(reference).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:12]


def _turns(sample: Sample, read: Callable[[str], str]) -> list[Any]:
    """What is asked. Message ids are random, so they are left out."""
    if isinstance(sample.input, str):
        return [sample.input]
    return [[turn.role, turn.text, *map(read, _media(turn))] for turn in sample.input]


def _plain(value: Any) -> Any:
    """A value in the same order in every process, which a set is not."""
    if isinstance(value, dict):
        return {str(key): _plain(entry) for key, entry in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(str, value))
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value


def _hash(value: Any) -> str:
    fields = to_jsonable_python(
        _plain(value),
        bytes_mode="hex",
        fallback=lambda other: other.tolist() if hasattr(other, "tolist") else type(other).__name__,
    )
    return digest(json.dumps(fields, sort_keys=True))


def checksums(samples: Iterable[Sample]) -> dict[str, dict[str, str]]:
    """For each sample's id, a hash of each part that it has."""
    read, found = cache(content), {}
    for name, sample in by_id(samples).items():
        box = sample.sandbox
        config = box and (read(box.config) if isinstance(box.config, str) else box.config)
        parts = {
            "input": [_turns(sample, read), sorted(sample.choices or ())],
            "target": answers(sample.target, sample.choices),
            "metadata": sample.metadata,
            "files": {place: read(file) for place, file in (sample.files or {}).items()},
            "setup": sample.setup and read(sample.setup),
            "sandbox": box and [box.type, config],
        }
        found[name] = {part: _hash(value) for part, value in parts.items() if value}
    return found


def _declared(sample: Sample, key: str) -> Value:
    metadata = sample.metadata or {}
    if metadata.get(key) is None:
        others = [name for name in metadata if name != key]
        hint = f": {suggest(key, others)}" if others else ""
        raise InputError(f"sample {sample.id!r} has no {key!r} in its metadata{hint}")
    return metadata[key]


def sample_pool(
    samples: Iterable[Sample], *axes: str, family: str | None = None, max_uses: int | None = 1
) -> Pool:
    """A pool with one item for each sample.

    Each of `axes`, and `family`, is a key of the samples' metadata. A sample runs at most
    `max_uses` times, each as an epoch of its own; None sets no limit.
    """
    if not axes:
        raise InputError("name the metadata key that holds each sample's difficulty")
    known = by_id(samples)
    sums = checksums(known.values())
    items = [
        Item(
            id=name,
            context={axis: _declared(sample, axis) for axis in axes},
            family=None if family is None else str(_declared(sample, family)),
            checksums=sums[name],
        )
        for name, sample in known.items()
    ]
    return Pool(items=items, max_uses=max_uses)


class PoolSamples:
    """Runs a pool's item as the sample of the same id. Its nth use is epoch n.

    A trial keeps its id and epoch over a restart, so Inspect's retry reuses a finished sample.
    """

    def __init__(
        self, study: Study, dataset: Iterable[Sample], sums: dict[str, dict[str, str]] | None = None
    ) -> None:
        if study.design.pool is None:
            raise InputError(
                "the study has no pool: give it pool=sample_pool(task.dataset, ...), "
                "or give adapt a `generate` function that makes a sample for each trial"
            )
        known = by_id(dataset)
        if missing := [item.id for item in study.design.pool.items if item.id not in known]:
            raise InputError(
                f"the task has no sample with the id {missing[0]!r} "
                f"({len(missing)} of the study's items have none)"
            )
        self._samples = {item.id: known[item.id] for item in study.design.pool.items}
        self.checksums = sums or checksums(self._samples.values())
        if not study.design.pool.items[0].checksums:
            self._check_numbering(study)
        self._subject_axis = study.design.aim.subject_axis or ""
        self._trials: dict[object, set[int]] = defaultdict(set)
        for trial in (*(r.trial for r in study.records), *(t for t, _ in study.unfinished)):
            if trial.item:
                self.trials_of(trial).add(trial.id)

    def _check_numbering(self, study: Study) -> None:
        """A journal with no checksums cannot follow ids that have moved."""
        inputs = {repr(prompt_of(sample)) for sample in self._samples.values()}
        for trial, outcome, _ in study.records:
            if trial.item and outcome.prompt and repr(outcome.prompt) in inputs:
                own = prompt_of(self._samples[trial.item.id])
                if own != outcome.prompt:
                    raise JournalError(
                        f"the journal {study.journal} knows samples only by their ids, and "
                        f"{trial.item.id!r} is now another sample's. Restore the dataset's order, "
                        "or start a new journal."
                    )

    def __call__(self, trial: Trial) -> tuple[Sample, int]:
        assert trial.item is not None
        uses = self.trials_of(trial)
        uses.add(trial.id)
        epoch = sum(number <= trial.id for number in uses)
        return self._samples[trial.item.id].model_copy(deep=True), epoch

    def trials_of(self, trial: Trial) -> set[int]:
        """The ids of the trials that share this one's item and its model."""
        model = trial.context.get(self._subject_axis)
        return self._trials[trial.item.id, model] if trial.item else set()

    def describe(self) -> str:
        """A hash of every question and answer. Message ids are random, so they are left out."""
        hashed = hashlib.sha256()
        for name, sample in sorted(self._samples.items()):
            turns = (
                [sample.input] if isinstance(sample.input, str) else [m.text for m in sample.input]
            )
            hashed.update(ascii((name, turns, self._answer(sample))).encode())
        return f"{len(self._samples)} samples, hash {hashed.hexdigest()[:16]}"

    def _answer(self, sample: Sample) -> object:
        return sample.target

    def describe_choices(self) -> str | None:
        """A hash of the answers that multiple-choice samples offer, in any order."""
        choices = [sorted(sample.choices or ()) for _, sample in sorted(self._samples.items())]
        return digest(ascii(choices)) if any(choices) else None


class ShuffledSamples(PoolSamples):
    """Samples whose choices may be shuffled anew in each run, and their letters with them."""

    def _answer(self, sample: Sample) -> object:
        return answers(sample.target, sample.choices)


class FreshSamples:
    """Runs what the user's function makes of a trial, with the context in its metadata."""

    def __init__(self, generate: Callable[[Trial], Sample]) -> None:
        self.generate = generate
        self.checksums: dict[str, dict[str, str]] = {}

    def __call__(self, trial: Trial) -> tuple[Sample, int]:
        sample = self.generate(trial)
        if not isinstance(sample, Sample):
            raise InputError(f"`generate` must return a Sample, not {sample!r:.80}")
        # Inspect's retry reuses a sample by its id, so the id must differ whenever the trial does.
        check = zlib.crc32(trial.model_dump_json().encode())
        metadata = {**trial.context, **(sample.metadata or {})}
        return sample.model_copy(
            update={"id": f"{trial.id:05}-{check:08x}", "metadata": metadata}
        ), 1

    def describe(self) -> str:
        return f"made by {stamp(self.generate)}"

    def describe_choices(self) -> None:
        """The function's stamp covers them."""
