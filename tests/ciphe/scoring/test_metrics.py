"""The metrics against known answers, and against their definitions written out pair by pair."""

import json
from itertools import combinations
from math import comb
from statistics import fmean

import krippendorff
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import ciphe
from ciphe.embeddings import embed
from ciphe.judgments import RATING_VALUES, Rating
from tests.ciphe.scoring.builders import judgment, only_cluster, sample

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


def mean(values):
    values = [value for value in values if value is not None]
    return fmean(values) if values else None


def a_seg(judgments):
    n = len(judgments)
    return 1 - (len({frozenset(j.excluded) for j in judgments}) - 1) / (n - 1) if n > 1 else None


def a_inc_2025(judgments):
    n = len(judgments)
    least = comb(n // 2, 2) + comb(n - n // 2, 2)
    excluders = [sum(document in j.excluded for j in judgments) for document in judgments[0].shown]
    return mean((comb(p, 2) + comb(n - p, 2) - least) / (comb(n, 2) - least) for p in excluders if n > 1)


def by_definition(judgments, version):
    m = len(judgments[0].shown)
    vectors = embed([j.name.strip() for j in judgments if j.name and j.name.strip()])
    cosine = mean(float(u @ v) for u, v in combinations(vectors, 2))
    a_inc = mean(1 - len(set(a.excluded) ^ set(b.excluded)) / m for a, b in combinations(judgments, 2))
    return {
        "cp": mean(1 - len(j.excluded) / m for j in judgments),
        "a_inc": a_inc if version == "2024" else a_inc_2025(judgments),
        "a_seg": a_seg(judgments),
        "a_name": cosine if version == "2025" or cosine is None else (cosine - 0.6) / 0.4,
        "l_inc": mean(RATING_VALUES.get(j.ratings.get("inclusion")) for j in judgments),
        "l_name": mean(RATING_VALUES.get(j.ratings.get("naming")) for j in judgments),
    }


def flat(samples):
    return [j for its in samples for j in its]


@pytest.mark.parametrize("version", ["2024", "2025"])
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(samples=clusters())
def test_every_metric_is_the_mean_of_its_definition_over_the_samples(samples, version):
    each = [by_definition(its, version) for its in samples]
    expected = {metric: mean(values[metric] for values in each) for metric in each[0]}
    parts = [value for key, value in expected.items() if key != "cp" and (key, version) != ("a_seg", "2025")]
    expected["ia"] = None if None in parts else fmean(parts)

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


@pytest.mark.parametrize(
    ("name", "version"),
    [("table1", "2024"), ("table3", "2024"), ("ragged", "2024"), ("study", "2024"), ("study", "2025")],
)
def test_the_reference_vectors_match(shared, name, version):
    suffix = "-2025" if version == "2025" else ""
    expected = json.loads((shared / "vectors" / f"{name}.scores{suffix}.json").read_text())
    scores = ciphe.score(ciphe.read(shared / "vectors" / f"{name}.jsonl"), version=version)
    found = {(row["cluster"], row["condition"]): row for row in scores.to_dict()["clusters"]}

    assert len(found) == len(expected)
    for row in expected:
        for key, value in row.items():
            tolerance = 1e-4 if key in ("a_name", "ia") else 1e-8
            assert found[row["cluster"], row.get("condition")][key] == pytest.approx(value, abs=tolerance)
