"""The keys of a spec file. docs/reference/spec.md describes them for users."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    JsonValue,
    NonNegativeInt,
    PositiveInt,
    create_model,
    model_validator,
)

from adaptive.controller.settings import RunSettings
from adaptive.core.axis import Axis
from adaptive.core.frozen import Finite, Frozen, NonNegative, Probability
from adaptive.core.gate import Better, gate_of_format_2
from adaptive.core.identity import Identity
from adaptive.core.reading import PLAIN, Reading
from adaptive.core.redaction import redact
from adaptive.core.stop import Stop
from adaptive.kinds.spec_table import SpecTable
from adaptive.registry import load, provided
from adaptive.subjects import AnySubject
from adaptive.subjects.judge import Judge
from adaptive.tasks import AnyTask, Prompt

FORMAT = 1
GATE_KEYS = ("baseline", "margin", "better", "deterministic")

_TABLES = provided("spec_tables")
# A kind with a table of its own sets these itself.
_NOT_WITH_A_TABLE = (
    "axes", "pool", "target", "guess", "model", "constraints", "forbidden", "cost", "cost_aware",
    "prior",
)  # fmt: skip


class PoolTable(Frozen):
    """A table with a row for each item. `columns` maps our names to the table's."""

    table: str
    max_uses: PositiveInt | None = None
    columns: dict[str, str] = {}
    reading: Reading = PLAIN


class Published(Frozen):
    """A baseline that is known only by its result, with the interval at the stop's confidence."""

    name: str = "the baseline"
    value: Finite
    low: Finite
    high: Finite


class _SharedKeys(Frozen):
    """A spec file's content. `path` is where it was read from; other paths start at its folder."""

    format: Literal[1] = 1
    title: Annotated[str, AfterValidator(redact)] | None = None
    journal: str | None = None
    report: str | None = None

    axes: tuple[Axis, ...] = ()
    stop: Stop = Field(default_factory=Stop)
    level: Probability = 0.5
    guess: float = Field(0.0, ge=0, lt=1)
    seed: NonNegativeInt = 0
    strategy: dict[str, JsonValue] = {"name": "information"}
    target: dict[str, Any] | None = None
    model: str | None = None
    constraints: tuple[str, ...] = ()
    forbidden: tuple[str, ...] = ()
    cost: str | None = None
    cost_aware: bool = True
    prior: str | None = None
    pool: PoolTable | None = None
    identity: Identity | None = None

    baseline: str | Published | None = None
    margin: NonNegative | None = None
    better: Better | None = None
    deterministic: bool = False

    subject: AnySubject | None = None
    subjects: tuple[AnySubject, ...] = ()
    task: AnyTask | None = None
    prompt: Prompt | None = None
    judge: Judge | None = None
    run: RunSettings = Field(default_factory=RunSettings)

    _path: Path

    def model_post_init(self, context: Any, /) -> None:
        self._path = Path(context["path"])

    @model_validator(mode="before")
    @classmethod
    def _expand_names(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """A strategy or a target without options may be given by its name alone."""
        short = {"strategy": "name", "target": "kind"}
        return {
            key: {short[key]: value} if key in short and isinstance(value, str) else value
            for key, value in fields.items()
        }

    @model_validator(mode="before")
    @classmethod
    def _gather_gate(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """A gate's keys may also stand in a kind's table. Stored specs have them in [stop.gate]."""
        fields = dict(fields)
        found: dict[str, Any] = {}
        for name in _TABLES:
            if isinstance(table := fields.get(name), dict):
                found |= {key: table[key] for key in GATE_KEYS if key in table}
                fields[name] = {key: table[key] for key in table if key not in GATE_KEYS}
        if isinstance(stop := fields.get("stop"), dict) and isinstance(stop.get("gate"), dict):
            fields["stop"] = {key: stop[key] for key in stop if key != "gate"}
            gate = gate_of_format_2(stop["gate"])
            found |= {key: gate[key] for key in gate if key != "scale"}
        if twice := found.keys() & fields.keys():
            raise ValueError(f"{min(twice)} is given twice: give it once, at the top of the spec")
        return fields | found

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.subject and self.subjects:
            raise ValueError("give [subject] or [[subjects]], not both")
        declared = self.identity and self.identity.model_fields_set - {"benchmark", "cost_unit"}
        if declared and (self.subject or self.subjects):
            raise ValueError(
                "[identity] is for a spec with no subject; a subject has its own, and takes only "
                "benchmark and cost_unit from it"
            )
        own = [name for name in _TABLES if getattr(self, name)]
        if not (own or self.axes or self.target):
            tables = " or ".join(f"[{name}]" for name in _TABLES)
            raise ValueError(f"give at least one [[axes]] table, or a {tables} table")
        for key in (*own[1:], *_NOT_WITH_A_TABLE) if own else ():
            if key in self.model_fields_set:
                raise ValueError(f"{key} cannot be given with [{own[0]}]")
        return self

    @property
    def kind_table(self) -> SpecTable | None:
        """The table of a kind that sets its study up itself, if the spec has one."""
        return next(filter(None, (getattr(self, name) for name in _TABLES)), None)

    @property
    def has_several_studies(self) -> bool:
        """Whether each of [[subjects]] has a study of its own."""
        return bool(self.subjects) and not (self.kind_table and self.kind_table.subject_axis)

    @property
    def path(self) -> Path:
        return self._path

    def locate(self, name: str) -> Path:
        """A path that the spec gives."""
        return self._path.parent / Path(name).expanduser()

    @property
    def report_path(self) -> Path:
        return self.locate(self.report or f"{self._path.stem}.html")

    @property
    def inputs(self) -> list[Path]:
        """The spec and every file that it names, which no output may replace."""
        tables = [
            self.prior,
            isinstance(self.baseline, str) and self.baseline,
            self.pool and self.pool.table,
        ]
        tables += self.kind_table.paths if self.kind_table else []
        tables += [getattr(subject, "table", None) for subject in (self.subject, *self.subjects)]
        return [self._path, *(self.locate(str(name)) for name in tables if name)]


if TYPE_CHECKING:
    Spec = _SharedKeys
else:
    Spec = create_model(
        "Spec",
        __base__=_SharedKeys,
        __doc__=_SharedKeys.__doc__,
        **{name: (load("spec_tables", name) | None, None) for name in _TABLES},
    )
