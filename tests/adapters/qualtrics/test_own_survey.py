import json
import re
from functools import cache

import pytest
from bs4 import BeautifulSoup

from ciphe import instrument
from ciphe.adapters import qualtrics
from ciphe.adapters.mapping.key import PageKey
from ciphe.adapters.qualtrics.survey import GESTURES
from ciphe.design import Document
from ciphe.errors import InputError
from ciphe.judgments import Verdict
from ciphe.settings import ScreeningSettings
from tests.adapters.mapping.study import HOSTILE, expected, inspect, make_study, read, study, substance
from tests.adapters.qualtrics.exports import FORMS, Survey, as_csv, visible


@cache
def written():
    return qualtrics.export(*study())


@cache
def taken():
    survey = Survey(written()["survey.qsf"])
    return survey, [survey.take(f"{seat:024x}") for seat in range(1, len(study().design.seats) + 1)]


@cache
def rows(**options):
    survey, responses = taken()
    return survey.table(responses, **options)


def changed(pattern, change, **options):
    """Return the export with `change` made to each filled cell of the columns that fit `pattern`."""
    head, body = rows(**options)[:3], rows(**options)[3:]
    fits = [bool(re.fullmatch(pattern, name)) for name in head[0]]
    body = [
        [change(cell) if fit and cell else cell for fit, cell in zip(fits, row, strict=True)] for row in body
    ]
    return as_csv(head + body)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("labels", "split"), [(False, False), (False, True), (True, False), (True, True)])
def test_every_form_of_export_gives_the_same_judgments_without_a_mapping(form, labels, split):
    contents = read(FORMS[form](rows(labels=labels, split=split, markers=split)))

    assert substance(contents.judgments) == expected(study())
    assert {judgment.seconds for judgment in contents.judgments} == {61.5}
    assert contents.responses == len(contents.prolific_ids) == len(study().design.seats)


def test_the_export_brings_titles_and_cluster_sizes_and_needs_no_draft():
    contents, design = read(as_csv(rows())), study().design

    assert contents.answers.titles.keys() == study().documents.keys()
    assert all(
        study().documents[id].title.startswith(title[:-1]) for id, title in contents.answers.titles.items()
    )
    assert contents.answers.cluster_sizes == design.cluster_sizes
    assert inspect(as_csv(rows())).draft_mapping is None


def test_a_seat_opens_with_its_instructions_and_an_easy_cluster_and_ends_with_the_control():
    survey, responses = taken()
    for seat, (fields, _, shown, _) in zip(study().design.seats.values(), responses, strict=True):
        _, instructions, *pages = shown
        samples = [PageKey.decode(fields[f"{page['Description']}_key"]).sample for page in pages]
        text = survey.questions[instructions["BlockElements"][0]["QuestionID"]]["QuestionText"]
        wording = instrument.to_html(
            instrument.condition(study().settings, seat.condition, GESTURES).instructions
        )

        assert visible(text).split() == visible(wording).split()
        assert samples[0].cluster == "secret-label-1"
        assert [sample.control for sample in samples] == [False, False, False, True]
        assert set(samples[-1].documents[-2:]) != set(samples[-1].intruders)


@pytest.mark.parametrize(
    ("prolific_id", "consents", "code", "blocks"),
    [("a" * 24, True, "DONE1", 6), ("a" * 24, False, "NOPE1", 1), ("", True, None, 6), ("", False, None, 1)],
)
def test_only_people_from_prolific_are_sent_back_and_those_who_decline_take_no_seat(
    prolific_id, consents, code, blocks
):
    survey = Survey(written()["survey.qsf"])
    _, _, shown, redirect = survey.take(prolific_id, consents)

    assert redirect == (code and f"https://app.prolific.com/submissions/complete?cc={code}")
    assert (len(shown), survey.dealt) == (blocks, consents)
    assert survey.options["AnonymizeResponse"] == "Yes"


@pytest.mark.parametrize("name", ["survey.qsf", "survey.txt"])
def test_no_label_is_written_and_no_document_can_pipe_text_or_run(name):
    assert not re.search(r"secret-label|\$\{|\$ciphe|<script|<img|\[\[(PageBreak|Block:x)", written()[name])


def test_a_document_is_shown_as_it_was_written():
    question = next(q for q in taken()[0].questions.values() if q["Selector"] == "MAVR")
    shown = BeautifulSoup(question["QuestionText"], "html.parser")

    assert shown.details.details.get_text().endswith(f"[[PageBreak]]{HOSTILE}")
    assert question["Validation"]["Settings"]["ForceResponse"] == "ON"
    assert question["Randomization"]["Advanced"]["FixedOrder"][-2:] == ["{~Randomized~}", "12"]


def test_the_instructions_name_only_what_is_on_the_page():
    questions = {q["DataExportTag"]: q["QuestionText"] for q in taken()[0].questions.values()}
    step = re.search(r"Read all the titles.*exclude none", questions["intro1"])[0]

    assert re.findall("<em>(.*?)</em>", step) == ["Read the texts"]
    assert ">Read the texts</summary>" in questions["p001_out"]


def test_half_an_emoji_in_a_document_is_replaced():
    settings, design, _ = study()
    documents = {id: Document(id, "cut \ud83d", "short\x00\ud83d") for id in study().documents}

    assert (
        "short\ufffd\ufffd".encode() in qualtrics.export(settings, design, documents)["survey.txt"].encode()
    )


