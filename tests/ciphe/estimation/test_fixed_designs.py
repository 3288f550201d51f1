from dataclasses import replace
from statistics import fmean

import numpy as np
import pytest

from ciphe.estimation import reml
from ciphe.estimation.mixed_model import _cluster_critical, estimate
from ciphe.estimation.observations import Observations
from tests.ciphe.estimation.crowd import Crowd

SHARES = np.linspace(0.3, 0.8, 10).tolist()


def test_a_large_unusual_cluster_counts_in_full_in_a_difference():
    errors = []
    for seed in range(12):
        crowd = Crowd({"a": [0, *[0.8] * 9], "b": [0.8] * 10}, seed=seed).survey(3, pages=20)
        # Each clustering has a large cluster, so that size does not explain the poor one.
        sizes = {key: 1000 if key.cluster == "0" else 50 for key in crowd.sizes}
        truth = -0.48 * 1000 / 1450
        errors.append(estimate(replace(crowd.evidence(), sizes=sizes)).differences["a", "b"].estimate - truth)
    assert fmean(errors) == pytest.approx(0, abs=0.035)


@pytest.mark.parametrize(("fresh", "low", "high"), [(False, 2.05, 2.31), (True, 1.96, 2.02)])
def test_one_sample_a_cluster_leaves_few_degrees_of_freedom(fresh, low, high):
    crowd = Crowd({"a": SHARES * 3})
    samples = [crowd.sample(key) for key in crowd.sizes]
    for _ in range(20):
        crowd.answer(crowd.sizes if fresh else samples)
    data, support = Observations(crowd.evidence()), estimate(crowd.evidence()).support
    own, shared = np.transpose([(its.own_variance, its.shared_variance) for its in support.values()])
    assert low < _cluster_critical(data, reml.fit(data), own, shared).mean() < high
