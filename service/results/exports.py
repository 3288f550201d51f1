"""A study as files: its judgments, its archive, or its survey for another tool."""

import re
from dataclasses import replace
from importlib import import_module

from sqlalchemy.orm import Session

from ciphe import screening
from ciphe.adapters.archive.writing import to_archive, to_zip
from ciphe.adapters.judgment_files.writing import to_json_lines, to_table
from ciphe.answers import Answers
from ciphe.prolific_ids import PROLIFIC_ID
from ciphe.service.imports import additions
from ciphe.service.results import stored_answers
from ciphe.service.storage.models import Study
from ciphe.service.study import studies

SURVEY_WRITERS = {
    "qualtrics": "ciphe.adapters.qualtrics.writing",
    "label-studio": "ciphe.adapters.label_studio.writing",
}
_PERSONAL = re.compile(rf"\w@\w[\w-]*\.\w|\b{PROLIFIC_ID}\b", re.IGNORECASE)


def answers(session: Session, study: Study) -> Answers:
    """Return the study's answers with the titles and demography that imports have added."""
    return additions.add_to(stored_answers.answers(session, study), session, study)


def judgments(answers: Answers, *, csv: bool = False) -> bytes:
    """Return the judgments that count in the scores, as JSON Lines or CSV."""
    scored = [judgment for judgment in answers if screening.counts_in_scores(judgment)]
    return (to_table(scored) if csv else to_json_lines(scored)).encode()


def archive(answers: Answers, *, titles: bool = True) -> bytes:
    """Return the ZIP from which every result can be made again."""
    return to_archive(answers if titles else replace(answers, titles={}))


def survey(session: Session, study: Study, tool: str) -> dict[str, str]:
    """Return the files that set the study up in "qualtrics" or "label-studio", by name."""
    return dict(import_module(SURVEY_WRITERS[tool]).export(study.settings, studies.design(session, study)))


def survey_zip(session: Session, study: Study, tool: str) -> bytes:
    return to_zip(survey(session, study, tool))


def cautions(answers: Answers) -> list[str]:
    """Say what to check before publishing. Names are never altered, since that would change A_name."""
    people = sorted({j.participant for j in answers if _PERSONAL.search(f"{j.name} {j.comment}")})
    if not people:
        return []
    return [
        f"Before you publish, read the names and comments of {', '.join(people[:10])}"
        f"{' and others' if len(people) > 10 else ''}: they seem to hold an e-mail address or a Prolific id."
    ]
