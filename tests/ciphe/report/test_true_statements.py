"""Each sentence of the methods, and each row of the participant flow, follows from the data."""

from dataclasses import replace

import pytest
from bs4 import BeautifulSoup

from ciphe import Answers, Rating, Verdict
from ciphe.answers import Flow
from ciphe.report import render
from ciphe.report.analysis import Analysis
from ciphe.report.methods import methods
from ciphe.report.tables import tables
from tests.ciphe.explanations.builders import CANNABIS, MACEDONIA, cluster


def flow_rows(answers):
    return {row["Outcome"]: row["Participants"] for row in tables(Analysis.of(answers))["participants"].rows}


def test_one_judgment_a_sample_claims_no_common_n_and_no_interval():
    text = BeautifulSoup(render(cluster(MACEDONIA)), "html.parser").get_text(" ")
    assert [claim for claim in ("common 5", "n=5", "95%", "averaged over") if claim in text] == []
    assert "did not allow A_inc, A_seg, A_name, L_inc, L_name and IA to be computed" in text


@pytest.mark.parametrize(("judgments", "said"), [(3, False), (5, False), (8, True)])
def test_the_common_n_is_named_only_where_a_sample_has_another(judgments, said):
    assert ("at a common 5 judgments" in methods(Analysis.of(cluster(*[MACEDONIA] * judgments)))) is said


def test_a_sample_that_one_instruction_set_never_saw_is_counted_as_having_none():
    judgments = cluster(*[MACEDONIA] * 3, condition="FT") + cluster(*[MACEDONIA] * 3, condition="UF")
    assert "had 3 judgments under each" in methods(Analysis.of(judgments))
    judgments += cluster(*[CANNABIS] * 3, condition="FT", label=2)
    assert "had 0 to 3 judgments under each" in methods(Analysis.of(judgments))


def test_steps_that_only_some_took_are_counted():
    judgments = cluster(*[MACEDONIA] * 4)
    judgments[0] = replace(judgments[0], name="Balkans", seconds=40, ratings={"naming": Rating.AGREE})
    text = methods(Analysis.of(judgments))
    assert "named the group (in 1 of 4 judgments)" in text
    assert "40 s, over the 1 timed judgment." in text


@pytest.mark.parametrize(
    ("imported", "first_rows"),
    [
        (0, {"Answered the consent question": 3}),
        (2, {"In all": 3, "Of these, imported from files": 2}),
        (None, {"In all": 3}),
    ],
)
def test_consent_is_claimed_only_when_everyone_was_asked_here(imported, first_rows):
    flow = Flow(accepted=3, imported=imported, failed_screening=0)
    rows = flow_rows(Answers(cluster(*[MACEDONIA] * 3), flow=flow))
    assert rows == first_rows | {"Failed screening": 0, "Scored": 3}


def test_a_failure_is_put_down_to_screening_only_when_screening_gave_it():
    judgments = cluster(*[MACEDONIA] * 3)
    rows = flow_rows(Answers(judgments, flow=Flow(accepted=3, failed=3, failed_screening=1, imported=0)))
    assert list(rows.items())[1:4] == [
        ("Failed, and left out", 3),
        ("Of the failed, by screening", 1),
        ("Of the failed, by an admin, as rejected on Prolific, or as a second try", 2),
    ]
    judgments[0] = replace(judgments[0], verdict=Verdict.FAILED)
    assert flow_rows(judgments) == {"In all": 3, "Failed, and left out": 1, "Scored": 2}


def test_the_methods_say_whose_lambda_it_is_and_how_many_names_were_unreadable():
    names = ["天气预报", "足球比赛", "股票市场", "🙂"]
    judgments = [replace(j, name=name) for j, name in zip(cluster(*[MACEDONIA] * 4), names, strict=True)]
    text = methods(Analysis.of(judgments))
    assert "multilingual-MiniLM-L12-v2 (λ = -0.3, which the ciphe software calibrated" in text
    assert "1 name that the model could not read" in text
