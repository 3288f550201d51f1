import json
import re
from dataclasses import replace
from functools import cache
from xml.etree import ElementTree

import pytest

import ciphe
from ciphe.adapters import label_studio
from ciphe.adapters.mapping.key import PageKey
from ciphe.errors import InputError
from ciphe.sampling import compile_design
from tests.adapters.label_studio.exports import FORMS, answered, projects
from tests.adapters.mapping.study import corpus, expected, inspect, read, study, substance


@cache
def written():
    return label_studio.export(*study())


@cache
def exports():
    return projects(written())


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_export_gives_the_same_judgments_without_a_mapping(form):
    contents = read(*map(FORMS[form], exports()))

    assert substance(contents.judgments) == expected(study())
    assert {judgment.seconds for judgment in contents.judgments} == {61.5}
    assert "example.org" not in str(contents)


def test_each_seat_is_a_participant_even_where_all_share_an_account():
    contents = read(*map(json.dumps, exports()))

    assert len({judgment.participant for judgment in contents.judgments}) == len(study().design.seats)
    assert "An account answered several seats" in " ".join(contents.notes)


def test_a_team_that_answers_every_page_is_told_apart_by_account():
    tasks = answered(written(), "tasks-1.json", seat=1, user=1)
    for task, other in zip(tasks, answered(written(), "tasks-1.json", seat=2, user=2, start=50), strict=True):
        task["annotations"] += other["annotations"]
    judgments = read(json.dumps(tasks)).judgments

    assert {judgment.participant for judgment in judgments} == {"annotator-1", "annotator-2"}
    assert len(judgments) == 2 * len(tasks)
    assert (judgments[0].cluster, judgments[-1].control) == ("secret-label-1", True)


@pytest.mark.parametrize("form", FORMS)
def test_a_project_in_which_nobody_ticked_anything_excludes_nothing(form):
    tasks = json.loads(json.dumps(exports()[0]))
    for task in tasks:
        [own] = task["annotations"]
        own["result"] = [item for item in own["result"] if item["from_name"] != "excluded"]

    assert [judgment.excluded for judgment in read(FORMS[form](tasks)).judgments] == [()] * len(tasks)


def test_a_seat_opens_with_an_easy_cluster_and_ends_with_the_control():
    for tasks in exports():
        samples = [PageKey.decode(task["data"]["ciphe_key"]).sample for task in tasks]
        assert samples[0].cluster == "secret-label-1"
        assert [sample.control for sample in samples] == [False, False, False, True]


def test_tasks_hold_no_label_no_variable_and_no_tag_from_a_document():
    for name, content in written().items():
        assert not re.search(r"secret-label|<script|<img", content)
        assert "$" not in content or name.endswith((".xml", ".md"))


def test_a_config_finds_its_data_and_no_control_shares_a_name_with_it():
    for number in (1, 2, 3):
        elements = list(ElementTree.fromstring(written()[f"config-{number}.xml"]).iter())
        data = json.loads(written()[f"tasks-{number}.json"])[0]["data"]
        names = [element.get("name") for element in elements if element.get("name")]
        controls = {
            element.get("name"): element.get("toName") for element in elements if element.get("toName")
        }

        assert {e.get("value")[1:] for e in elements if e.get("value", "").startswith("$")} <= data.keys()
        assert len(set(names)) == len(names)
        assert set(controls.values()) <= set(names)
        assert controls.keys().isdisjoint(data)


def test_an_export_of_another_studys_project_is_refused():
    with pytest.raises(InputError, match="this survey was written for the study “news”, not for “sport”"):
        read(json.dumps(exports()[0]), study=study(name="sport"))


def test_tasks_that_nobody_has_answered_hold_no_responses_and_need_no_mapping():
    contents = inspect(written()["seat-1-001.json"])

    assert (contents.responses, contents.skipped_counts, contents.draft_mapping) == (
        0,
        {"no annotation": 4},
        None,
    )


def test_the_consent_promises_nothing_that_label_studio_does_not_keep():
    text = written()["instructions-1.html"]
    assert "together with the account" in text
    assert [promise for promise in ("kept apart", "random code", "IP address") if promise in text] == []


@pytest.mark.parametrize(("clusters", "total"), [(2, None), (("secret-label-0", "secret-label-1"), 2)])
def test_a_draw_of_clusters_is_not_taken_for_the_whole_model(clusters, total):
    settings = replace(study().settings, design=replace(study().settings.design, clusters=clusters))
    files = label_studio.export(settings, *compile_design(corpus(), settings))
    contents = read(json.dumps(answered(files, "tasks-1.json", seat=1, user=1)))
    answers = ciphe.Answers(contents.judgments, cluster_sizes=contents.answers.cluster_sizes)

    [model] = ciphe.score(answers, load_model=False).clusterings
    assert (model.judged, model.total) == (2, total)


def left_early(tasks, *, listed=False, counted=True):
    """Keep the first task's answer. `listed` keeps the other tasks, and `counted` their number."""
    tasks = json.loads(json.dumps(tasks))
    for task in tasks if not counted else ():
        task["data"].pop("ciphe_pages", None)
    return [tasks[0], *(task | {"annotations": []} for task in tasks[1:] if listed)]


@pytest.mark.parametrize("form", FORMS)
def test_someone_who_answered_part_of_their_seat_has_not_finished(form):
    files = FORMS[form](left_early(exports()[0])), FORMS[form](exports()[1])

    assert read(files[0]).skipped_counts == inspect(files[0]).skipped_counts == {"unfinished": 1}
    assert len(read(*files).judgments) == 4
    assert len(read(*files, mapping='keep = ["unfinished"]').judgments) == 5
    assert len(read(files[0], FORMS[form](exports()[0])).judgments) == 4


def test_tasks_that_do_not_count_their_pages_go_by_the_study_or_the_other_tasks():
    alone, listed = (json.dumps(left_early(exports()[0], listed=x, counted=False)) for x in (False, True))
    others = json.dumps(exports()[1]).replace("ciphe_pages", "other")

    for contents in (read(alone, study=study()), read(listed), read(alone, others)):
        assert contents.skipped_counts["unfinished"] == 1
    assert len(read(others).judgments) == len(read(others, study=study()).judgments) == 4


@pytest.mark.parametrize("counted", [True, False])
def test_a_member_of_a_team_must_answer_as_many_pages_as_a_seat_has(counted):
    whole = answered(written(), "tasks-1.json", seat=1, user=1)
    part = left_early(answered(written(), "tasks-1.json", seat=2, user=2, start=50))
    export = json.dumps(whole + part)
    contents = read(export if counted else export.replace("ciphe_pages", "other"))

    assert {judgment.participant for judgment in contents.judgments} == {"annotator-1"}


def test_the_instructions_name_no_exclude_box():
    instructions = label_studio.export(*study())["instructions-1.html"]

    assert "tick the others" in instructions
    assert "<em>Exclude</em>" not in instructions
