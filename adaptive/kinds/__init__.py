"""The kinds of measurement, a folder each, and what it takes to write another."""

from typing import TYPE_CHECKING

from adaptive.core.shadowing import check_strategies
from adaptive.exports import lazy_exports

if TYPE_CHECKING:
    from adaptive.core.result import Check as Check
    from adaptive.core.result import Estimate as Estimate
    from adaptive.core.result import Findings as Findings
    from adaptive.core.result import Prediction as Prediction
    from adaptive.core.result import Summary as Summary
    from adaptive.kinds.conformance import check_kind as check_kind
    from adaptive.kinds.design import Design as Design
    from adaptive.kinds.design import Target as Target
    from adaptive.kinds.protocol import Choice as Choice
    from adaptive.kinds.protocol import Measure as Measure
    from adaptive.kinds.protocol import Request as Request
    from adaptive.registry import Kind as Kind
    from adaptive.report.view import Figure as Figure
    from adaptive.report.view import Section as Section
    from adaptive.report.view import Table as Table
    from adaptive.report.view import View as View

_HOMES = {
    "Check": "core.result",
    "Choice": "kinds.protocol",
    "Design": "kinds.design",
    "Estimate": "core.result",
    "Figure": "report.view",
    "Findings": "core.result",
    "Kind": "registry",
    "Measure": "kinds.protocol",
    "Prediction": "core.result",
    "Request": "kinds.protocol",
    "Section": "report.view",
    "Summary": "core.result",
    "Table": "report.view",
    "Target": "kinds.design",
    "View": "report.view",
    "check_kind": "kinds.conformance",
}
__all__ = sorted(_HOMES)
__getattr__ = lazy_exports(__name__, _HOMES)

check_strategies()
