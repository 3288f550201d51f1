"""How many people a goal's budget pays for, and how many it has paid. Money is in pence or cents.

Everyone who finishes one of the study's seats counts, whether Prolific sent them, for a pilot or not, or they
were invited or imported. Imported answers to other samples were not bought by the study, and are free.
"""

from typing import NamedTuple

from sqlalchemy import ColumnElement, func
from sqlalchemy.orm import Session

from ciphe.service.recruitment import money, submissions
from ciphe.service.recruitment.places import Count
from ciphe.service.recruitment.submissions import FINISHER, HAS_FINISHED, IN_LINKED_STUDY, PAY, Pay
from ciphe.service.storage.models import Identity, Participant, Study
from ciphe.service.storage.prolific_models import ProlificLink
from ciphe.service.study import studies
from ciphe.settings import places_within

_SEATED = Participant.seat.is_not(None)
_EARNED = FINISHER & _SEATED & PAY.is_distinct_from(Pay.REJECTED.value)
_MAY_EARN = Identity.invitation.is_not(None) & _SEATED & ~HAS_FINISHED & Participant.withdrawn_at.is_(None)


class Budget(NamedTuple):
    amount: int
    place_cost: float
    currency: str | None
    paid: int
    """People who are paid or owed."""
    promised: int
    """Invited people who have a seat, and may finish at any time."""
    unused: int
    """Places that were bought on Prolific and are not yet paid for."""
    off_prolific: int
    """Of the paid and promised, those who have no submission in the linked study."""

    @property
    def cap(self) -> int:
        """How many people it pays for in all."""
        return places_within(self.amount, self.place_cost)

    @property
    def unbought(self) -> int:
        """How many people it pays for beyond the places on Prolific."""
        return self.cap - self.paid - self.promised - self.unused

    @property
    def left(self) -> int:
        """How many more people may be recruited.

        Prolific never takes a place back, and may fill them all at once. So if they no longer all fit, as
        when someone who timed out has finished after all, none may be used.
        """
        return self.unbought + self.unused if self.unbought >= 0 else 0

    @property
    def cost(self) -> float:
        """Of those who are paid or owed, in pounds or dollars."""
        return round(self.paid * self.place_cost) / 100


def of(session: Session, study: Study) -> Budget:
    """Return how a study's budget stands, at Prolific's price once there is one. A fixed design's is 0."""
    amount = money.in_pence(study.settings.goal.budget) if study.settings.goal else 0
    promised = _people(session, study, _MAY_EARN)
    link = studies.prolific_link(session, study)
    if link is None or link.prolific_id is None:
        (unfinished,) = submissions.tally(session, study, submissions.KEEPS_PLACE & ~HAS_FINISHED)
        paid = _people(session, study, _EARNED) + unfinished
        planned = money.in_pence(study.settings.prolific.cost_of(1, studies.minutes(study)))
        each = max(planned, study.quoted_place_cost or 0)
        return Budget(amount, each, None, paid, promised, 0, paid + promised)
    there = submissions.count(session, study, linked=False)  # A finisher costs until Prolific denies them.
    placed = there.submitted + there.finishing
    others = _people(session, study, _EARNED & (Identity.submission.is_(None) | ~IN_LINKED_STUDY))
    paid, unused = placed + there.lapsed + others, max(link.places - placed, 0)
    return Budget(amount, link.place_cost, link.currency, paid, promised, unused, others + promised)


def spent_on(session: Session, study: Study) -> list[tuple[str | None, str | None]]:
    """Return the submission and Prolific study, if any, of everyone who has earned a place or may do so."""
    people = submissions.people(study, Identity.submission, Identity.prolific_study)
    return [(key, came_from) for key, came_from in session.execute(people.where(_EARNED | _MAY_EARN))]


def _people(session: Session, study: Study, where: ColumnElement[bool]) -> int:
    return session.scalar(submissions.people(study, func.count()).where(where)) or 0


def count(session: Session, study: Study, *, linked: bool) -> Count:
    """Return `submissions.count`, with no more seats to fill than a goal's budget pays for."""
    found = submissions.count(session, study, linked=linked)
    if study.settings.goal is None:
        return found
    return found._replace(unfilled=min(found.unfilled, of(session, study).left))


def cap(session: Session, study: Study, link: ProlificLink) -> int:
    """Return how many people may be paid through the linked study: by the budget, or else the allowance."""
    if study.settings.goal is None:
        return link.cap
    budget = of(session, study)
    return budget.cap - budget.off_prolific
