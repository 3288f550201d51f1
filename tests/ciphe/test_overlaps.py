import random
from collections import defaultdict

import pytest
from sklearn.metrics import adjusted_rand_score

from ciphe.design import ClusterKey
from ciphe.overlaps import Likeness, Overlap, Overlaps


def overlaps(**labels):
    clusters = defaultdict(list)
    for name, its in labels.items():
        for id, label in enumerate(its):
            if label != "-":
                clusters[ClusterKey(name, str(label))].append(str(id))
    return Overlaps(clusters)


def test_clusters_are_matched_by_their_documents_and_not_their_labels():
    found = overlaps(a="xxxyyyyyzz", b="yyyxxxxzzz", c="qqq-------")
    assert found.alike() == {
        ("a", "x"): [Overlap(("b", "y"), 3, 1), Overlap(("c", "q"), 3, 1)],
        ("a", "y"): [Overlap(("b", "x"), 4, 0.8)],
        ("b", "y"): [Overlap(("a", "x"), 3, 1), Overlap(("c", "q"), 3, 1)],
        ("b", "x"): [Overlap(("a", "y"), 4, 0.8)],
        ("c", "q"): [Overlap(("a", "x"), 3, 1), Overlap(("b", "y"), 3, 1)],
    }
    assert found.alike(0.1)["b", "z"] == [Overlap(("a", "z"), 2, 2 / 3), Overlap(("a", "y"), 1, 1 / 7)]
    assert [(each.identical, each.nearly) for each in found.likenesses()] == [(1, 1), (1, 0), (1, 0)]


@pytest.mark.parametrize("seed", range(10))
def test_the_adjusted_rand_index_is_scikit_learns_on_the_documents_that_both_cover(seed):
    rng = random.Random(seed)
    a = rng.choices("-abcd"[: 2 + seed % 4], k=60)
    b = [label if rng.random() < seed / 9 else rng.choice("-abc") for label in a]
    both = [pair for pair in zip(a, b, strict=True) if "-" not in pair]
    (found,) = overlaps(a=a, b=b).likenesses()
    assert found.documents == len(both)
    assert found.adjusted_rand == pytest.approx(adjusted_rand_score(*zip(*both, strict=True)))


def test_clusterings_of_different_documents_have_no_index():
    assert overlaps(a="xx--", b="--xx").likenesses() == [Likeness("a", "b", 0, None, 0, 0)]
