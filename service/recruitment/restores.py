"""Noticing that the store has lost work which Prolific knows of, as it has after a backup is restored."""

from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import ColumnElement
from sqlalchemy.orm import Session

from ciphe.adapters.prolific import values
from ciphe.adapters.prolific.status import KEEPS_PLACE, PAID, REFILLED
from ciphe.adapters.prolific.submission import Submission
from ciphe.service import clock
from ciphe.service.recruitment import submissions
from ciphe.service.storage.models import Identity, Study
from ciphe.service.storage.prolific_models import ProlificLink

LONG_ABSENCE = timedelta(minutes=10)


def is_behind(
    session: Session,
    study: Study,
    link: ProlificLink,
    remote: values.Study,
    new: Collection[Submission],
) -> bool:
    """Whether rows that are not stored yet show that people finished this study unknown to the store.

    Only the survey gives out the completion code, but a code can be passed on. Someone who enters it without
    finishing is therefore no proof, unless something else also happened that this store would have seen.
    """
    code = study.settings.prolific.completion_code
    claims = [each for each in new if each.status in KEEPS_PLACE and each.code == code]
    if not claims:
        return False
    accounted_for = submissions.HAS_FINISHED | submissions.KEEPS_PLACE | Identity.status.in_(REFILLED)
    known = set(session.scalars(submissions.of(study, Identity.submission).where(accounted_for)))
    claims = [each for each in claims if each.id not in known]
    if not claims:
        return False
    approves_itself = "AUTOMATICALLY_APPROVE" in remote.codes.get(str(code), ())
    paid_unseen = any(each.status in PAID for each in claims) and not approves_itself
    bought_unseen = remote.places > max(link.places, link.places_asked)
    last_look = link.listed_at or link.answered_at or clock.now()
    several_while_away = len(claims) > 1 and clock.now() - last_look >= LONG_ABSENCE
    return paid_unseen or bought_unseen or several_while_away


def without_answers(study: Study) -> ColumnElement[bool]:
    """Whether a submission was paid, or has the completion code, although it was not finished here."""
    has_code = Identity.code == study.settings.prolific.completion_code
    return ~submissions.HAS_FINISHED & (submissions.PAID | (submissions.AWAITING & has_code))
