from dataclasses import replace

import numpy as np
import pytest

from ciphe import Assumptions, InputError, Verdict, score
from tests.ciphe.scoring.builders import drawn, judgment, sample


def clusters(count, samples, judgments, seed=1):
    """Documents are kept 80% or 20% of the time, and participants lean 15 points either way."""
    rng, made = np.random.default_rng(seed), []
    for label in range(count):
        documents = rng.choice([0.8, 0.2], (samples, 1, 10))
        chances = documents + rng.choice([0.15, -0.15], (samples * judgments, 1))
        made += drawn(rng, lambda page, who, c=chances: c[page, who], samples, judgments, str(label))
    return made


def test_a_pilot_recovers_the_variation_that_made_it():
    fitted = Assumptions.from_pilot(clusters(300, 2, 3))
    expected = (0.3, 0.15, (0.25 - 0.3**2 - 0.15**2) ** 0.5)
    assert (fitted.documents, fitted.participants, fitted.decisions) == pytest.approx(expected, abs=0.012)
    assert (fitted.source, fitted.minutes_per_page) == ("pilot of 1,800 judgments", None)


@pytest.mark.parametrize("design", [(1, 8), (3, 2)])
def test_the_margin_is_the_error_that_a_design_really_has(design):
    errors = [cluster["cp"] - 0.5 for cluster in score(clusters(600, *design)).clusters]
    margin = Assumptions(0.3, 0.15, 0.371).margin(*design, 10)
    assert margin == pytest.approx(1.96 * np.std(errors), rel=0.07)


def test_the_pace_is_the_median_participants_mean_without_those_who_failed():
    seconds = {"0": [30, 30, 30], "1": [30, 60, 180], "2": [600, 600, 600]}
    pilot = [
        replace(j, seconds=seconds[j.participant][int(j.cluster)], simulated=True) for j in clusters(3, 1, 3)
    ]
    fitted = Assumptions.from_pilot(
        [*pilot, judgment("rushed", seconds=1, verdict=Verdict.FAILED, simulated=True)]
    )
    assert (fitted.minutes_per_page, fitted.source) == (1.5, "simulated pilot of 9 judgments")


@pytest.mark.parametrize(
    ("pilot", "cause"),
    [
        (clusters(2, 1, 5), "this one has 2"),
        ([j for c in "123" for j in sample("", "", cluster=c)], "the same"),
    ],
)
def test_a_pilot_that_shows_too_little_is_refused(pilot, cause):
    with pytest.raises(InputError, match=cause):
        Assumptions.from_pilot(pilot)
