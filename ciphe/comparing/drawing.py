"""A comparison as a plot of its changes."""

from matplotlib.axes import Axes

from ciphe.comparing.comparison import Comparison, Result
from ciphe.comparing.display import labels
from ciphe.notebook.plots import styled_axes
from ciphe.report import figures
from ciphe.report.analysis import MANY_CLUSTERS
from ciphe.report.axis_labels import fitted

_MARKS = {Result.IMPROVED: ("#17605c", "^"), Result.WORSENED: ("#a3312a", "v")}


def plot(comparison: Comparison, ax: Axes | None) -> Axes:
    """Draw the whole model, and below it the matches from the most improved. Of many, the largest changes."""
    changed = [
        (f"{labels(row.before)} → {labels(row.after)}", row.change, row.result)
        for row in comparison.rows
        if row.change
    ]
    largest = sorted(changed, key=lambda line: (line[2] not in _MARKS, -abs(line[1].estimate)))[
        :MANY_CLUSTERS
    ]
    lines = [("Whole model", comparison.change, comparison.result)]
    lines += sorted(largest, key=lambda line: -line[1].estimate)
    shown = fitted([label for label, _, _ in lines], figures.PAGE.label_length, lines=1)
    with styled_axes(ax, 1.5 * figures.LINE_HEIGHT * len(lines) + 1.2) as axes:
        axes.axvline(0, color=figures.MUTED, linewidth=0.8)
        for place, (_, change, result) in enumerate(lines):
            colour, marker = _MARKS.get(result, (figures.MUTED, "o"))
            axes.hlines(place, change.low, change.high, color=colour, alpha=0.45, linewidth=3)
            axes.plot(change.estimate, place, marker, color=colour)
        axes.set_yticks(range(len(lines)), [shown[label] for label, _, _ in lines])
        axes.set_ylim(len(lines) - 0.5, -0.5)
        axes.grid(axis="x")
        some = f", the {len(largest)} largest of {len(changed):,}" if len(largest) < len(changed) else ""
        axes.set_title(f"Change in CP, with 95% intervals{some}")
        axes.set_xlabel(f"{'Simulated answers. ' if comparison.simulated else ''}▲ improved   ▼ worsened")
    return axes
