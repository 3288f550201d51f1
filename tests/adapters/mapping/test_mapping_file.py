import re
from pathlib import Path

import pytest

from ciphe.adapters.mapping.file import read_mapping
from ciphe.adapters.tables import File
from ciphe.errors import InputError
from tests.adapters.mapping.study import read
from tests.adapters.qualtrics.exports import export

SUBJECT = 'cluster = "c"\ndocuments = ["a", "b", "c"]\n'
TICKS = SUBJECT + 'ticks = "Q1"\nticked = "exclude"\n'
ANSWERS = SUBJECT + 'answers = "fit{1..3}"\n'
FITS = [(f"fit{n}", f"QID{n}") for n in (1, 2, 3)]
COLUMNS = [("Q1", "QID1"), ("topic", "topic"), ("ids", "ids")]
IN_CELLS = (
    'cluster_column = "topic"\ndocument_columns = "ids"\nseparator = "|"\nticks = "Q1"\nticked = "exclude"\n'
)


def outcome(rows, mapping):
    return [("".join(j.shown), "".join(j.excluded)) for j in read(rows, mapping=mapping).judgments]


def test_keys_above_the_pages_hold_for_each_and_a_page_can_be_a_control():
    mapping = """
        ticked = "include"
        condition = "UF"
        documents = "d{08..10}"
        choices = "{1..3}"
        seen = false
        [[page]]
        cluster = 7
        ticks = "Q1"
        [[page]]
        cluster = "check"
        ticks = "Q2"
        ticked = "exclude"
        intruders = "d10"
    """
    judgments = read(export([("Q1", "QID1"), ("Q2", "QID2")], ["1,2", "1"]), mapping=mapping).judgments

    assert [(j.cluster, j.condition, j.excluded, j.control) for j in judgments] == [
        ("7", "UF", ("d10",), False),
        ("check", "UF", ("d08",), True),
    ]


def test_cells_can_name_the_cluster_and_fewer_documents_than_there_are_choices():
    rows = export(COLUMNS, ["2", "3.0", "a|b|c"], ["1", "4", "d|e"])
    judgments = read(rows, mapping=IN_CELLS + "choices = [1, 2, 3]").judgments

    assert [(j.cluster, j.shown, j.excluded) for j in judgments] == [
        ("3", ("a", "b", "c"), ("b",)),
        ("4", ("d", "e"), ("d",)),
    ]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["1", "", "a|b"], "names no cluster"),
        (["1", "4", ""], "names no document"),
        (["1", "4", "a|a"], "twice"),
        (["1", "4", "a|b|c|d"], "3 choices for 4 documents"),
        (["3", "4", "a|b"], "no document"),
    ],
)
def test_a_page_whose_cells_do_not_say_what_was_shown_is_refused(cells, cause):
    with pytest.raises(InputError, match=f"row 4: .*{cause}"):
        read(export(COLUMNS, cells), mapping=IN_CELLS + "choices = [1, 2, 3]")


def test_an_answer_at_the_threshold_keeps_its_document():
    rows = export(FITS, ["3 - Partly", "4 - Mostly", "10"], labels=True)

    assert outcome(rows, ANSWERS + "threshold = 4") == [("abc", "a")]


def test_codes_are_never_held_against_a_threshold_without_their_order():
    rows = export(FITS, ["6", "2", "3"])

    with pytest.raises(InputError, match="need not follow"):
        read(rows, mapping=ANSWERS + "threshold = 3")
    assert outcome(rows, ANSWERS + "threshold = 3\nlevels = [1, 6, 2, 3, 4]") == [("abc", "ab")]


@pytest.mark.parametrize(
    ("key", "result"),
    [("", ("ac", "a")), ('blank = "include"', ("abc", "a")), ('blank = "exclude"', ("abc", "ab"))],
)
def test_a_document_without_an_answer_is_unknown_unless_the_mapping_says(key, result):
    rows = export(FITS, ["No", "-99", "yes"], labels=True)
    mapping = ANSWERS + f'exclude = "No"\ninclude = "Yes"\n{key}'

    assert outcome(rows, mapping) == [result]
    assert bool(read(rows, mapping=mapping).notes) == (not key)


@pytest.mark.parametrize("keys", ['exclude = "No"\ninclude = "1"', "threshold = 1"])
def test_an_answer_that_the_mapping_does_not_cover_is_refused(keys):
    rows = export(FITS, ["1", "Unsure", "1"], labels=True)

    with pytest.raises(InputError, match=r"row 4: .*“Unsure”"):
        read(rows, mapping=ANSWERS + keys)
    assert outcome(rows, ANSWERS + keys + '\nno_answer = "Unsure"') == [("ac", "")]


def test_a_requirement_sets_rows_aside():
    rows = export(COLUMNS, ["a", "passed", ""], ["b", "failed", ""], labels=True)
    contents = read(rows, mapping=TICKS + 'require.topic = "Passed"')

    assert (contents.responses, contents.skipped) == (1, [("file1", 5, "requirement not met")])


def test_a_participant_column_names_people_and_a_blank_joins_nobody():
    rows = export(COLUMNS, ["a", "007", ""], ["a", "", ""], ["a", "-99", ""], labels=True)

    people = [j.participant for j in read(rows, mapping=TICKS + 'participant = "topic"').judgments]
    assert people == ["007", "R_2", "R_3"]


@pytest.mark.parametrize(
    ("mapping", "cause"),
    [
        (None, "needs a mapping"),
        ("# Nothing yet", "describes no page"),
        ("cluster = ", "not valid TOML"),
        ("page = 3", "[[page]]"),
        (TICKS + 'nmae = "x"', "nmae: did you mean name?"),
        (TICKS + 'cluster_column = "x"', "cluster or cluster_column, not both"),
        (SUBJECT, "either ticks or answers"),
        (SUBJECT + 'ticks = "Q1"', "say what a tick means"),
        (ANSWERS, "give threshold"),
        (TICKS + "scale = [1, 2]", "scale: expected five steps"),
        (TICKS + 'choices = "{1..999999999}"', "at most 1000"),
        (TICKS + "choices = [1, 2]", "2 choices for 3 documents"),
        (TICKS + "name = true", "name: expected text"),
        (TICKS + 'intruders = "z"', "not among the page's documents"),
        (TICKS + '[[page]]\n[[page]]\nticked = "yes"', "page 2: ticked: expected one of"),
        (TICKS + "[[page]]\n[[page]]", "same cluster and documents"),
    ],
)
def test_a_faulty_mapping_is_refused_with_its_cause(mapping, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        read(export(COLUMNS, ["a", "", ""], labels=True), mapping=mapping)


def test_the_examples_in_the_manual_are_valid():
    manual = (Path(__file__).parents[3] / "docs/mapping.md").read_text()
    examples = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)

    assert len(examples) >= 3
    assert all(read_mapping(File("example", example.encode())).pages for example in examples)
