"""Sorts a study's own checks and the tools' evidence under the four steps (Kane, 2013)."""

import os
import shlex
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

from adaptive.core.frozen import Frozen
from adaptive.core.identity import Identity
from adaptive.core.interval import ThresholdInterval
from adaptive.core.result import Check, Result
from adaptive.evidence.argument import provenance
from adaptive.evidence.argument.provenance import AnyEvidence, Weights
from adaptive.evidence.base import Evidence
from adaptive.registry import load
from adaptive.study.study import Study

State = Literal["clear", "concern", "not checked", "not needed"]

# A share of unread replies this large can move a success rate by as much as its usual interval.
_UNREAD = 0.05
_PAIR = "adaptive compare {} --question {} --margin M"

# For each step its question, and for each of its topics a title and the command that checks it.
_STEPS: dict[str, tuple[str, dict[str, tuple[str, str]]]] = {
    "scoring": (
        "Do the scores reflect the replies?",
        {
            "replies": ("Replies", "adaptive run SPEC"),
            "judge": ("Judge", "adaptive judge REFERENCE --study JOURNAL"),
            "detection": ("Abstention", "adaptive detection TABLE"),
        },
    ),
    "generalization": (
        "Do these items and prompts stand for the frame?",
        {
            "health": ("Health of the study", "adaptive run SPEC"),
            "variance": ("Variance", "adaptive variance TABLE --facets item,prompt"),
            "elicitation": ("Elicitation", "adaptive elicit SPEC --prompts PROMPTS"),
            "difference": ("Other conditions", "adaptive compare SPEC OTHER_SPEC --margin M"),
        },
    ),
    "extrapolation": (
        "Does the frame stand for real use?",
        {
            "ablation": ("Shortcuts", _PAIR.format("SPEC WITHOUT_CUE", "ablation")),
            "contamination": ("Contamination", _PAIR.format("KNOWN FRESH", "contamination")),
            "reactivity": ("Reactivity", _PAIR.format("SPEC WITHOUT_SIGNS", "reactivity")),
            "invariance": ("Invariance", "adaptive invariance RUNS --reference SUBJECT"),
            "attempts": ("Repeated attempts", "adaptive attempts RUNS --k 1 --k 10"),
            "usage": ("Real use", "adaptive elicit SPEC --prompts PROMPTS --usage LOG"),
        },
    ),
    "decision": (
        "What use does this support, and what should be monitored?",
        {
            "precision": ("Precision", "adaptive run SPEC --set stop.width=W"),
            "gate": ("Release gate", "adaptive run SPEC --set stop.above=X"),
            "monitoring": ("Monitoring", "adaptive monitor SPEC --baseline JOURNAL"),
        },
    ),
}


class Topic(Frozen):
    """One thing that could undo a step. `command` would check it, if it is not checked."""

    name: str
    title: str
    state: State
    checks: tuple[Check, ...]
    evidence: tuple[AnyEvidence, ...]
    caveats: tuple[str, ...]
    command: str | None


class Step(Frozen):
    name: str
    question: str
    topics: tuple[Topic, ...]


def _titles(step: Step, state: State) -> str:
    """The step's topics that are in this state, as a list in words."""
    return ", ".join(topic.title.lower() for topic in step.topics if topic.state == state)


class Argument(Frozen):
    """The validity report as data. `corrected` is the threshold after a judge's errors."""

    kind: Literal["validity"] = "validity"
    estimand: str
    identity: Identity
    fingerprint: str
    weights: Weights | None
    warnings: tuple[str, ...]
    corrected: ThresholdInterval | None
    steps: tuple[Step, ...]
    supports: tuple[str, ...]
    monitor: tuple[str, ...]


def build_argument(
    study: Study,
    *,
    evidence: Iterable[Evidence | str | os.PathLike[str]] = (),
    weights: str | os.PathLike[str] | None = None,
) -> Argument:
    """The four steps for a study.

    Each entry of `evidence` is what a validity tool returned, or a file of its JSON. Evidence
    about another subject is refused. `weights` is the model's file, which is hashed.
    """
    result = study.result()
    checks = defaultdict(list, _own_checks(study, result))
    cited: defaultdict[str, list[AnyEvidence]] = defaultdict(list)
    caveats: defaultdict[str, list[str]] = defaultdict(list)
    corrected = None
    for entry in evidence:
        found = entry if isinstance(entry, Evidence) else provenance.read_evidence(entry)
        caveat = found.caveat(
            result, f"the {found.kind} evidence" if found is entry else str(entry)
        )
        found = found.beside(result)
        if "judge" in result.identity.scorer:
            found = found.model_copy(update={"checks": _without_judge(found.checks)})
        topic = next(iter(found.topics()))
        cited[topic].append(found)
        caveats[topic] += filter(None, [caveat])
        for name, more in found.topics().items():
            checks[name] += more
        corrected = found.correction() or corrected
    if not corrected:
        checks["judge"] += [check for check in result.health if check.name == "unchecked_judge"]
    by_rule = bool(result.identity.scorer) and "judge" not in result.identity.scorer
    journal = shlex.quote(study.journal.name) if study.journal else "JOURNAL"

    def topic_of(name: str, title: str, command: str) -> Topic:
        state: State = "clear" if all(check.ok for check in checks[name]) else "concern"
        if not cited[name] and (not checks[name] or name == "judge"):
            state = "not needed" if name == "judge" and by_rule else "not checked"
        return Topic(
            name=name,
            title=title,
            state=state,
            checks=checks[name],
            evidence=cited[name],
            caveats=tuple(dict.fromkeys(caveats[name])),
            command=command.replace("JOURNAL", journal) if state == "not checked" else None,
        )

    steps = [
        Step(name=name, question=question, topics=[topic_of(k, *v) for k, v in topics.items()])
        for name, (question, topics) in _STEPS.items()
    ]
    aliases = [] if weights else provenance.aliases(study, result)
    warnings = [
        f"The name {alias} is only an alias: the weights behind it can change without notice. "
        "Name a dated snapshot, or give the weights file with --weights."
        for alias in aliases
    ]
    return Argument(
        estimand=result.estimand,
        identity=result.identity,
        fingerprint=result.identity.fingerprint,
        weights=provenance.hash_weights(weights) if weights else None,
        warnings=warnings,
        corrected=corrected,
        steps=steps,
        supports=_supports(result, steps),
        monitor=_monitor(study, result, aliases),
    )


