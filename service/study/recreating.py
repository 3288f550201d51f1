"""Creating a study again from its file or notebook, after it has grown beyond what those say."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy.orm import Session

from ciphe.design import BASELINES, Corpus, Design, Drawn
from ciphe.sampling import compile_design
from ciphe.service.storage import corpora
from ciphe.service.storage.database import Database
from ciphe.service.storage.models import Study
from ciphe.service.study import setting_changes, studies
from ciphe.service.study.added_clusterings import divisions, documents_of
from ciphe.settings import Settings


class Prepared(NamedTuple):
    settings: Settings
    corpus: Corpus
    drawn: Drawn
    notes: Sequence[str]
    """What the study keeps beyond what was given."""


def prepared(database: Database, settings: Settings, corpus: Corpus) -> Prepared:
    """Return the study that these settings and documents make, with all that the one of that name has gained.

    Its samples are drawn afresh unless it has gained something and would be drawn from the same again.
    Raises InputError.
    """
    with database.read() as session:
        study = studies.find(session, settings.name)
        grown = _grown(session, study) if study and studies.has_grown(session, study) else None
    if grown is None:
        return Prepared(settings, corpus, compile_design(corpus, settings), ())

    (old, stored, kept, extended), notes = grown, []
    if extended and old.goal:
        goal = settings.goal or old.goal
        goal = replace(goal, budget=max(goal.budget, old.goal.budget))
        if goal != settings.goal:
            notes.append(f"The study was extended, and keeps its goal and budget of {goal.budget:,.2f}.")
        settings = replace(settings, goal=goal)
    redraws = any(setting_changes.shapes_seats(each.key) for each in setting_changes.between(old, settings))
    if stored is None or redraws or not _is_part_of(corpus, stored, kept.design, old.survey.text_length):
        return Prepared(settings, corpus, compile_design(corpus, settings), notes)
    if len(divisions(stored)) > len(divisions(corpus)):
        notes.append("The study was extended, and keeps the clusterings that were added.")
    return Prepared(settings, stored, kept, notes)


def _grown(session: Session, study: Study) -> tuple[Settings, Corpus | None, Drawn, bool]:
    """Return a study's settings, corpus and rounds, and whether it was extended."""
    drawn = Drawn(study.design, studies.documents(session, study))
    return study.settings, corpora.load(session, study.id), drawn, bool(studies.extensions(session, study))


def _is_part_of(given: Corpus, stored: Corpus, design: Design, length: int) -> bool:
    """Whether the stored corpus has every given document and clustering, and the first ones are all given."""
    needed = {each.clustering for each in design.first_round.samples.values() if not each.control} - {
        BASELINES
    }
    ours, theirs, documents = divisions(stored), divisions(given), documents_of(stored)
    return (
        (given.size, given.vectors) == (stored.size, stored.vectors)
        and all(division in (ours.get(name), ours.get(None)) for name, division in theirs.items())
        and all(ours[name] in theirs.values() for name in needed)
        and all(
            (title, text[:length]) == (documents[id].title, documents[id].text[:length])
            for id, title, text in documents_of(given).values()
        )
    )
