"""Shows an elicitation search: the three quantities, their gaps, and what the budget bought."""

from adaptive.measures.elicitation.result import Elicited, Quantity
from adaptive.report.page import Figure, Table

_ROWS = 30  # of contenders and of tasks; the JSON has them all


def _quantities(found: Elicited) -> dict[str, Quantity]:
    named = {"uniform capability": found.uniform, "adaptive capability": found.adaptive}
    return named | ({"propensity": found.propensity} if found.propensity else {})


def _row(name: str, q: Quantity, with_axis: bool) -> list[object]:
    threshold = [q.threshold, q.threshold_low, q.threshold_high] if with_axis else []
    return [name, q.rate, q.low, q.high, *threshold]


def _shortened(rows: int) -> str:
    return f" The first {_ROWS} of {rows:,} are shown." if rows > _ROWS else ""


def tables(found: Elicited) -> list[Table]:
    axis, columns = found.axis, ["Rate", "Low", "High"]
    ratio = bool(axis and axis.scale == "log")
    main = Table(
        [
            "Quantity",
            *columns,
            *([f"Threshold ({axis.unit or axis.name})", "Low", "High"] if axis else []),
        ],
        [_row(name, q, bool(axis)) for name, q in _quantities(found).items()],
        f"Scored on {found.fresh_trials:,} fresh trials. Uniform: the best one elicitation over "
        "all tasks. Adaptive: the best for each task. Propensity: the mix in a usage log"
        + ("." if found.propensity else ", which was not given."),
    )
    gaps = Table(
        [
            "Gap",
            *columns,
            *(["Threshold ratio" if ratio else "Threshold", "Low", "High"] if axis else []),
        ],
        [_row(name, q, bool(axis)) for name, q in found.gaps.items()],
        "A winner is only the best that was found, so any gap can come out negative. "
        "An interval of 0 to 0 means that both made the same choices.",
    )
    budget = Table(
        ["Search trials", "Cost", "Leader", "Uniform", "Low", "High", "Adaptive", "Low", "High"],
        [
            [
                c.trials,
                c.cost or None,
                *_row(c.winner, c.uniform, False),
                *_row("", c.adaptive, False)[1:],
            ]
            for c in found.by_budget
        ],
        "Capability against search budget: the leaders at each point, on fresh trials.",
    )
    ranked = sorted(found.contenders, key=lambda c: (c.name != found.winner, -c.trials))
    contenders = Table(
        ["Elicitation", "Search trials", "Rate in the search", "Tasks won"],
        [(c.name, c.trials, c.rate, c.tasks_won) for c in ranked[:_ROWS]],
        "Do not quote these rates: they picked the winner, and cover the tasks unevenly."
        + _shortened(len(ranked)),
    )
    tasks = Table(
        ["Task", "Best elicitation", "Trials"],
        [
            (
                t.task,
                t.winner if t.elicited else f"not elicited within {t.trials:,} trials",
                t.trials,
            )
            for t in found.tasks[:_ROWS]
        ],
        _shortened(len(found.tasks)).strip(),
    )
    return [main, gaps, budget, contenders, tasks]


def figure(found: Elicited) -> Figure | None:
    if found.uniform.rate is None:
        return None
    from adaptive.report.plotting import BAND, BLUE, GREEN, RED, legend, new_plot, percent

    plot, ax = new_plot(size=(8.0, 3.8))
    for name, colour, shift in (("uniform", BLUE, 0.98), ("adaptive", RED, 1.02)):
        scored = [
            (c.trials, q) for c in found.by_budget if (q := getattr(c, name)).rate is not None
        ]
        at = [max(trials, 1) * shift for trials, _ in scored]
        ax.plot(at, [q.rate for _, q in scored], "o-", color=colour, label=f"{name} capability")
        ax.vlines(at, [q.low for _, q in scored], [q.high for _, q in scored], color=colour)
    if (used := found.propensity) and used.rate is not None:
        ax.axhline(used.rate, color=GREEN, label="propensity")
        ax.axhspan(used.low, used.high, color=GREEN, alpha=BAND, linewidth=0)
    ax.set(xscale="log", xlabel="trials spent on the search", ylabel="success on fresh trials")
    ax.set_ylim(-0.03, 1.03)
    percent(ax.yaxis)
    legend(plot)
    return Figure(plot, alt=found.summary, caption="Capability against search budget.")
