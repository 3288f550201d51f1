"""Exports of a survey that ciphe 0.1.0 wrote, whose choices held the texts. The answers are simulated."""

from pathlib import Path

import pytest

from ciphe.adapters.formats import Study
from ciphe.design import ClusterKey, Design, Document, Round, Sample, Seat
from ciphe.settings import Settings
from tests.adapters.mapping.study import read

TITLES = {"a": "Owls hunt", "b": "Larks sing", "c": "Trams, late", "d": "Geese land"}
STUDY = Study(
    Settings("birds", ("UF",)),
    Design(
        {1: Round({0: Sample(None, "7", "1", tuple(TITLES))}, dict.fromkeys(range(3), Seat("UF", (0,))))},
        {ClusterKey(None, "7"): 4},
    ),
    {id: Document(id, title, f"{title}, they say.") for id, title in TITLES.items()},
)


@pytest.mark.parametrize("name", ["labels.csv", "split_values.csv"])
@pytest.mark.parametrize("study", [None, STUDY], ids=["alone", "into its study"])
def test_an_export_of_a_released_survey_is_read_whole(name, study):
    contents = read((Path(__file__).parent / "released" / name).read_bytes(), study=study)
    judgments = sorted(contents.judgments, key=lambda judgment: sorted(judgment.excluded))

    assert [(sorted(j.excluded), j.name, j.category, j.comment) for j in judgments] == [
        (["a", "b", "d"], "Birds, mostly", "Theme", None),
        (["a", "c"], "Birds, mostly", "Event", None),
        (["b", "c"], 'The "trams"', "Other", "Off the subject;\nor so"),
    ]
    assert [j.ratings["inclusion"] for j in judgments] == ["strongly_agree", "neutral", "strongly_disagree"]
    assert {(j.condition, j.cluster, frozenset(j.shown)) for j in judgments} == {
        ("UF", "7", frozenset(TITLES))
    }
    assert (contents.responses, contents.answers.titles) == (3, TITLES)
    assert {j.seconds for j in judgments} == {61.5}
