"""Hand-built Label Studio projects. Many of these cases were reported as bugs in Label Studio's exports."""

import json

import pytest

from ciphe.errors import InputError
from ciphe.judgments import Rating
from tests.adapters.label_studio.exports import FORMS, annotation, as_table, flat, task
from tests.adapters.mapping.study import inspect, read, study

DATA = {
    "topic": 7,
    "docs": [{"id": "007", "title": "Rye"}, {"id": "面包, 二", "title": "$5 buns"}, {"id": "c"}],
}
SUBJECT = 'cluster_column = "topic"\ndocument_columns = "docs[].id"\n'
TICKS = SUBJECT + 'ticks = "out"\nticked = "exclude"\n'
NAMED = TICKS + 'name = "label"\n'
CONFIG = '<View><Choices name="out" choice="multiple" value="$docs"/><TextArea name="label"/></View>'


def one_task(*annotations, **more):
    return [task(1, DATA, *annotations, **more)]


def said(contents):
    return sorted((j.participant[-1], j.excluded, j.name) for j in contents.judgments)


@pytest.mark.parametrize("form", FORMS)
def test_bare_values_and_json_in_one_column_are_both_read(form):
    tasks = one_task(
        annotation(1, 1, {"out": ["007"], "label": "[bread", "stars": 5}),
        annotation(2, 2, {"out": ["面包, 二", "c"], "label": {"text": ["a ", "b"]}}),
        annotation(3, 3, {"label": "NA", "stars": {"number": 2}}),
        annotation(4, 4, {"label": '{"a": 1}'}),
    )
    mapping = NAMED + 'ratings.naming = "stars"\nscale = "{1..5}"'
    judgments = sorted(read(FORMS[form](tasks), mapping=mapping).judgments, key=lambda j: j.name)

    assert [(j.cluster, j.excluded, j.name, j.ratings) for j in judgments] == [
        ("7", (), "NA", {"naming": Rating.DISAGREE}),
        ("7", ("007",), "[bread", {"naming": Rating.STRONGLY_AGREE}),
        ("7", ("面包, 二", "c"), "a; b", {}),
        ("7", (), '{"a": 1}', {}),
    ]


@pytest.mark.parametrize("form", FORMS)
def test_a_nested_choice_is_a_path(form):
    tasks = one_task(annotation(1, 1, {"out": ["c"], "kind": [["Society", "Transport"]]}))

    assert (
        read(FORMS[form](tasks), mapping=TICKS + 'category = "kind"').judgments[0].category
        == "Society > Transport"
    )


def test_a_row_that_commas_have_widened_is_refused():
    with pytest.raises(InputError, match="row 3: the row has 5 cells"):
        inspect("annotation_id,annotator,id,label\n1,1,1,fine\n2,2,1,Rye, wheat\n")


@pytest.mark.parametrize("form", FORMS)
def test_an_empty_annotation_is_no_judgment_but_one_without_ticks_is(form):
    tasks = one_task(annotation(1, 1, {"out": ["c"]}), annotation(2, 2, {}), annotation(3, 3, {"other": 4}))
    contents = read(FORMS[form](tasks), mapping=TICKS)

    assert sorted(judgment.excluded for judgment in contents.judgments) == [(), ("c",)]
    assert contents.skipped_counts == inspect(FORMS[form](tasks)).skipped_counts == {"empty": 1}


def test_skips_drafts_and_predictions_are_counted_and_never_scored():
    ticks = {"out": ["c"], "label": "x"}
    tasks = one_task(
        annotation(1, 1, ticks),
        annotation(2, 1, {"out": ["007"]}, was_cancelled=True),
        annotation(3, 3, ticks, skipped=True),
        annotation(4, 4, {}, result=None),
        drafts=[annotation(5, 5, ticks), 6],
        predictions=[7],
    )
    export = json.dumps([*tasks, task(2, DATA)])
    counts = {"skipped": 2, "draft": 2, "prediction": 1, "empty": 1, "no annotation": 1}

    assert said(read(export, mapping=NAMED)) == [("1", ("c",), "x")]
    assert read(export, mapping=NAMED).skipped_counts == inspect(export).skipped_counts == counts


