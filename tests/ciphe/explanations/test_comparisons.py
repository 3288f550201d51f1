from dataclasses import replace

import pytest

from ciphe import Rating, Verdict, score
from ciphe.explanations import (
    compare_conditions,
    compare_screening,
    tally_categories,
    tally_names,
    tally_ratings,
)
from tests.ciphe.explanations.builders import CANNABIS, EVERYTHING, MACEDONIA, cluster


def test_conditions_are_compared_only_on_the_clusters_that_both_saw():
    judgments = (
        cluster(*[EVERYTHING] * 20, label=1, condition="FT")
        + cluster(*[CANNABIS] * 20, label=1, condition="UF")
        + cluster(*[MACEDONIA] * 20, label=2, condition="FT")
        + cluster(*[MACEDONIA] * 20, label=2, condition="UF")
        + cluster(*[CANNABIS] * 20, label=3, condition="FT")
    )
    found = {row.metric: row for row in compare_conditions(score(judgments))}
    assert found["cp"] == ("FT", "UF", "cp", 2, 0.25, 1, 0, 1)
    assert "a_name" not in found


def test_scores_are_given_without_the_flagged_and_with_the_failed():
    judgments = (
        cluster(MACEDONIA, MACEDONIA)
        + cluster(CANNABIS, verdict=Verdict.FLAGGED)
        + cluster("#.........", verdict=Verdict.FAILED)
        + cluster(MACEDONIA, label=2)
    )
    choices = compare_screening(judgments, score(judgments, version="2025"))
    assert [choice.label for choice in choices] == ["As reported", "Without flagged", "With failed"]
    assert [choice.scores.clusters[0]["cp"] for choice in choices] == pytest.approx([0.7, 0.8, 0.55])
    assert [choice.largest_shift for choice in choices] == pytest.approx([0, 0.1, -0.15])
    assert {choice.scores.version for choice in choices} == {"2025"}


def test_there_is_no_other_choice_when_everyone_was_accepted():
    judgments = cluster(MACEDONIA)
    assert len(compare_screening(judgments, score(judgments))) == 1


def test_every_statement_is_tallied_with_the_papers_first_and_blanks_left_out():
    first, second = cluster(MACEDONIA, MACEDONIA, ratings={"anger": Rating.NEUTRAL, "naming": Rating.AGREE})
    found = tally_ratings([first, replace(second, ratings={"naming": Rating.STRONGLY_AGREE})])
    assert [(key, tally.n, tally.mean) for key, tally in found.items()] == [
        ("naming", 2, 0.875),
        ("anger", 1, 0.5),
    ]


def test_choices_are_counted_for_each_condition():
    judgments = (
        cluster(MACEDONIA, condition="UF", category="Other")
        + cluster(MACEDONIA, MACEDONIA, condition="UF", category="Event")
        + cluster(MACEDONIA, condition="TAX", category="Other")
        + cluster(MACEDONIA, condition="FT")
    )
    assert tally_categories(judgments) == {"TAX": [("Other", 1)], "UF": [("Event", 2), ("Other", 1)]}


def test_names_that_differ_in_case_or_spacing_count_as_one():
    names = ["Gas", "oil  prices ", "Oil prices", "Oil prices", " ", None]
    judgments = [j for name in names for j in cluster(MACEDONIA, name=name)]
    assert tally_names(judgments) == [("Oil prices", 3), ("Gas", 1)]
