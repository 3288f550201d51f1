from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from ciphe import Answers, score
from ciphe.design import BASELINES, ClusterKey
from ciphe.settings import DesignSettings, Settings
from tests.ciphe.scoring.builders import drawn, judgment, sample


def model(name, chances, samples=4, seed=1, habits=None):
    """A cluster for each chance of keeping a document, judged by the same twenty people."""
    rng, habits = np.random.default_rng(seed), np.zeros(20) if habits is None else habits
    return [
        j
        for label, chance in enumerate(chances)
        for j in drawn(
            rng,
            lambda _, who, chance=chance: chance + habits[who],
            samples,
            20 // samples,
            str(label),
            people=rng.permutation(20),
            clustering=name,
        )
    ]


def sized(judgments, settings=None, **sizes):
    known = {
        ClusterKey(name, str(label)): size for name, its in sizes.items() for label, size in enumerate(its)
    }
    return score(Answers(judgments, cluster_sizes=known, settings=settings))


def width(estimate):
    return estimate.high - estimate.low


def test_means_and_differences_are_plain_and_by_size():
    exclusions = {("a", "0"): "", ("a", "1"): "ab", ("b", "0"): "abc", ("b", "1"): "a"}
    judgments = [
        judgment(1, out, clustering=name, cluster=label) for (name, label), out in exclusions.items()
    ]
    scores = sized(judgments, a=[30, 10], b=[10, 90])
    assert [(c.name, c.mean["cp"].value, c.weighted["cp"].value) for c in scores.clusterings] == [
        ("a", 0.75, 0.875),
        ("b", 0.5, 0.7),
    ]
    (difference,) = scores.to_dict()["differences"]
    assert (difference["first"], difference["mean"]["cp"], difference["weighted"]["cp"]) == ("a", 0.25, 0.175)
    assert difference["mean"]["reasons"]["cp"] == "an interval needs answers from 3 participants"
    assert difference["mean"]["reasons"]["a_name"] == "no cluster has this score"


def test_a_cluster_without_a_score_is_left_out_of_the_means_and_is_no_zero():
    judgments = [*sample("a", "a", cluster="0"), *sample("a", "b", cluster="1"), judgment(1, cluster="2")]
    [found] = sized([replace(j, clustering="a") for j in judgments], a=[30, 10, 60]).clusterings
    assert (found.mean["a_inc_common"].value, found.weighted["a_inc_common"].value) == (0.75, 0.875)


def test_judging_every_cluster_is_surer_than_half_and_half_than_a_draw_from_many():
    judgments = model("a", np.linspace(0.3, 0.95, 8))
    found = [sized(judgments, a=[100] * total).clusterings[0] for total in (8, 16, 0)]
    assert [(c.judged, c.total, bool(c.weighted)) for c in found] == [
        (8, 8, True),
        (8, 16, True),
        (8, None, False),
    ]
    every, half, few = (width(c.mean["cp"]) for c in found)
    assert 2 * every < half < 0.8 * few


def test_a_large_draw_has_the_usual_t_interval():
    rng = np.random.default_rng(3)
    scores = score([judgment(label, "abcd"[: rng.integers(5)], cluster=str(label)) for label in range(500)])
    values = [cluster["cp"] for cluster in scores.clusters]
    expected = stats.t.interval(0.95, 499, np.mean(values), stats.sem(values))
    assert scores.clusterings[0].mean["cp"][1:3] == pytest.approx(expected, abs=2e-4)


def test_a_draw_of_spotless_clusters_leaves_room_for_a_bad_one():
    judgments = [judgment(f"{label} {who}", cluster=str(label)) for label in range(8) for who in range(50)]
    assert score(judgments).clusterings[0].mean["cp"].low < 0.92


def test_a_giant_cluster_that_was_not_drawn_widens_only_the_weighted_interval():
    judgments = model("a", np.linspace(0.5, 0.9, 8))
    small, giant = (sized(judgments, a=[100] * 8 + [size]).clusterings[0] for size in (100, 5000))
    assert giant.mean == small.mean
    assert width(giant.weighted["cp"]) > 3 * width(small.weighted["cp"])


