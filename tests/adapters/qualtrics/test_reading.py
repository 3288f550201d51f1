"""Hand-built Qualtrics surveys. Many of these cases were reported as bugs in other readers."""

import json

import pytest

from ciphe.errors import InputError
from ciphe.judgments import Rating
from tests.adapters.mapping.study import inspect, read
from tests.adapters.qualtrics.exports import FORMS, as_csv, export, table

PAGE = 'cluster = "c"\ndocuments = ["a", "b", "c"]\nticks = "Q1"\nticked = "exclude"\n'
CODES = PAGE + "choices = [1, 2, 3]\n"
NAMED = CODES + 'name = "Q2"\n'
JOINED = [("Q1", "QID1"), ("Q2", "QID2_TEXT")]
SPLIT = [*((f"Q1_{code}", "QID1", f"Which? - {text}", code) for code, text in enumerate("abc", 1)), JOINED[1]]
PID = "5f" * 12


def excluded(*contents, mapping):
    return ["".join(judgment.excluded) for judgment in read(*contents, mapping=mapping).judgments]


def test_a_list_of_codes_is_not_read_as_one_number():
    assert excluded(export(JOINED, ["1,2,3", "x"], ["2", "x"]), mapping=NAMED) == ["abc", "b"]


@pytest.mark.parametrize("form", FORMS)
def test_joined_and_split_ticks_give_the_same_in_every_form(form):
    mapping = PAGE + 'choices = [[1, "a"], [2, "b"], [3, "c"]]\nname = "Q2"'
    tables = [
        table(JOINED, ["1,3", "é"], ["", "y"], ["", ""]),
        table(JOINED, ["a,c", "é"], ["", "y"], ["", ""], labels=True),
        table(SPLIT, ["1", "", "1", "é"], ["", "", "", "y"], ["", "", "", ""]),
        table(SPLIT, ["a", "0", "c", "é"], ["-99", "-99", "-99", "y"], ["", "", "", ""], labels=True),
    ]
    for rows in tables:
        contents = read(FORMS[form](rows), mapping=mapping)
        assert [(j.excluded, j.name) for j in contents.judgments] == [(("a", "c"), "é"), ((), "y")]
        assert contents.skipped_counts == {"empty": 1}


def test_commas_within_choices_are_told_from_those_between_them():
    mapping = PAGE + 'choices = ["1,000 birds", "Data, code", "Data"]'
    rows = export(JOINED, ["1,000 birds,Data, code", ""], ["Data, code,Data", ""], labels=True)

    assert excluded(rows, mapping=mapping) == ["ab", "bc"]


def test_a_cell_with_two_readings_is_refused():
    with pytest.raises(InputError, match=r"row 4: “Q1”: “x,y” can be read as more than one"):
        read(export(JOINED, ["x,y", ""], labels=True), mapping=PAGE + 'choices = ["x", "y", "x,y"]')


def test_markup_in_the_definition_matches_a_label_without_it():
    mapping = PAGE + 'choices = ["<b>Rye</b> &amp;&nbsp;wheat", "Twö<br>lines", "c"]'

    assert excluded(export(JOINED, ["Rye & wheat,two\u0308 lines", ""], labels=True), mapping=mapping) == [
        "ab"
    ]


@pytest.mark.parametrize("cell", ["1.2", "123", "1,1", "01/02/2025", "#NAME?"])
def test_ticks_that_a_spreadsheet_damaged_are_refused(cell):
    with pytest.raises(InputError, match=r"row 4: “Q1”.*spreadsheet"):
        read(export(JOINED, [cell, "x"]), mapping=NAMED)


def test_a_ten_that_may_have_lost_its_zero_is_refused():
    mapping, rows = PAGE + "choices = [1, 2, 10]", table(JOINED, ["2,1", ""])

    assert excluded(as_csv(rows), mapping=mapping) == ["ab"]
    with pytest.raises(InputError, match="“2,1” of “2,10”"):
        read(as_csv(rows, delimiter=";"), mapping=mapping)


def test_a_name_that_a_spreadsheet_ran_as_a_formula_is_refused():
    with pytest.raises(InputError, match=r"row 4: .*#NAME"):
        read(export(JOINED, ["1", "#NAME?"]), mapping=NAMED)


