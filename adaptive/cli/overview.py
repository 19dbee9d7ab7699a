"""The list of commands in `adaptive --help`, grouped by job."""

from typing import Any

from typer.core import TyperGroup

JOBS = {
    "Measure": ("demo", "eval", "harbor", "init", "plan", "run"),
    "Read a study": ("status", "report", "export", "serve"),
    "Compare and track": ("compare", "series", "monitor"),
    "Run trials with your own harness": ("ask", "tell", "work"),
    "Analyse runs that you already have": (
        "replay",
        "fit",
        "horizon",
        "budget",
        "attempts",
        "forecast",
    ),
    "Check how far a result carries": ("elicit", "judge", "variance", "detection", "invariance"),
}


class ByJob(TyperGroup):
    """Lists the everyday commands first, and those of other installed kinds last."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        others = sorted(set(self.commands).difference(*JOBS.values()))
        widest = max(map(len, self.commands))
        for job, names in {**JOBS, "Other commands": others}.items():
            rows = [
                (name.ljust(widest), self.commands[name].get_short_help_str(limit=200))
                for name in names
                if name in self.commands
            ]
            if rows:
                with formatter.section(job):
                    formatter.write_dl(rows)
