"""Simulated judgments stay out of people's seats, flow and scores."""

import json

import pytest

import ciphe
from ciphe.judgments import Verdict
from ciphe.service.imports import history
from ciphe.service.storage.models import StoredJudgment
from ciphe.service.study import studies
from tests.service.builders import fetch, finish, quotas
from tests.service.imports.builders import (
    answers_file,
    everything,
    pages,
    precisions,
    scores,
    store,
    stored,
    unnamed,
    write,
)  # fmt: skip


@pytest.fixture
def people(study):
    """A person and a simulation that share an id."""
    return (
        unnamed(pages(study, "p1", verdict=Verdict.ACCEPTED)),
        unnamed(pages(study, "p1", excluded=9, simulated=True, verdict=Verdict.FLAGGED)),
    )


def result(found):
    return set(precisions(found).values()), found["simulated"]


def test_alone_they_are_scored_and_marked_but_take_no_seat(db, run, study, people):
    assert result(scores(run, write("simulated.jsonl", people[1]))) == ({(1, 0.1)}, True)
    assert store(db, answers_file(people[1]))["seated"] == 0
    assert result(scores(run, "news")) == ({(1, 0.1)}, True)
    status = json.loads(run("status", "news", "--format", "json").stdout)
    assert (status["conditions"][0]["filled"], status["flow"]["arrived"]) == (0, 0)
    assert store(db, answers_file(people[1]))["skipped"] == {"already stored": 3}


@pytest.mark.parametrize("order", [[(0,), (1,)], [(1,), (0,)], [(0, 1)]])
def test_imported_beside_people_they_count_nowhere(db, run, study, people, order):
    for together in order:
        store(db, answers_file(*(people[index] for index in together)))
    assert result(scores(run, "news")) == ({(1, 0.9)}, False)
    assert (quotas(db, study)[0].filled, stored(db, study).flow.arrived) == (1, 1)
    assert "Left out 3 simulated judgments" in run("score", "news").stderr


def test_as_files_beside_people_they_are_left_out(run, people):
    for files in ([write("a.jsonl", people[0]), write("b.jsonl", people[1])], [write("both.jsonl", *people)]):
        assert result(scores(run, *files)) == ({(1, 0.9)}, False)


def test_in_python_they_are_left_out(people):
    assert result(ciphe.score([*people[0], *people[1]]).to_dict()) == ({(1, 0.9)}, False)


def test_undoing_their_import_leaves_no_trace(db, study, people):
    before = everything(db)
    store(db, answers_file(people[1]))
    history.undo(db, "news", 1, "test")
    assert everything(db) == before


def test_taking_the_demos_last_seat_does_not_empty_its_scores(db, study):
    played, _ = finish(db, study, 1), finish(db, study, 2)
    with db.write() as session:
        studies.get(session, "news").demo = fetch(session, played).simulated = True
        session.execute(
            StoredJudgment.__table__.update().filter_by(participant_id=played.id), {"simulated": True}
        )
    assert [judgment.simulated for judgment in stored(db, study)] == [True] * 6