def test_two_questions_of_one_name_must_be_told_apart():
    rows = export([("Q1", "QID1"), ("Q1", "QID7")], ["1", "3"])

    with pytest.raises(InputError, match="name one of “QID1”, “QID7”"):
        read(rows, mapping=CODES)
    assert excluded(rows, mapping=CODES.replace("Q1", "QID7")) == ["c"]
    assert excluded(rows, mapping=CODES.replace("Q1", "#10")) == ["a"]


def test_split_columns_are_known_by_import_id_and_choice_together():
    columns = [(f"Q1_{code}", qid, "", code) for qid in ("QID1", "QID7") for code in (11, 0, -1)]
    rows, mapping = export(columns, ["1", "", "", "", "1", "1"]), PAGE + "choices = [0, -1, 11]"

    with pytest.raises(InputError, match="several questions"):
        read(rows, mapping=mapping)
    assert excluded(rows, mapping=mapping.replace("Q1", "QID7")) == ["ab"]


@pytest.mark.parametrize(("labels", "cell", "document"), [(False, "1", "a"), (True, "3", "c")])
def test_labels_that_look_like_codes_are_paired_as_the_export_writes_them(labels, cell, document):
    columns = [(f"Q1_{code}", "QID1", f"Which? - {4 - code}", code) for code in (1, 2, 3)]

    assert excluded(export(columns, [cell, "", ""], labels=labels), mapping=CODES) == [document]


def test_a_choice_without_a_column_is_refused():
    with pytest.raises(InputError, match="do not pair"):
        read(export(SPLIT[:2], ["1", ""]), mapping=CODES)


def test_a_matrix_is_not_taken_for_ticks():
    rows = table([(f"Q1_{n}", f"QID1_{n}", "Fits?") for n in (1, 2, 3)], ["1", "2", "2"])

    with pytest.raises(InputError, match="“2” is no tick"):
        read(as_csv([*rows[:2], *rows[3:]]), mapping=CODES)


@pytest.mark.parametrize("header_rows", [2, 3])
def test_a_question_called_status_is_not_metadata(header_rows):
    rows = table([*JOINED, ("Status", "QID3", "Are you employed?")], ["1", "x", "8"])
    rows = [[row[-1], *row[:-1]] for row in [*rows[:header_rows], rows[3]]]

    assert inspect(as_csv(rows)).responses == 1


def test_a_matrix_row_is_found_by_position_or_by_id_whatever_else_its_header_holds():
    rows = table(
        [*JOINED, ("Q3_1", "QID3_7"), ("Q3_2", "QID3_1")], ["1", "x", "Agree", "Neutral"], labels=True
    )
    rows[2][-1] = json.dumps({"point": "x", "ImportId": "QID3_1", "more": [1]})
    mapping = NAMED + 'ratings = { inclusion = "Q3_1", naming = "QID3_1" }'

    [judgment] = read(as_csv(rows), mapping=mapping).judgments
    assert judgment.ratings == {"inclusion": Rating.AGREE, "naming": Rating.NEUTRAL}


def test_a_missing_column_is_refused_with_those_that_exist():
    with pytest.raises(InputError, match=r"no column is called “Q1_11”. There are .*“Q11_1”"):
        read(export([*JOINED, ("Q11_1", "QID11_1")], ["1", "x", "y"]), mapping=CODES + 'name = "Q1_11"')


def test_line_breaks_in_headers_and_answers_leave_rows_as_they_are():
    rows = export(
        [("Q1", "QID1", "Which,\nif any?"), ("Q2", "QID2_TEXT", "A\n\nname")], ["1", "a\nb"], ["2", "c"]
    )

    assert [(j.row, j.name) for j in read(rows, mapping=NAMED).judgments] == [(4, "a\nb"), (5, "c")]


def test_the_oldest_exports_keep_their_first_respondent():
    rows = "\ufeffV1,V2,V3,V4,V5,Q1,\nResponseID,Name,EmailAddress,Status,Finished,Which?,\n"
    rows += "R_1,Ann,a@b.c,0,1,2,\n"

    assert [(j.participant, j.excluded) for j in read(rows, mapping=CODES).judgments] == [("R_1", ("b",))]
    assert "Ann" not in str(inspect(rows))


