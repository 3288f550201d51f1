"""A draft is judged by what it reads, unedited."""

import json

import pytest

from ciphe.errors import InputError
from ciphe.judgments import Rating
from tests.adapters.label_studio.exports import FORMS, annotation, task
from tests.adapters.mapping.study import inspect, read
from tests.adapters.qualtrics.exports import export

TITLES = ["Rye, wheat - and spelt", 'The "buns"', "Trams"]
SCALE = {"1": "Strongly disagree", "6": "Disagree", "2": "Neutral", "3": "Agree", "4": "Strongly agree"}


def drafted(*files):
    judgments = read(*files, mapping=inspect(*files).draft_mapping).judgments
    return [(j.cluster, j.excluded, j.name, j.ratings) for j in judgments]


def two_pages(*, split, labels, ask="Which do not belong?", name_first=False):
    """The first page ticks the first and third title; the second says that all belong."""
    columns, cells = [("pid", "QID9_TEXT", "Your Prolific ID")], ["a" * 24]
    choices = dict(zip("4567", [*TITLES, "They all belong"], strict=True))
    for n, (tag, ticked, name) in enumerate([("food", "46", "Bread"), ("misc", "7", "Mixed")], 1):
        written = {code: text if labels else code for code, text in choices.items() if code in ticked}
        ticks = [((tag, f"QID{n}1", ask), ",".join(written.values()))]
        if split:
            ticks = [
                (
                    (f"{tag}_{code}", f"QID{n}1", f"{ask} - {text}", code),
                    (text if labels else "1") * (code in ticked),
                )
                for code, text in choices.items()
            ]
        named = [((f"Q{n}2", f"QID{n}2_TEXT", "What would you call the group?"), name)]
        rated = [
            (
                (f"Q{n}3_1", f"QID{n}3_5", "Agree? - It was easy to name the group"),
                SCALE["6"] if labels else "6",
            )
        ]
        for column, cell in [*named, *ticks, *rated] if name_first else [*ticks, *named, *rated]:
            columns.append(column)
            cells.append(cell)
    return export(columns, cells, labels=labels)


def qsf(renamed=None):
    def displays(choices):
        return {code: {"Display": f"<b>{text}</b>"} for code, text in choices.items()}

    choices = displays(dict(zip("1234", [*TITLES, "They all belong"], strict=True)))
    ticks = {"QuestionType": "MC", "Selector": "MAVR", "Choices": choices, "VariableNaming": renamed}
    ticks |= {"RecodeValues": {"1": 4, "2": "5", "3": "6", "4": "7"}, "ChoiceOrder": [1, "2", 3, 4]}
    matrix = {"QuestionType": "Matrix", "SubSelector": "SingleAnswer", "Answers": displays(SCALE)}
    questions = {"QID11": ticks, "QID21": ticks, "QID13": matrix, "QID23": matrix}
    elements = [
        {"Element": "SQ", "PrimaryAttribute": id, "Payload": q | {"QuestionID": id}}
        for id, q in questions.items()
    ]
    return json.dumps({"SurveyEntry": {}, "SurveyElements": elements})


RATED = {"naming": Rating.DISAGREE}
RIGHT = [("food", (TITLES[0], TITLES[2]), "Bread", RATED), ("misc", (), "Mixed", RATED)]


@pytest.mark.parametrize("name_first", [False, True])
def test_split_labels_need_no_definition(name_first):
    assert drafted(two_pages(split=True, labels=True, name_first=name_first)) == RIGHT


@pytest.mark.parametrize("split", [False, True])
@pytest.mark.parametrize("labels", [False, True])
def test_with_the_qsf_every_layout_is_drafted_in_full(split, labels):
    assert drafted(two_pages(split=split, labels=labels), qsf()) == RIGHT


@pytest.mark.parametrize("exported", [TITLES[2], "doc3"])
def test_a_renamed_choice_is_known_by_either_text(exported):
    rows = two_pages(split=False, labels=True).replace(TITLES[2], exported)

    assert drafted(rows, qsf({"3": "doc3"})) == RIGHT


def test_ticks_on_what_belongs_are_turned_round_and_all_belong_still_excludes_nothing():
    judgments = drafted(two_pages(split=True, labels=True, ask="Tick those that belong"))

    assert [excluded for _, excluded, *_ in judgments] == [(TITLES[1],), ()]


