"""Coverage at the stop, bias, and trials over the Cramér–Rao limit, with the default settings."""

from functools import partial

import numpy as np

from adaptive.report.charts import BLUE, GREY, RED
from adaptive.report.plotting import new_plot, save_png
from benchmarks.threshold.harness import header, mean, parser, repeat, row
from benchmarks.threshold.truths import HELD_OUT, Cell, outcome

CELLS = {
    "logistic, slope 0.3, width 1.5": Cell(slope=0.3, width=1.5),
    **{f"logistic, slope {s:g}": Cell(slope=s) for s in (0.55, 1, 1.7, 3)},
    **{shape: Cell(shape) for shape in ("gumbel", "ceiling 85%")},
    "cauchy, slope 0.65": Cell("cauchy", 0.65),
    "1 if solved, else about 0.4": Cell("floor 40%", 0.4, consolation=0.4),
    **{
        f"{shape}, slope 1": Cell(shape, 1)
        for shape in (
            "ceiling 70%",
            "plateau at 75%",
            *(f"plateau at {p}%" for p in (70, 65, 60)),
            *(f"shelf at {p}%" for p in (30, 35, 40)),
            *sorted(HELD_OUT),
        )
    },
    "plateau at 65%, slope 2": Cell("plateau at 65%", 2),
    "ceiling 85%, slope 2": Cell("ceiling 85%", 2),
    "within a doubling of the edge": Cell(slope=1, thresholds=(11, 12)),
    "level 80%, slope 1.2": Cell(slope=1.2, level=0.8),
    "level 80%, ceiling 90%": Cell("ceiling 90%", 1.2, 0.8),
    "integer axis, slope 1": Cell(slope=1, integer=True),
    "integer axis, slope 3": Cell(slope=3, integer=True),
    "partial credit, 5 parts": Cell(parts=5),
    "16 in flight, slope 1": Cell(slope=1, flight=16),
    "recorded model": Cell("recorded", 1.05),
    "pool of 10, 100 trials": Cell(slope=1, items=10, width=None, max_trials=100),
    "pool of 40, rigid items": Cell(slope=1, items=40, item_sd=5, width=None, max_trials=70),
    "pool of 400, 12 families": Cell(slope=1, items=400, families=12, width=1.6, max_trials=300),
    "stop at 20 trials": Cell(width=None, max_trials=20),
    "stop at 50 trials": Cell(width=None, max_trials=50),
    **{f"confidence {c:.0%}": Cell(slope=1, confidence=c) for c in (0.5, 0.8, 0.9)},
    "confidence 99%, slope 1.5": Cell(slope=1.5, confidence=0.99),
}


def has_limit(cell):
    """The limit is that of fresh pass-or-fail trials, for a target width."""
    return cell.width is not None and not cell.items and cell.parts == 1 and not cell.consolation


def plot(results, path):
    figure, (left, right) = new_plot(1, 2, size=(9, 1 + 0.24 * len(results)), sharey=True)
    for place, (name, runs) in enumerate(results.items()):
        cell, covered = CELLS[name], np.mean([run["coverage"] for run in runs])
        error = 1.96 * np.std([run["coverage"] for run in runs]) / np.sqrt(len(runs))
        gap = 100 * (covered - cell.confidence)
        left.errorbar(gap, place, xerr=100 * error, fmt="o", color=BLUE, markersize=4)
        if has_limit(cell):
            right.barh(place, np.mean([run["trials"] for run in runs]), color=BLUE, height=0.6)
            right.plot(cell.limit, place, "|", color=RED, markersize=11, markeredgewidth=2)
    left.axvline(0, color=GREY)
    left.set_yticks(range(len(results)), list(results), fontsize=8)
    left.set(xlabel="coverage less nominal, in points (95% bars)", ylim=(len(results), -1))
    right.set(xlabel="mean trials; the mark is the limit", xscale="log")
    save_png(figure, path)


def main():
    flags = parser(__doc__, runs=1000)
    flags.add_argument("cells", nargs="*", help="run only the cells whose names hold one of these")
    options, results = flags.parse_args(), {}
    header("Subject", "Coverage, %", "Bias", "Trials", "Limit", "Ratio", "Target met")
    for name, cell in CELLS.items():
        if options.cells and not any(part in name for part in options.cells):
            continue
        runs = results[name] = repeat(partial(outcome, cell), options)
        column = {key: [run[key] for run in runs] for key in runs[0]}
        row(
            name + " †" * (cell.shape in HELD_OUT),
            mean(column["coverage"], 100),
            mean(column["error"], digits=2),
            mean(column["trials"], digits=0),
            f"{cell.limit:.0f}" if has_limit(cell) else "",
            f"{np.mean(column['trials']) / cell.limit:.2f}" if has_limit(cell) else "",
            f"{np.mean(column['precise']):.0%}" if cell.width else "",
        )
    plot(results, options.out / "calibration.png")


if __name__ == "__main__":
    main()
