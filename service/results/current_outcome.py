"""The answer of a study with a goal as it stands now, for its status and the dashboard."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy.orm import Session

from ciphe.goals import narrowing, sentences
from ciphe.goals.findings import Course, Look, Stage
from ciphe.service.goals.course import course, waiting
from ciphe.service.results import current_scores
from ciphe.service.results.current_scores import State
from ciphe.service.storage.models import Study

WORKING_OUT = "The last round is over, and its answer is being worked out."


@dataclass(frozen=True)
class CurrentOutcome:
    """Amounts are in pounds or dollars, with fees."""

    question: str
    stage: Stage
    settled: bool
    winner: str | None
    sentence: str
    waiting: str | None
    spending: str
    narrowed: str | None
    cost: float
    budget: float
    paper_cost: float
    currency: str | None
    looks: list[Look]

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"stage": self.stage.value, "looks": [look.to_dict() for look in self.looks]}


def current(session: Session, study: Study, *, fit: bool = False) -> CurrentOutcome | None:
    """Return where the study's question stands, or `None` for a fixed design.

    An answer is taken from the stored scores only while they are of the present answers. Otherwise it is
    worked out if `fit` allows, which a web worker must not.
    """
    goal, so_far = study.settings.goal, course(session, study)
    if goal is None or so_far is None:
        return None
    sentence, winner = _answer(session, study, so_far, fit)
    paper_cost = sentences.paper_cost(study.design, study.settings, so_far)
    return CurrentOutcome(
        question=goal.question,
        stage=so_far.stage,
        settled=so_far.stage == Stage.SETTLED,
        winner=winner,
        sentence=sentence,
        waiting=waiting(session, study),
        spending=sentences.spending(goal, so_far, paper_cost),
        narrowed=narrowing.in_words(goal, so_far.looks),
        cost=so_far.cost,
        budget=goal.budget,
        paper_cost=paper_cost,
        currency=so_far.currency,
        looks=list(so_far.looks),
    )


def _answer(session: Session, study: Study, so_far: Course, fit: bool) -> tuple[str, str | None]:
    """Return the sentence and the winner."""
    assert study.settings.goal
    found = current_scores.current(session, study)
    if found.state == State.EMPTY:
        return sentences.without_answers(so_far), None
    if so_far.stage == Stage.RUNNING:
        return sentences.marked(sentences.so_far(study.settings.goal, so_far), study.demo), None
    if found.state == State.CURRENT and found.shown and (stored := found.shown.scores.get("outcome")):
        return stored["sentence"], stored["winner"]
    if not fit:
        return WORKING_OUT, None
    from ciphe.goals.outcome import outcome_of
    from ciphe.service.results import stored_answers

    outcome = outcome_of(stored_answers.answers(session, study))
    return outcome.sentence, outcome.winner
