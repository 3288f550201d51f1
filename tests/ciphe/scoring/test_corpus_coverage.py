from dataclasses import replace

import pytest

from ciphe import Answers, score
from ciphe.design import BASELINES, ClusterKey
from ciphe.scoring import notes
from ciphe.settings import DesignSettings, Settings
from tests.ciphe.scoring.builders import judgment


def answers(corpus_size=1000, picked=None, **sizes):
    """Clusters 0 and 1 of each model are judged."""
    return Answers(
        [judgment(1, clustering=name, cluster=label) for name in sizes for label in "01"],
        cluster_sizes={
            ClusterKey(name, str(label)): n for name, its in sizes.items() for label, n in enumerate(its)
        },
        settings=Settings("news", design=DesignSettings(clusters=picked)),
        corpus_size=corpus_size,
    )


@pytest.mark.parametrize(
    ("sizes", "picked", "coverage", "clusters"),
    [
        ([500, 300, 200], None, 1, 3),
        ([500, 300, 200], 2, 1, 3),
        ([500, 300, 200], ("0", "1"), 0.8, 2),
        ([150, 100], None, 0.25, 2),
        ([150, 90, 10, *[5] * 150], None, 0.25, 3),
    ],
    ids=["all", "drawn", "picked by hand", "outliers", "shattered"],
)
def test_coverage_is_what_the_score_speaks_for(sizes, picked, coverage, clusters):
    scores = score(answers(picked=picked, a=sizes))
    [found] = scores.to_dict()["clusterings"]
    assert (found["coverage"], found["documents"], found["total"]) == (coverage, 1000 * coverage, clusters)
    assert scores.to_frame()[["coverage", "total_clusters"]].values.tolist() == [[coverage, clusters]] * 2


@pytest.mark.parametrize("corpus_size", [1000, None])
@pytest.mark.parametrize(("a", "b", "less"), [(449, 500, "a"), (500, 449, "b"), (450, 500, None)])
def test_under_95_percent_of_the_others_documents_is_clearly_less(corpus_size, a, b, less):
    scores = score(answers(corpus_size, a=[500, a], b=[500, b]))
    assert scores.to_dict()["differences"][0]["covers_less"] == less
    assert len(list(notes.coverage(scores))) == (less is not None)


def test_the_trade_off_is_stated_once_against_the_widest_model():
    sizes = {"all": [500, 499], "most": [500, 480], "few": [150, 100]}
    [known], [counts] = (notes.coverage(score(answers(size, **sizes))) for size in (1000, None))
    assert known.startswith("“few” covers 25% of the corpus in 2 clusters, and “all” 99% of the corpus in 2")
    assert counts.startswith("“few” covers 250 documents in 2 clusters, and “all” 999 documents in 2")


def test_plain_judgments_have_no_coverage_and_a_comparison_says_so():
    scores = score(answers(a=[500, 500], b=[10, 10]).judgments)
    assert [(row.coverage, row.documents) for row in scores.clusterings] == [(None, None)] * 2
    assert scores.differences[0].covers_less is None
    assert "do not say how much" in next(notes.coverage(scores))


def test_a_baseline_has_no_coverage_and_a_cluster_from_elsewhere_hides_no_loss():
    given = answers(a=[500, 500], b=[150, 100])
    more = [judgment(1, clustering=BASELINES, cluster="random"), judgment(1, clustering="b", cluster="new")]
    scores = score(replace(given, judgments=[*given, *more]))
    assert [row.coverage for row in scores.clusterings] == [1, 0.25, None]
    assert [difference.covers_less for difference in scores.differences] == ["b", None, None]
    assert [row["coverage"] for row in scores.to_rows() if row["clustering"] == BASELINES] == [None]
