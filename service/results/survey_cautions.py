"""What the command and the dashboard say beside a survey for another tool."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from ciphe.service.results import exported_seats
from ciphe.service.storage.models import StoredDocument, Study


def qualtrics(session: Session, study: Study) -> list[str]:
    """Return the note on the licence, and a warning if the survey is too large to be likely to import."""
    from ciphe.adapters.qualtrics.cautions import cautions  # Only a worker that needs it loads the adapter.

    length = func.length(StoredDocument.title) + func.length(StoredDocument.text)
    rows = session.execute(select(StoredDocument.id, length).where(StoredDocument.study_id == study.id))
    return cautions(study.settings, exported_seats.design_of(session, study), dict(rows.all()))
