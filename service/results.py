"""Stored answers as the values that the engine scores, whatever their source."""

from collections.abc import Iterator

from sqlalchemy import ColumnElement, or_, select
from sqlalchemy.orm import Session

from ciphe.answers import Answers
from ciphe.judgments import Judgment, Rating
from service import ledger
from service.states import FILLS_A_SEAT, REAL, STANDING, Standing
from service.storage.import_models import Import
from service.storage.models import Participant, StoredDocument, StoredJudgment, Study

_RATINGS = {rating.value: rating for rating in Rating}

COMMITTED = or_(
    StoredJudgment.import_id.is_(None),
    StoredJudgment.import_id.in_(select(Import.id).where(Import.committed_at.is_not(None))),
)
"""Leaves out the judgments of an import that is still being written."""

SCREENED = REAL & STANDING.in_([*FILLS_A_SEAT, Standing.FAILED.value])
"""Those who finished and whose answers we may use, failures included."""

_j = StoredJudgment
_ATTEMPTS = (
    select(
        Participant.pseudonym, Participant.verdict, _j.page, _j.condition, _j.clustering, _j.cluster,
        _j.sample, _j.control, _j.intruders, _j.shown, _j.excluded, _j.name, _j.category, _j.comment,
        _j.ratings, _j.seconds, _j.simulated, _j.keys, _j.pasted, _j.file, _j.row,
    )
    .join_from(Participant, _j)
    .where(COMMITTED)
    .order_by(Participant.id, _j.page, _j.attempt)
)  # fmt: skip


def answers(session: Session, study: Study) -> Answers:
    """Return the judgments of everyone who finished, each with its participant's verdict."""
    titles = session.execute(select(StoredDocument.id, StoredDocument.title).filter_by(study_id=study.id))
    return Answers(
        judgments=judgments(session, (Participant.study_id == study.id) & SCREENED),
        titles=dict(titles.all()),
        cluster_sizes=study.layout.cluster_sizes,
        corpus_size=study.layout.corpus_size,
        drawn=frozenset(sample.key for sample in study.layout.samples),
        settings=study.settings,
        flow=ledger.flow(session, study),
    )


def judgments_of(session: Session, participant: Participant) -> list[Judgment]:
    """Return one participant's judgments, in the order of their pages."""
    return judgments(session, Participant.id == participant.id)


def judgments(session: Session, where: ColumnElement[bool]) -> list[Judgment]:
    """Return the last attempt at each page, among the judgments and participants that match."""
    return list(dict(_attempts(session, where)).values())


def _attempts(session: Session, where: ColumnElement[bool]) -> Iterator[tuple[tuple[str, int], Judgment]]:
    for (
        pseudonym, verdict, page, condition, clustering, cluster, sample,
        control, intruders, shown, excluded, name, category, comment, ratings, seconds,
        simulated, keys, pasted, file, row,
    ) in session.connection().execute(_ATTEMPTS.where(where)):  # fmt: skip
        yield (
            (pseudonym, page),
            Judgment(
                participant=pseudonym,
                cluster=cluster,
                shown=tuple(shown),
                excluded=tuple(excluded),
                condition=condition,
                sample=sample,
                name=name,
                category=category,
                comment=comment,
                ratings={statement: _RATINGS[rating] for statement, rating in ratings.items()},
                clustering=clustering,
                control=control,
                intruders=tuple(intruders),
                verdict=verdict,
                seconds=seconds,
                simulated=simulated,
                keys=keys,
                pasted=pasted,
                file=file,
                row=row,
            ),
        )