def test_clusters_too_small_to_sample_or_passed_over_by_hand_are_not_spoken_for():
    judgments = model("a", [0.5, 0.7, 0.9])
    by_hand = Settings("news", design=DesignSettings(clusters=("0", "1", "2")))
    assert sized(judgments, a=[50, 50, 50, 9, 10]).clusterings[0].total == 4
    assert sized(judgments, by_hand, a=[50, 50, 50, 9, 10]).clusterings[0].total == 3


def test_one_sample_a_cluster_falls_back_on_the_spread_of_the_clusters():
    chances = np.linspace(0.3, 0.95, 8)
    one, four = (sized(model("a", chances, samples), a=[100] * 8).clusterings[0] for samples in (1, 4))
    assert width(one.mean["cp"]) > 2 * width(four.mean["cp"])


def test_strict_participants_widen_each_models_score_and_cancel_from_the_difference():
    habits = np.linspace(-0.3, 0.3, 20)
    judgments = model("a", [0.65] * 15, habits=habits) + model("b", [0.55] * 15, seed=2, habits=habits)
    scores = sized(judgments, a=[100] * 15, b=[100] * 15)
    difference = scores.differences[0].mean["cp"]
    assert width(scores.clusterings[0].mean["cp"]) > 0.17
    assert 0.04 < difference.low < 0.1 < difference.high < 0.16


def test_each_baseline_stands_alone_after_the_models_with_its_own_interval():
    baselines = [
        replace(j, cluster=("random", "split")[int(j.cluster)]) for j in model(BASELINES, [0.5, 0.6])
    ]
    scores = sized(model("topics", [0.9, 0.8, 0.85]) + baselines, topics=[100] * 3)
    assert [(c.name, c.baseline) for c in scores.clusterings] == [
        ("topics", False),
        ("random baseline", True),
        ("split baseline", True),
    ]
    assert [(d.first, d.second) for d in scores.differences] == [
        ("topics", "random baseline"),
        ("topics", "split baseline"),
    ]
    assert scores.clusterings[1].mean["cp"][:3] == pytest.approx(scores.clusters[0].estimates["cp"][:3])
    assert scores.differences[0].weighted["cp"].low > 0


def test_a_model_that_is_merely_called_baseline_is_a_model():
    scores = score(model(BASELINES, [0.5, 0.6]) + model("new", [0.8, 0.9]))
    assert [(c.name, c.baseline, c.judged) for c in scores.clusterings] == [
        (BASELINES, False, 2),
        ("new", False, 2),
    ]


def test_models_are_compared_within_each_condition_at_a_common_n():
    judgments = [
        j
        for condition in ("FT", "UF")
        for name, n in (("a", 5), ("b", 20))
        for j in sample(*["a", "b", "c", "d", ""] * (n // 5), clustering=name, condition=condition)
    ]
    scores = score(judgments)
    assert [difference.condition for difference in scores.differences] == ["FT", "UF"]
    assert scores.clusterings[1].mean["a_seg_common"].value == scores.clusters[2]["a_seg_common"]
    assert scores.clusters[2]["a_seg_common"] < scores.clusters[2]["a_seg"]
    assert (
        scores.differences[0].mean["cp"].reason == "an interval needs more clusters, or more samples of them"
    )


def test_with_every_cluster_judged_the_error_is_that_of_their_samples():
    pages = [
        judgment(f"{label} {page}", shown[: page % 2], shown, str(label), clustering="a")
        for label in range(2)
        for page in range(400)
        for shown in [[f"{page}a", f"{page}b"]]
    ]
    margin = 1.96 * np.std([1, 0.5]) / np.sqrt(800)
    found = sized(pages, a=[9000, 9000]).clusterings[0].mean["cp"]
    assert found[1:3] == pytest.approx((0.75 - margin, 0.75 + margin), abs=3e-4)


def test_a_difference_is_least_sure_where_a_spotless_model_could_hide_a_bad_cluster():
    judgments = [
        judgment(f"{name} {label}", out, cluster=str(label), clustering=name)
        for name, out in (("a", ""), ("b", "abcd"))
        for label in range(8)
    ]
    difference = score(judgments).differences[0].mean["cp"]
    assert difference.low < 0.9
    assert difference.value == difference.high == 1
