"""A study's predictions, which are made once from its corpus and kept until that is replaced."""

from dataclasses import replace
from datetime import datetime, timedelta

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from ciphe.answers import Answers
from ciphe.errors import CipheError
from ciphe.prediction.predictions import Predictions
from ciphe.service import clock
from ciphe.service.storage import corpora
from ciphe.service.storage.database import Database
from ciphe.service.storage.design_models import StoredCorpus, StoredPredictions
from ciphe.service.storage.models import Study
from ciphe.service.study import studies

RETRY_AFTER = timedelta(minutes=10)
"""Failing to load a model is slow, so a fixed design's scores do not wait for it every time."""


def load(session: Session, study: Study) -> Predictions | None:
    fits = session.scalar(select(StoredPredictions.fits).filter_by(study_id=study.id, problem=None))
    return Predictions.from_json(fits) if fits else None


def due(session: Session, study: Study) -> bool:
    """Whether `ensure` has work to do. A study that kept no corpus never has predictions."""
    if stored := session.get(StoredPredictions, study.id):
        rested = study.settings.goal is not None or clock.now() >= stored.made_at + RETRY_AFTER
        return stored.problem is not None and rested
    kept = exists().where(StoredCorpus.study_id == study.id, StoredCorpus.packed.is_not(None))
    return bool(session.scalar(select(kept)))


def made_at(session: Session, study: Study) -> datetime | None:
    return session.scalar(select(StoredPredictions.made_at).filter_by(study_id=study.id))


def added_to(answers: Answers, database: Database, name: str, *, load_model: bool = True) -> Answers:
    """Return a study's answers with its predictions, or else with a note on why the estimates lack them."""
    if answers.predictions or not answers.judgments:
        return answers
    if load_model:
        ensure(database, name)
    with database.read() as session:
        study = studies.get(session, name)
        if problem := _problem(session, study):
            note = f"The estimates are made without the texts. No score depends on those. {problem}"
        elif due(session, study):
            note = "The documents have not been embedded yet, so the estimates may still change a little."
        else:
            return replace(answers, predictions=load(session, study))
    return replace(answers, notes=[*answers.notes, note])


def _problem(session: Session, study: Study) -> str | None:
    return session.scalar(select(StoredPredictions.problem).filter_by(study_id=study.id))


def ensure(database: Database, name: str) -> str | None:
    """Make and store the study's predictions if they are `due`. If that failed, return why.

    Call it outside any transaction. It may load the embedding model, so it is not for a web worker.
    """
    while True:
        with database.read() as session:
            study = studies.get(session, name)
            if not due(session, study):
                return _problem(session, study)
            corpus, shown = corpora.load(session, study.id), study.design.first_round.samples.values()
        from ciphe.prediction.predicting import predict  # Web workers import this module, and need no NumPy.

        assert corpus
        try:
            fits, problem = predict(corpus, study.settings, shown).to_json(), None
        except CipheError as error:
            fits, problem = {}, str(error)
        with database.write() as session:
            now = studies.get(session, name)
            studies.lock(session, now)
            if now.revision == study.revision and due(session, now):
                session.merge(
                    StoredPredictions(study_id=now.id, problem=problem, made_at=clock.now(), fits=fits)
                )
                return problem
