"""Compares an eval with the one whose journal it resumes."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from adaptive.core.errors import JournalError
from adaptive.core.frozen import as_stored
from adaptive.core.identity import Identity, differences
from adaptive.integrations.inspect.source import edits
from adaptive.study.study import Study

Checksums = Mapping[str, dict[str, str]]


def adopt(
    study: Study, identity: Identity, checksums: Checksums, *, accept: bool, ways_on: str
) -> None:
    """Record what the eval measures. Once a trial is scored, a change is refused by name.

    With `accept`, a change to the task is recorded instead. Another model is always refused.
    `ways_on` ends the message of a refusal that `accept` would have lifted.
    """
    if not any(record.outcome.score is not None for record in study.records):
        study.revise(identity.model_copy(update={"name": study.identity.name}), checksums, None)
        return
    new = as_stored(identity)
    old = {part: known or new[part] for part, known in as_stored(study.identity).items()}
    old["subject"].setdefault("setup", new["subject"]["setup"])  # format 1 lacks it
    for each in old, new:  # stored with the subject, though they are the samples'
        each["task"] = {**each["task"], "choices": each["subject"]["setup"].get("choices")}
        each["subject"] = {**each["subject"], "setup": each["subject"]["setup"] | {"choices": None}}
        each["prompt"] = dict(each["prompt"])
    refusal = f"the journal {study.journal} holds a different measurement"
    if others := "; ".join(islice(differences(old["subject"], new["subject"], "subject"), 5)):
        raise JournalError(f"{refusal}: {others}. Undo the change, or start a new journal.")
    changes = "; ".join(islice(_task_changes(study, old, new, checksums), 8))
    if changes and not accept:
        raise JournalError(f"{refusal}: {changes}. {ways_on}")
    study.revise(identity.model_copy(update={"name": old["name"]}), checksums, changes or None)


def _task_changes(
    study: Study, old: dict[str, Any], new: dict[str, Any], checksums: Checksums
) -> Iterator[str]:
    """The changes that have a plain name come first, and are taken out of `old` and `new`."""
    items = study.design.pool.items if study.design.pool and checksums else ()
    # Formats 1 and 2 have no source, and one hash for all samples that moves with their ids.
    before, after = old["prompt"].pop("source", None), new["prompt"].pop("source")
    repooled = False
    if items and items[0].checksums:
        changed = list(_sample_changes({it.id: it.checksums or {} for it in items}, checksums))
        repooled = old["task"].pop("samples", None) != new["task"].pop("samples") and not changed
        del old["task"]["choices"], new["task"]["choices"]
        yield from changed
    if before:
        yield from edits(before["running"], after["running"])
        both = before["building"] and after["building"]  # `adapt` records none
        for edit in edits(before["building"], after["building"]) if both else ():
            if repooled:  # the edit is how the samples were shuffled or dropped
                logging.getLogger("adaptive").warning(
                    "note: %s, in no code that runs a sample", edit
                )
            else:
                yield edit
    for part in "prompt", "task", "scorer":
        yield from differences(old[part], new[part], part)


def _sample_changes(old: Checksums, new: Checksums) -> Iterator[str]:
    changed = defaultdict(list)
    for name, parts in new.items():
        for part in {**old[name], **parts}:
            if old[name].get(part) != parts.get(part):
                changed[part].append(name)
    for part, names in changed.items():
        yield f"the {part} of {len(names):,} of the samples changed, such as {names[0]!r}"
