from dataclasses import replace

import pytest

from ciphe.errors import InputError
from ciphe.judgments import Verdict
from ciphe.service.erasure import privacy
from ciphe.service.errors import Conflict, NotFound
from ciphe.service.imports import history, importing, planning
from ciphe.service.people import participants
from ciphe.service.results import exports
from ciphe.service.storage.models import StudyState
from ciphe.service.study import studies
from tests.adapters.tables.builders import file_of
from tests.service.builders import answer, consent, fetch, finish, make_study, prolific_ids, quotas
from tests.service.imports.builders import answers_file, everything, pages, prolific_file, store, stored


def after_planning(monkeypatch, act):
    """Call `act` once, when the next import is planned and not yet stored."""
    plan = planning.plan

    def interrupted(*args, **options):
        monkeypatch.setattr(planning, "plan", plan)
        planned = plan(*args, **options)
        act()
        return planned

    monkeypatch.setattr(planning, "plan", interrupted)


def test_imported_people_are_screened_and_fill_the_seats_that_match(db, study):
    people = pages(study, "lazy", excluded=0), pages(study, "ann"), pages(study, "partial")[:2]
    summary = store(db, answers_file(*people, name="/home/me/wave1.jsonl"))
    assert (summary["judgments"], summary["failed"], summary["accepted"], summary["seated"]) == (8, 1, 2, 2)
    [quota] = quotas(db, study)
    assert (quota.filled, quota.open, quota.failed, quota.replaced) == (1, 1, 1, 1)
    answers = stored(db, study)
    assert [(j.file, j.row) for j in answers] == [("wave1.jsonl", row) for row in range(1, 9)]
    assert {(j.condition, j.sample) for j in answers} == {("FT", "1")}


def test_a_seat_that_is_filled_here_is_passed_over(db, study):
    finish(db, study)
    store(db, answers_file(pages(study, "ann")))
    assert (quotas(db, study)[0].filled, stored(db, study).flow.over_quota) == (2, 0)


def test_with_several_conditions_only_a_named_one_gives_a_seat(db):
    study = make_study(db, conditions=["FT", "UF"])
    store(db, answers_file(pages(study, "ann", condition="UF"), pages(study, "bo")))
    assert [(quota.condition, quota.filled) for quota in quotas(db, study)] == [("FT", 0), ("UF", 1)]


def test_a_control_is_recognised_by_its_documents_and_never_scored(db):
    study = make_study(db, controls=1, clusters=6)
    store(db, answers_file(pages(study, "ann")))
    assert [(j.control, len(j.intruders)) for j in stored(db, study)][-2:] == [(False, 0), (True, 2)]
    assert quotas(db, study)[0].filled == 1


def test_a_verdict_in_the_file_stands(db, study):
    assert store(db, answers_file(pages(study, "ann", excluded=0, verdict=Verdict.ACCEPTED)))["accepted"] == 1


def test_the_same_or_an_overlapping_file_adds_no_duplicates(db, study):
    ann, bo = pages(study, "ann"), pages(study, "bo")
    store(db, answers_file(ann))
    before = everything(db)
    assert store(db, answers_file(ann))["number"] is None
    assert everything(db) == before
    summary = store(db, answers_file(ann, bo))
    assert (summary["number"], summary["judgments"], summary["skipped"]) == (2, 3, {"already stored": 3})


def test_the_studys_own_export_adds_nothing(db, study):
    finish(db, study)
    store(db, answers_file(pages(study, "ann")))
    assert store(db, file_of(exports.archive(stored(db, study))))["skipped"] == {"already stored": 6}


def test_more_pages_rescreen_and_seat_someone_and_undoing_takes_that_back(db, study):
    first, rest = pages(study, "ann", excluded=0)[:1], pages(study, "ann")[1:]
    store(db, answers_file(first))
    before = stored(db, study)
    store(db, answers_file(rest))
    assert (stored(db, study).flow.accepted, quotas(db, study)[0].filled) == (1, 1)
    with pytest.raises(Conflict, match=r"Import 2 .* Undo it first"):
        history.undo(db, "news", 1, "test")
    history.undo(db, "news", 2, "test")
    assert (stored(db, study), before.flow.failed, quotas(db, study)[0].filled) == (before, 1, 0)