def test_without_the_qsf_a_scale_of_codes_is_left_to_the_researcher():
    rows = two_pages(split=True, labels=False)

    assert drafted(rows) == [(cluster, excluded, name, {}) for cluster, excluded, name, _ in RIGHT]
    assert "TO DO" in inspect(rows).draft_mapping


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"split": False}, "documents"), ({"split": True, "ask": "Please choose"}, "what a tick means")],
)
def test_what_the_export_cannot_tell_stops_the_draft_from_being_used(options, cause):
    with pytest.raises(InputError, match=cause):
        drafted(two_pages(labels=True, **options))


@pytest.mark.parametrize(
    ("ask", "answers"),
    [
        ("Does it fit?", ["1 - No", "2 - Partly", "3 - Yes"]),
        ("Does it fit?", ["3 - Not at all", "2 - Partly", "1 - Fully"]),
        ("Does it belong?", ["No", "No", "Yes"]),
        ("Is it an outlier?", ["Yes", "Yes", "No"]),
    ],
)
def test_one_answer_a_document_is_drafted_with_its_direction(ask, answers):
    columns = [(f"{n}_fit", f"{n}_QID1", ask) for n in (1, 2, 3, 9)]
    columns += [(name, name) for name in ("doc_id_0", "doc_id_1", "doc_id_2", "topic")]

    assert drafted(export(columns, [*answers, answers[0], *"abc", "7"], labels=True)) == [
        ("7", ("a", "b"), None, {})
    ]


def test_a_matrix_for_each_cluster_gives_a_page_each():
    columns = [
        (f"Q{q}_{n}", f"QID{q}_{n}", f"Does it belong? - {q}{n}") for q in (1, 2, 3) for n in (1, 2, 3)
    ]
    rows = export(columns, ["No", "Yes", "Yes", "Yes", "No", "Yes", "No", "No", "Yes"], labels=True)

    assert [page[:2] for page in drafted(rows)] == [("Q1", ("11",)), ("Q2", ("22",)), ("Q3", ("31", "32"))]


@pytest.mark.parametrize("form", FORMS)
def test_a_label_studio_project_is_drafted_from_any_form(form):
    data = {
        "cluster": "c1",
        "docs": [{"id": id, "title": title} for id, title in zip("abc", TITLES, strict=True)],
    }
    answers = [{"outliers": TITLES[:2], "label": "x", "easy_name": 2}, {"label": "y"}]
    tasks = [task(1, data, *(annotation(n, n, given) for n, given in enumerate(answers, 1)))]

    assert sorted(drafted(FORMS[form](tasks))) == [("c1", (), "y", {}), ("c1", ("a", "b"), "x", RATED)]


def test_a_config_gives_the_direction_of_a_scale_of_aliases():
    choices = "".join(f'<Choice value="{label}" alias="{code}"/>' for code, label in SCALE.items())
    config = f"""<View><Header value="Tick what does not belong"/>
        <Choices name="q" choice="multiple" value="$docs"/>
        <Header value="It was easy to name the group"/><Choices name="r">{choices}</Choices></View>"""
    data = {"topic": 1, "docs": [{"value": title} for title in TITLES]}

    assert drafted(json.dumps([task(1, data, annotation(1, 1, {"r": ["6"]}))]), config) == [
        ("1", (), None, RATED)
    ]


def test_labels_that_are_paths_can_be_split_into_model_and_cluster():
    def export(*topics):
        tasks = [
            {"id": n, "annotator": 1, "annotation_id": n, "topic": topic}
            | {f"id{d}": f"{n}{d}" for d in "123"}
            | {f"doc{d}": "Exclude" if d == str(n) else "Include" for d in "123"}
            for n, topic in enumerate(topics, 1)
        ]
        return json.dumps(tasks)

    paths = export("runs/k5/lda/a/7", "runs/k5/lsa/7")
    mapping = inspect(paths).draft_mapping.replace("# cluster_path", "cluster_path")
    found = [(j.clustering, j.cluster) for j in read(paths, mapping=mapping).judgments]
    assert found == [("lda/a", "7"), ("lsa", "7")]
    for stray in ("runs/k9/lda/7", "runs/k5/7"):
        with pytest.raises(InputError, match="is not cluster_path"):
            read(export(stray), mapping=mapping)
