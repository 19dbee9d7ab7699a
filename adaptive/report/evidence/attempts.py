"""Success against the number of attempts, and the tasks that no attempt solved."""

from collections import Counter
from collections.abc import Sequence

from adaptive.report.evidence import bounds_text
from adaptive.report.page import Figure, Table
from adaptive.report.wording import share
from adaptive.validity.attempts.results import AtK, Attempts
from adaptive.validity.evidence import Bounds

_PANELS = 6  # agents in the plot
_TITLE = 44  # characters of an agent's name that fit above a panel
_ROWS = 20  # of unsolved tasks; the JSON has them all


def figure(found: Attempts) -> Figure | None:
    if all(point.k == 1 for point in found.curve):
        return None
    from adaptive.report.plotting import BAND, BLUE, RED, legend, new_plot, percent

    first = sorted((point for point in found.curve if point.k == 1), key=lambda point: -point.any)
    shown, columns = first[:_PANELS], min(len(first), 2)
    rows = -(-len(shown) // columns)
    plot, axes = new_plot(rows, columns, size=(8.0, 1.4 + 2.3 * rows), squeeze=False, sharey=True)
    for ax in axes.flat[len(shown) :]:
        ax.remove()
    for ax, start in zip(axes.flat, shown, strict=False):
        curve = [point for point in found.curve if point.agent == start.agent]
        at, seen = [point.k for point in curve], sum(not point.extrapolated for point in curve)
        for name, colour in (("any", RED), ("all", BLUE)):
            value, low, high = (
                [getattr(point, name + part) for point in curve] for part in ("", "_low", "_high")
            )
            ax.fill_between(at, low, high, color=colour, alpha=BAND, linewidth=0)
            ax.plot(at[:seen], value[:seen], "o-", color=colour, label=f"{name} of k")
            if seen < len(at):
                label = f"{name}, extrapolated"
                ax.plot(at[seen - 1 :], value[seen - 1 :], "--", color=colour, label=label)
        ax.set(xscale="log", xlabel="attempts, k", ylim=(-0.03, 1.03))
        ax.set_title((start.agent or "")[:_TITLE], loc="left", fontsize=10)
        percent(ax.yaxis)
    axes[0, 0].set_ylabel("chance on a task")
    legend(plot)
    caption = f"Bands are {share(found.confidence)} intervals."
    if len(first) > len(shown):
        caption += f" These are the {len(shown)} of {len(first):,} agents that do best at k = 1."
    return Figure(plot, "The chance that any, and all, of k attempts succeed, against k.", caption)


def _basis(point: AtK) -> str:
    short = f"extrapolated for {point.short_tasks:,} of {point.tasks:,} tasks"
    return short if point.extrapolated else "measured"


def _threshold(bounds: Bounds | None) -> str | None:
    return bounds_text(bounds).replace("not found", "bounds only") if bounds else None


def tables(found: Attempts) -> list[Table]:
    several = len({point.agent for point in found.attempts}) > 1

    def table(columns: list[str], rows: Sequence[Sequence[object]], caption: str) -> Table:
        """Rows begin with their agent, which is shown only if there are several."""
        start = 0 if several else 1
        return Table(["Agent", *columns][start:], [row[start:] for row in rows], caption)

    rates = [
        (
            p.agent,
            p.k,
            f"{p.any:.1%} ({p.any_low:.1%} to {p.any_high:.1%})",
            f"{p.all:.1%} ({p.all_low:.1%} to {p.all_high:.1%})"
            if p.all is not None
            else "not known",
            _basis(p),
        )
        for p in found.attempts
    ]
    caption = f"Intervals are {share(found.confidence)}."
    every = [table(["k", "Any of k (pass@k)", "All of k (pass^k)", "Basis"], rates, caption)]
    if axis := found.axis:
        places = [
            (p.agent, p.k, _threshold(p.any_threshold), _threshold(p.all_threshold))
            for p in found.attempts
        ]
        caption = (
            f"Where the chance is {share(found.level)}, in {axis.unit or axis.name}, from the "
            "tasks with k attempts or more. There are only bounds if most tasks had fewer, or if "
            "the threshold lies beyond the range."
        )
        every.append(table(["k", "Threshold, any of k", "Threshold, all of k"], places, caption))
    groups = Counter((task.agent, task.attempts, task.high) for task in found.unsolved)
    never = [(agent, count, n, f"{high:.1%}") for (agent, n, high), count in groups.items()]
    if never:
        caption = "These tasks were not solved within their attempts, which shows no inability."
        if len(never) > _ROWS:
            caption += f" The first {_ROWS} of {len(never):,} rows are shown."
        columns = ["Tasks never solved", "Attempts at each", "One attempt's chance is at most"]
        every.append(table(columns, never[:_ROWS], caption))
    return every
