"""Scores, the report and every download."""

import json
from collections.abc import Mapping
from typing import Any

from ciphe.adapters.tables import to_csv
from ciphe.answers import Answers
from ciphe.service.errors import Conflict
from ciphe.service.people import verdicts
from ciphe.service.storage.database import Database
from ciphe.service.study import studies
from ciphe.settings import Settings

Scoring = Mapping[str, Any]
"""The `version` and `pool` of `ciphe.score`."""


def scores(database: Database, name: str, scoring: Scoring) -> bytes:
    from ciphe.scoring import score

    return json.dumps(score(_answers(database, name), **scoring).to_dict(), allow_nan=False).encode()


def scores_table(database: Database, name: str, scoring: Scoring) -> bytes:
    from ciphe.scoring import score

    rows = score(_answers(database, name), **scoring).to_rows()
    if not rows:
        raise Conflict("No judgment counts in the scores yet.")
    return to_csv(list(rows[0]), (list(row.values()) for row in rows)).encode(errors="replace")


def report(database: Database, name: str, scoring: Scoring) -> bytes:
    from ciphe.report import render

    return render(_answers(database, name), **scoring).encode()


def figures(database: Database, name: str, scoring: Scoring) -> bytes:
    from ciphe.adapters.archive.writing import to_zip
    from ciphe.report.analysis import Analysis
    from ciphe.service.results import report_files

    analysis = Analysis.of(_answers(database, name), **scoring)
    if not analysis.clusters:
        raise Conflict("No judgment counts in the scores yet.")
    return to_zip(report_files.exported_files(analysis))


def judgments(database: Database, name: str, *, csv: bool) -> bytes:
    from ciphe.service.results import exports

    return exports.judgments(_answers(database, name), csv=csv)


def archive(database: Database, name: str, *, titles: bool) -> bytes:
    from ciphe.service.results import exports

    return exports.archive(_answers(database, name), titles=titles)


def survey(database: Database, name: str, *, tool: str, actor: str) -> bytes:
    from ciphe.service.results import exports

    with database.read() as session:
        data = exports.survey_zip(session, studies.get(session, name), tool)
    with database.write() as session:
        studies.note_download(session, studies.get(session, name), tool, actor)
    return data


def plan(
    database: Database, clusters: int, settings: Settings, pilot: str | None, goal: Mapping[str, Any]
) -> dict[str, Any]:
    """Return what `ciphe plan --format json` prints. `pilot` names a study to fit the assumptions to."""
    from ciphe import planning

    assumptions = planning.Assumptions.from_pilot(_answers(database, pilot)) if pilot else None
    return planning.plan(clusters, settings=settings, assumptions=assumptions, **goal).to_dict()


def _answers(database: Database, name: str) -> Answers:
    from ciphe.service.results import exports

    verdicts.settle(database, name)
    with database.read() as session:
        return exports.answers(session, studies.get(session, name))