@pytest.mark.parametrize("form", FORMS)
def test_of_one_persons_annotations_the_last_saved_counts(form):
    edited = annotation(1, 1, {"out": ["c"]}, updated_at="2025-03-02T00:00:00Z")
    export = FORMS[form](one_task(edited, annotation(2, 1, {"out": ["007"]})))
    contents = read(export, mapping=TICKS)

    assert [judgment.excluded for judgment in contents.judgments] == [("c",)]
    assert contents.skipped_counts == inspect(export).skipped_counts == {"superseded": 1}


def test_without_times_the_highest_id_counts():
    untimed = {"created_at": None, "updated_at": None}
    tasks = one_task(*(annotation(id, 1, {"out": ["c"], "label": str(id)}, **untimed) for id in (9, 10, 2)))

    assert said(read(json.dumps(tasks), mapping=NAMED)) == [("1", ("c",), "10")]


def test_a_lone_task_of_old_completions_gives_a_person_for_each():
    completions = [
        annotation(id, None, {"out": ["c"]}, created_at=1600000000, updated_at=None) for id in (1, 2)
    ]
    contents = read(json.dumps({"id": 1, "data": DATA, "completions": completions}), mapping=TICKS)

    assert len({judgment.participant for judgment in contents.judgments}) == 2
    assert "does not name its annotators" in contents.notes[0]


def test_a_task_that_was_exported_twice_counts_once():
    tasks = one_task(annotation(1, 1, {"out": ["c"]}), annotation(2, 2, {"out": ["c"]}))
    contents = read(json.dumps(tasks * 2), mapping=TICKS)

    assert (contents.responses, contents.skipped_counts) == (2, {"duplicate": 2})


@pytest.mark.parametrize("form", FORMS)
def test_overlapping_exports_in_different_forms_hold_each_person_once_with_their_latest_answer(form):
    first, second = annotation(1, 1, {"out": ["c"], "label": "old"}), annotation(2, 2, {"label": "b"})
    edited = annotation(1, 1, {"label": "new"}, updated_at="2025-03-02T00:00:00Z")
    later = [*one_task(edited, second), task(2, DATA | {"topic": 8}, annotation(3, 1, {"label": "c"}))]
    contents = read(json.dumps(one_task(first, second)), FORMS[form](later), mapping=NAMED)

    assert said(contents) == [("1", (), "c"), ("1", (), "new"), ("2", (), "b")]
    assert contents.skipped_counts == {"duplicate": 2}


def test_one_account_on_two_servers_is_neither_merged_nor_split_unasked():
    here = json.dumps(one_task(annotation(1, 1, {"out": ["c"]})))
    there = json.dumps(one_task(annotation(1, 1, {"out": ["c"]}, created_at="2025-04-01T00:00:00Z")))

    with pytest.raises(InputError, match="annotator_per_file"):
        read(here, there, mapping=TICKS)
    judgments = read(here, there, mapping=TICKS + "annotator_per_file = true").judgments
    assert len({judgment.participant for judgment in judgments}) == 2


def test_one_account_in_two_projects_is_one_person_and_that_is_said():
    projects = [json.dumps([task(n, DATA | {"topic": n}, annotation(n, 1, {"out": ["c"]}))]) for n in (1, 2)]
    contents = read(*projects, mapping=TICKS)

    assert [judgment.participant for judgment in contents.judgments] == ["annotator-1"] * 2
    assert "annotator_per_file" in contents.notes[0]


def test_an_export_with_only_addresses_is_scored_but_not_stored():
    export = FORMS["snapshot csv"](one_task(annotation(1, 1, {"out": ["c"]})))

    assert "example.org" not in str(read(export, mapping=TICKS)) + str(inspect(export))
    with pytest.raises(InputError, match="only by e-mail address"):
        read(export, mapping=TICKS, study=study())