def test_the_text_format_asks_what_the_qsf_asks_and_carries_the_same_keys():
    text, (survey, responses) = written()["survey.txt"], taken()
    asked = dict(re.findall(r"\[\[ID:(\w+)\]\]\n(.*?)\n(?:\n|\Z)", text, re.DOTALL))
    in_qsf = {q["DataExportTag"]: q for q in survey.questions.values() if q["QuestionType"] != "Timing"}
    keys = dict(re.findall(r"\[\[ED:(\w+):(.*)\]\]", text))

    assert text.startswith("[[AdvancedFormat]]\n")
    assert asked.keys() == in_qsf.keys()
    for tag, question in in_qsf.items():
        coded = re.findall(r"\[\[(?:Choice|Answer):(\d+)\]\]\n(.*)", asked[tag])
        options = question.get("Answers") or question.get("Choices", {})
        assert coded == [(code, option["Display"]) for code, option in options.items()]
    everyone_has_every_key = [(keys, *rest) for _, *rest in responses]
    assert substance(read(as_csv(survey.table(everyone_has_every_key))).judgments) == expected(study())


def test_set_up_steps_list_every_seat_and_admit_that_no_live_import_was_tried():
    steps = " ".join(written()["SETUP.md"].split())

    assert len(re.findall(r"\| \d+ \| Instructions", steps)) == len(study().design.seats)
    assert "no import into a live account has been tried" in steps
    assert "PROLIFIC_PID={{%PROLIFIC_PID%}}" in steps


def test_the_qsf_has_the_keys_and_json_types_of_real_files(shared):
    def shapes(qsf):
        parts = [("entry", qsf["SurveyEntry"])]
        for element in qsf["SurveyElements"]:
            parts.append((element["Element"], element))
            if isinstance(element["Payload"], dict) and element["Element"] != "BL":
                parts.append((f"{element['Element']} payload", element["Payload"]))
        return {(part, key, type(value)) for part, values in parts for key, value in values.items()}

    real = [json.loads(path.read_text()) for path in (shared / "formats/qualtrics/samples").glob("*.qsf")]
    ours = json.loads(written()["survey.qsf"])

    assert shapes(ours) <= set().union(*map(shapes, real))
    assert ours["SurveyEntry"].keys() == real[0]["SurveyEntry"].keys()


def test_blocks_and_text_questions_have_the_keys_that_all_real_ones_have():
    survey = taken()[0]

    assert {block.get("SubType") for block in survey.blocks.values() if block["Type"] == "Standard"} == {""}
    assert all(q["ChoiceOrder"] == [] for q in survey.questions.values() if q["QuestionType"] == "DB")


def test_the_seconds_are_found_under_a_translated_name():
    names = [name.replace("Page Submit", "Seite senden") for name in rows()[0]]

    assert {judgment.seconds for judgment in read(as_csv([names, *rows()[1:]])).judgments} == {61.5}


def test_flow_ids_are_unique_and_counted():
    flow = taken()[0].flow
    numbers = list(map(int, re.findall(r'"FL_(\d+)"', json.dumps(flow))))

    assert sorted(numbers) == list(range(1, flow["Properties"]["Count"] + 1))


@pytest.mark.parametrize("labels", [False, True])
def test_answers_from_someone_who_declined_are_left_out(labels):
    refusal = "I do not want to take part" if labels else "2"
    contents = read(changed("ciphe_consent", lambda _: refusal, labels=labels))

    assert (contents.judgments, contents.skipped_counts) == ([], {"declined": 12})


def test_an_export_of_another_studys_survey_is_refused():
    with pytest.raises(InputError, match="written for the study “news”, not for “sport”"):
        read(as_csv(rows()), study=study(name="sport"))


@pytest.mark.parametrize("differs", [{"name": "sport"}, {"seed": 2}])
def test_exports_of_two_studies_are_not_scored_together(differs):
    other = Survey(qualtrics.export(*study(**differs))["survey.qsf"])

    with pytest.raises(InputError, match="one study at a time"):
        read(as_csv(rows()), as_csv(other.table([other.take()])))


def test_without_the_study_its_screening_rules_still_hold():
    strict = make_study(screening=ScreeningSettings(min_seconds_per_page=62))
    survey = Survey(qualtrics.export(*strict)["survey.qsf"])
    export = as_csv(survey.table([survey.take() for _ in range(6)]))

    assert {judgment.verdict for judgment in read(export).judgments} == {Verdict.FLAGGED}
    assert {judgment.verdict for judgment in read(export, study=strict).judgments} == {None}


@pytest.mark.parametrize(
    "damage", [lambda key: key[:-3], lambda key: key[:40] + key[41:], str.lower, lambda _: ""]
)
def test_a_damaged_key_is_refused_with_its_row(damage):
    with pytest.raises(InputError, match=r"row \d+: .*key"):
        read(changed(r"p\d+_key", damage))


def test_an_export_without_the_keys_is_refused_by_name():
    kept = [index for index, name in enumerate(rows()[0]) if not name.endswith("_key")]

    with pytest.raises(InputError, match="p001_key"):
        read(as_csv([[row[index] for index in kept] for row in rows()]))


def test_an_export_with_renamed_columns_is_refused_and_not_taken_for_empty():
    with pytest.raises(InputError, match="missing or renamed"):
        read(as_csv([[name.replace("_", " ") for name in rows()[0]], *rows()[1:]]))


def test_ticks_that_a_spreadsheet_took_for_a_decimal_are_still_read():
    def as_decimal(cell):
        return str(float(cell.replace(",", "."))) if cell.count(",") < 2 else cell

    assert substance(read(changed(r"p\d+_out", as_decimal)).judgments) == expected(study())


def test_the_consent_says_that_qualtrics_keeps_the_prolific_id_with_the_answers():
    for name in ("survey.qsf", "survey.txt"):
        assert "Prolific ID is stored with them" in written()[name]
        assert "kept apart" not in written()[name]
