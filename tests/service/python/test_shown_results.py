"""Results as DataFrames, HTML and plots, and the checks on what is scored."""

import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import ciphe
from ciphe import Judgment

HOSTILE = "<img src=x> $\\oops$"
SHOWN = ("007", "b|c", "d,e", "=f")
ONE = Judgment("p", "3", SHOWN, ())


@pytest.fixture
def judgments():
    return [
        Judgment(
            f"00{who}",
            cluster,
            SHOWN,
            SHOWN[: (who + len(cluster) + len(model)) % 3],
            condition=condition,
            clustering=model,
            verdict=ciphe.Verdict.ACCEPTED,
        )
        for model in ("lda", HOSTILE)
        for cluster in ("1", HOSTILE)
        for who, condition in enumerate(["FT", "UF"] * 5)
    ]


def test_judgments_come_back_whole_from_their_frame(judgments):
    judgments[0] = replace(judgments[0], name="NA", comment=' =1,\n"2"', seconds=1.5, keys=3, sample="01")
    judgments[1] = replace(
        judgments[1], ratings={"naming": ciphe.Rating.AGREE}, control=True, intruders=("007",)
    )
    frame = ciphe.Answers(judgments).to_frame()
    assert list(ciphe.read(frame)) == list(ciphe.read(frame.set_index("participant"))) == judgments
    assert list(ciphe.read(pd.read_parquet(io.BytesIO(frame.to_parquet())))) == judgments
    assert (
        ciphe.score(frame, load_model=False).to_dict() == ciphe.score(judgments, load_model=False).to_dict()
    )


def test_each_table_holds_the_scores_and_keeps_its_columns_when_empty(judgments):
    scores = ciphe.score(judgments)
    assert list(scores.to_frame()["cp"]) == [row["cp"] for row in scores.clusters]
    for of in ("clusterings", "differences"):
        frame, rows = scores.to_frame(of), getattr(scores, of)
        assert list(frame["cp"]) == [row.mean["cp"].value for row in rows] != []
        assert frame["weighted_cp"].isna().all()
        assert list(ciphe.score([]).to_frame(of)) == list(frame)
    assert {"cluster", "name", "kind", "cp"} <= set(ciphe.score([]).to_frame())
    assert len(scores.to_frame("judgments")) == len(judgments)


def test_a_clusters_row_has_its_name_and_kind():
    scores = ciphe.score([replace(ONE, participant=who, name="Oil") for who in "abc"], load_model=False)
    assert scores.to_frame().loc[0, ["name", "kind"]].tolist() == [None, "clean"]  # No model was loaded.
    assert replace(scores, load_model=True).to_frame()["name"][0] == "Oil"


def test_results_are_short_as_text_and_escaped_as_html(judgments):
    answers, plan = ciphe.Answers(judgments, notes=[HOSTILE]), ciphe.plan(np.array([40, 50]), precision=0.2)
    for result in (answers, ciphe.score(answers), ciphe.score([]), plan):
        assert len(repr(result)) < 100
        assert "<img" not in result._repr_html_()
    assert "&lt;img src=x&gt;" in ciphe.score(answers)._repr_html_()
    assert plan.to_frame()["chosen"].sum() == plan._repr_html_().count(">chosen<") == 1


def test_plots_draw_the_values_on_the_callers_axes(judgments):
    scores, plan, figure = ciphe.score(judgments), ciphe.plan(10), Figure()
    clusters, models, designs = figure.subplots(3)
    assert scores.plot(clusters) is clusters
    assert sorted(np.concatenate([line.get_xdata() for line in clusters.lines])) == sorted(
        scores.to_frame()["cp"]
    )
    assert [text.get_text() for text in clusters.get_legend().texts] == ["FT", "UF"]
    assert len(scores.plot(models, metric="a_inc", of="clusterings").get_yticks()) == 2
    assert [line.get_ydata()[0] for line in plan.plot(designs).lines] == [c.margin for c in plan.candidates]
    figure.savefig(io.BytesIO())  # A label taken for a formula would fail here.


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ({"cluster": 3}, "cluster must be text"),
        ({"participant": None}, "participant must be text"),
        ({"verdict": "Accepted"}, 'verdict must be one of "accepted"'),
        ({"shown": "abc"}, "shown must be a tuple"),
        ({"shown": (1, 2)}, "Each id in shown must be text"),
        ({"excluded": None}, "excluded must be a tuple"),
        ({"name": float("nan")}, "name must be text or None"),
        ({"ratings": {"naming": "Agree"}}, "ratings must be one of"),
        ({"ratings": {"naming": 4}}, "ratings must be text"),
        ({"control": "no"}, "control must be True or False"),
    ],
)
@pytest.mark.parametrize("use", ["score", "render_report"])
def test_a_bad_field_of_a_judgment_is_named(use, field, message):
    with pytest.raises(ciphe.InputError, match=message):
        getattr(ciphe, use)([replace(ONE, participant="q"), replace(ONE, **field)])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ciphe.score(None), "answers must be"),
        (lambda: ciphe.score([{"cluster": "3"}]), "ciphe.Judgment"),
        (lambda: ciphe.score([ONE], verdicts=["Accepted"]), "Each of verdicts must be"),
        (lambda: ciphe.score([ONE], verdicts="accepted"), "verdicts must be a list"),
        (lambda: ciphe.score([ONE], version=2024), "version"),
        (lambda: ciphe.score([ONE], pool="no"), "pool must be True or False"),
        (lambda: ciphe.score([ONE], common_n=2.5), "common_n must be a whole number"),
        (lambda: ciphe.score([ONE], lambda_="0.6"), "lambda_ must be a number"),
        (lambda: ciphe.score([ONE]).to_frame("models"), "of must be one of"),
        (lambda: ciphe.score([ONE]).plot(metric="CP"), "metric must be one of"),
        (lambda: ciphe.score([ONE]).plot("cp"), "ax must be"),
        (lambda: ciphe.score([]).plot(), "nothing to plot"),
        (lambda: ciphe.render_report([ONE], pooled=True), "no argument “pooled”"),
        (lambda: ciphe.read(["a.csv"]), "a path or a pandas DataFrame"),
        (lambda: ciphe.read(pd.DataFrame({"participant": [1], "cluster": [3]})), "shown is missing"),
        (lambda: ciphe.plan("40"), "clusters must be a whole number"),
        (lambda: ciphe.plan(40, budget=float("nan")), "budget must be a number"),
        (lambda: ciphe.plan(40, settings={}), "settings must be"),
        (lambda: ciphe.Assumptions(documents="0.3"), "documents must be a number"),
        (lambda: ciphe.Assumptions.from_pilot([replace(ONE, cluster=3)]), "cluster must be text"),
    ],
)
def test_a_bad_argument_is_named(call, message):
    with pytest.raises(ciphe.InputError, match=message):
        call()


def test_scoring_loads_no_store_tables_or_plots():
    code = (
        "import ciphe, sys; ciphe.score([]); print({'pandas', 'matplotlib', 'sqlalchemy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
