from dataclasses import replace
from statistics import fmean

import numpy as np
import pytest
from scipy.optimize import minimize

from ciphe.design import ClusterKey
from ciphe.estimation import reml
from ciphe.estimation.estimates import Evidence
from ciphe.estimation.mixed_model import estimate
from ciphe.estimation.observations import DRAW_PRIOR, Observations
from ciphe.judgments import Judgment
from ciphe.prediction.predictions import Predictions
from tests.ciphe.estimation.crowd import Crowd

SHARES = np.linspace(0.3, 1, 10).tolist()


def covers(interval, truth):
    return interval.low <= truth <= interval.high


def error(estimates, crowd):
    return fmean((its.estimate - crowd.truth[key]) ** 2 for key, its in estimates.clusters.items()) ** 0.5


@pytest.fixture
def ragged():
    """Fresh and repeated samples, of several lengths."""
    crowd = Crowd({"a": SHARES[::2], "b": SHARES[1::3]}).survey(2, pages=4)
    shared = [crowd.sample(key, shown) for shown, key in enumerate(crowd.sizes, 4)]
    for _ in range(5):
        crowd.answer(crowd.rng.sample(shared, 5))
    return Observations(crowd.evidence(crowd.predictions()))


def textbook_covariance(data, variances, scale):
    def same(numbers):
        return numbers[:, None] == numbers

    noise = (
        variances.participants * (same(data.person) - 1 / (data.person.max() + 1))
        + variances.documents * same(data.sample) * data.document_factor
        + variances.pages * np.diag(data.page_factor)
        + DRAW_PRIOR**2 * data.draws @ data.draws.T
    )
    return noise * np.outer(scale[data.cluster], scale[data.cluster])


def between_clusters(data, variances):
    covariates = data.covariates[: len(data.judged)] * data.priors
    return covariates @ covariates.T + variances.clusters * np.eye(len(covariates))


def test_direct_estimates_are_those_of_generalised_least_squares(ragged):
    fit = reml.fit(ragged)
    found = fit.panels[0].direct()
    member, kept = np.eye(len(ragged.judged))[ragged.cluster], ragged.kept - ragged.kept.mean()
    for cluster in range(len(ragged.judged)):
        own, others = member[:, cluster], member * (np.arange(member.shape[1]) != cluster)
        covariance = textbook_covariance(ragged, fit.variances, fit.scale)
        covariance += others @ between_clusters(ragged, fit.variances) @ others.T
        weights = np.linalg.solve(covariance, own)
        strictness = fit.variances.participants * fit.scale[cluster] ** 2 / (ragged.person.max() + 1)
        assert found.estimate[cluster] == pytest.approx(ragged.kept.mean() + weights @ kept / (weights @ own))
        assert found.variance[cluster] == pytest.approx(1 / (weights @ own) + strictness)


def test_with_even_noise_the_variances_maximise_the_penalised_restricted_likelihood(ragged, monkeypatch):
    monkeypatch.setattr(reml, "variance_at", lambda cp: np.full_like(cp, 0.2))
    monkeypatch.setattr(reml, "TOLERANCE", 1e-4)
    fit, kept = reml.fit(ragged), ragged.kept - ragged.kept.mean()
    prior = np.array(reml.PRIOR._replace(documents=reml._document_variance(ragged, fit.scale)))

    def deviance(logs):
        variances = reml.Components(*np.exp(logs))
        covariance = textbook_covariance(ragged, variances, fit.scale)
        covariance += between_clusters(ragged, variances)[np.ix_(ragged.cluster, ragged.cluster)]
        penalty = np.dot(reml.PRIOR_WEIGHT, logs + prior / variances)
        return np.linalg.slogdet(covariance)[1] + kept @ np.linalg.solve(covariance, kept) + penalty

    assert np.array(fit.variances) == pytest.approx(np.exp(minimize(deviance, np.log(prior)).x), rel=0.005)


def test_intervals_cover_tidy_looking_clusters_that_people_dislike_as_they_do_the_rest():
    tidy, disliked, others = [ClusterKey("a", "0"), ClusterKey("a", "1")], [], []
    for seed in range(40):
        crowd = Crowd({"a": [0.1, 0.2, *np.linspace(0.7, 1, 18)]}, seed=seed).survey(3)
        for key, interval in estimate(crowd.evidence(crowd.predictions(tidy))).clusters.items():
            (disliked if key in tidy else others).append(covers(interval, crowd.truth[key]))
    assert fmean(disliked) > 0.9
    assert 0.92 < fmean(others) < 0.99


def test_good_predictions_lower_the_error():
    crowd = Crowd({"a": SHARES * 6}).survey(2)
    helped = estimate(crowd.evidence(crowd.predictions()))
    assert error(helped, crowd) < 0.7 * error(estimate(crowd.evidence()), crowd)


def test_texts_that_favour_one_clustering_do_not_move_the_difference():
    crowd = Crowd({"a": SHARES, "b": SHARES}).survey(2)
    fair = crowd.predictions()
    bonus = {"a": 0.4, "b": 0}
    biased = Predictions(
        None,
        {key: fit + bonus[key.clustering] for key, fit in fair.clusters.items()},
        {k: {id: fit + bonus[k.clustering] for id, fit in its.items()} for k, its in fair.documents.items()},
    )
    difference = estimate(crowd.evidence(fair)).differences["a", "b"]
    assert estimate(crowd.evidence(biased)).differences["a", "b"] == pytest.approx(difference)


