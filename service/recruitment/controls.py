"""What an admin decides about a linked study as a whole. The sync acts on it. Each raises Conflict."""

from sqlalchemy.orm import Session

from adapters.prolific.policy import APPROVES_BY_ITSELF_AFTER
from adapters.prolific.status import StudyStatus
from ciphe.errors import CipheError
from service import studies
from service.errors import Conflict
from service.recruitment import submissions
from service.storage.models import Study, StudyState
from service.storage.prolific_models import ProlificLink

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


def resume(session: Session, study: Study, actor: str) -> None:
    """Open the study, and let the sync restart it even if it was paused or stopped on Prolific."""
    link = to_change(session, study)
    studies.set_state(session, study, StudyState.OPEN, actor)
    if not link.halted:
        return
    if link.status == StudyStatus.PAUSED:
        link.our_pause = True
    elif link.places + submissions.count(session, study, linked=True).lapsed < link.cap:
        link.restart_places = link.places + 1
    else:
        raise Conflict(
            "Only a further place restarts a stopped study, and the allowance is spent. Raise it first."
        )
    studies.record(session, study, "Prolific", "resumed", actor, "")