@pytest.mark.parametrize(
    ("metadata", "reason"),
    [
        ({"Status": "1"}, "preview"), ({"Status": "17"}, "preview"),
        ({"Status": "Survey Preview"}, "preview"),
        ({"Status": "2"}, "test"), ({"Status": "Survey Test"}, "test"), ({"Status": "4.0"}, "imported"),
        ({"Status": "8", "Finished": "0"}, "spam"), ({"Status": "Imported Spam"}, "spam"),
        ({"Finished": "0"}, "unfinished"), ({"Finished": "FALSE"}, "unfinished"),
        ({"Finished": "", "Progress": "40"}, "unfinished"), ({"Status": "16"}, None), ({"Status": ""}, None),
    ],
)  # fmt: skip
def test_each_row_is_used_or_skipped_with_its_reason(metadata, reason):
    rows = export(JOINED, ["1", "x"], ["2", "y", metadata])

    for contents in (inspect(rows), read(rows, mapping=NAMED)):
        assert contents.skipped == [("file1", 5, reason)] * bool(reason)
        assert contents.responses == 2 - bool(reason)


def test_a_mapping_can_keep_unfinished_rows_but_a_preview_stays_out():
    rows = export(JOINED, ["1", "x", {"Finished": "0"}], ["2", "y", {"Finished": "0", "Status": "1"}])

    assert excluded(rows, mapping=NAMED + 'keep = ["unfinished"]') == ["a"]


@pytest.mark.parametrize("metadata", [{"Status": "Vorschau"}, {"Finished": "maybe", "Progress": ""}])
def test_a_status_that_is_not_known_is_refused(metadata):
    with pytest.raises(InputError, match="row 4"):
        inspect(export(JOINED, ["1", "x", metadata]))


def test_blank_ticks_with_nothing_to_go_by_are_refused_until_the_mapping_says():
    rows = export(JOINED[:1], ["1"], [""])

    with pytest.raises(InputError, match=r"row 5: .*never shown"):
        read(rows, mapping=CODES)
    assert excluded(rows, mapping=CODES + "seen = true") == ["a", ""]
    assert excluded(rows, mapping=CODES + "seen = false") == ["a"]


@pytest.mark.parametrize(
    ("key", "cells", "evidence"),
    [
        ("", ["-99", ""], None),
        ("none = 9", ["9", ""], None),
        ('name = "Q2"', ["", "-99"], "another answer"),
        ('seconds = "Q2"', ["", "12,5"], "timer"),
        ('seen = "Q2"', ["", "3"], "seen column"),
    ],
)
def test_excluding_nothing_is_told_from_never_seeing_the_page(key, cells, evidence):
    contents = read(export(JOINED, cells, ["", ""]), mapping=CODES + key)

    assert [(j.row, j.excluded, j.name) for j in contents.judgments] == [(4, (), None)]
    assert [evidence in note for note in contents.notes] == [True] * bool(evidence)


def test_a_scale_of_codes_follows_the_mapping_and_is_never_guessed():
    rows, mapping = export(JOINED, ["1", "6"], ["1", "2"], ["1", "-99"]), CODES + 'ratings.naming = "Q2"\n'

    with pytest.raises(InputError, match="needs a scale"):
        read(rows, mapping=mapping)
    ratings = [j.ratings for j in read(rows, mapping=mapping + "scale = [1, 6, 2, 3, 4]").judgments]
    assert ratings == [{"naming": Rating.DISAGREE}, {"naming": Rating.NEUTRAL}, {}]


def test_seven_steps_are_not_squeezed_into_five_unasked():
    rows = export(JOINED, ["1", "Agree"], ["1", "Somewhat agree"], labels=True)

    with pytest.raises(InputError, match="needs a scale"):
        read(rows, mapping=CODES + 'ratings.naming = "Q2"')


def test_na_is_a_name_in_a_file_that_r_did_not_save():
    assert read(export(JOINED, ["", "NA"]), mapping=NAMED).judgments[0].name == "NA"