@pytest.mark.parametrize("form", FORMS)
def test_a_control_that_nobody_answered_is_refused_unless_it_is_known_to_exist(form):
    export = FORMS[form](one_task(annotation(1, 1, {"label": "x"})))

    with pytest.raises(InputError, match=r"no column is called “out”.*may_be_absent"):
        read(export, mapping=NAMED)
    for contents in (
        read(export, CONFIG, mapping=NAMED),
        read(export, mapping=NAMED + 'may_be_absent = "out"'),
    ):
        assert [judgment.excluded for judgment in contents.judgments] == [()]


def test_answers_in_a_repeater_are_read_and_missed_when_a_flat_export_dropped_them():
    mapping = SUBJECT + 'answers = "out_{0..2}"\nexclude = "No"\nblank = "include"\n'
    tasks = one_task(annotation(1, 1, {"out_1": ["No"], "label": "x"}))
    config = '<View><Repeater on="$docs"><Choices name="out_{{idx}}"/></Repeater></View>'
    dropped = [{name: cell for name, cell in record.items() if name != "out_1"} for record in flat(tasks)]

    assert read(json.dumps(tasks), config, mapping=mapping).judgments[0].excluded == ("面包, 二",)
    with pytest.raises(InputError, match="full JSON"):
        read(json.dumps(dropped), mapping=mapping)


def test_data_and_a_control_of_one_name_are_kept_apart_or_json_is_asked_for():
    tasks = one_task(annotation(1, 1, {"out": ["c"], "topic": ["Food"]}), annotation(2, 2, {"out": ["c"]}))
    table = as_table([record | {"_data_topic": 7} for record in flat(tasks)])

    for export in (json.dumps(tasks), table):
        with pytest.raises(InputError, match=r"“data\.topic”"):
            read(export, mapping=TICKS)
        judgments = read(export, mapping=TICKS.replace("topic", "data.topic")).judgments
        assert [judgment.cluster for judgment in judgments] == ["7", "7"]
    with pytest.raises(InputError, match="full JSON"):
        read(FORMS["json_min"](tasks), mapping=TICKS)


def test_a_title_whose_dollar_was_taken_for_a_variable_is_still_found():
    tasks = one_task(annotation(1, 1, {"out": ["undefined buns"]}))
    contents = read(
        json.dumps(tasks), mapping=TICKS + 'choice_columns = "docs[].title"\ntitle_columns = "docs[].title"'
    )

    assert contents.judgments[0].excluded == ("面包, 二",)
    assert contents.answers.titles == {"007": "Rye", "面包, 二": "$5 buns"}


@pytest.mark.parametrize(("tick", "cause"), [("Same", "fits more than one"), ("Else", "is not among")])
def test_a_tick_that_fits_two_documents_or_none_is_refused(tick, cause):
    export = json.dumps(one_task(annotation(1, 1, {"out": [tick]})))

    with pytest.raises(InputError, match=f"row 1: “out”: “{tick}” {cause}"):
        read(export, mapping=TICKS + 'choices = ["Same", "Same", "Third"]')


@pytest.mark.parametrize(
    ("more", "note"),
    [
        ({"ground_truth": True}, "ground truth"),
        ({"updated_by": 2}, "another account"),
        ({"reviews": [{"accepted": False}]}, "rejected"),
    ],
)
def test_an_annotation_in_doubt_is_used_and_pointed_out(more, note):
    contents = read(json.dumps(one_task(annotation(1, 1, {"out": ["c"]}, **more))), mapping=TICKS)

    assert (contents.responses, note in contents.notes[0]) == (1, True)


@pytest.mark.parametrize(
    "config", ["<View><Choices></View>", '<!DOCTYPE a [<!ENTITY b "c">]><View>&b;</View>']
)
def test_a_config_that_is_broken_or_declares_entities_is_refused(config):
    with pytest.raises(InputError, match="file2"):
        inspect(json.dumps(one_task(annotation(1, 1, {"out": ["c"]}))), config)
