"""Real exports from public repositories, which are kept beside the checkout."""

import csv
from collections import Counter

import pytest

from ciphe.judgments import Rating
from tests.adapters.mapping.study import inspect, read


@pytest.fixture
def sample(shared):
    return lambda pattern: next((shared / "formats/qualtrics").glob(f"*/{pattern}")).read_bytes()


@pytest.mark.parametrize(
    ("number", "responses", "skipped"),
    [
        ("01", 27, {"unfinished": 7}),
        ("02", 27, {"unfinished": 7}),
        ("03", 28, {"unfinished": 8, "spam": 3}),
        ("04", 0, {"preview": 4, "test": 10}),
        ("05", 8, {"unfinished": 2, "preview": 1, "test": 15}),
        ("06", 40, {}),
        ("07", 40, {}),
        ("08", 30, {"unfinished": 7}),
        ("09", 1, {"test": 60}),
        ("10", 1, {"preview": 1, "imported": 1}),
        ("11", 1, {}),
        ("12", 20, {}),
    ],
)
def test_each_sample_reads_with_its_known_counts(sample, number, responses, skipped):
    contents = inspect(sample(f"{number}_*"))

    assert (contents.format, contents.responses, contents.skipped_counts) == ("qualtrics", responses, skipped)


def page(ticks, choices, more=""):
    always = 'keep = ["unfinished", "spam", "preview", "test"]\nseen = true\nticked = "exclude"'
    return f'{always}\ncluster = "c"\nticks = "{ticks}"\ndocuments = {choices}\n{more}'


def ticks(contents):
    return Counter(document for judgment in contents.judgments for document in judgment.excluded)


def test_values_and_labels_of_the_same_responses_give_the_same_judgments(sample):
    colours, rated = ["yellow", "black", "green", "blue", "red"], 'ratings.naming = "legitimacy_1_1"\n'
    codes = "choices = [4, 5, 6, 7, 8]\nscale = [1, 6, 2, 3, 4]"
    scale = ["stronlgy disagree", "somewhat disagree", "neutral", "somewhat agree"]
    words = f"scale = {[*scale, 'strongly agree']}"
    values = read(sample("01_*"), mapping=page("practice_m4.1", colours, rated + codes))
    labels = read(sample("02_*"), mapping=page("practice_m4.1", colours, rated + words))

    assert values.judgments == labels.judgments
    ratings = Counter(judgment.ratings.get("naming") for judgment in values.judgments)
    assert [ratings[rating] for rating in (*Rating, None)] == [2, 6, 7, 9, 3, 7]


def test_joined_labels_with_commas_give_the_known_counts(sample):
    counts = {
        "Open access publishing": 23, "Open data, materials, and/or code": 11, "Preregistration": 8,
        "Open educational resources": 17, "Open engagement of societal actors": 11,
        "I don’t know/prefer not to answer": 0, "Other": 2,
    }  # fmt: skip

    assert ticks(read(sample("03_*"), mapping=page("Q21.1", list(counts)))) == Counter(counts)


def test_split_recoded_columns_give_the_known_counts(sample):
    assert ticks(read(sample("04_*"), mapping=page("QID6", [0, 11, 10, -1]))) == {"0": 8, "10": 9, "-1": 10}


@pytest.mark.parametrize("number", ["04", "06", "09"])
def test_a_real_qsf_tells_the_types_of_its_exports_questions(sample, number):
    fields = inspect(sample(f"{number}_*"), sample(f"survey_for_{number}.qsf")).fields

    assert any(field.description.startswith("one choice") for field in fields)


def test_proxann_is_read_by_its_draft_mapping_as_its_long_form_says(sample):
    export = sample("bills_export.csv")
    mapping = inspect(export).draft_mapping
    judgments = read(export, mapping=mapping).judgments
    long = csv.DictReader(sample("bills_long.csv").decode().splitlines())

    assert [(j.cluster, j.name, id, id in j.excluded) for j in judgments for id in j.shown] == [
        (row["cluster_id"], row["label"].strip(), row["doc_id"], int(row["fit"]) < 4) for row in long
    ]
    assert (len({j.participant for j in judgments}), len({j.cluster for j in judgments})) == (121, 24)
    assert sum(len(judgment.excluded) for judgment in judgments) == 408
    assert ticks(read(export, mapping=mapping.replace("threshold = 4", "threshold = 3"))).total() == 272