def test_a_cluster_that_only_strict_people_saw_is_not_marked_down():
    crowd = Crowd({"a": [0.9] * 12})
    unlucky, *rest = crowd.sizes
    for _ in range(8):
        crowd.answer([unlucky, *rest], leniency=-0.2)
        crowd.answer(rest, leniency=0.2)
    assert estimate(crowd.evidence()).support[unlucky].direct == pytest.approx(0.74, abs=0.1)


def test_many_people_on_one_sample_say_less_than_on_fresh_ones_unless_it_is_the_whole_cluster():
    def margin(size, repeated):
        crowd = Crowd({"a": [0.5] * 10}, size)
        samples = [crowd.sample(key) for key in crowd.sizes]
        for _ in range(20):
            crowd.answer(samples if repeated else crowd.sizes)
        return fmean(its.margin for its in estimate(crowd.evidence()).clusters.values())

    assert margin(200, True) > 1.5 * margin(200, False)
    assert margin(200, True) > 1.5 * margin(10, True)


def test_a_mean_is_weighted_by_size_and_allows_for_clusters_that_nobody_judged():
    crowd = Crowd({"a": [1, 0, 0.5]})
    large, small, unjudged = crowd.sizes
    for _ in range(40):
        crowd.answer([large, small])
    mean = estimate(Evidence(crowd.judgments, {large: 450, small: 50})).clusterings["a"]
    partly = estimate(Evidence(crowd.judgments, {large: 450, small: 50, unjudged: 500}))
    assert mean.estimate == pytest.approx(0.74, abs=0.05)
    assert unjudged not in partly.clusters
    assert partly.clusterings["a"].margin > 2 * mean.margin


def test_stopping_clusters_on_lucky_answers_does_not_raise_their_mean():
    crowd = Crowd({"a": [0.5] * 400}).survey(1)
    unlucky = [ClusterKey("a", j.cluster) for j in crowd.judgments if len(j.excluded) > 4]
    first = estimate(crowd.evidence()).clusterings["a"].estimate
    for _ in range(3):
        crowd.rng.shuffle(unlucky)
        for start in range(0, len(unlucky), 10):
            crowd.answer(unlucky[start : start + 10])
    assert estimate(crowd.evidence(), planned=1).clusterings["a"].estimate == pytest.approx(first, abs=0.015)
    direct = fmean(its.direct for its in estimate(crowd.evidence()).support.values())
    assert direct > first + 0.03


def test_panels_of_people_agree_with_one_fit_of_them_all(monkeypatch):
    crowd = Crowd({"a": SHARES, "b": SHARES}).survey(12)
    whole = estimate(crowd.evidence())
    monkeypatch.setattr(reml, "PANEL", 8)
    monkeypatch.setattr(reml, "TEACHING_ROWS", 160)
    parts = estimate(crowd.evidence())
    for key, interval in whole.clusters.items():
        assert parts.clusters[key] == pytest.approx(interval, abs=0.04)
    assert parts.differences["a", "b"] == pytest.approx(whole.differences["a", "b"], abs=0.01)


def test_the_estimates_depend_on_neither_ids_nor_order():
    crowd = Crowd({"a": SHARES}).survey(3)
    renamed = [replace(j, participant=f"x{j.participant[::-1]}") for j in reversed(crowd.judgments)]
    found = estimate(Evidence(renamed, crowd.sizes)).clusters
    for key, interval in estimate(crowd.evidence()).clusters.items():
        assert found[key] == pytest.approx(interval)


@pytest.mark.parametrize(("people", "clusters"), [(2, 1), (3, 60), (40, 2)])
@pytest.mark.parametrize("keeping", [True, False])
@pytest.mark.parametrize("shown", [("x",), tuple("abcdefghij")])
def test_unanimous_answers_without_sizes_get_an_interval_with_some_width(people, clusters, keeping, shown):
    judgments = [
        Judgment(str(person), str(cluster), shown, () if keeping else shown)
        for person in range(people)
        for cluster in range(clusters)
    ]
    estimates = estimate(Evidence(judgments, {}, Predictions(None, {}, {})))
    assert (len(estimates.clusters), estimates.clusterings) == (clusters, {})
    for interval in estimates.clusters.values():
        assert interval.low <= interval.estimate <= interval.high
        assert covers(interval, float(keeping))
        assert interval.high - interval.low > 0.03


def test_one_person_or_nobody_gives_no_estimate():
    crowd = Crowd({"a": SHARES})
    assert not estimate(crowd.evidence()).clusters
    assert not estimate(crowd.survey(1).evidence()).clusters


def test_one_page_a_person_and_an_unnamed_clustering_are_estimated():
    crowd = Crowd({None: SHARES, "b": SHARES}).survey(20, pages=1)
    estimates = estimate(crowd.evidence())
    assert error(estimates, crowd) < 0.06
    assert covers(estimates.differences["model", "b"], 0)
