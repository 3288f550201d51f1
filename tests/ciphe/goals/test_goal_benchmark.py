"""The pieces of scripts/benchmarks/goals, on a small corpus."""

import numpy as np
import pytest

from ciphe.design import ClusterKey, Document
from ciphe.estimation.estimates import Estimates, Interval
from ciphe.settings import GoalSettings
from scripts.benchmarks.goals import measures, trials, worlds
from scripts.benchmarks.goals.cases import Case
from scripts.benchmarks.goals.crowds import Kind
from scripts.benchmarks.goals.real_clusterings import Texts
from scripts.benchmarks.goals.replay import replayed

SUBJECTS = ("birds", "trains", "storms", "novels")
LABELS = np.repeat(range(4), 40)
TEXTS = Texts([Document(str(i), "", f"About {SUBJECTS[label]}.") for i, label in enumerate(LABELS)], LABELS)
CLUSTERINGS = {"pure": LABELS, "mixed": np.roll(LABELS, 10)}
NOISY = Kind("logistic", "page", 2, -1, 1, 1, "skewed", lasting=0.5, taste=0.3)


def test_the_truth_follows_from_the_share_on_the_subject():
    world = worlds.build(TEXTS, CLUSTERINGS, Kind("linear", "cluster", 0.9, 0.1, 0, 0), seed=1)
    assert world.means == pytest.approx({"pure": 0.9, "mixed": 0.7}, abs=0.01)


def test_many_answers_approach_the_truth():
    world = worlds.build(TEXTS, CLUSTERINGS, NOISY, seed=1, disliked=1)
    values = measures.of_plain_means(
        world, GoalSettings("weak", 0.05, 1), trials.fixed(world, 4, 100, seed=1)
    )
    assert measures.summary([values])["RMSE"].value < 0.03


def test_clusterings_are_set_apart_and_studied():
    world = worlds.build(TEXTS, CLUSTERINGS, NOISY, seed=1, gaps={"pure": 0, "mixed": 0.05})
    assert world.means["pure"] - world.means["mixed"] == pytest.approx(0.05, abs=0.015)
    values = trials.measure(world, Case(GoalSettings("best", 0.03, 40)), seed=1)
    assert 0 < values["cost"][0] <= 40
    assert len(values["coverage"]) == 8


def test_a_replay_gives_each_topic_its_real_ratings_and_counts_an_interval_that_misses(tmp_path):
    path = tmp_path / "ratings.csv"
    path.write_text("participant,model,topic,rating\na,m,0,3\nb,m,0,2\na,m,2,3\nb,m,2,1\na,m,1,1\n")
    world = replayed(["m"], 0, path)
    assert world.truth == {ClusterKey("m", "0"): 0.75, ClusterKey("m", "2"): 0.5}
    answers = trials.fixed(world, 1, 20, seed=1)
    assert {(j.cluster, len(j.excluded)) for j in answers} == {("0", 0), ("0", 5), ("2", 0), ("2", 10)}

    estimates = Estimates(dict.fromkeys(world.truth, Interval(0.75, 0.6, 0.9)), {}, {}, {})
    assert measures.summary([measures.of_estimates(world, estimates)])["coverage"].value == 0.5
