"""Creating, finding, pausing and deleting studies."""

import hashlib
import secrets
from dataclasses import replace

from sqlalchemy import delete, exists, insert, select, update
from sqlalchemy.orm import Session

from adapters.study_file import dump_settings
from ciphe import instrument
from ciphe.design import Design, Document
from ciphe.settings import Settings
from service import clock
from service.errors import Conflict, NotFound
from service.states import REAL
from service.storage import layouts
from service.storage.models import (
    ConsentText,
    Event,
    Identity,
    Participant,
    Source,
    StoredDocument,
    Study,
    StudyState,
)
from service.storage.prolific_models import ProlificLink

_CODE_CHARACTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # None that people confuse when typing.


def create(session: Session, settings: Settings, design: Design, actor: str, *, demo: bool = False) -> Study:
    """Store a study, or update the one of that name, whose links and codes stay the same.

    Raises Conflict if that would change a frozen design.
    """
    study = session.scalar(select(Study).filter_by(name=settings.name))
    if study:
        return _update(session, study, settings, design, actor)

    study = Study(name=settings.name, key=secrets.token_hex(8), demo=demo, created_at=clock.now())
    _store(session, study, _with_codes(settings, None), design)
    _store_documents(session, study, design)
    record(session, study, "state", StudyState.OPEN, actor, "created")
    return study


def _update(session: Session, study: Study, settings: Settings, new: Design, actor: str) -> Study:
    lock(session, study)
    settings = _with_codes(settings, study.settings)
    published = prolific_link(session, study) is not None
    if published or has_participants(session, study):
        since = "is linked to Prolific" if published else "has participants"
        changed = _frozen_changes(study.settings, settings, published)
        old = design(session, study)
        if not changed and _questions(old) != _questions(new):
            changed = ["the sampled documents"]
        if changed:
            raise Conflict(
                f"The study “{study.name}” {since}, so its design is frozen, but this would change "
                f"{', '.join(changed)}. Give the new study another name."
            )
        # Participants' pages point at the stored samples, and controls may be drawn differently by now.
        new = replace(old, cluster_sizes=new.cluster_sizes, corpus_size=new.corpus_size)
    else:
        # Previews point at the samples that are being replaced.
        session.execute(delete(Participant).filter_by(study_id=study.id, source=Source.PREVIEW))
        session.execute(delete(StoredDocument).filter_by(study_id=study.id))
        _store_documents(session, study, new)
        dropped = Identity.invited_condition.not_in(settings.conditions)
        session.execute(
            update(Identity).filter_by(study_id=study.id).where(dropped).values(invited_condition=None)
        )
    _store(session, study, settings, new)
    record(session, study, "settings", "updated", actor, "created again")
    return study


def _questions(design: Design) -> tuple[object, ...]:
    """Return the scored samples with their documents, and who is to judge them."""
    samples = {index: sample for index, sample in enumerate(design.samples) if not sample.control}
    documents = {id: design.documents[id] for sample in samples.values() for id in sample.documents}
    seats = [(seat.condition, [i for i in seat.samples if i in samples]) for seat in design.seats]
    return samples, documents, seats


def _frozen_changes(old: Settings, new: Settings, published: bool) -> list[str]:
    """Name the changed settings that would make earlier and later answers differ in meaning."""
    before, after = dump_settings(old), dump_settings(new)
    changed = [] if old.conditions == new.conditions else ["conditions"]
    for table in ("design", "screening", "survey", "instructions", *(["prolific"] if published else [])):
        was, now = before.get(table, {}), after.get(table, {})
        changed += [f"{table}.{key}" for key in was | now if was.get(key) != now.get(key)]
    free = {"survey.title", "survey.contact", "survey.consent", "survey.credit", "survey.language"}
    return [name for name in changed if name not in free]


def _with_codes(settings: Settings, earlier: Settings | None) -> Settings:
    def code(name: str) -> str:
        given = getattr(settings.prolific, name) or (earlier and getattr(earlier.prolific, name))
        return given or "C" + "".join(secrets.choice(_CODE_CHARACTERS) for _ in range(7))

    codes = replace(
        settings.prolific, completion_code=code("completion_code"), no_consent_code=code("no_consent_code")
    )
    return replace(settings, prolific=codes)