def test_the_prolific_id_is_the_participant_whether_linked_or_typed():
    columns = [*JOINED, ("Q3", "QID3_TEXT", "What is your Prolific ID?"), ("PROLIFIC_PID", "PROLIFIC_PID")]
    typed = f" {'AB' * 12}@email.prolific.com"
    unfilled = ["1", "x", "n/a", "{{%PROLIFIC_PID%}}"]
    contents = read(
        export(columns, ["1", "x", "c" * 24, PID], ["1", "x", typed, ""], unfilled, unfilled), mapping=NAMED
    )

    assert [judgment.participant for judgment in contents.judgments] == [PID, "ab" * 12, "R_3", "R_4"]
    assert contents.prolific_ids == {PID: PID, "ab" * 12: "ab" * 12}


def test_someone_who_answers_twice_counts_once_by_their_first_answer():
    later = ["2", "x", PID, {"RecordedDate": "2025-03-02 09:00:00"}]
    contents = read(
        export([*JOINED, ("PROLIFIC_PID", "PROLIFIC_PID")], later, ["1", "x", PID]), mapping=NAMED
    )

    assert [judgment.excluded for judgment in contents.judgments] == [("a",)]
    assert contents.skipped == [("file1", 4, "repeat")]


@pytest.mark.parametrize("metadata", [{}, {"ResponseId": ""}])
def test_overlapping_exports_hold_the_same_people_once(metadata):
    first, second, third = (["1", "x", metadata], ["1", "x", metadata], ["2", "y", metadata])
    early, late = export(JOINED, first, second), export(JOINED, first, second, third)
    together = read(early, late, mapping=NAMED)

    assert together.judgments == read(late, mapping=NAMED).judgments
    assert len({judgment.participant for judgment in together.judgments}) == 3
    assert together.skipped_counts == inspect(early, late).skipped_counts == {"duplicate": 2}


def test_a_response_whose_copies_disagree_is_refused():
    with pytest.raises(InputError, match="file2, row 4: this response has other answers in file1, row 4"):
        read(export(JOINED, ["1", "x"]), export(JOINED, ["2", "x"]), mapping=NAMED)


def test_a_prolific_id_wins_over_a_copy_without_it_and_over_the_mappings_column():
    columns = [*JOINED, ("who", "who"), ("PROLIFIC_PID", "PROLIFIC_PID")]
    exports = export(columns[:3], ["1", "x", "ann"]), export(columns, ["1", "x", "ann", PID])

    assert read(*exports, mapping=NAMED + 'participant = "who"').judgments[0].participant == PID


def test_an_id_made_from_the_cells_owes_nothing_to_the_ip_address():
    exports = [export(JOINED, ["1", "x", {"ResponseId": "", "IPAddress": ip}]) for ip in ("192.0.2.1", "*")]

    assert read(*exports, mapping=NAMED).skipped_counts == {"duplicate": 1}


def test_without_a_status_the_channel_tells_a_preview_and_numbers_are_taken_for_codes():
    rows = "StartDate,EndDate,DistributionChannel,Q1\n,,preview,1\n,,anonymous,4\n"

    assert inspect(rows).skipped_counts == {"preview": 1}
    with pytest.raises(InputError, match="holds codes"):
        read(rows, mapping='cluster = "c"\ndocuments = "a"\nanswers = "Q1"\nthreshold = 3')


def test_choices_that_differ_only_in_case_are_told_apart():
    rows = export(JOINED, ["us", "x"], ["US", "x"], labels=True)

    assert excluded(rows, mapping=PAGE + 'choices = ["US", "us", "c"]') == ["b", "a"]


@pytest.mark.parametrize("key", ['participant = "IPAddress"', 'name = "RecipientEmail"', 'comment = "#9"'])
def test_a_mapping_cannot_bring_in_personal_columns(key):
    with pytest.raises(InputError, match="personal details"):
        read(export(JOINED, ["1", "x"]), mapping=CODES + key)


def test_addresses_are_neither_imported_nor_shown():
    rows = export([*JOINED, ("who", "who")], ["1", "x", "Ann@example.org"], ["2", "x", "ann@example.org"])
    contents = read(rows, mapping=NAMED + 'participant = "who"')

    assert contents.skipped_counts == {"repeat": 1}
    for text in (str(contents), str(inspect(rows))):
        assert not any(personal in text for personal in ("example.org", "192.0.2", "63.8258"))