def test_an_admins_verdict_outlasts_more_pages(db, study):
    store(db, answers_file(pages(study, "ann")[:1]))
    store(db, answers_file(pages(study, "ann")[:2]))
    with db.write() as session:
        participants.decide(
            session, participants.get(session, study, "ann"), Verdict.FAILED, "admin", "Nonsense"
        )
    assert store(db, answers_file(pages(study, "ann")))["failed"] == 1
    for number in (3, 2):
        history.undo(db, "news", number, "test")
        assert stored(db, study).flow.failed == 1


def test_a_changed_answer_stops_the_import_unless_it_is_to_replace_the_old(db, study):
    store(db, answers_file(pages(study, "ann"), name="old.jsonl"))
    rows, answers = everything(db), stored(db, study)
    changed = answers_file(pages(study, "bo"), pages(study, "ann", excluded=2))
    with pytest.raises(InputError, match=r"answers.jsonl, row 4: .* old.jsonl, row 1.* replace=True"):
        store(db, changed)
    assert everything(db) == rows
    assert store(db, changed, replace=True)["changed"] == 3
    assert [len(j.excluded) for j in stored(db, study)] == [2, 2, 2, 1, 1, 1]
    history.undo(db, "news", 2, "test")
    assert stored(db, study) == answers


def test_answers_given_here_are_never_replaced(db, study):
    finish(db, study, 1)
    summary = store(db, answers_file(pages(study, prolific_ids(1)[0], excluded=3)), replace=True)
    assert (summary["number"], sum(summary["skipped"].values())) == (None, 3)


def test_undoing_leaves_no_trace_and_spares_other_imports(db, study):
    store(db, answers_file(pages(study, "ann")))
    before = everything(db)
    store(db, answers_file(pages(study, "bo"), pages(study, "cy")))
    history.undo(db, "news", 2, "test")
    assert everything(db) == before
    with pytest.raises(NotFound, match="Its imports are: 1"):
        history.undo(db, "news", 2, "test")


def test_outside_ids_are_only_among_the_identities_and_addresses_nowhere(db, study):
    file = answers_file(*(pages(study, who) for who in ("R_outside", "Ann@example.org", "192.0.2.7")))
    store(db, file)
    tables = {name: str(rows) for name, rows in everything(db).items()}
    assert [name for name, rows in tables.items() if "R_outside" in rows] == ["identities"]
    assert [name for name, rows in tables.items() if "example.org" in rows or "192.0.2.7" in rows] == []
    assert store(db, file)["number"] is None


@pytest.mark.parametrize("undone", [False, True])
def test_a_withdrawn_persons_answers_never_come_back(db, study, undone):
    file = answers_file(pages(study, "ann"))
    store(db, file)
    with db.write() as session:
        privacy.withdraw(session, participants.get(session, study, "ann"), "admin")
    if undone:
        history.undo(db, "news", 1, "test")
    assert store(db, file)["skipped"] == {"withdrawn": 3}


def test_a_study_whose_ids_were_erased_takes_no_import(db, study):
    with db.write() as session:
        studies.set_state(session, fetch(session, study), StudyState.CLOSED, "admin")
        privacy.erase_ids(session, fetch(session, study), "admin")
    with pytest.raises(Conflict, match="erased"):
        store(db, answers_file(pages(study, "ann")))


