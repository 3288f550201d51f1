"""What `ciphe.rehearse` and a study's `outcome` return."""

from dataclasses import dataclass

from ciphe.answers import Answers
from ciphe.goals import steering
from ciphe.goals.findings import Course, Finding, Stage
from ciphe.settings import GoalSettings


@dataclass(frozen=True)
class Outcome:
    """The answer to a study's question, and what it took."""

    goal: GoalSettings
    finding: Finding
    course: Course
    answers: Answers

    @property
    def settled(self) -> bool:
        return self.course.stage == Stage.SETTLED and self.finding.settled

    @property
    def judgments(self) -> int:
        """How many judgments count, without controls."""
        return len(steering.evidence_of(self.answers).judgments)

    @property
    def cost(self) -> float:
        return self.course.cost

    @property
    def winner(self) -> str | None:
        return self.finding.winner if self.settled else None


def outcome_of(answers: Answers) -> Outcome:
    """Raises InputError if the answers are of no study with a goal."""
    goal = steering.goal_of(answers.settings)
    assert answers.course
    return Outcome(goal, steering.assess(answers), answers.course, answers)
