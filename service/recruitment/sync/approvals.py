"""Paying everyone who finished, whatever their verdict."""

from datetime import timedelta

from ciphe.adapters.prolific.transport import ProlificError
from ciphe.judgments import Verdict
from ciphe.service import clock
from ciphe.service.recruitment import submissions
from ciphe.service.recruitment.submissions import PAY, Pay
from ciphe.service.recruitment.sync.run import Run
from ciphe.service.storage.models import Identity, Participant


def approve_finishers(run: Run) -> None:
    """Approve the finishers who are due. Nothing is stored: we ask until Prolific lists them as paid."""
    with run.read() as (session, study, link):
        reviewed = (
            (Participant.verdict == Verdict.ACCEPTED)
            | Participant.decided_by.is_not(None)
            | Participant.withdrawn_at.is_not(None)
            | (Participant.finished_at <= clock.now() - timedelta(hours=link.review_hours))
        )
        due = submissions.AWAITING & (PAY == Pay.AWAITING_APPROVAL) & reviewed
        ids = session.scalars(submissions.of(study, Identity.submission).where(due)).all()
    try:
        run.client.approve_all(ids)
    except ProlificError as error:
        if not error.refused or len(ids) == 1:
            raise
        _approve_singly(run, list(ids))


def _approve_singly(run: Run, ids: list[str]) -> None:
    """Approve one at a time, so that one that is refused does not keep the others unpaid."""
    refusal = None
    for submission in ids:
        try:
            run.client.approve(submission)
        except ProlificError as error:
            if not error.refused:
                raise
            refusal = error
    if refusal:
        raise refusal