@pytest.mark.parametrize("undoing", [False, True])
def test_nothing_shows_before_the_commit_and_an_interruption_changes_nothing(db, study, monkeypatch, undoing):
    store(db, answers_file(pages(study, "ann")[:1]), prolific_file({1: "ACTIVE"}))
    rows, seen = everything(db), []
    more = answers_file(pages(study, "ann"), pages(study, prolific_ids(1)[0]))

    def interrupt(session, _):
        session.flush()
        seen.append(everything(db))
        raise KeyboardInterrupt

    monkeypatch.setattr(studies, "request_sync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        history.undo(db, "news", 1, "test") if undoing else store(db, more, prolific_file({1: "REJECTED"}))
    assert seen == [rows] == [everything(db)]


def test_an_undo_during_an_import_stops_it(db, study, monkeypatch):
    store(db, answers_file(pages(study, "ann")[:1]))
    after_planning(monkeypatch, lambda: history.undo(db, "news", 1, "test"))
    with pytest.raises(Conflict, match="Another import or undo"):
        store(db, answers_file(pages(study, "ann")))
    assert everything(db)["judgments"] == []


def test_of_two_imports_at_once_only_the_first_to_finish_is_stored(db, study, monkeypatch):
    file = answers_file(pages(study, "ann"))
    after_planning(monkeypatch, lambda: store(db, file))
    with pytest.raises(Conflict, match="Another import"):
        store(db, file)
    assert (len(stored(db, study)), len(everything(db)["participants"])) == (3, 1)


def test_an_import_stops_if_the_study_is_redrawn_meanwhile(db, study, monkeypatch):
    after_planning(monkeypatch, lambda: make_study(db, clusters=4))
    with pytest.raises(Conflict, match="The study changed"):
        store(db, answers_file(pages(study, "ann")))
    assert everything(db)["participants"] == []


def test_samples_that_the_study_did_not_draw_are_scored_with_a_note_and_their_titles(db, study):
    foreign = replace(pages(study, "ann")[0], shown=("x", "y"), excluded=("x",))
    archive = exports.archive(replace(stored(db, study), judgments=[foreign], titles={"x": "Owls"}))
    outcome = importing.import_files(db, "news", [file_of(archive)], actor="test")
    assert "did not draw" in outcome.notes[0]
    assert (len(stored(db, study)), stored(db, study).titles["x"]) == (1, "Owls")


def test_someone_who_left_the_survey_here_can_finish_in_another_tool(db, study):
    consent(db, study, 1)
    assert store(db, answers_file(pages(study, prolific_ids(1)[0])))["judgments"] == 3


def test_a_withdrawal_during_an_import_keeps_that_persons_pages_out(db, study, monkeypatch):
    def withdraw():
        with db.write() as session:
            privacy.withdraw(session, participants.get(session, study, "ann"), "admin")

    store(db, answers_file(pages(study, "ann")[:1]))
    after_planning(monkeypatch, withdraw)
    with pytest.raises(Conflict, match="withdrew"):
        store(db, answers_file(pages(study, "ann")))
    assert everything(db)["judgments"] == []


def test_someone_who_arrives_during_an_import_keeps_their_submission(db, study, monkeypatch):
    store(db, prolific_file({1: "ACTIVE"}))
    arrived = []
    after_planning(monkeypatch, lambda: arrived.append(consent(db, study, 1)))
    with pytest.raises(Conflict, match="began the survey here"):
        store(db, answers_file(pages(study, prolific_ids(1)[0])))
    assert [identity.participant_id for identity in everything(db)["identities"]] == [arrived[0].id]


def test_someone_whose_answers_were_imported_does_not_count_again_by_finishing_here(db, study):
    slow = consent(db, study, 1)
    store(db, answers_file(pages(study, prolific_ids(1)[0])))
    answer(db, slow)
    assert len(exports.judgments(stored(db, study)).splitlines()) == 3


def test_withdrawing_by_id_erases_what_was_begun_here_and_what_was_imported(db, study):
    person = prolific_ids(1)[0]
    answer(db, consent(db, study, 1), upto=1)
    store(db, answers_file(pages(study, person), pages(study, "ann")))
    with db.write() as session:
        privacy.withdraw(session, participants.get(session, study, person), "admin")
    assert len(everything(db)["judgments"]) == len(stored(db, study)) == 3
