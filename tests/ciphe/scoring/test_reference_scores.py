"""Whole files of judgments against known scores.

reference.jsonl is model-written. It has two conditions, unequal and overlapping samples, blank names and
ratings, a control, and a flagged and a failed participant.
"""

import json
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import pytest

import ciphe
from tests.ciphe.scoring.formulas import cluster_scores

REFERENCE = Path(__file__).with_name("reference.jsonl")

pytestmark = pytest.mark.usefixtures("embeddings_kept")


def by_ciphe(path, version):
    rows = ciphe.score(ciphe.read(path), version=version).to_dict()["clusters"]
    return {(row["cluster"], row["condition"]): row for row in rows}


def by_formulas(path, version):
    clusters = defaultdict(lambda: defaultdict(list))
    for record in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        if record.get("verdict") != "failed" and not record.get("control"):
            sample = clusters[record["cluster"], record.get("condition")][frozenset(record["shown"])]
            sample.append(SimpleNamespace(**{"name": None, "ratings": {}} | record))
    return {
        key: cluster_scores(samples.values(), version) | {"n": sum(map(len, samples.values()))}
        for key, samples in clusters.items()
    }


def assert_match(found, expected):
    assert found.keys() == expected.keys()
    for cluster, scores in expected.items():
        for metric, value in scores.items():
            tolerance = 1e-4 if metric in ("a_name", "ia") else 1e-8
            assert found[cluster][metric] == pytest.approx(value, abs=tolerance), (cluster, metric)


@pytest.mark.parametrize("version", ["2024", "2025"])
def test_a_file_scores_as_the_formulas_say(version):
    assert_match(by_ciphe(REFERENCE, version), by_formulas(REFERENCE, version))


@pytest.mark.parametrize("scores_of", [by_ciphe, by_formulas])
def test_the_scores_are_the_fractions_that_the_answers_give(scores_of):
    old, new = (scores_of(REFERENCE, version) for version in ("2024", "2025"))
    # Of the 6 pairs, all agree on three documents, and 3 on each of the other two; an even split has 2.
    bread = {"cp": 16 / 20, "a_inc": 24 / 30, "a_seg": 1 / 3, "l_inc": 3 / 4, "l_name": 7 / 8}
    # Three samples, of which the last has one judgment and so no agreement.
    travel = {"cp": (1 / 2 + 5 / 6 + 1 / 2) / 3, "a_inc": (1 / 3 + 2 / 3) / 2, "a_seg": (1 / 2 + 0) / 2}

    assert {key: old["bread", "FT"][key] for key in bread} == pytest.approx(bread)
    assert {key: old["travel", "FT"][key] for key in travel} == pytest.approx(travel)
    assert new["bread", "FT"]["a_inc"] == pytest.approx((3 + 2 / 4) / 5)
    assert old["unnamed", "UF"]["ia"] is old["alone", "UF"]["a_inc"] is None


def test_the_papers_model_still_gives_the_recorded_cosine():
    """Recorded from sentence-transformers itself, in float32, so that a change in loading it shows."""
    assert by_ciphe(REFERENCE, "2025")["bread", "FT"]["a_name"] == pytest.approx(0.84322, abs=1e-4)


@pytest.mark.parametrize("scores_of", [by_ciphe, by_formulas])
@pytest.mark.parametrize(
    ("name", "version"),
    [("table1", "2024"), ("table3", "2024"), ("ragged", "2024"), ("study", "2024"), ("study", "2025")],
)
def test_the_outside_reference_vectors_match(shared, name, version, scores_of):
    suffix = "-2025" if version == "2025" else ""
    rows = json.loads((shared / "vectors" / f"{name}.scores{suffix}.json").read_text())
    expected = {(row.pop("cluster"), row.pop("condition", None)): row for row in rows}
    assert_match(scores_of(shared / "vectors" / f"{name}.jsonl", version), expected)
