"""Other tools' logs: Inspect, lm-eval, HELM, Harbor, SWE-bench, promptfoo and EvalPlus."""

from adaptive.readers.logs.formats import from_document, from_lines, in_folder
from adaptive.readers.logs.joining import Keep, from_logs, of_benchmark
from adaptive.readers.logs.log import Log

__all__ = ["Keep", "Log", "from_document", "from_lines", "from_logs", "in_folder", "of_benchmark"]
