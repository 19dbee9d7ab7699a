"""Compares an eval with the one whose journal it resumes."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from adaptive.core.errors import InputError, JournalError
from adaptive.core.frozen import as_stored
from adaptive.core.identity import Identity, differences, measured
from adaptive.core.trial import Outcome
from adaptive.integrations.harness.scale import Scale
from adaptive.integrations.harness.source import edits
from adaptive.study.study import Study

Checksums = Mapping[str, dict[str, str]]

_EVALS = "evals"
_CHOICE, _SCALE = ("scorer", "score_key", "formula"), ("score_range", "pass_mark")


class Regrading(NamedTuple):
    """The trials that this run grades otherwise, and the changes that their outcomes allow."""

    outcomes: Mapping[int, Outcome]
    any_scorer: bool
    any_scale: bool

    def refused(self, old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
        """The changes of scorer or scale that it cannot follow. All are taken out of both sides."""
        before, after = ({key: each.pop(key, None) for key in _CHOICE} for each in (old, new))
        scales = [{key: each.pop(key, None) for key in _SCALE} for each in (old, new)]
        if not self.any_scorer:
            yield from differences(before, after, "scorer")
        if before == after and not self.any_scale:
            yield from differences(scales[0], scales[1], "scorer")


def adopt(
    study: Study,
    evals: Mapping[str, Identity],
    checksums: Checksums,
    regrading: Regrading,
    *,
    accept: bool,
    ways_on: str,
) -> None:
    """Record what the named evals measure. Once a trial is scored, a change is refused by name.

    With `accept`, a change to a task is recorded instead. Another model or scale is refused.
    `ways_on` ends the message of a refusal that `accept` would have lifted.
    """
    identity = _joint(evals).model_copy(update={"name": study.identity.name})
    outcomes = [*(record.outcome for record in study.records), *regrading.outcomes.values()]
    if all(outcome.score is None for outcome in outcomes):
        study.revise(identity, checksums, None, regrading.outcomes)
        return
    refusal = f"the journal {study.journal} holds a different measurement"
    found: dict[str, str] = {}
    for name, own in evals.items():
        stored = as_stored(study.identity)
        if len(evals) > 1:
            stored = {part: stored[part].get(_EVALS, {}).get(name) for part in measured(own)}
        old, new = _comparable(stored, as_stored(own))
        if others := "; ".join(islice(differences(old["subject"], new["subject"], "subject"), 5)):
            raise JournalError(f"{refusal}: {others}. Undo the change, or start a new journal.")
        if others := "; ".join(regrading.refused(old["scorer"], new["scorer"])):
            raise JournalError(f"{refusal}: {others}. Undo the change, or start a new journal.")
        for change in islice(_task_changes(study, old, new, checksums), 8):
            found.setdefault(change, f"{name}: {change}" if name else change)
    if (changes := "; ".join(found.values())) and not accept:
        raise JournalError(f"{refusal}: {changes}. {ways_on}")
    study.revise(identity, checksums, changes or None, regrading.outcomes)


def check_scorers(baseline: Study, rules: Mapping[str, Scale]) -> None:
    """Refuse a baseline's journal that another scorer graded last. `rules` are by part."""
    stored: dict[str, Any] = baseline.identity.scorer
    for name, rule in rules.items():
        old = stored.get(_EVALS, {}).get(name, {}) if _EVALS in stored else stored
        before, after = ({key: each.get(key) for key in _CHOICE} for each in (old, vars(rule)))
        if any(before.values()) and (change := next(differences(before, after), None)):
            raise InputError(
                f"the baseline {baseline.journal} is graded otherwise: {change}. Run its own "
                "command again with this --scorer, which grades its samples anew"
            )


def _joint(evals: Mapping[str, Identity]) -> Identity:
    """Each part of the identity of several evals holds theirs by name."""
    first, *others = (evals[name] for name in sorted(evals))
    if not others:
        return first
    parts: dict[str, Any] = {
        part: {_EVALS: {name: getattr(own, part) for name, own in evals.items()}}
        for part in measured(first)
    }
    models = sorted({str(own.subject["model"]) for own in evals.values()})
    parts["subject"]["model"] = ", ".join(models)
    benchmark = ", ".join(sorted({str(own.benchmark) for own in evals.values()}))
    return Identity(**parts, benchmark=benchmark, cost_unit=first.cost_unit)


def _comparable(stored: dict[str, Any], new: dict[str, Any]) -> tuple[dict[str, Any], ...]:
    old = {part: known or new[part] for part, known in stored.items()}
    old["subject"].setdefault("setup", new["subject"]["setup"])  # format 1 lacks it
    for each in old, new:  # stored with the subject, though they are the samples'
        each["task"] = {**each["task"], "choices": each["subject"]["setup"].get("choices")}
        each["subject"] = {**each["subject"], "setup": each["subject"]["setup"] | {"choices": None}}
        each["prompt"], each["scorer"] = dict(each["prompt"]), dict(each["scorer"])
    return old, new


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
