"""The [selection] table of a spec."""

from typing import Any

from pydantic import PositiveInt

from adaptive.core.errors import InputError
from adaptive.kinds.selection.settings import CANDIDATE, Preference
from adaptive.kinds.spec_table import SpecTable
from adaptive.pools.settings import IntervalKind
from adaptive.study.study import Study


class SelectionTable(SpecTable):
    """The arguments of `selection_study`. The candidates are by default the spec's subjects."""

    items: str
    history: str | list[str] | None = None
    candidates: tuple[str, ...] | None = None
    prefer: Preference | None = None
    interval: IntervalKind | None = None
    predictors: tuple[str, ...] | None = None
    weight: str | None = None
    by: str | None = None
    runs: PositiveInt | None = None
    cost_aware: bool | None = None
    columns: dict[str, str] | None = None

    files = ("items", "history")
    subject_axis = CANDIDATE

    def study(self, **arguments: Any) -> Study:
        from adaptive.kinds.selection.study import selection_study  # other specs need not load it

        plain = {"level": 0.5, "strategy": "information", "baseline": None, "deterministic": False}
        for key, default in plain.items():
            if arguments.pop(key, default) != default:
                raise InputError(f"{key} cannot be given with [selection]")
        if (subjects := arguments.pop("subjects", None)) and "candidates" in arguments:
            raise InputError("the [[subjects]] are the candidates: leave out selection.candidates")
        if not arguments.setdefault("candidates", subjects):
            raise InputError("[selection] needs [[subjects]], or the names of its candidates")
        return selection_study(**arguments)
