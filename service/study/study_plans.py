"""The plan that is shown before a study is stored: a forecast for a goal, or else designs to choose from.

Web workers import this module, so each function imports what is heavy itself.
"""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, NamedTuple

from ciphe.design import Corpus
from ciphe.settings import Settings

if TYPE_CHECKING:
    from ciphe.planning import Assumptions


class Wishes(NamedTuple):
    """What a plan takes into account beside the study's settings."""

    pilot: str | None = None
    """The name of a study whose answers give the noise and the minutes."""
    budget: float | None = None
    """For a fixed design. A goal has its own."""


class ShownPlan(NamedTuple):
    """A plan as plain values."""

    figures: Sequence[tuple[str, str, str]]
    """The label, value and detail of each."""
    advice: str
    doubtful: bool
    """Whether the budget may not be enough."""
    notes: Sequence[str]
    designs: Sequence[dict[str, Any]] = ()
    """For a fixed design, each `Candidate` with its `marks`."""


def of_goal(corpus: Corpus, settings: Settings, assumptions: "Assumptions | None" = None) -> ShownPlan:
    from ciphe.planning.forecasts import forecast

    found = forecast(corpus, settings, assumptions)
    return ShownPlan(found.figures, found.advice, found.budget_needed is not None, found.notes)


def of_design(
    corpus: Corpus, settings: Settings, assumptions: "Assumptions | None", exceeded: float | None
) -> ShownPlan:
    """`exceeded` is the budget, if the study's design may cost more. Raises InputError if all designs may."""
    from ciphe.planning import plan_study

    found = plan_study(corpus, settings, assumptions=assumptions, budget=exceeded)
    advice = "A fixed design is paid for in full, whereas a study with a question stops at its answer."
    if exceeded:
        advice = (
            f"This design may cost {found.own.cost_at_most:,.2f}, which is over the budget of "
            f"{exceeded:,.2f}. The one marked “chosen” is the most precise within it."
        )
    designs = [asdict(each) | {"marks": found.marks(each)} for each in found.candidates]
    return ShownPlan(found.figures, advice, bool(exceeded), [*found.own.cautions(), *found.notes], designs)
