"""A stored study's answers, and the scores and downloads that are made from them.

Web workers import this module to name a job, so each function imports what is heavy itself.
"""

import json
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ciphe.adapters.tables import to_csv
from ciphe.answers import Answers
from ciphe.design import Corpus
from ciphe.service.errors import Conflict, NotFound
from ciphe.service.people import verdicts
from ciphe.service.results import stored_predictions
from ciphe.service.storage import corpora
from ciphe.service.storage.database import Database
from ciphe.service.study import transactions

if TYPE_CHECKING:
    from ciphe.scoring import Scores

NOTHING_SCORED = "No judgment counts in the scores yet."


def answers(database: Database, name: str, *, load_model: bool = True) -> Answers:
    """Return a study's answers, after giving pending verdicts. If that fails, the notes say why.

    Without `load_model`, predictions that are not yet stored are left out.
    """
    from ciphe.service.results import exports

    with transactions.settled(database, name) as (session, study):
        found, problem = exports.answers(session, study), verdicts.problem(session, study)
    found = stored_predictions.added_to(found, database, name, load_model=load_model)
    return replace(found, notes=[problem, *found.notes]) if problem else found


def scores(database: Database, name: str, **scoring: Any) -> "Scores":
    """Score a study's answers, with the options of `ciphe.score`."""
    from ciphe.scoring import score

    return score(answers(database, name, load_model=scoring.get("load_model", True)), **scoring)


def corpus(database: Database, name: str) -> Corpus | None:
    """Return a study's documents and clusterings, unless it is from a version that kept none."""
    with transactions.reading(database, name) as (session, study):
        return corpora.load(session, study.id)


def download(database: Database, /, name: str, file: str, actor: str, **scoring: Any) -> bytes:
    """Return the content of a file that the dashboard offers. Raises NotFound for any other."""
    from ciphe.adapters.archive.writing import to_zip
    from ciphe.service.results import exports

    match file:
        case "scores.json":
            return json.dumps(scores(database, name, **scoring).to_dict(), allow_nan=False).encode()
        case "scores.csv":
            if not (rows := scores(database, name, **scoring).to_rows()):
                raise Conflict(NOTHING_SCORED)
            return to_csv(list(rows[0]), (list(row.values()) for row in rows)).encode(errors="replace")
        case "report.html":
            from ciphe.report import render

            return render(answers(database, name), **scoring).encode()
        case "figures-and-tables.zip":
            from ciphe.report.analysis import Analysis
            from ciphe.service.results.report_files import exported_files

            analysis = Analysis.of(answers(database, name), **scoring)
            if not analysis.clusters:
                raise Conflict(NOTHING_SCORED)
            return to_zip(exported_files(analysis))
        case "actions.csv" | "names.json" | "documents.csv":
            return _acting(database, name, file, scoring)
        case "judgments.csv" | "judgments.jsonl":
            return exports.judgments(answers(database, name, load_model=False), csv=file == "judgments.csv")
        case "archive.zip" | "archive-without-titles.zip":
            return exports.archive(answers(database, name), titles=file == "archive.zip")
        case "qualtrics.zip" | "label-studio.zip":
            with exports.survey(database, name, file.removesuffix(".zip"), actor) as (texts, _):
                return to_zip(texts)
    raise NotFound("There is no such download.")


def _acting(database: Database, name: str, file: str, scoring: dict[str, Any]) -> bytes:
    from ciphe.actions.results import CLUSTER_COLUMNS, Advice
    from ciphe.service.results import action_files, document_tables

    advice = Advice.of(answers(database, name), **scoring)
    if not advice.suggestions:
        raise Conflict(NOTHING_SCORED)
    if file == "names.json":
        return action_files.as_json(action_files.names_by_clustering(advice))
    if file == "actions.csv":
        return action_files.records_as_csv(CLUSTER_COLUMNS, advice.cluster_rows())
    # A download cannot wait for every document of a large corpus to be embedded.
    listed = document_tables.listing(advice, corpus(database, name), bounded=True)
    return action_files.records_as_csv(document_tables.STORED_COLUMNS, listed.rows)
