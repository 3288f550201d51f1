"""What an admin decides about a linked study as a whole. The sync acts on it. Each raises Conflict."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy.orm import Session

from ciphe.adapters.prolific.policy import APPROVES_BY_ITSELF_AFTER
from ciphe.adapters.prolific.status import RUNNING, StudyStatus
from ciphe.errors import CipheError
from ciphe.service.errors import Conflict
from ciphe.service.recruitment import money, restores, submissions
from ciphe.service.recruitment.places import places
from ciphe.service.storage.models import Identity, Study, StudyState
from ciphe.service.storage.prolific_models import ProlificLink
from ciphe.service.study import studies
from ciphe.wording import counted

MOST_ALLOWANCE = 100_000


def linked(session: Session, study: Study) -> ProlificLink:
    link = studies.prolific_link(session, study)
    if link is None or link.prolific_id is None:
        raise Conflict(
            f"The study “{study.name}” is not on Prolific yet. Publish it, or link an existing study."
        )
    return link


def to_change(session: Session, study: Study) -> ProlificLink:
    """Lock the study, and ask for the sync that will act on the change."""
    studies.lock(session, study)
    link = linked(session, study)
    session.refresh(link)
    studies.request_sync(session, study)
    return link


def set_allowance(session: Session, study: Study, allowance: int, actor: str) -> None:
    """Set how many places may be bought for replacements. It is a total, so that a repeat changes nothing."""
    if not 0 <= allowance <= MOST_ALLOWANCE:
        raise CipheError(f"The allowance is a number of places, from 0 to {MOST_ALLOWANCE:,}.")
    link = to_change(session, study)
    if allowance != link.allowance:
        studies.record(session, study, "allowance", str(allowance), actor, f"was {link.allowance}")
        link.allowance = allowance


def set_review_hours(session: Session, study: Study, hours: int, actor: str) -> None:
    """Make the approval of flagged and failed participants wait, so that an admin can look first."""
    most = APPROVES_BY_ITSELF_AFTER.days * 24
    if not 0 <= hours <= most:
        raise CipheError(
            f"The time for review is from 0 to {most} hours. After that Prolific approves by itself."
        )
    to_change(session, study).review_hours = hours
    studies.record(session, study, "review hours", str(hours), actor, "")


class Restart(NamedTuple):
    """What recruiting again comes to, for an admin to agree to."""

    places: int = 0
    """Those that the next sync buys."""
    price: str = ""
    """Of those places, with fees and VAT."""
    warnings: tuple[str, ...] = ()

    @property
    def needs_consent(self) -> bool:
        return bool(self.places or self.warnings)

    @property
    def purchase(self) -> str:
        now = f"This buys {counted(self.places, 'place')} on Prolific, for {self.price} with fees."
        return f"{now if self.places else 'This buys no place now.'} Later ones stay within the allowance."


def restart(session: Session, study: Study) -> Restart:
    """Say what `resume` would lead to, by what Prolific last said."""
    link = studies.prolific_link(session, study)
    if link is None or link.prolific_id is None or (study.state == StudyState.OPEN and not link.halted):
        return Restart()
    count = submissions.count(session, study, linked=True)
    stopped = link.stopped_at is not None and count.unfilled > 0
    total, short = places(count, link.places, link.cap, link.places + 1 if stopped else 0)
    more = total - link.places
    if stopped and not more:
        raise Conflict(
            "Only a further place restarts a stopped study, and the allowance is spent. Raise it first."
        )
    warnings = []
    if stopped:
        warnings.append("The study was stopped. Only a further place restarts it, and Prolific may refuse.")
    if link.restored:
        gone = ", ".join(each.person for each in without_answers(session, study)) or "none any longer"
        warnings.append(f"Paid or finished on Prolific, with no answers here: {gone}.")
    if short and (more or warnings):
        warnings.append(f"Filling every seat takes an allowance of {link.allowance + short:,}.")
    return Restart(more, money.written(more * link.place_cost, link.currency), tuple(warnings))


def without_answers(session: Session, study: Study) -> Sequence[Identity]:
    query = submissions.of(study, Identity).where(restores.without_answers(study))
    return session.scalars(query.order_by(Identity.id)).all()


def resume(session: Session, study: Study, actor: str) -> Restart:
    """Open the study, and let the sync restart it, whatever halted it.

    The caller rolls back unless the admin has agreed to what is returned, if that `needs_consent`.
    """
    studies.lock(session, study)
    if link := studies.prolific_link(session, study):
        session.refresh(link)
    terms = restart(session, study)
    studies.set_state(session, study, StudyState.OPEN, actor)
    if link is None:
        return terms
    if link.halted:
        studies.record(session, study, "Prolific", "resumed", actor, terms.purchase)
    if link.stopped_at and terms.places:
        link.restart_places = link.places + 1
    link.our_pause |= link.status == StudyStatus.PAUSED
    link.paused_there = link.restored = link.stop_requested = False
    studies.request_sync(session, study)
    return terms


STOPPING = (
    "This closes the study here, and ends it on Prolific. People at work can finish, and are paid.",
    "Treat it as final: starting again takes a further place, and Prolific may refuse even that.",
)


def stop(session: Session, study: Study, actor: str) -> None:
    """Close the study, and have the sync stop it on Prolific, where closing alone only pauses it."""
    link = to_change(session, study)
    if link.status not in RUNNING:
        raise Conflict(f"The study is {link.status} on Prolific, so there is nothing to stop.")
    studies.set_state(session, study, StudyState.CLOSED, actor)
    if not link.stop_requested:
        link.stop_requested, link.restart_places = True, 0
        studies.record(session, study, "Prolific", "stop ordered", actor, "")
