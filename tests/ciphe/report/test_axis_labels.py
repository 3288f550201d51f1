from hypothesis import given
from hypothesis import strategies as st

from ciphe.report.axis_labels import fitted


def test_a_label_that_fits_in_its_lines_is_shown_whole():
    assert fitted(["k-means with 20 clusters"], 16) == {
        "k-means with 20 clusters": "k-means with 20\nclusters"
    }


def test_labels_that_differ_only_in_the_middle_show_where_they_differ():
    runs = [f"experiments/2026/sentence-embeddings/k{k}/seed-1/final-labels-of-the-run" for k in (20, 30)]
    assert list(fitted(runs, 16).values()) == ["…gs/k20/se…", "…gs/k30/se…"]


@given(st.sets(st.tuples(*[st.sampled_from("ab")] * 4), min_size=2))
def test_no_two_labels_of_a_sweep_read_the_same(settings):
    labels = [("x" * 40).join(["", *each, ""]) for each in settings]
    shown = fitted(labels, 16).values()
    assert len(set(shown)) == len(labels)
    assert max(len(line) for text in shown for line in text.splitlines()) <= 16
