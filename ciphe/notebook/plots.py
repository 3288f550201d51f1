"""Results drawn on one pair of axes, in the report's style."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import matplotlib.style
from matplotlib.axes import Axes

from ciphe.answers import Answers
from ciphe.arguments import check_choice, check_type
from ciphe.errors import InputError
from ciphe.explanations import explain
from ciphe.explanations.clusters import scored_judgments
from ciphe.goals.narrowing import narrowing
from ciphe.report import figures
from ciphe.report.analysis import Analysis
from ciphe.scoring import COMPARED, ESTIMATE, LABELS, Scores

if TYPE_CHECKING:
    from ciphe.goals.outcome import Outcome
    from ciphe.planning import Plan

WIDTH = 7  # In inches.
_STAMP_LENGTH = 92


def of_scores(scores: Scores, ax: Axes | None, metric: str, of: str) -> Axes:
    check_choice("of", of, ("clusters", "clusterings"))
    if of == "clusters":
        check_choice("metric", metric, [*LABELS, ESTIMATE])
    else:
        # Clusterings are always compared at the common n.
        keys = {key.removesuffix("_common"): key for key in COMPARED} | {key: key for key in COMPARED}
        keys[ESTIMATE] = ESTIMATE
        check_choice("metric", metric, keys)
        metric = keys[metric]
    if not scores.clusters:
        raise InputError("No judgment counts in the scores yet, so there is nothing to plot")

    analysis = Analysis(Answers(scored_judgments(scores)), scores, explain(scores), screening=())
    labels, rows = (figures.cluster_rows if of == "clusters" else figures.model_rows)(analysis, figures.PAGE)
    with styled_axes(ax, figures.panel_height(analysis, labels) + 0.7) as axes:
        figures.dot_plot(axes, analysis, rows, metric)
        figures.label_rows(axes, analysis, labels)
        axes.set_xlabel(textwrap.fill(analysis.stamp, _STAMP_LENGTH, break_on_hyphens=False), size=7.5)
        if len(analysis.conditions) > 1:
            names = figures.series_names(analysis, figures.PAGE)
            axes.legend(axes.lines[-len(names) :], names, loc="upper left", bbox_to_anchor=(1, 1))
    return axes


def of_outcome(outcome: "Outcome", ax: Axes | None) -> Axes:
    if not (found := narrowing(outcome.goal, outcome.course.looks)):
        raise InputError("No round has given an estimate yet, so there is nothing to plot")
    with styled_axes(ax, 3.6) as axes:
        figures.narrowing_plot(axes, found, figures.PAGE, outcome.simulated)
    return axes


def of_plan(plan: "Plan", ax: Axes | None) -> Axes:
    with styled_axes(ax, 4) as axes:
        for design in plan.candidates:
            point, chosen = (design.cost_at_most, design.margin), design == plan.chosen
            axes.plot(*point, "D" if chosen else "o", color=figures.INK if chosen else figures.MUTED)
            label = f"{design.samples_per_cluster} × {design.judgments_per_sample}"
            axes.annotate(f"{label}, chosen" if chosen else label, point, (5, 4), textcoords="offset points")
        axes.set_title("Designs, as samples a cluster × judgments a sample")
        axes.set_xlabel("Cost at most, in pounds or dollars")
        axes.set_ylabel("Margin on a cluster's CP")
        axes.margins(0.12)
        axes.set_ylim(bottom=0)
        axes.grid()
    return axes


@contextmanager
def styled_axes(ax: Axes | None, height: float) -> Iterator[Axes]:
    """Yield the caller's axes, or those of a new figure that pyplot will show."""
    check_type("ax", ax, Axes | None, "Matplotlib axes or None")
    if ax is not None:
        with matplotlib.style.context(figures.STYLE):
            yield ax
        return
    from matplotlib import pyplot

    # Outside the style, whose end would undo the settings of a notebook's backend as it starts.
    figure = pyplot.figure(figsize=(WIDTH, height), layout="constrained")
    with matplotlib.style.context(figures.STYLE):
        yield figure.add_subplot()
