"""One file of another tool's results, in the form that the readers of all tools give."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from adaptive.readers.roles import ABOUT, AMBIGUOUS, CHOSEN_BY, ROLES
from adaptive.readers.table import key

# Columns that say who ran and how it went. A field of a sample never takes the place of one.
_OURS = (
    "base_model", "identity", "epoch", "total_tokens", "generation_cost", *CHOSEN_BY,
    *(names[0] for names in ABOUT.values()),
)  # fmt: skip
_RESERVED = {key(name) for name in (*ROLES["agent"], *ROLES["score"][:2], *_OURS)} - {*AMBIGUOUS}


@dataclass
class LoggedRun:
    """One attempt at one item.

    `fields` describe the item, and `columns` the attempt. `uuid` is the same in each copy of it.
    `label` is the identity of a run that has no uuid, and `content` a hash of what was asked.
    `document` is a hash of what the answer was graded against, where a tool logs that apart.
    `cluster` and `stratum` are as in `Runs`.
    """

    item: Any
    scores: dict[str, Any]
    fields: dict[str, Any] = field(default_factory=dict)
    columns: dict[str, Any] = field(default_factory=dict)
    uuid: str | None = None
    label: str | None = None
    content: str = ""
    document: str = ""
    error: str | None = None
    cluster: str | None = None
    stratum: str | None = None


@dataclass
class Log:
    """A file's runs by their place in it, and what the file says about them.

    `scores` names the scores that may be the default, the tool's headline first. If the tool has no
    headline, the user must choose. `reported` holds the tool's own metric and value for a score,
    and `causes` the reasons why a plain mean could differ from it. `withdrawn` holds the uuids of
    runs that count in no log. One of the `score_notes` is given only if its score is read.
    With `has_rewards`, the scores are Harbor's rewards, and one that a scored run lacks is 0.

    The settings are by name. Two logs of a model are of unlike runs if they differ in
    `model_settings`, or if they are of one task and differ in `task_settings`, `scorers` or
    `revision`. `study` holds the columns of the study that chose the runs, if one did. `stratum`
    is that of all its runs, and `metric` the tool's headline if that is no mean of scores.
    """

    path: Path
    model: str
    task: str
    runs: dict[str, LoggedRun] = field(default_factory=dict)
    scores: list[str] = field(default_factory=list)
    has_headline: bool = True
    has_rewards: bool = False
    reported: dict[str, tuple[str, float]] = field(default_factory=dict)
    causes: list[str] = field(default_factory=list)
    withdrawn: set[str] = field(default_factory=set)
    model_settings: dict[str, Any] = field(default_factory=dict)
    task_settings: dict[str, Any] = field(default_factory=dict)
    scorers: dict[str, Any] = field(default_factory=dict)
    revision: str | None = None
    stratum: str | None = None
    reducer: str | None = None
    metric: str | None = None
    study: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    score_notes: dict[str, str] = field(default_factory=dict)

    @property
    def score_names(self) -> list[str]:
        return list({name: None for run in self.runs.values() for name in run.scores})


def flatten(values: Mapping[str, Any], prefix: str = "", *, lists: bool = False) -> dict[str, Any]:
    """A mapping's values, those of inner mappings under names such as "a.b". Lists are optional."""
    flat: dict[str, Any] = {}
    for name, value in values.items():
        if isinstance(value, dict):
            flat |= flatten(value, f"{prefix}{name}.", lists=lists)
        elif lists or not isinstance(value, list):
            flat[f"{prefix}{name}"] = value
    return flat


def item_fields(values: Mapping[str, Any], prefix: str, scores: Collection[str]) -> dict[str, Any]:
    """An item's own fields as columns. One named like a score or one of ours gets the prefix."""
    return {
        f"{prefix}.{name}" if name in scores or key(name) in _RESERVED else name: value
        for name, value in flatten(values).items()
    }
