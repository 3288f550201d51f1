"""Exports that Label Studio 1.23.2 wrote, which are kept beside the checkout."""

import json

import pytest

from ciphe.errors import InputError
from ciphe.judgments import Rating
from tests.adapters.label_studio.exports import flat
from tests.adapters.mapping.study import inspect, read

EXPORTS = [
    "export.json", "export.min.json", "export.csv", "export.tsv", "all-tasks.json", "all-tasks.min.json",
    "all-tasks.csv", "snapshot.json", "snapshot.csv",
]  # fmt: skip
TICKS = """
cluster_column = "cluster_id"
document_columns = "documents[].id"
ticks = "excluded"
ticked = "exclude"
name = "group_name"
category = "category"
ratings = { a = "likert_1", b = "likert_2", c = "likert_3", d = "likert_4" }
scale = [1, 2, 3, 4, 5]
"""
ANSWERS = """
cluster_column = "topic"
document_columns = "id{1..5}"
answers = "doc{1..5}"
exclude = "Exclude"
include = "Include"
name = "label"
ratings = { a = "easy_pick", b = "easy_name", c = "coherent", d = "useful" }
scale = [1, 2, 3, 4, 5]
"""
MAPPINGS = {"generated": TICKS, "recommended": TICKS, "handbuilt": ANSWERS}
CASES = [(folder, name) for folder in ("generated", "handbuilt") for name in EXPORTS]


@pytest.fixture
def sample(shared):
    return lambda folder, name: (shared / "formats/label-studio/samples" / folder / name).read_bytes()


@pytest.mark.parametrize(("folder", "name"), [*CASES, ("recommended", "export.json")])
def test_each_export_gives_its_expected_judgments(sample, folder, name):
    expected = json.loads(sample(folder, "expected.json"))["judgements"]
    judgments = read(sample(folder, name), mapping=MAPPINGS[folder]).judgments
    steps = {rating: step for step, rating in enumerate(Rating, 1)}

    assert len(judgments) == inspect(sample(folder, name)).responses == len(expected)
    people = set()
    for wanted in expected:
        text = "; ".join(wanted["name_entries"])
        [found] = [j for j in judgments if (j.cluster, j.name) == (str(wanted["cluster"]), text)]
        assert (list(found.excluded), found.category) == (wanted["excluded"], wanted["category"])
        assert [steps.get(found.ratings.get(key)) for key in "abcd"] == wanted["likert"]
        assert len({*found.shown, *wanted["unanswered_documents"]}) == 5
        assert set(found.shown).isdisjoint(wanted["unanswered_documents"])
        people.add((wanted["annotator_id"], found.participant))
    assert len(people) == len(dict(people)) == len({participant for _, participant in people})


@pytest.mark.parametrize(("folder", "name"), CASES)
def test_the_draft_reads_each_export_unedited(sample, folder, name):
    def core(mapping):
        return [(j.cluster, j.shown, j.excluded, j.name) for j in read(export, mapping=mapping).judgments]

    export = sample(folder, name)
    assert core(inspect(export).draft_mapping) == core(MAPPINGS[folder])


@pytest.mark.parametrize("folder", ["generated", "handbuilt"])
def test_all_nine_exports_together_hold_no_more_than_one(sample, folder):
    together = read(*(sample(folder, name) for name in reversed(EXPORTS)), mapping=MAPPINGS[folder])
    alone = read(sample(folder, "export.json"), mapping=MAPPINGS[folder])

    assert sorted(together.judgments, key=lambda j: j.name) == sorted(alone.judgments, key=lambda j: j.name)


@pytest.mark.parametrize("name", EXPORTS[:4])
def test_a_repeated_title_and_an_unknown_choice_are_refused(sample, name):
    mapping = 'cluster_column = "task_id"\ndocument_columns = "docs[].id"\nticked = "exclude"\n'

    with pytest.raises(InputError, match="“Match report” fits more than one"):
        read(sample("edge", name), mapping=mapping + 'ticks = "by_title"\nchoice_columns = "titles[].value"')
    with pytest.raises(InputError, match="“not-an-option” is not among"):
        read(sample("edge", name), mapping=mapping + 'ticks = "by_alias"')


@pytest.mark.parametrize("folder", ["generated", "handbuilt"])
def test_our_imitation_of_the_flat_form_is_true_to_life(sample, folder):
    ours, real = (
        flat(json.loads(sample(folder, "export.json"))),
        json.loads(sample(folder, "export.min.json")),
    )

    assert {record["annotation_id"]: record for record in ours} == {r["annotation_id"]: r for r in real}
