"""Finding people by a name, id or address as an admin types it.

Names are compared in Python, since SQLite folds the case of ASCII alone, and PostgreSQL goes by its locale.
"""

import unicodedata

from sqlalchemy import ColumnElement, select, true
from sqlalchemy.orm import Session

from ciphe.adapters.formats import addresses
from ciphe.service.errors import Conflict
from ciphe.service.storage.models import Identity, Study

_ALL = true()


def folded(text: str) -> str:
    """Return text without its differences of letter case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def masks(study: Study, who: str) -> tuple[str, ...]:
    """Return what imports store in place of `who`, if that is an e-mail or IP address."""
    return addresses.stand_ins(who.strip(), study.key) if addresses.is_address(who) else ()


def stored_forms(study: Study, who: str) -> set[str]:
    """Return the folded ids under which `who` may be stored."""
    return {folded(who), *masks(study, who)}


def identities(session: Session, study: Study, who: str, among: ColumnElement[bool] = _ALL) -> list[int]:
    """Return the ids of the identities with that Prolific id, submission id, name or address.

    The exact spelling comes first. Raises Conflict if there is none, and several differ only in their case.
    """
    ours = select(Identity.id, Identity.person, Identity.submission).where(
        Identity.study_id == study.id, among
    )
    if exact := list(session.scalars(ours.where((Identity.person == who) | (Identity.submission == who)))):
        return exact
    wanted, rows = folded(who), session.execute(ours).all()
    alike = [row for row in rows if wanted in (folded(row.person), row.submission)]
    if len(spellings := sorted({row.person for row in alike})) > 1:
        raise Conflict(f"“{who}” could be “{'” or “'.join(spellings)}”. Type the name exactly.")
    masked = masks(study, who)
    return [row.id for row in alike or [row for row in rows if row.person in masked]]