def _store(session: Session, study: Study, settings: Settings, design: Design) -> None:
    study.revision = secrets.token_hex(16)
    study.settings_json = dump_settings(settings)
    study.layout_json = layouts.dump(design)
    session.add(study)
    session.flush()
    text = instrument.consent(settings.survey)
    session.merge(ConsentText(study_id=study.id, version=consent_version(settings), text=text))


def _store_documents(session: Session, study: Study, design: Design) -> None:
    rows = [{"study_id": study.id, **document._asdict()} for document in design.documents.values()]
    session.execute(insert(StoredDocument), rows)


def consent_version(settings: Settings) -> str:
    return hashlib.sha256(instrument.consent(settings.survey).encode()).hexdigest()[:12]


def get(session: Session, name: str) -> Study:
    """Raises NotFound, naming the studies that there are."""
    study = session.scalar(select(Study).filter_by(name=name))
    if study is None:
        names = ", ".join(other.name for other in every(session))
        hint = f"The studies are: {names}." if names else "None has been created yet."
        raise NotFound(f"There is no study called “{name}”. {hint}")
    return study


def every(session: Session) -> list[Study]:
    return list(session.scalars(select(Study).order_by(Study.id)))


def design(session: Session, study: Study) -> Design:
    """Return the whole design, documents included. `study.layout` has the rest at no cost."""
    columns = StoredDocument.id, StoredDocument.title, StoredDocument.text
    documents = {
        row.id: Document(*row) for row in session.execute(select(*columns).filter_by(study_id=study.id))
    }
    layout = study.layout
    return Design(
        documents, layout.samples, layout.seats, layout.cluster_sizes, layout.notes, layout.corpus_size
    )


def minutes(study: Study) -> int:
    """Return the time estimate for the longest seat."""
    return instrument.minutes(study.settings, study.layout.pages[-1])


def prolific_link(session: Session, study: Study) -> ProlificLink | None:
    return session.get(ProlificLink, study.id)


def has_participants(session: Session, study: Study) -> bool:
    return bool(session.scalar(select(exists().where(Participant.study_id == study.id, REAL))))


def lock(session: Session, study: Study) -> None:
    """Make rivals for the study's seats or identities wait. Take it before any participant's lock."""
    session.flush()
    session.refresh(study, ["state", "revision", "ids_erased_at"], with_for_update={"key_share": True})
    # Read before the lock, these could be cached under a newer revision than their own.
    session.expire(study, ["settings_json", "layout_json"])


def set_state(session: Session, study: Study, state: StudyState, actor: str) -> None:
    """Open, pause or close a study. People who have started can always finish."""
    lock(session, study)
    if study.state == state:
        return
    if study.ids_erased_at:
        raise Conflict(
            "This study's ids were erased, so it can no longer tell who has taken part. It stays closed."
        )
    study.state = state
    record(session, study, "state", state, actor, "")
    request_sync(session, study)


def request_sync(session: Session, study: Study) -> None:
    """Ask the background process to talk to Prolific now, if the study is linked."""
    if link := prolific_link(session, study):
        link.sync_requested_at = clock.now()


def remove(session: Session, study: Study) -> None:
    """Delete a study that holds no real answer. Raises Conflict otherwise."""
    lock(session, study)
    if prolific_link(session, study) or (has_participants(session, study) and not study.demo):
        raise Conflict(
            f"The study “{study.name}” has participants or is linked to Prolific. Close it instead."
        )
    session.execute(delete(Participant).filter_by(study_id=study.id))
    session.delete(study)
    session.flush()


def record(session: Session, study: Study, subject: str, value: str, actor: str, reason: str) -> None:
    """Add to the study's history, in the transaction that makes the change."""
    session.add(
        Event(
            study_id=study.id, at=clock.now(), actor=actor, subject=subject, value=str(value), reason=reason
        )
    )