def _without_judge(checks: Iterable[Check]) -> tuple[Check, ...]:
    """A judged study's warning belongs under its own topic, where evidence can lift it."""
    return tuple(check for check in checks if check.name != "unchecked_judge")


def _own_checks(study: Study, result: Result) -> dict[str, list[Check]]:
    """What the study says of itself, by topic."""
    checks = {"health": list(_without_judge(result.health if result.trials else ()))}
    outcomes = [record.outcome for record in study.records]
    if any(outcome.reply is not None or outcome.error or outcome.flag for outcome in outcomes):
        unread = sum(bool(outcome.flag or outcome.error) for outcome in outcomes)
        ok = unread <= _UNREAD * len(outcomes)
        message = (
            f"{unread:,} of {len(outcomes):,} trials were errors, or were unparseable, cut off, "
            "refused or timed out."
        )
        advice = "" if ok else " The result depends on how these are counted: read them."
        checks["replies"] = [Check(name="replies", ok=ok, message=message + advice)]
    if result.trials and (tool := load("tools", result.summary.kind)):
        own: Evidence = tool(study)
        checks |= {topic: list(_without_judge(found)) for topic, found in own.topics().items()}
    if study.stop.width is not None:
        ok = result.width <= study.stop.width
        message = f"The interval is {'as narrow as' if ok else 'wider than'} the width asked for."
        checks["precision"] = [Check(name="precision", ok=ok, message=message)]
    if result.decision and study.stop.above is not None:
        message = f"Is it above {study.stop.above:g}? The answer is: {result.decision}."
        checks["gate"] = [Check(name="gate", ok=result.decision != "undecided", message=message)]
    if result.verdict:
        message = f"The verdict against the baseline is: {result.verdict}."
        checks["gate"] = [Check(name="gate", ok=result.verdict == "pass", message=message)]
    return checks


def _supports(result: Result, steps: Sequence[Step]) -> list[str]:
    """How far the claim reaches. A step carries it only as far as its own evidence does."""
    if not result.trials:
        return ["Nothing yet: no trial has been scored."]
    lines = [
        "The estimate describes this subject with this prompt, on this task, as scored here. A "
        "failure means not elicited under these conditions; it does not show an inability."
    ]
    if result.extrapolated:
        lines.append("It lies outside the tested range, so it rests on the curve's assumed shape.")
    if unsure := [check.name for check in result.health if check.state == "cannot tell"]:
        lines.append(f"These health checks cannot tell from the trials run: {', '.join(unsure)}.")
    uses = ("true success", "other items and prompts", "real use")
    for step, use in zip(steps[:3], uses, strict=True):
        concerns, unchecked = _titles(step, "concern"), _titles(step, "not checked")
        if concerns:
            line = f"Carrying it to {use} is in doubt: see {concerns}."
        elif _titles(step, "clear"):
            line = f"What was checked does not speak against carrying it to {use}."
        else:
            line = f"Nothing here supports carrying it to {use}."
        lines.append(line + (f" Not checked: {unchecked}." if unchecked else ""))
    return lines


def _monitor(study: Study, result: Result, aliases: Sequence[str]) -> list[str]:
    axes = " and ".join(axis.name for axis in study.design.axes)
    lines = [
        f"The {axes} of real tasks, against the range that was tested."
        if axes
        else "How real tasks differ from the items that were tested.",
        "Any change of model, prompt, sampling or scorer: each makes a new measurement.",
    ]
    lines += [f"The model behind {a}: watch it with `adaptive monitor`." for a in aliases]
    if "judge" in result.identity.scorer:
        lines.append("The judge's errors, on fresh replies of known truth.")
    if study.design.pool:
        lines.append("The exposure of the pool's items: retire them by max_uses or retire_on.")
    if result.errors or result.flags:
        lines.append("The share of errors and of replies that cannot be read.")
    return lines
