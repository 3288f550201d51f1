"""Personal links, for expert panels."""

import secrets

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from ciphe.errors import CipheError
from service import studies
from service.storage.models import Identity, Study


def invite(session: Session, study: Study, name: str, condition: str | None = None) -> Identity:
    """Return the invitation for `name`, making it if it is new. Raises CipheError."""
    name = name.strip()
    if not name:
        raise CipheError("An invitation needs a name, so that you can tell whose link it is.")
    if condition not in (None, *study.settings.conditions):
        raise CipheError(
            f"The study has no condition “{condition}”; it has {', '.join(study.settings.conditions)}."
        )
    studies.lock(session, study)
    if study.ids_erased_at:
        raise CipheError("This study's ids were erased, so it takes no more participants.")
    identity = session.scalar(
        select(Identity).filter_by(study_id=study.id, person=name).where(Identity.invitation.is_not(None))
    ) or Identity(study_id=study.id, person=name, invitation=secrets.token_hex(16))
    if condition:
        identity.invited_condition = condition
    session.add(identity)
    session.flush()
    return identity


def every(session: Session, study: Study) -> list[Identity]:
    query = select(Identity).where(Identity.study_id == study.id, Identity.invitation.is_not(None))
    return list(session.scalars(query.options(joinedload(Identity.participant)).order_by(Identity.id)))
