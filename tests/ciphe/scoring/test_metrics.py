"""The metrics against known answers, and against their definitions written out pair by pair."""

from itertools import combinations

import krippendorff
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ciphe.judgments import Rating
from tests.ciphe.scoring.builders import judgment, only_cluster, sample
from tests.ciphe.scoring.formulas import a_inc_2025, a_seg, cluster_scores, mean

TABLE_1 = sample("c", "c", "acd", "ad")
NAMES = ["Oil prices", "  Oil prices ", "oil prices", "Football", "Elections in Greece"]


@st.composite
def clusters(draw):
    """Ragged samples, with blanks, each shown in its own order."""
    samples = []
    for number in range(draw(st.integers(1, 3))):
        documents = [f"{number}.{place}" for place in range(draw(st.integers(1, 4)))]
        answers = st.fixed_dictionaries(
            {
                "shown": st.permutations(documents),
                "excluded": st.lists(st.sampled_from(documents), unique=True),
                "name": st.sampled_from([*NAMES, None, " "]),
                "ratings": st.dictionaries(st.sampled_from(["inclusion", "naming"]), st.sampled_from(Rating)),
            }
        )
        theirs = draw(st.lists(answers, min_size=1, max_size=7))
        samples.append([judgment(who, **answer) for who, answer in enumerate(theirs)])
    return samples


def flat(samples):
    return [j for its in samples for j in its]


@pytest.mark.parametrize("version", ["2024", "2025"])
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(samples=clusters())
def test_every_metric_is_the_mean_of_its_definition_over_the_samples(samples, version):
    expected = cluster_scores(samples, version)

    cluster = only_cluster(flat(samples), version=version)

    assert {metric: cluster[metric] for metric in expected} == pytest.approx(expected, abs=1e-5)
    for estimate in cluster.estimates.values():
        assert estimate.value is not None or estimate.reason
        assert estimate.low is None or estimate.low <= estimate.value <= estimate.high <= 1


@given(samples=clusters(), size=st.integers(2, 5))
def test_common_n_gives_the_mean_over_every_choice_of_that_many(samples, size):
    large = [its for its in samples if len(its) >= size]
    cluster = only_cluster(flat(samples), common_n=size, load_model=False)
    assert cluster["a_seg_common"] == pytest.approx(
        mean(mean(map(a_seg, combinations(s, size))) for s in large)
    )
    if large:
        cluster = only_cluster(flat(large), common_n=size, version="2025", load_model=False)
        expected = mean(mean(map(a_inc_2025, combinations(its, size))) for its in large)
        assert cluster["a_inc_common"] == pytest.approx(expected, abs=1e-9)


def test_ia_at_common_n_swaps_in_a_seg_at_that_n():
    answers = {"name": "Oil", "ratings": {"inclusion": Rating.AGREE, "naming": Rating.NEUTRAL}}
    cluster = only_cluster(sample("", "", "", "", "a", "a", "b", "b", **answers))
    assert cluster["a_seg_common"] < cluster["a_seg"]
    assert cluster["ia"] - cluster["ia_common"] == pytest.approx(
        (cluster["a_seg"] - cluster["a_seg_common"]) / 5
    )


def test_the_papers_table_1_gives_the_papers_scores():
    cluster = only_cluster(TABLE_1)
    assert [cluster[key] for key in ("cp", "a_inc", "a_seg")] == pytest.approx([9 / 16, 13 / 24, 1 / 3])
    assert only_cluster(TABLE_1, version="2025")["a_inc"] == pytest.approx(5 / 16)


def test_a_name_under_its_lambda_stays_negative():
    named = [judgment(1, name="Oil prices"), judgment(2, name="Football")]
    cosine = only_cluster(named, version="2025")["a_name"]
    assert only_cluster(named, lambda_=0.95)["a_name"] == pytest.approx((cosine - 0.95) / 0.05)
    assert cosine < 0.95


@given(samples=clusters())
def test_alpha_equals_that_of_the_krippendorff_library(samples):
    counts = np.array(
        [
            [sum((document in j.excluded) == out for j in its) for out in (False, True)]
            for its in samples
            for document in its[0].shown
            if len(its) > 1
        ]
    )
    alpha = only_cluster(flat(samples), load_model=False)["alpha"]
    if len(counts) and counts.sum(axis=0).all():
        assert alpha == pytest.approx(krippendorff.alpha(value_counts=counts, level_of_measurement="nominal"))
    else:
        assert alpha is None


def test_ac1_equals_what_irrcac_gave():
    """Recorded from irrCAC 0.4.4, whose pinned SciPy cannot be installed beside ours."""
    ragged = [*sample("c", "bc", "c", shown="abc"), *sample("", "e", shown="de"), *sample("g", shown="fg")]
    assert only_cluster(TABLE_1)["ac1"] == pytest.approx(0.0974358974)
    assert only_cluster(ragged)["ac1"] == pytest.approx(0.3566739606)
