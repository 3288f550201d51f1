import matplotlib.style

from ciphe import Rating
from ciphe.report.analysis import Analysis
from ciphe.report.figures import PAGE, PHONE, charts, image
from tests.ciphe.explanations.builders import CANNABIS, EVERYTHING, MACEDONIA, cluster


def drawn(name, analysis):
    return charts(analysis)[name].draw(analysis, PAGE).axes[0]


def test_each_point_and_interval_stands_by_its_own_label_even_when_long_labels_start_alike():
    folder = "runs/2024-06/sentence-embeddings/topic-"
    analysis = Analysis.of(
        cluster(*[CANNABIS] * 5, label=f"{folder}1") + cluster(*[MACEDONIA] * 5, label=f"{folder}2")
    )
    axes = drawn("precision", analysis)
    assert [(label.get_text()[-1], label.get_position()[1]) for label in axes.get_yticklabels()] == [
        ("2", 1),
        ("1", 2),
    ]
    assert axes.lines[0].get_xydata().tolist() == [[0.8, 1], [0.5, 2]]
    best = analysis.clusters[0].scores[0].estimates["cp"]
    assert axes.collections[0].get_segments()[0].tolist() == [[best.low, 1], [best.high, 1]]


def test_two_models_with_long_names_keep_their_clusters_apart_on_a_phone():
    models = [f"sentence-embeddings-with-{method}-and-twenty-clusters" for method in ("kmeans", "ward")]
    labels = [f"topic about the economy, part {part} of the news in that year" for part in (1, 2)]
    analysis = Analysis.of(
        j for model in models for label in labels for j in cluster(MACEDONIA, label=label, clustering=model)
    )
    for name, rows in (("precision", 4), ("models", 2)):
        axes = charts(analysis)[name].draw(analysis, PHONE).axes[0]
        assert len({label.get_text() for label in axes.get_yticklabels()}) == rows


def test_rating_bars_meet_at_the_middle_of_neutral():
    given = [Rating.DISAGREE, Rating.NEUTRAL, Rating.NEUTRAL, Rating.STRONGLY_AGREE]
    judgments = [j for n, r in enumerate(given) for j in cluster(EVERYTHING, label=n, ratings={"naming": r})]
    bars = drawn("ratings", Analysis.of(judgments)).patches
    spans = [(bar.get_x(), bar.get_width()) for bar in bars if bar.get_width()]
    assert spans == [(-0.5, 0.25), (-0.25, 0.5), (0.25, 0.25)]


def test_the_same_answers_give_the_same_file_whatever_the_users_matplotlib_style():
    analysis = Analysis.of(cluster(*[MACEDONIA] * 5, label="経済"))
    chart = charts(analysis)["precision"]
    with matplotlib.style.context("dark_background"):
        restyled = image(chart, analysis, "svg")
    assert restyled == image(chart, analysis, "svg")
    assert "経済" in restyled.decode()
