"""Who must be dealt with before a study's ids are erased."""

from collections import defaultdict

from sqlalchemy import case, func, select
from sqlalchemy.orm import Session

from ciphe.service.people import states
from ciphe.service.recruitment import submissions
from ciphe.service.storage.models import Identity, Participant, Source, Study
from ciphe.service.storage.prolific_models import OrderKind, OrderState

AT_WORK = "At work, from Prolific"

_OPEN_ORDER = submissions.ordered(
    list(OrderKind), [state for state in OrderState if state != OrderState.DONE]
)


def by_reason(session: Session, study: Study) -> dict[str, list[str]]:
    """Return the id or name of everyone unsettled, under the first reason that fits."""
    reason = case(
        (states.is_live() & (Participant.source == Source.PROLIFIC), AT_WORK),
        (states.is_live(), "Invited and at work"),
        (submissions.AWAITING, "Awaiting review on Prolific"),
        (submissions.UNSETTLED, "Finished with no payment on record, and may be owed"),
        (submissions.WORKING, "Holding a place on Prolific"),
        (func.json_array_length(Participant.retake) > 0, "Asked to answer pages again"),
        (_OPEN_ORDER, "With an order for Prolific, such as a bonus, that is not done"),
    )
    rows = session.execute(
        select(reason, Identity.person)
        .select_from(Identity)
        .outerjoin(Participant)
        .where(Identity.study_id == study.id)
        .order_by(Identity.id)
    )
    found = defaultdict(list)
    for why, person in rows:
        if why:
            found[why].append(person)
    return dict(found)
